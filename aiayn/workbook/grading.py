"""Grade a whole workbook, within a fixed time, whatever its code does."""

import json
import math
import os
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from aiayn.workbook.marks import Mark, Report
from aiayn.workbook.parts import PARTS, chosen_parts
from aiayn.workbook.reading import read_source, statements

SERVE = "import pkgutil; pkgutil.resolve_name('aiayn.workbook.worker:serve')()"
DIED = Mark(False, "It crashed Python, or was in an endless loop that ignored Ctrl-C.")
LATE = Mark(False, "It was not marked, because other code used up the time. Try again.")


class Worker:
    """A second process that holds the reader's file, and is replaced if it dies."""

    def __init__(self, path: Path, source: str, seconds: float) -> None:
        self.deadline = math.inf
        self.history: list[dict[str, Any]] = [
            {"path": str(path.absolute()), "source": source}
        ]
        if self.start() == DIED:
            self.close()
            raise OSError("the grader's process could not start")
        self.deadline = time.monotonic() + seconds

    def start(self) -> Mark:
        self.process: Any = subprocess.Popen(
            [sys.executable, "-Pc", SERVE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        return [self.exchange(request) for request in self.history][-1]

    def left(self) -> float:
        return self.deadline - time.monotonic()

    def exchange(self, request: dict[str, Any]) -> Mark:
        timer = threading.Timer(min(self.left(), 600), self.process.kill)
        timer.start()
        try:
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            self.process.stdin.flush()
            return Mark(*json.loads(self.process.stdout.readline()))
        except (OSError, ValueError):
            self.close()
            return DIED if self.left() > 0 else LATE
        finally:
            timer.cancel()

    def ask(self, **request: Any) -> Mark:
        if self.left() <= 0:
            return LATE
        if self.process.poll() is not None:
            self.start()
        reply = self.exchange(request)
        if reply.passed and "code" in request:
            self.history.append(request)
        return reply

    def close(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()


def load(worker: Worker, source: str, names: list[str]) -> Report:
    """Run the file's statements, and report those that fail or print."""
    report, patience = Report({}, []), worker.left() - 3
    for piece in statements(source):
        if piece.error:
            found = Mark(False, piece.error)
        else:
            seconds = 3 if worker.left() > patience else TURN
            found = worker.ask(code=piece.code, seconds=seconds)
        if piece.name in names and not found.passed:
            report.marks[piece.name] = found
        elif found.message:
            report.notes.append(
                found.message if piece.error else f"Line {piece.line}: {found.message}"
            )
    return report


TURN, BUDGET = 0.3, 14  # seconds for a part's first turn, and for the whole file


def grade(path: Path, *, extra: bool = False) -> Report:
    """Mark every part of the workbook in `path`, a Python file or a notebook."""
    source, names = read_source(path), list(chosen_parts(extra))
    with closing(Worker(path, source, BUDGET)) as worker:
        marks, notes = load(worker, source, names)
        for name in names:
            if name not in marks:
                marks[name] = worker.ask(name=name, seconds=TURN, alone=True)
        slow = [name for name in names if marks[name].slow]
        for place, name in enumerate(slow):
            seconds = min(4, (worker.left() - 2) / (len(slow) - place))
            if (
                seconds > TURN
                and (found := worker.ask(name=name, seconds=seconds, alone=True))
                != LATE
            ):
                marks[name] = found
        if all(marks[name].passed for name in PARTS):
            whole = worker.ask(name="Transformer", seconds=3, alone=False)
            if not (whole.passed or whole.slow or whole == LATE):  # slow is not wrong
                opening = "Each part is right by itself, but together they fail."
                marks["Transformer"] = Mark(False, f"{opening}\n{whole.message}")
    return Report({name: marks[name] for name in names}, notes)
