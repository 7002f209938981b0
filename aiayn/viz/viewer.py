"""The attention viewer's page: self-contained HTML, style and script."""

import html
import json
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

LAYOUT = (files("aiayn") / "viz" / "viewer.html").read_text(encoding="utf-8")
SCRIPT = (files("aiayn") / "viz" / "viewer.js").read_text(encoding="utf-8")


def viewer_html(kinds: dict[str, dict[str, Any]]) -> str:
    """Return one viewer. Each kind has queries, keys, a role and weights per 1,000.

    The weights are nested lists: layers, each layer's heads, queries, keys.
    """
    data = json.dumps({"layout": LAYOUT, "kinds": kinds}, separators=(",", ":"))
    notice = "The attention viewer needs JavaScript. In Jupyter, trust the notebook."
    return (
        f'<div data-viewer="{html.escape(data)}">{notice}</div>'
        f"<script>(() => {{{SCRIPT}}})();</script>"
    )


def whole_page(viewers: Iterable[str]) -> str:
    """Return a page that holds some viewers, to be saved as UTF-8."""
    head = (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Attention</title>'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
    )
    return head + "<br>".join(viewers) + "</html>"
