"""Take lines as they come, check them before any is used, and hold few in memory."""

import json
import queue
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice


def pipe_bursts(lines: Iterable[str]) -> Iterator[Iterable[str]]:
    """Group the lines that come with no pause between them, up to a million."""
    waiting: queue.Queue[str | Exception | None] = queue.Queue(10_000)
    ended = False

    def read() -> None:
        try:
            for line in chain(lines, [None]):
                waiting.put(line)
        except Exception as error:
            waiting.put(error)

    def burst() -> Iterator[str]:
        nonlocal ended
        item = waiting.get()
        while isinstance(item, str):
            yield item
            try:
                item = waiting.get(timeout=0.2)
            except queue.Empty:
                return
        ended = True
        if item:
            raise item

    threading.Thread(target=read, daemon=True).start()
    while not ended:
        yield islice(burst(), 1_000_000)


def portions(
    bursts: Iterable[Iterable[str]], check: Callable[[str, int], None]
) -> Iterator[tuple[list[str], int]]:
    """Yield some lines, and how many lines have been checked in all so far."""
    n_checked, size = 0, 2000  # characters
    for burst in bursts:
        with tempfile.TemporaryFile("w+", encoding="ascii") as spool:
            for line in burst:
                n_checked += 1
                check(line, n_checked)
                print(json.dumps(line), file=spool)
            spool.seek(0)
            while rows := spool.readlines(size):
                yield list(map(json.loads, rows)), n_checked
                size = min(2 * size, 64_000)
