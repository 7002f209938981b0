"""The process in which a reader's file runs while it is graded."""

import __future__

import faulthandler
import json
import linecache
import os
import sys
import types
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import torch

from aiayn.workbook.marking import mark
from aiayn.workbook.marks import Mark
from aiayn.workbook.watching import OutOfTime, describe, listening, time_limit


@contextmanager
def hard_limit(seconds: float) -> Iterator[None]:
    """Interrupt the block after `seconds`, and end the process if that fails."""
    faulthandler.dump_traceback_later(seconds + 0.5, exit=True, file=2)
    try:
        with time_limit(seconds):
            yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def run_statement(code: str, namespace: dict[str, Any], seconds: float) -> Mark:
    """Run one statement of the file. Its annotations are never evaluated."""
    with listening() as printed:
        try:
            flags = __future__.annotations.compiler_flag
            with hard_limit(seconds):
                exec(compile(code, namespace["__file__"], "exec", flags), namespace)
        except (Exception, SystemExit, OutOfTime) as error:
            return Mark(False, f"Outside the parts, {describe(error, namespace)}.")
        return Mark(True, printed.remark())


def serve() -> None:
    """Answer each line of JSON on standard input with a mark on standard output."""
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    for stream in (0, 1, 2):  # the reader's code gets none of the three
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    torch.set_num_threads(1)
    namespace = vars(
        sys.modules.setdefault("submission", types.ModuleType("submission"))
    )
    for request in map(json.loads, requests):
        if path := request.get("path"):
            namespace["__file__"], lines = path, request["source"].split("\n")
            linecache.cache[path] = (0, None, lines, path)
            sys.path.append(str(Path(path).parent))
            reply = Mark(True)
        elif "code" in request:
            reply = run_statement(request["code"], namespace, request["seconds"])
        else:
            limit = partial(hard_limit, request["seconds"])
            reply = mark(request["name"], namespace, limit, alone=request["alone"])
        print(json.dumps(reply), file=replies, flush=True)
