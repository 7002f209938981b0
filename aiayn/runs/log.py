"""A run's numbers, on the screen, in metrics.jsonl and for TensorBoard."""

import json
import sys
import time
from pathlib import Path
from typing import Any

from tqdm import tqdm

from aiayn.storage.files import reading, write_whole, writing


def read_metrics(folder: Path | str) -> list[dict[str, Any]]:
    """Return the whole lines of a run's metrics.jsonl."""
    path = Path(folder) / "metrics.jsonl"
    with reading(path):
        lines = path.read_bytes().split(b"\n")[:-1]
        return [json.loads(line) for line in lines if line.strip()]


class Log:
    """Reports a run's progress from the step after `start`."""

    def __init__(self, folder: Path, start: int, steps: int, *, quiet: bool) -> None:
        self.path, self.quiet = folder / "metrics.jsonl", quiet
        earlier = read_metrics(folder) if self.path.exists() else []
        kept = (f"{json.dumps(entry)}\n" for entry in earlier if entry["step"] <= start)
        write_whole(self.path, "".join(kept).encode())
        self.events = folder / "tensorboard" / f"events.out.tfevents.{time.time_ns()}"
        self.events.parent.mkdir(exist_ok=True)
        self.add_event(file_version="brain.Event:2")
        self.add_event(step=start + 1, session_log={"status": "START"})  # forgets too
        pause = 0.2 if sys.stderr.isatty() else 10  # a log file keeps every redraw
        self.bar = tqdm(
            total=steps,
            initial=start,
            unit="step",
            mininterval=pause,
            smoothing=0,
            disable=quiet,
        )

    def say(self, message: str) -> None:
        if not self.quiet:
            tqdm.write(message, file=sys.stderr)

    def add_event(self, **fields: Any) -> None:
        from tensorboard.compat.proto.event_pb2 import Event  # slow to import
        from tensorboard.summary.writer.record_writer import RecordWriter

        event = Event(wall_time=time.time(), **fields)
        with writing(self.events), self.events.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())

    def write(self, entry: dict[str, Any]) -> None:
        with writing(self.path), self.path.open("a", encoding="utf-8") as file:
            print(json.dumps(entry), file=file)
        values = [
            {"tag": k, "simple_value": v} for k, v in entry.items() if k != "step"
        ]
        self.add_event(step=entry["step"], summary={"value": values})
        speed = f"{entry['tokens_per_second']:,.0f} tokens/s"
        self.bar.set_postfix_str(f"loss {entry['loss']:.2f}, {speed}", refresh=False)

    def close(self) -> None:
        self.bar.close()
