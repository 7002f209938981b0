"""The book's figures with a slider: softmax, positions and beam search."""

import html
import math
from collections.abc import Iterable, Mapping, Sequence

import matplotlib
from matplotlib.colors import to_hex
from torch import Tensor

from aiayn.viz.flipbook import Flipbook
from aiayn.viz.style import BLUE, GREEN, GREY, ORANGE


def bars(
    title: str,
    rows: Iterable[tuple[str, float, str]],
    full: float = 1,
    form: str = ".2f",
) -> str:
    """Draw a bar for each (label, value, colour). A value of `full` fills the row."""
    lines = []
    for label, value, colour in rows:
        fill = f"linear-gradient(90deg, {colour}66 {value / full:.1%}, #f4f4f4 0)"
        text = f"{html.escape(label)}<small>{value:{form}}</small>"
        lines.append(f'<div class="bar" style="background: {fill}">{text}</div>')
    return f"<div><p>{html.escape(title)}</p>{''.join(lines)}</div>"


def explore_softmax(weights: Mapping[int, Mapping[str, Tensor]]) -> Flipbook:
    """For each d_k, show some named rows of attention weights side by side."""
    frames = {}
    for d_k, panels in weights.items():
        frames[f"Queries and keys of width {d_k}"] = "".join(
            bars(title, ((f"key {i}", w, ORANGE) for i, w in enumerate(row.tolist())))
            for title, row in panels.items()
        )
    return Flipbook("the width", frames)


def explore_beam(steps: Sequence[Sequence[tuple[str, float]]], beam: int) -> Flipbook:
    """Show each step's best (hypothesis, probability) pairs, and keep `beam`."""
    frames = {}
    for number, candidates in enumerate(steps, start=1):
        kept = [
            (text, chance, GREEN if text.endswith("</s>") else BLUE)
            for text, chance in candidates[:beam]
        ]
        lost = [(text, chance, GREY) for text, chance in candidates[beam:]]
        best = candidates[0][1]  # long ones are too improbable to see on one scale
        form = ".4f" if best >= 0.01 else ".1e"
        frame = bars("Kept", kept, best, form)
        frame += bars("The best of the rest", lost, best, form)
        frames[f"Step {number} of {len(steps)}"] = frame
    return Flipbook("the step", frames)


def dial(sine: float, cosine: float) -> str:
    """Draw a clock whose hand ends at (sine, cosine)."""
    degrees = math.degrees(math.atan2(sine, cosine)) % 360
    return (
        f'<svg viewBox="-11 -11 22 22" role="img" aria-label="{degrees:.0f} degrees">'
        f'<circle r="10" fill="none" stroke="{GREY}" stroke-width="0.6"/>'
        f'<path d="M0 0L{9 * sine:.2f} {-9 * cosine:.2f}" stroke="{BLUE}"/></svg>'
    )


def stripe(position: int, row: Sequence[float]) -> str:
    """Draw one row of the table: red at -1, white at 0 and blue at 1."""
    colours = (to_hex(matplotlib.colormaps["RdBu"](0.5 + value / 2)) for value in row)
    stops = (f"{c} 0 {(i + 1) / len(row):.2%}" for i, c in enumerate(colours))
    style = f"background: linear-gradient(90deg, {', '.join(stops)})"
    return f'<div data-frame="{position}" style="{style}"></div>'


def explore_positions(table: Tensor) -> Flipbook:
    """Show a table (length, d_model) of sines and cosines, a row at a time."""
    frames = {
        f"Position {position}": f"<div>{''.join(dial(*tip) for tip in tips)}</div>"
        for position, tips in enumerate(table.unflatten(1, (-1, 2)).tolist())
    }
    rows = "".join(stripe(*numbered) for numbered in enumerate(table.tolist()))
    return Flipbook("the position", frames, f"<p>The table. Click a row.</p>{rows}")
