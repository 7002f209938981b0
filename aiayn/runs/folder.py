"""A run's folder: who may write to it, its record and its checkpoint."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from aiayn.runs.settings import Settings
from aiayn.storage.architectures import find_architecture, tupled
from aiayn.storage.files import read_versioned, reading, write_whole


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Take a folder for one run, without endangering anything that is in it."""
    if folder.exists() and not folder.is_dir():
        raise FileExistsError(f"{folder} is a file: give --out a folder")
    if any(folder.glob("[!.]*")) and not (folder / "run.json").exists():
        raise FileExistsError(f"{folder} holds files but no run: choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise FileExistsError(f"another process is training in {folder}") from None
    with lock:
        yield


@dataclass(frozen=True)
class Request:
    """What the user asked to train."""

    preset: str
    changes: dict[str, Any]
    settings: Settings
    corpus: dict[str, Any]  # its name, languages and sha256
    init: str = ""  # the hash of the weights that it starts from, if any
    tokenizer: str = ""  # the hash of the tokenizer that it was given, if any


def stored_settings(folder: Path, request: Request) -> Settings:
    """Return the folder's settings, if `request` is the one that began it."""
    record = read_versioned(folder / "run.json")
    with reading(folder / "run.json"):
        architecture = record["settings"].get("architecture", "transformer")
    find_architecture(architecture)
    with reading(folder / "run.json"):
        settings, corpus = Settings(**record["settings"]), record["corpus"]
        asked = json.loads(json.dumps([request.preset, request.changes]))
        there, here = (vars(each) | each.own for each in (settings, request.settings))
        differences = [
            f"{name} is {value} there but {here.get(name)} here"
            for name, value in there.items()
            if name != "own" and tupled(value) != tupled(here.get(name))
            if [record["preset"], record["changes"]] != asked
        ]
        if record.get("tokenizer", "") != request.tokenizer:
            differences = ["it began with another tokenizer"]
        if (began := record.get("init", "")) != request.init:
            other = "another --init model" if request.init else "an --init model"
            differences = [f"it began from {other if began else 'nothing, not --init'}"]
        if corpus["sha256"] != request.corpus["sha256"]:
            languages = " to ".join(corpus["languages"])
            differences = [f"its corpus ({corpus['name']}, {languages}) had other text"]
            layout = request.corpus.get("layout")
            same_file = corpus["name"] == request.corpus["name"]
            if same_file and layout and layout != corpus.get("layout"):
                raise FileExistsError(
                    f"{folder} cannot resume: {corpus['name']} had other text, or is "
                    f"now read differently ({layout}). The run's model still opens; "
                    "to train, choose another --out"
                )
    if differences:
        raise FileExistsError(
            f"{folder} holds another run: {'; '.join(differences[:4])}. "
            "Repeat its command, or choose another --out"
        )
    return settings


def save_checkpoint(path: Path, state: dict[str, Any]) -> None:
    """Replace the checkpoint in one step."""
    data = io.BytesIO()
    torch.save(state, data)
    write_whole(path, data.getvalue())


def load_checkpoint(path: Path) -> dict[str, Any]:
    """Read a checkpoint onto the CPU."""
    data = path.read_bytes()
    if zipfile.ZipFile(io.BytesIO(data)).testzip():
        raise ValueError("a checksum does not match")
    return torch.load(io.BytesIO(data), "cpu", weights_only=True)
