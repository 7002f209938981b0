"""Join the modules here into one plain script, for the book and for an exported page.

A page that is opened from a disk may not load modules.
"""

import json
import re
from graphlib import TopologicalSorter
from importlib.resources import files
from pathlib import Path
from typing import Any

from aiayn.playground.text_rules import PATTERNS, RULES
from aiayn.viz.attention_view import LAYOUT, SCRIPT

FOLDER = Path(str(files("aiayn") / "playground"))
STYLE = FOLDER / "playground.css"
IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";$', re.MULTILINE)
EXPORT = re.compile(r"^export (?=(?:async )?\w+ (\w+))", re.MULTILINE)


def as_json(data: Any) -> str:
    """Return JSON in which no text can end a <script> element, or open a comment."""
    return json.dumps(data).replace("<", "\\u003c")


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


def playground_script(cards: dict[str, dict[str, Any]]) -> str:
    """Return the whole program. It offers these models, and opens with the first."""
    constants = {
        "CARDS": cards,
        "PATTERNS": PATTERNS,
        "RULES": RULES,
        "VIEWER_LAYOUT": LAYOUT,
    }
    lines = [f"const {name} = {as_json(value)};" for name, value in constants.items()]
    body = "\n".join([*lines, SCRIPT, join_modules(FOLDER)])
    return f'(() => {{\n"use strict";\n{body}}})();\n'
