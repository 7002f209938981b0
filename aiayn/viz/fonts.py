"""Find installed fonts for labels in any script."""

import warnings
from collections.abc import Sequence

import matplotlib
from matplotlib import font_manager


def lacking(path: str, characters: set[str]) -> set[str]:
    font = font_manager.get_font(path)
    return {each for each in characters if not font.get_char_index(ord(each))}


def drawable(labels: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the labels as they can be drawn, and the font families that draw them."""
    families = list(matplotlib.rcParams["font.family"])
    usual = font_manager.findfont(font_manager.FontProperties())
    missing = lacking(usual, set(filter(str.isprintable, "".join(labels))))
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name):
        upright = font.style == "normal" and font.weight in (400, "normal")
        if missing and upright and not font.name.startswith(("Last", ".Last")):  # boxes
            before, missing = missing, lacking(font.fname, missing)
            families += [font.name] if missing != before else []
    if missing:
        warnings.warn(
            f"no installed font has {''.join(sorted(missing))[:5]}: install Noto fonts "
            "(on Debian, Ubuntu or Colab, fonts-noto-cjk and fonts-noto-core), delete "
            f"{matplotlib.get_cachedir()}/fontlist-*.json, and restart Python",
            stacklevel=3,
        )
    boxes = dict.fromkeys(map(ord, missing), "□")
    return [label.translate(boxes) for label in labels], families
