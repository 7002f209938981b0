"""Read a workbook as a list of statements, of which some may not parse."""

import ast
import json
import re
import tokenize
import warnings
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from aiayn.workbook.blank import REGISTER


def read_source(path: Path) -> str:
    """Return the code of a Python file or a notebook."""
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
    """Cut a file into pieces that can each be run, or refused, by themselves."""
    lines = source.split("\n")
    with warnings.catch_warnings(action="ignore"):
        try:
            nodes = ast.parse(source).body
            starts = [
                min(n.lineno for n in [node, *getattr(node, "decorator_list", [])])
                for node in nodes
            ]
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
