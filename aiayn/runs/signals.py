"""Hold back Ctrl-C and SIGTERM until it is safe to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def held_signals() -> Iterator[list[int]]:
    """Collect Ctrl-C and SIGTERM in a list, and deliver them when the block ends."""
    held: list[int] = []
    main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM] if main else []
    before = {number: signal.getsignal(number) for number in numbers}
    before = {n: handler for n, handler in before.items() if handler != signal.SIG_IGN}

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)

    def hold(number: int, frame: object) -> None:
        held.append(number)
        restore()

    for number in before:
        signal.signal(number, hold)
    try:
        yield held
    finally:
        restore()
    if held:
        signal.raise_signal(held[0])
