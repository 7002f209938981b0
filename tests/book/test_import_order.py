"""Nothing is used before it is built: no chapter's module imports a later one's."""

import ast
import re
from importlib.util import resolve_name

import pytest
from export import HEADER

import aiayn
from helpers import ROOT


def read_package():
    """Map each module's name to its source. A folder's own is `folder.__init__`."""
    return {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): path.read_text("utf-8")
        for path in ROOT.glob("aiayn/**/*.py")
    }


def chapter_of(source):
    """Return 0 for an appendix, a study aid or a hand-written module."""
    found = re.match(rf"{HEADER}book/(\d+)_", source)
    return int(found[1]) if found else 0


def names_used(module, source):
    """Yield the dotted names in a module, also under `if TYPE_CHECKING` or a `def`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            written = "." * node.level + (node.module or "")
            parent = resolve_name(written, module.rpartition(".")[0])
            yield from (f"{parent}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute):
            yield ast.unparse(node)


def imported(module, sources, public):
    """Return the modules that a module imports, with their folders' `__init__`."""
    found = set()
    for name in names_used(module, sources[module]):
        parts = public.get(name, name).split(".")
        for end in range(2, len(parts) + 1):  # `aiayn` itself imports nothing
            start = ".".join(parts[:end])
            found |= sources.keys() & {start, f"{start}.__init__"}
    return found


def routes_to_later_chapters(sources, public):
    graph = {module: imported(module, sources, public) for module in sources}
    faults = []
    for first in filter(lambda module: chapter_of(sources[module]), sources):
        routes, seen = [[first]], {first}
        for route in routes:
            if chapter_of(sources[route[-1]]) > chapter_of(sources[first]):
                faults.append(" > ".join(route))
                continue
            routes += [[*route, module] for module in sorted(graph[route[-1]] - seen)]
            seen |= graph[route[-1]]
    return faults


def test_no_chapter_imports_from_a_later_one():
    sources = read_package()
    public = {f"aiayn.{n}": getattr(aiayn, n).__module__ for n in aiayn.__all__}
    assert chapter_of(sources["aiayn.layers.attention"]) == 8
    assert routes_to_later_chapters(sources, public) == []


@pytest.mark.parametrize(
    ("code", "through"),
    [
        ("import aiayn.late", []),
        ("from aiayn import thing", []),
        ("import aiayn\naiayn.thing()", []),
        ("def f():\n    from aiayn import late", []),
        ("if TYPE_CHECKING:\n    from aiayn.late import thing", []),
        ("import aiayn.plumbing", ["aiayn.plumbing"]),
        ("import aiayn.appendix", ["aiayn.appendix", "aiayn.plumbing"]),
        ("from aiayn.folder.file import A", ["aiayn.folder.__init__"]),
    ],
)
def test_each_route_to_a_later_chapter_is_found(code, through):
    sources = {
        "aiayn.early": f"{HEADER}book/01_early.ipynb.\nA = 1",
        "aiayn.mine": f"{HEADER}book/02_mine.ipynb.\nimport aiayn.early\n{code}",
        "aiayn.late": f"{HEADER}book/03_late.ipynb.\nimport aiayn.mine",
        "aiayn.appendix": f"{HEADER}book/appendix/x.ipynb.\nimport aiayn.plumbing",
        "aiayn.plumbing": "from .late import thing",
        "aiayn.folder.__init__": "import aiayn.late",
        "aiayn.folder.file": "A = 1",
    }
    routes = routes_to_later_chapters(sources, {"aiayn.thing": "aiayn.late"})
    assert routes == [" > ".join(["aiayn.mine", *through, "aiayn.late"])]


def test_no_module_has_a_public_name():
    """Once imported, a module `aiayn.train` would hide the function of that name."""
    assert not {module.split(".")[1] for module in read_package()} & {*aiayn.__all__}
