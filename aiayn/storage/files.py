"""Write files that are never half-written, and name those that are damaged."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1  # of the JSON files in model and run folders


@contextmanager
def writing(path: Path | str) -> Iterator[None]:
    """Put the path into an error, such as a full disk's, that names none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


def write_whole(path: Path, data: bytes) -> None:
    """Replace a file in one step, so that a crash leaves the old file or the new one.

    The bytes go to the disk under another name, and a rename is atomic.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with writing(path):
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def require_empty(folder: Path) -> None:
    """Refuse to write a model over anything."""
    if folder.exists() and any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty: choose another folder")


def write_json(path: Path, content: dict[str, Any]) -> None:
    """Replace a JSON file in one step."""
    write_whole(path, (json.dumps(content, indent=2) + "\n").encode())


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn any failure to make sense of `path` into one error that names it.

    A damaged file can make a library raise almost any exception.
    """
    if not path.is_file():
        raise FileNotFoundError(f"{path} is missing: restore it from a copy")
    try:
        yield
    except OSError:
        raise
    except Exception as error:
        text = f"no {error}" if isinstance(error, KeyError) else str(error)
        cause = " ".join(text.split())[:200] or type(error).__name__
        message = f"{path} is damaged ({cause}): restore it from a copy"
        raise ValueError(message) from error


def read_versioned(path: Path) -> dict[str, Any]:
    """Read one of our JSON files, refusing a format newer than this code."""
    with reading(path):
        content = json.loads(path.read_bytes())
        newer = content["format_version"] > FORMAT_VERSION
    if newer:
        raise ValueError(
            f"{path} has format_version {content['format_version']}, but this aiayn "
            f"reads up to {FORMAT_VERSION}: upgrade aiayn"
        )
    return content
