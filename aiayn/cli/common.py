"""What several commands need: settings, output, and the user's own code."""

import argparse
import json
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from aiayn.storage.files import writing


def read_changes(args: argparse.Namespace) -> dict[str, Any]:
    changes = {}
    for change in args.set:
        key, equals, value = change.partition("=")
        if not equals:
            raise ValueError(f"--set takes KEY=VALUE, not {change!r}")
        changes[key.strip()] = value
    return changes


def write_lines(lines: Iterable[str]) -> None:
    with writing("standard output"):
        sys.stdout.buffer.writelines(f"{line}\n".encode() for line in lines)
        sys.stdout.flush()


BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def json_line(record: dict[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False).translate(BREAKS)


def run_code(name: str) -> None:
    """Import a file, and report a mistake in it by its line."""
    path = Path(name).expanduser().resolve()
    if not path.is_file():
        raise FileNotFoundError(f"--code takes a Python file, and there is no {name}")
    module = ModuleType(f"aiayn_code_{path.stem}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    sys.path.append(str(path.parent))
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {f.lineno}" for f in frames if f.filename == str(path)]
        where = name + "".join(lines[-1:])
        raise ValueError(f"{where}: {type(error).__name__}: {error}") from error
