"""Results of long experiments, each saved as it comes."""

import json
import platform
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

import torch

from aiayn.hardware import pick_device
from aiayn.storage.files import FORMAT_VERSION, read_versioned, write_whole


def circumstances() -> dict[str, Any]:
    """Return the commit and the hardware that this process runs on."""
    commit, checkout = "", Path(str(files("aiayn"))).parent
    if (checkout / ".git").exists() and shutil.which("git"):
        command = ["git", "-C", str(checkout), "rev-parse", "--short", "HEAD"]
        commit = subprocess.run(command, capture_output=True, text=True).stdout.strip()
    linux = Path("/proc/cpuinfo")
    names = (
        re.findall(r"model name\s*: (.*)", linux.read_text()) if linux.exists() else []
    )
    device = pick_device()
    return {
        "commit": commit,
        "processor": names[0] if names else platform.processor(),
        "threads": torch.get_num_threads(),
        "device": torch.cuda.get_device_name()
        if device.type == "cuda"
        else device.type,
        "torch": str(torch.__version__),
    }


class Ledger:
    """A file of results. If `may_run`, it runs the experiments that it lacks.

    An experiment is known by its function's name and its settings, and not by its code:
    after changing the code, start a new file. An interruption loses only the experiment
    that was under way.
    """

    def __init__(self, path: str | Path, *, may_run: bool) -> None:
        self.path, self.may_run = Path(path).expanduser(), may_run
        self.entries: list[dict[str, Any]] = []
        if self.path.exists():
            self.entries = read_versioned(self.path)["entries"]
        elif may_run:
            self.save()  # if this is going to fail, it should before hours of work

    def result(self, experiment: Callable[..., Any], **settings: Any) -> Any:
        """Return `experiment(**settings)`, from the file if it is there."""
        key = {"experiment": experiment.__name__, "settings": settings}
        key = json.loads(json.dumps(key))  # as it will read back: a tuple is a list
        for entry in self.entries:
            if all(entry[name] == value for name, value in key.items()):
                return entry["result"]
        if not self.may_run:
            raise LookupError(
                f"{self.path.name} has no {experiment.__name__} with {settings}: "
                'set scale to "full" to run it'
            )
        began = time.perf_counter()
        result = json.loads(json.dumps(experiment(**settings)))
        seconds = round(time.perf_counter() - began)
        self.entries.append(
            key | {"result": result, "seconds": seconds} | circumstances()
        )
        self.save()
        return result

    def save(self) -> None:
        lines = ",\n".join(map(json.dumps, self.entries))
        text = f'{{"format_version": {FORMAT_VERSION}, "entries": [\n{lines}\n]}}\n'
        write_whole(self.path, text.encode())
