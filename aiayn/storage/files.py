"""Write files that are never half-written, and name those that are damaged."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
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
            partial.unlink(missing_ok=True)  # what a crash left may be a link
            with partial.open("xb") as file:
                if path.exists():
                    shutil.copymode(path, partial)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


MODEL_FILES = """config.json *.safetensors tokenizer.model trained_on.npy run.json
    metrics.jsonl checkpoint/state.pt tensorboard/events.* spiece.model tokenizer.json
    vocab.json merges.txt model.bin *_vocabulary.json"""


def model_files(folder: Path) -> list[Path]:
    return [path for pattern in MODEL_FILES.split() for path in folder.glob(pattern)]


def is_model_file(path: Path) -> bool:
    """Say whether a path belongs to a model or a run, of ours or a published one."""
    return any(
        (path.parents[pattern.count("/")] / mark).exists()
        for pattern in MODEL_FILES.split()
        if Path(str(path).lower()).match(pattern)
        for mark in ("config.json", "run.json")
    )


def check_output(name: str | os.PathLike[str], **inputs: Iterable[Path]) -> Path:
    """Return where a user's output would go, unless it would do harm or must fail.

    Files are compared by what they are, so a link or another spelling changes nothing.
    Each keyword names some files to protect, as in `corpus=[path]`.
    """
    path = Path(name).expanduser()
    real = Path(os.path.realpath(path))
    if path.exists() and not (real.is_file() or real.is_dir()):
        return path  # a pipe or a device, such as /dev/stdout
    if real.is_dir() or not real.parent.is_dir():
        raise ValueError(f"{path} must be a file in a folder that exists")
    if is_model_file(path.absolute()) or is_model_file(real):
        raise FileExistsError(f"{path} is one of a model's files: choose another name")
    for kind, files in inputs.items():
        if real.exists() and any(f.exists() and real.samefile(f) for f in files):
            raise FileExistsError(
                f"{path} would overwrite the {kind}: choose another name"
            )
    if not all(os.access(p, os.W_OK) for p in (real, real.parent) if p.exists()):
        raise PermissionError(f"{path} or its folder is read-only: choose another")
    return real


def write_output(name: str | os.PathLike[str], text: str) -> None:
    """Write a file that the user named, in UTF-8, whole or not at all."""
    path = check_output(name)
    with writing(os.fspath(name)):
        if path.exists() and not path.is_file():
            path.write_bytes(text.encode())
        else:
            write_whole(path, text.encode())


@contextmanager
def all_or_none(folder: Path) -> Iterator[None]:
    """Make a folder if need be. If adding files to it fails, take them out again."""
    made, before = not folder.exists(), set(folder.glob("*"))
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with writing(folder):
            yield
    except BaseException:
        with suppress(OSError):
            for path in set(folder.glob("*")) - before:
                path.unlink()
            if made:
                folder.rmdir()
        raise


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
