"""A matrix as a grid of colours, with words on its axes."""

from collections.abc import Sequence

import torch
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike
from torch import Tensor


def heatmap(
    ax: Axes,
    values: Tensor | ArrayLike,
    *,
    rows: Sequence[str] = (),
    columns: Sequence[str] = (),
    title: str = "",
    numbers: str = "",
    top: float | None = None,
) -> AxesImage:
    """Draw a matrix: in blues from 0 to `top`, and in reds where it is negative.

    `numbers` is a format, such as ".2f", in which to write each value on its square.
    White is always zero. A label such as `$x$` is shown as it is, not as mathematics.
    """
    grid = torch.as_tensor(values).detach().float().cpu()
    top = top or float(grid.nan_to_num(0, 0, 0).abs().max()) or 1.0
    colours, bottom = ("RdBu", -top) if (grid < 0).any() else ("Blues", 0.0)
    image = ax.imshow(grid.numpy(), cmap=colours, vmin=bottom, vmax=top)
    slant = 45 if any(len(word) > 2 for word in columns) else 0
    ax.set_xticks(range(len(columns)), columns, rotation=slant, parse_math=False)
    ax.set_yticks(range(len(rows)), rows, parse_math=False)
    for label in ax.get_xticklabels() if slant else []:
        label.set(horizontalalignment="right", rotation_mode="anchor")
    ax.tick_params(length=0)
    ax.spines[:].set(visible=True, color="#CCCCCC")
    ax.set_title(title)
    for y, row in enumerate(grid.tolist() if numbers else []):
        for x, value in enumerate(row):
            ink = "white" if abs(value) > 0.6 * top else "black"
            text = format(value, numbers)
            ax.text(x, y, text, color=ink, ha="center", va="center", size=9)
    return image
