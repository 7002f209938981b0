"""A translation's attention weights, as arrays, as a figure and in the viewer.

The viewer is HTML that carries its own data and code, so it needs no network and no
running notebook. viewer.html is its layout and viewer.js its behaviour, and the
playground runs the same two files. Each viewer is built in a shadow root, so several
can share a page, and neither the page's styles nor MathJax can reach in.
"""

import html
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np

from aiayn.checks import require_choice
from aiayn.storage.files import write_output

LAYOUT = (files("aiayn") / "viz" / "viewer.html").read_text(encoding="utf-8")
SCRIPT = (files("aiayn") / "viz" / "viewer.js").read_text(encoding="utf-8")


def viewer_html(kinds: dict[str, dict[str, Any]]) -> str:
    """Return one viewer. Each kind has queries, keys, a role and weights per 1,000.

    The weights are nested lists: layers, each layer's heads, queries, keys. The data
    travels as JSON in an attribute, escaped so that no token can end it early.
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


@dataclass(repr=False, eq=False)
class AttentionView:
    """Where a model looked. Each array is (layers, heads, queries, keys)."""

    translation: str
    source: list[str]
    read: list[str]  # what the decoder read: the start token, then the translation
    written: list[str]  # what it wrote: the translation, then the end token
    encoder: np.ndarray  # source by source
    decoder: np.ndarray  # written by read
    cross: np.ndarray  # written by source

    def axes(self) -> dict[str, tuple[list[str], list[str]]]:
        """Return the queries and the keys of each kind of attention.

        A decoder position reads one token and writes the next. Its query is named
        after the token that it writes, since that is what it is looking for.
        """
        kinds = {
            "encoder": (self.source, self.source),
            "decoder": (self.written, self.read),
            "cross": (self.written, self.source),
        }
        return {kind: axes for kind, axes in kinds.items() if len(getattr(self, kind))}

    def layers(self, kind: str) -> list[np.ndarray]:
        """Return each layer's heads, without the zeros that stand for missing ones."""
        return [
            heads[: 1 + max(heads.any((1, 2)).nonzero()[0], default=0)]
            for heads in getattr(self, kind)
        ]

    def plot(
        self, kind: str = "cross", layer: int = -1, head: int | None = None
    ) -> Any:
        """Return a matplotlib figure of one head, or by default of their mean."""
        import matplotlib.pyplot as plt

        from aiayn.viz.style import drawable

        require_choice("kind", kind, self.axes())
        (queries, keys), heads = self.axes()[kind], self.layers(kind)[layer]
        size = [1.6 + 0.27 * len(side) for side in (keys, queries)]
        figure, ax = plt.subplots(figsize=size, layout="constrained")
        grid = heads.mean(0) if head is None else heads[head]
        ax.imshow(grid, cmap="Blues", vmin=0, vmax=1)
        labels, families = drawable([*keys, *queries])
        style: dict[str, Any] = {"family": families, "parse_math": False}
        ax.set_xticks(range(len(keys)), labels[: len(keys)], rotation=90, **style)
        ax.set_yticks(range(len(queries)), labels[len(keys) :], **style)
        ax.set(xlabel="key", ylabel="query")
        return figure

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the viewer as a web page."""
        write_output(path, whole_page([self._repr_html_()]))

    def _repr_html_(self) -> str:
        kinds = {
            kind: {
                "queries": queries,
                "keys": keys,
                "role": "a source token" if kind == "encoder" else "a token written",
                "weights": [
                    (1000 * heads).round().astype(int).tolist()
                    for heads in self.layers(kind)
                ],
            }
            for kind, (queries, keys) in self.axes().items()
        }
        return viewer_html(kinds)

    def __repr__(self) -> str:
        return f"<AttentionView of {self.translation!r}>"
