"""The book's colours and fonts, and the one way that it shows a figure."""

import io
import os
import re
import warnings
import zlib
from collections.abc import Sequence
from pathlib import Path

import matplotlib.pyplot as plt
from cycler import cycler
from matplotlib import font_manager, get_cachedir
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


def lacking(path: str, characters: set[str]) -> set[str]:
    """Return the characters that the font in `path` cannot draw."""
    font = font_manager.get_font(path)
    return {each for each in characters if not font.get_char_index(ord(each))}


def drawable(labels: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the labels as they can be drawn, and the font families that draw them.

    Matplotlib's own font lacks most Asian scripts, but given a list of fonts it uses
    the first that has the character. If none has it, we warn once and put a box in the
    label, since Matplotlib would warn for each character.
    """
    families = list(plt.rcParams["font.family"])
    usual = font_manager.findfont(font_manager.FontProperties())
    missing = lacking(usual, set(filter(str.isprintable, "".join(labels))))
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name):
        upright = font.style == "normal" and font.weight in (400, "normal")
        only_boxes = font.name.startswith(("Last", ".Last"))  # the Last Resort font
        if missing and upright and not only_boxes:
            before, missing = missing, lacking(font.fname, missing)
            families += [font.name] if missing != before else []
    if missing:
        warnings.warn(
            f"no installed font has {''.join(sorted(missing))[:5]}: install Noto fonts "
            "(on Debian, Ubuntu or Colab, fonts-noto-cjk and fonts-noto-core), delete "
            f"{get_cachedir()}/fontlist-*.json, and restart Python",
            stacklevel=3,
        )
    boxes = dict.fromkeys(map(ord, missing), "□")
    return [label.translate(boxes) for label in labels], families


def save_svg(figure: Figure, folder: Path, alt: str) -> None:
    """Save a figure under the first words of its description, which goes inside it."""
    words = re.findall(r"[a-z0-9]+", alt.lower())[:6]
    name = "-".join([*words, f"{zlib.crc32(alt.encode()):08x}.svg"])  # one for each alt
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / name, bbox_inches="tight", metadata={"Description": alt})


def show(figure: Figure, *, alt: str) -> None:
    """Display a figure in a notebook, with a description for those who can't see it.

    The rendered book makes `alt` the image's alt text. If the environment variable
    AIAYN_FIGURES names a folder, the figure is also saved there as SVG, for slides.
    """
    from IPython.display import Image, display  # present wherever a notebook runs

    if folder := os.environ.get("AIAYN_FIGURES"):
        save_svg(figure, Path(folder).expanduser(), alt)
    png = io.BytesIO()
    figure.savefig(png, dpi=120, bbox_inches="tight", metadata={"Software": None})
    plt.close(figure)
    display(Image(png.getvalue(), alt=alt))
