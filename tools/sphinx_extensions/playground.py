"""A Sphinx extension that puts the live translator into the rendered book.

It writes the browser's weights, and joins the modules in aiayn/playground into one
plain script, since a page that is opened from a disk may not load modules. For a book
that is already built, `python -m tools.sphinx_extensions.playground` does the same.
"""

import json
import re
import shutil
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from docutils import nodes
from sphinx.application import Sphinx

from aiayn.viz.attention_view import LAYOUT, SCRIPT

from .browser_text import PATTERNS, RULES
from .browser_weights import write_models

ROOT = Path(__file__).parents[2]
IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";$', re.MULTILINE)
EXPORT = re.compile(r"^export (?=(?:async )?\w+ (\w+))", re.MULTILINE)
PAGES = ("book/index", "book/playground")
# What a chapter's link opens the playground with. In the notebook it is a plain link,
# because Jupyter would not follow one with a query.
OPENINGS: dict[str, dict[str, Any]] = {
    "book/04_tokens": {"text": "The gardener's dog is barking at a hippopotamus."},
    "book/11_positions": {"text": "the dog bites the man", "off": "positions"},
    "book/17_beam_search": {"text": "The dog will not bite the red ball.", "beam": 3},
    "book/21_looking_inside": {"text": "The dog has caught the red ball."},
}


def join_modules(folder: Path) -> str:
    """Return a script that runs each module in a scope of its own, imports first.

    Their exports can be reached as `aiayn.MODULE.NAME`, from tests and the console.
    """
    sources = {p.stem: p.read_text("utf-8") for p in sorted(folder.glob("*.js"))}
    needs = {name: [m[2] for m in IMPORT.finditer(s)] for name, s in sources.items()}
    script = "globalThis.aiayn = {};\n"
    for name in TopologicalSorter(needs).static_order():
        body = EXPORT.sub("", IMPORT.sub(r"const \1 = aiayn.\2;", sources[name]))
        exports = ", ".join(EXPORT.findall(sources[name]))
        script += f"{{\n{body}aiayn.{name} = {{ {exports} }};\n}}\n"
    return script


def write_playground(folder: Path) -> None:
    """Fill a folder with playground.js and the files that it fetches."""
    shutil.rmtree(folder, ignore_errors=True)  # it may hold older weights
    folder.mkdir(parents=True)
    script = [
        '(() => {\n"use strict";',
        f"const CARDS = {json.dumps(write_models(folder))};",
        f"const PATTERNS = {json.dumps(PATTERNS)};",
        f"const RULES = {json.dumps(RULES)};",
        f"const VIEWER_LAYOUT = {json.dumps(LAYOUT)};",
        SCRIPT,
        join_modules(ROOT / "aiayn/playground"),
        "})();\n",
    ]
    (folder / "playground.js").write_text("\n".join(script), encoding="utf-8")


def on_builder_inited(app: Sphinx) -> None:
    if app.builder.format == "html":
        write_playground(Path(app.outdir) / "_static/playground")


def on_page(app: Sphinx, name: str, *_: Any) -> None:
    if name in PAGES:
        app.add_css_file("playground.css")
        app.add_js_file("playground/playground.js", loading_method="defer")


def on_doctree_resolved(app: Sphinx, doctree: nodes.document, name: str) -> None:
    for link in doctree.findall(nodes.reference) if name in OPENINGS else ():
        page, _, section = link.get("refuri", "").partition("#")
        if page == "playground.html":
            link["refuri"] = f"{page}?{urlencode(OPENINGS[name])}#{section}"


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", on_builder_inited)
    app.connect("html-page-context", on_page)
    app.connect("doctree-resolved", on_doctree_resolved)
    return {"parallel_read_safe": True}


if __name__ == "__main__":
    write_playground(ROOT / "_build/html/_static/playground")
