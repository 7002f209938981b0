"""Limit the time of a reader's code, keep what it prints, and see what it calls."""

import _thread
import io
import linecache
import re
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from types import FrameType
from typing import Any

from torch.overrides import TorchFunctionMode


class OutOfTime(BaseException):
    """Not an Exception, so that `except Exception` in a loop does not swallow it."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise OutOfTime inside the block if it lasts longer than `seconds`."""
    expired = threading.Event()

    def interrupt() -> None:
        expired.set()
        if sys.platform == "win32":
            _thread.interrupt_main()
        else:  # a real signal also ends a sleep
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    def stop(*_: Any) -> None:
        raise OutOfTime if expired.is_set() else KeyboardInterrupt

    before, timer = (
        signal.signal(signal.SIGINT, stop),
        threading.Timer(seconds, interrupt),
    )
    try:
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
    finally:
        signal.signal(signal.SIGINT, before)


class Printed(io.StringIO):
    """The beginning of what some code prints."""

    def write(self, text: str) -> int:
        super().write(text[: max(0, 200 - self.tell())])
        return len(text)

    def remark(self) -> str:
        text = " / ".join(self.getvalue().strip().splitlines()[:3])
        return text and f"It printed: {text}"


@contextmanager
def listening() -> Iterator[Printed]:
    with Printed() as printed, redirect_stdout(printed), redirect_stderr(printed):
        yield printed


def describe(error: BaseException, namespace: dict[str, Any]) -> str:
    """Say what stopped the reader's code, and on which of their lines."""
    what = f"it raised {type(error).__name__}: {' '.join(str(error).split())[:300]}"
    if isinstance(error, OutOfTime):
        what = "it ran out of time, in an endless loop or on a very busy computer"
    where = ""
    for frame, number in traceback.walk_tb(error.__traceback__):
        if frame.f_globals is namespace:
            line = linecache.getline(frame.f_code.co_filename, number).strip()
            where = f" (line {number}: `{line}`)"
    return what.rstrip(":. ") + where


FINISHED = tuple(
    f"aiayn.{n}." for n in ["layers", "models", "decoding", "training", "speed"]
)
WELCOME = ("aiayn.layers.linear", "aiayn.layers.matrices", "aiayn.layers.embedding")


class Borrowing(TorchFunctionMode):
    """Inside a `with` block, list the calls to finished versions of the part `name`."""

    def __init__(self, name: str, banned: str) -> None:
        self.name, self.banned = name, banned
        self.found: list[str] = []

    def __torch_function__(
        self, func: Any, _: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name = getattr(func, "__name__", "")
        if self.banned and re.search(self.banned, name):
            self.found.append(f"PyTorch's `{name}`")
        return func(*args, **kwargs or {})

    def on_call(self, frame: FrameType, event: str, _: Any) -> None:
        if event != "call" or not frame.f_back:
            return
        module, caller = (
            f.f_globals.get("__name__", "") for f in (frame, frame.f_back)
        )
        name = frame.f_code.co_qualname.partition(".")[0]
        if module == "aiayn.one_page":
            borrowed = name == self.name
        else:
            entered = module.startswith(FINISHED) and not caller.startswith(FINISHED)
            borrowed = entered and module not in WELCOME and name != "<module>"
        if borrowed:
            self.found.append(f"the book's `{name}`")

    def __enter__(self) -> "Borrowing":
        self.profile = sys.getprofile()
        sys.setprofile(self.on_call)
        return super().__enter__()

    def __exit__(self, *details: Any) -> None:
        sys.setprofile(self.profile)
        super().__exit__(*details)
