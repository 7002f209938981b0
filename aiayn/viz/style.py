"""The book's colours, and the one way that it shows a figure."""

import io
import os
import re
import zlib
from pathlib import Path

import matplotlib.pyplot as plt
from cycler import cycler
from matplotlib.figure import Figure

# Okabe and Ito's palette, which readers with any common colour blindness tell apart.
BLUE, ORANGE, GREEN = "#0072B2", "#E69F00", "#009E73"
RED, PURPLE, SKY = "#D55E00", "#CC79A7", "#56B4E9"
GREY, INK = "#8A8A8A", "#222222"
QUERY, KEY, VALUE = BLUE, ORANGE, GREEN


def use_style() -> None:
    """Make matplotlib draw in the book's style from now on."""
    plt.rcParams.update(
        {
            "figure.figsize": (6.0, 3.3),  # small, so that text survives on a phone
            "figure.constrained_layout.use": True,
            "figure.facecolor": "white",  # opaque, so that it survives a dark theme
            "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, RED, PURPLE, SKY]),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlesize": 11,
            "font.size": 11,
            "image.cmap": "Blues",
            "legend.frameon": False,
            "lines.linewidth": 2,
        }
    )


def save_svg(figure: Figure, folder: Path, alt: str) -> None:
    """Save a figure under the first words of its description, which goes inside it."""
    words = re.findall(r"[a-z0-9]+", alt.lower())[:6]
    name = "-".join([*words, f"{zlib.crc32(alt.encode()):08x}.svg"])  # one for each alt
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / name, bbox_inches="tight", metadata={"Description": alt})


def show(figure: Figure, *, alt: str) -> None:
    """Display a figure in a notebook, with a description for those who can't see it."""
    from IPython.display import Image, display  # present wherever a notebook runs

    if folder := os.environ.get("AIAYN_FIGURES"):
        save_svg(figure, Path(folder).expanduser(), alt)
    png = io.BytesIO()
    figure.savefig(png, dpi=120, bbox_inches="tight", metadata={"Software": None})
    plt.close(figure)
    display(Image(png.getvalue(), alt=alt))
