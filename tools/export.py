"""Write the modules that the book builds, from the marked cells of its notebooks.

Directives stand on the first lines of a code cell:

    #| default_exp layers.attention    the module that this notebook writes
    #| export                          copy this cell into that module
    #| export layers.masks             copy this cell into another module

A file that does not begin with `HEADER` is hand-written, and is never touched.
This script uses the standard library only and never imports `aiayn`, so it works
however broken the package is.
"""

import argparse
import ast
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from symtable import symtable

DIRECTIVE = re.compile(r"^# ?\| *(\S*) *(.*)\n?", re.MULTILINE)
MODULE_NAME = re.compile(r"[a-z]\w*(\.[a-z]\w*)*")
HEADER = "# Do not edit: tools/export.py writes this file from "


class ExportError(Exception):
    """A notebook breaks a rule. The message names the notebook and the cell."""


@dataclass
class Cell:
    place: str
    code: str
    tree: ast.Module


@dataclass
class Module:
    name: str
    notebook: Path  # from the repository's root
    cells: list[Cell] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [name for cell in self.cells for name in defined_names(cell.tree)]


def defined_names(tree: ast.Module) -> Iterator[str]:
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            yield from (n.id for n in ast.walk(target) if isinstance(n, ast.Name))


def exported_cells(root: Path, notebook: Path) -> Iterator[tuple[str, Cell]]:
    """Yield each exported cell of a notebook, after the name of its module."""
    default, cells = "", json.loads((root / notebook).read_bytes())["cells"]
    for number, raw in enumerate(cells, start=1):
        source, place = "".join(raw["source"]), f"{notebook.as_posix()}, cell {number}"
        directives = dict(DIRECTIVE.findall(source * (raw["cell_type"] == "code")))
        for unknown in sorted(directives.keys() - {"default_exp", "export"}):
            raise ExportError(f"{place}: unknown directive {unknown!r}")
        default = directives.get("default_exp", default).strip()
        if "export" not in directives:
            continue
        name = directives["export"].strip() or default
        if not MODULE_NAME.fullmatch(name):
            raise ExportError(f"{place}: {name!r} is no module; set `#| default_exp`")
        code = DIRECTIVE.sub("", source).strip()
        try:
            yield f"aiayn.{name}", Cell(place, code, ast.parse(code))
        except SyntaxError as error:
            raise ExportError(f"{place}: {error}") from None


def read_modules(root: Path) -> dict[str, Module]:
    """Return every module that the book exports, by name."""
    modules: dict[str, Module] = {}
    for path in sorted([*root.glob("book/*.ipynb"), *root.glob("book/[!.]*/*.ipynb")]):
        notebook = path.relative_to(root)
        for name, cell in exported_cells(root, notebook):
            module = modules.setdefault(name, Module(name, notebook))
            if module.notebook != notebook:
                other = module.notebook.as_posix()
                raise ExportError(f"{cell.place}: {other} already exports {name}")
            module.cells.append(cell)
    return modules


def sibling_imports(module: Module, modules: dict[str, Module]) -> Iterator[str]:
    """Import the names that the notebook defined in its other modules.

    The notebook itself cannot import them: that would replace a reader's edited cell
    with the installed version.
    """
    scopes = [symtable(cell.code, cell.place, "exec") for cell in module.cells]
    for scope in scopes:
        scopes += scope.get_children()
    symbols = [symbol for scope in scopes for symbol in scope.get_symbols()]
    used = {symbol.get_name() for symbol in symbols if symbol.is_global()}
    for other in modules.values():
        wanted = sorted(used.intersection(other.names).difference(module.names))
        wanted.sort(key=lambda name: (not name.isupper(), not name[0].isupper()))
        if wanted and other.notebook == module.notebook:  # laid out as ruff would
            opening = f"from {other.name} import "
            line, rows = opening + ", ".join(wanted), ",\n    ".join(wanted)
            yield line if len(line) <= 88 else f"{opening}(\n    {rows},\n)"


def render(module: Module, modules: dict[str, Module]) -> str:
    """Join a module's cells. The first holds its docstring and its imports."""
    head, *body = [cell.code for cell in module.cells]
    head, *ours = re.split(r"\n(?=from aiayn\b)", head)
    imports = "\n".join(sorted([*ours, *sibling_imports(module, modules)]))
    top, code = f"{head.strip()}\n\n{imports}".strip(), "\n\n\n".join(body)
    gap = "\n\n\n" if re.match(r"def |class |@", code) else "\n\n"  # as ruff wants
    return f"{HEADER}{module.notebook.as_posix()}.\n{top}{gap}{code}".strip() + "\n"


def export(root: Path, *, check: bool) -> list[str]:
    """Bring the modules up to date, or with `check` only list what is wrong."""
    modules, problems = read_modules(root), []
    on_disk = {p: p.read_text(encoding="utf-8") for p in root.glob("aiayn/**/*.py")}
    for module in modules.values():
        file = f"{module.name.replace('.', '/')}.py"
        path, text = root / file, render(module, modules)
        old = on_disk.pop(path, HEADER)
        if not old.startswith(HEADER):
            problems.append(f"{module.cells[0].place}: {file} is a hand-written file")
        elif old != text and check:
            changed = [c for c in module.cells[1:] if f"{c.code}\n" not in old]
            place = (changed or module.cells)[0].place
            problems.append(f"{place}: {file} is out of date; run `make export`")
        elif old != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", newline="\n")
    for path in sorted(path for path, old in on_disk.items() if old.startswith(HEADER)):
        if check:
            problems.append(f"{path.relative_to(root)} is an orphan: no cell writes it")
        else:
            path.unlink()
    return problems


def main() -> None:
    parser = argparse.ArgumentParser(description="Export the notebooks into aiayn/.")
    parser.add_argument("--check", action="store_true", help="report, change nothing")
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[1])
    arguments = parser.parse_args()
    try:
        problems = export(arguments.root, check=arguments.check)
    except ExportError as error:
        problems = [str(error)]
    sys.exit("\n".join(problems) or 0)


if __name__ == "__main__":
    main()
