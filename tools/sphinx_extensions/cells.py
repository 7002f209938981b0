"""A Sphinx extension that dresses notebooks for the rendered book.

The committed notebooks hold none of Jupyter Book's own syntax, so that they read well
in Jupyter and on Colab. This adds it on the way in: it marks the opening cells, hands
each figure's description to the page, and turns `#|` directives into a comment.
"""

import ast
import json
import re
from typing import Any

from export import DIRECTIVE
from sphinx.application import Sphinx

SETTING = re.compile(r"""['"]|use_style\(|torch\.(manual_seed|set_\w+)\(""")


def only_imports(code: str) -> bool:
    """Is this a cell of imports, with at most a docstring and the book's style?"""
    statements = ast.parse(re.sub(r"(?m)^(\s*)[%!].*", r"\1pass", code)).body
    imports = [s for s in statements if isinstance(s, ast.Import | ast.ImportFrom)]
    others = [ast.unparse(s) for s in statements if s not in imports]
    return bool(imports) and all(SETTING.match(other) for other in others)


def tag_the_opening(cells: list[dict[str, Any]]) -> None:
    """Tag the set-up cell, and the seed and the imports that come straight after it."""
    opening = False
    for cell in cells:
        tags = cell["metadata"].setdefault("tags", [])
        code = "".join(cell["source"])
        opening = "setup" in tags or (
            opening
            and cell["cell_type"] == "code"
            and (
                bool({"parameters", "details"} & set(tags))
                or "\nuse_style()" in code
                or only_imports(code)
            )
        )
        if opening:
            tags.append("opening")  # folded only here: in a notebook, readers add to it


def describe_figures(cell: dict[str, Any]) -> None:
    for output in cell["outputs"]:
        if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
            cell["metadata"].setdefault("mystnb", {})["image"] = {"alt": alt}


def on_source_read(app: Sphinx, name: str, source: list[str]) -> None:
    if not str(app.env.doc2path(name)).endswith(".ipynb"):
        return
    notebook, default = json.loads(source[0]), ""
    tag_the_opening(notebook["cells"])
    for cell in notebook["cells"]:
        if cell["cell_type"] != "code":
            continue
        describe_figures(cell)
        code = "".join(cell["source"]).removeprefix("# NBVAL_CHECK_OUTPUT\n")
        directives = dict(DIRECTIVE.findall(code))
        default = directives.get("default_exp", default)
        cell["source"] = DIRECTIVE.sub("", code)
        if "export" in directives:
            path = (directives["export"] or default).replace(".", "/")
            cell["source"] = f"# aiayn/{path}.py\n{cell['source']}"
            cell["metadata"]["tags"].append("exported")
    source[0] = json.dumps(notebook)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", on_source_read)
    return {"parallel_read_safe": True}
