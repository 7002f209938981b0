"""Lines of text, and pairs of aligned files."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

Pair = tuple[str, str]


def each_line(file: Any, encoding: str, origin: object) -> Iterator[str]:
    """Yield the lines of a binary file. `origin` names it in messages."""
    try:
        text = io.TextIOWrapper(file, encoding, newline="\n")
        first = text.readline().removeprefix("\ufeff")  # a byte-order mark
        if "\0" in first:
            raise UnicodeError
        returns = first.rstrip("\r\n").count("\r")
        ahead = list(islice(text, returns))
        for line in chain(filter(None, [first]), ahead, text):
            if len(ahead) < returns:
                yield from line.removesuffix("\n").removesuffix("\r").split("\r")
            else:
                yield line.rstrip("\r\n")
    except LookupError:
        raise ValueError(f"unknown --encoding {encoding!r}: try utf-8") from None
    except UnicodeError:
        raise ValueError(
            f"{origin} is not {encoding} text: name its encoding with --encoding, "
            "such as utf-16 or cp1252"
        ) from None


PACKED = {
    b"\x1f\x8b": "is compressed with gzip: add .gz to its name",
    b"PK\x03\x04": "is a spreadsheet or a zip archive: save it as CSV, or unpack it",
}


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """Open a file as bytes. It is compressed if its name ends in .gz."""
    try:
        with (
            gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file
        ):
            for start, advice in PACKED.items():
                if file.peek(4).startswith(start):
                    raise ValueError(f"{path} {advice}")
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is not a whole gzip file: {error}") from None


def stream_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    with opened(path) as file:
        yield from each_line(file, encoding, path)


def read_lines(path: Path, encoding: str = "utf-8") -> list[str]:
    return list(stream_lines(path, encoding))


def decode_lines(data: bytes, encoding: str, origin: str) -> list[str]:
    return list(each_line(io.BytesIO(data), encoding, origin))


def stream_aligned(source: Path, target: Path, encoding: str) -> Iterator[Pair]:
    """Pair line n of one file with line n of the other."""
    sides = stream_lines(source, encoding), stream_lines(target, encoding)
    for left, right in zip_longest(*sides):
        if left is not None and right is not None:
            yield left, right
        elif (left or right or "").strip():
            n, m = (sum(1 for _ in stream_lines(p, encoding)) for p in (source, target))
            raise ValueError(
                f"{source} has {n} lines but {target} has {m}: "
                "aligned files need one line each for every pair"
            )


def read_aligned(source: Path, target: Path, encoding: str = "utf-8") -> list[Pair]:
    return list(stream_aligned(source, target, encoding))


def find_aligned(prefix: Path, language: str) -> Path | None:
    """Return the file PREFIX.LANGUAGE, in any letter case and perhaps gzipped."""
    exact = Path(f"{prefix}.{language}")
    names = (exact.name.lower(), f"{exact.name}.gz".lower())
    found = (
        path for path in sorted(exact.parent.glob("*")) if path.name.lower() in names
    )
    return exact if exact.is_file() else next(found, None)
