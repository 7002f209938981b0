"""Grade a whole file or notebook, within a fixed time, whatever its code does.

An interruption cannot stop a loop that catches it, a long call into C, or a crash. So
the file runs in a second process, which is this module run as a program, and is sent
one request at a time. This is no sandbox: the reader's code has our permissions.
"""

import ast
import faulthandler
import json
import linecache
import math
import os
import re
import subprocess
import sys
import threading
import time
import tokenize
import types
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from aiayn.workbook.assignment import ALL_PARTS, PARTS, Mark, Report, first_line
from aiayn.workbook.blank import REGISTER

TURN, BUDGET = 0.3, 14  # seconds for a part's first turn, and for the whole file
DIED = Mark(False, "It crashed Python, or was in an endless loop that ignored Ctrl-C.")
LATE = Mark(False, "It was not marked, because other code used up the time. Try again.")


def read_source(path: Path) -> str:
    """Return the code of a file or a notebook, without the reward and the checks."""
    try:
        with tokenize.open(path) as file:
            text = file.read()
        if "\0" in text:
            raise ValueError("it is not text")
        if path.suffix != ".ipynb":
            return text.replace(REGISTER, "\n" * REGISTER.count("\n"))
        code = "\n".join(
            "".join(cell["source"])
            for cell in json.loads(text)["cells"]
            if cell["cell_type"] == "code"
            and not {"setup", "reward"} & set(cell["metadata"].get("tags", []))
        )
    except (SyntaxError, ValueError, KeyError, TypeError) as error:
        raise ValueError(
            f"{path} is neither Python in UTF-8 nor a notebook: {error}"
        ) from None
    return re.sub(r'^( *)([%!]+\w|check\(").*', r"\1pass", code, flags=re.MULTILINE)


class Statement(NamedTuple):
    """Some lines at the top level of a file."""

    line: int
    code: str  # after enough blank lines to keep its line numbers
    name: str  # what it defines, if it is a function or a class
    error: str  # why it does not parse


def statements(source: str) -> list[Statement]:
    """Cut a file into pieces that can each be run, or refused, by themselves.

    One syntax error stops Python from reading the whole file. In that case it is cut
    at each line that starts at the margin, unless that line follows a decorator.
    """
    lines = source.split("\n")
    with warnings.catch_warnings(action="ignore"):
        try:
            starts = [first_line(node) for node in ast.parse(source).body]
        except SyntaxError:
            margin = re.compile(r"(?!(else|elif|except|finally)\b)[\w@]")
            starts = [
                n for n, line in enumerate(lines, 1) if n == 1 or margin.match(line)
            ]
            starts = [
                n
                for n, last in zip(starts, [0, *starts])
                if not (last and lines[last - 1].startswith("@"))
            ]
        found = []
        for first, end in pairwise([*sorted(set(starts)), len(lines) + 1]):
            code, error = "\n" * (first - 1) + "\n".join(lines[first - 1 : end - 1]), ""
            try:
                compile(code, "workbook", "exec")
            except SyntaxError as fault:
                error = f"Line {fault.lineno} has a syntax error: {fault.msg}."
            named = re.search(r"^(?:def|class) +(\w+)", code, re.MULTILINE)
            found.append(Statement(first, code, named[1] if named else "", error))
    return found


class Worker:
    """A second process that holds the reader's file, and is replaced if it dies.

    Its replacement first repeats the statements that had worked. The clock starts once
    PyTorch has loaded, and when it runs out nothing more is asked.
    """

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
            [sys.executable, "-Pm", __name__],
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
    # Imports may be slow, so statements get long turns for the first 3 seconds.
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


def grade(path: Path, *, extra: bool = False) -> Report:
    """Mark every part of the workbook in `path`, a Python file or a notebook.

    Each part first gets a short turn, so that even a file full of endless loops is done
    in time. Those that needed longer then share what is left. Last, the model is marked
    with the reader's own parts inside it, which is how the reward will run it.
    """
    source, names = read_source(path), list(ALL_PARTS if extra else PARTS)
    with closing(Worker(path, source, BUDGET)) as worker:
        marks, notes = load(worker, source, names)
        for name in names:
            if name not in marks:
                marks[name] = worker.ask(name=name, seconds=TURN, alone=True)
        slow = [name for name in names if marks[name].slow]
        for place, name in enumerate(slow):
            seconds = min(4, (worker.left() - 2) / (len(slow) - place))
            if seconds > TURN:
                found = worker.ask(name=name, seconds=seconds, alone=True)
                marks[name] = marks[name] if found == LATE else found
        if all(marks[name].passed for name in PARTS):
            whole = worker.ask(name="Transformer", seconds=3, alone=False)
            if not (whole.passed or whole.slow or whole == LATE):  # slow is not wrong
                opening = "Each part is right by itself, but together they fail."
                marks["Transformer"] = Mark(False, f"{opening}\n{whole.message}")
    return Report({name: marks[name] for name in names}, notes)


def serve() -> None:
    """Answer each line of JSON on standard input with a mark on standard output."""
    import torch  # only the second process needs it

    from aiayn.workbook.marking import mark, run_statement, time_limit

    @contextmanager
    def hard_limit(seconds: float) -> Iterator[None]:
        # If the interruption fails, this timer ends the process without Python's help.
        faulthandler.dump_traceback_later(seconds + 0.5, exit=True, file=2)
        try:
            with time_limit(seconds):
                yield
        finally:
            faulthandler.cancel_dump_traceback_later()

    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    for stream in (0, 1, 2):  # the reader's code gets none of the three
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    torch.set_num_threads(1)
    sys.modules["submission"] = types.ModuleType("submission")
    namespace = vars(sys.modules["submission"])
    for request in map(json.loads, requests):
        if path := request.get("path"):
            namespace["__file__"], lines = path, request["source"].split("\n")
            linecache.cache[path] = (0, None, lines, path)
            sys.path.append(str(Path(path).parent))
            reply = Mark(True)
        elif "code" in request:
            limit = partial(hard_limit, request["seconds"])
            reply = run_statement(request["code"], namespace, limit)
        else:
            limit = partial(hard_limit, request["seconds"])
            reply = mark(request["name"], namespace, limit, alone=request["alone"])
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    serve()
