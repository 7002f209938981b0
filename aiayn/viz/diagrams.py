"""Boxes and arrows, for drawing a model with code.

The unit is the inch, so that a box and the text in it keep their proportions.
"""

from typing import NamedTuple

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from aiayn.viz.style import GREY, INK

Point = tuple[float, float]


class Box(NamedTuple):
    """The middle of each side of a drawn box: where arrows start and end."""

    top: Point
    bottom: Point
    left: Point
    right: Point


def canvas(width: float = 6.0, height: float = 3.0) -> tuple[Figure, Axes]:
    """Return a blank drawing measured in inches, with (0, 0) at the bottom left."""
    figure = plt.figure(figsize=(width, height), layout="none")
    ax = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
    ax.set_axis_off()
    return figure, ax


def box(
    ax: Axes,
    x: float,
    y: float,
    text: str,
    colour: str = GREY,
    *,
    width: float = 1.3,
    height: float = 0.36,
    size: float = 11,
) -> Box:
    """Draw a labelled box with its centre at (x, y)."""
    red, green, blue = (0.78 + 0.22 * part for part in to_rgb(colour))  # a pale tint
    left, bottom = x - width / 2, y - height / 2
    shape = FancyBboxPatch(
        (left, bottom), width, height, "round,pad=0,rounding_size=0.06"
    )
    shape.set(facecolor=(red, green, blue), edgecolor=colour, linewidth=1.4, zorder=2)
    ax.add_patch(shape)
    ax.text(x, y, text, ha="center", va="center", size=size, color=INK)
    return Box((x, bottom + height), (x, bottom), (left, y), (left + width, y))


def arrow(ax: Axes, *points: Point, colour: str = INK) -> None:
    """Draw an arrow from the first point to the last, by way of those between."""
    xs, ys = zip(*points[:-1])
    ax.plot(xs, ys, color=colour, linewidth=1.2, zorder=1)
    style = dict(arrowstyle="-|>", color=colour, lw=1.2, shrinkA=0, shrinkB=0)
    ax.annotate("", points[-1], points[-2], arrowprops=style)
