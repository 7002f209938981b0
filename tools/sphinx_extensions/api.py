"""A Sphinx extension that writes the API reference.

It lists the names in `aiayn.__all__`, and what the notebooks export. It adds to
docs/api.md as that page is read, so the reference cannot fall behind.
"""

import ast
import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path

from export import Cell, Module, read_modules
from myst_parser.mdit_to_docutils.base import default_slugify
from sphinx.application import Sphinx

import aiayn

ROOT = Path(__file__).parents[2]
Definition = ast.FunctionDef | ast.ClassDef


def section_of(module: Module, cell: Cell) -> str:
    """Return a link's target: the last heading above the cell."""
    cells = json.loads((ROOT / module.notebook).read_bytes())["cells"]
    above = cells[: int(cell.place.rpartition(" ")[2])]
    prose = "\n".join("".join(c["source"]) for c in above if "outputs" not in c)
    heading = re.findall(r"^#{1,3} (.+)", prose, re.MULTILINE)[-1]
    words = re.sub(r"\$.*?\$|</?\w+>", "", heading)  # MyST leaves out maths and HTML
    return f"../{module.notebook.as_posix()}#{default_slugify(words)}"


def sections(module: Module) -> dict[str, str]:
    """Map each function and class of a module to the section that builds it."""
    return {
        node.name: section_of(module, cell)
        for cell in module.cells
        for node in cell.tree.body
        if isinstance(node, Definition) and not node.name.startswith("_")
    }


def signature(name: str, function: ast.FunctionDef) -> str:
    """Write a call without its types, which the docstring gives as shapes."""
    for argument in ast.walk(function.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return f"{name}({re.sub('^(self|cls)(, )?', '', ast.unparse(function.args))})"


def member(owner: str, method: ast.FunctionDef) -> str:
    """Write it as it is used: a property uncalled, a class method on its class."""
    decorators = {ast.unparse(d).rpartition(".")[2] for d in method.decorator_list}
    if decorators & {"property", "cached_property"}:
        return f"`.{method.name}` (property)"
    if decorators & {"classmethod", "staticmethod"}:
        return f"`{signature(f'{owner}.{method.name}', method)}`"
    return f"`{signature(f'.{method.name}', method)}`"


def describe(node: Definition) -> Iterator[str]:
    """Yield the paragraphs for a public name: how to call it, and its docstrings."""
    members = node.body if isinstance(node, ast.ClassDef) else []
    methods = {m.name: m for m in members if isinstance(m, ast.FunctionDef)}
    if call := node if isinstance(node, ast.FunctionDef) else methods.get("__init__"):
        yield f"`{signature(node.name, call)}`"
    yield ast.get_docstring(node) or ""
    fields = [member for member in members if isinstance(member, ast.AnnAssign)]
    if named := [f"`{ast.unparse(f)}`" for f in fields if ast.unparse(f.target) != "_"]:
        yield f"Fields: {', '.join(named)}."
    for name, method in methods.items():
        if not name.startswith("_") and (text := ast.get_docstring(method)):
            yield f"- {member(node.name, method)}: {' '.join(text.split())}"


def public_name(name: str, modules: dict[str, Module]) -> Iterator[str]:
    thing = getattr(aiayn, name)
    [node] = ast.parse(inspect.getsource(thing)).body
    assert isinstance(node, Definition)
    yield f"### aiayn.{name}"
    yield from describe(node)
    if module := modules.get(thing.__module__):
        yield f"[Where the book builds `{name}`]({sections(module)[name]})"
    else:
        yield f"Defined in `{thing.__module__}`."


def reference() -> Iterator[str]:
    modules = read_modules(ROOT)
    yield "## Public names"
    for name in aiayn.__all__:
        yield from public_name(name, modules)
    yield "## What the book builds"
    for name, module in sorted(modules.items()):
        about = (ast.get_docstring(module.cells[0].tree) or "").partition("\n")[0]
        if links := [f"[`{n}`]({target})" for n, target in sections(module).items()]:
            yield f"**{name}**: {about} {', '.join(links)}"


def on_source_read(app: Sphinx, name: str, source: list[str]) -> None:
    if name == "docs/api":
        source[0] += "\n" + "\n\n".join(reference()) + "\n"


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", on_source_read)
    return {"parallel_read_safe": True}
