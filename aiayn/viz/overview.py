"""A small map of the Transformer, with the part under construction in colour.

It leaves out the norms and the residual connections around each sub-layer.
"""

from aiayn.checks import require_choice
from aiayn.viz.diagrams import arrow, box, canvas
from aiayn.viz.style import GREY, ORANGE, show

# Each row of the map, left to right. A part is (its name, its label).
SOURCE_ROW = [
    ("tokens", "source\ntokens"),
    ("embedding", "embed"),
    ("positions", "add\nposition"),
    ("encoder attention", "self-\nattention"),
    ("encoder feed-forward", "feed-\nforward"),
]
TARGET_ROW = [
    ("tokens", "target\nso far"),
    ("embedding", "embed"),
    ("positions", "add\nposition"),
    ("decoder attention", "masked\nattention"),
    ("cross-attention", "cross-\nattention"),
    ("decoder feed-forward", "feed-\nforward"),
    ("linear", "linear"),
    ("softmax", "softmax"),
]
PARTS = list(dict(SOURCE_ROW + TARGET_ROW))
USES = ["search", "score", "training"]  # what we do with the model


def you_are_here(*parts: str, source: bool = True) -> None:
    """Show the map, with the named `PARTS` and `USES` in colour.

    For a model with no `source`, the parts that read one stay grey.
    """
    for part in parts:
        require_choice("part", part, PARTS + USES)
    figure, ax = canvas(6.6, 1.85)
    rows = []
    for y, row in [(1.32, SOURCE_ROW), (0.52, TARGET_ROW)]:
        boxes = []
        for place, (name, label) in enumerate(row):
            marked_here = name in parts and (source or row is TARGET_ROW)
            colour, x = ORANGE if marked_here else "#C4C4C4", 0.4 + place * 0.83
            boxes.append(box(ax, x, y, label, colour, width=0.69, height=0.46, size=9))
        for before, after in zip(boxes, boxes[1:]):
            arrow(ax, before.right, after.left, colour=GREY)
        rows.append(boxes)
    arrow(ax, rows[0][4].bottom, rows[1][4].top, colour=GREY)
    for name, right, y, side in [
        ("encoder", 4.06, 1.62, 1),
        ("decoder", 4.89, 0.22, -1),
    ]:
        ax.plot([2.55, right], [y, y], color=GREY, linewidth=1)
        x, y = (2.55 + right) / 2, y + 0.11 * side
        ax.text(x, y, f"{name}, repeated", ha="center", va="center", size=9)
    for y, name in zip((1.7, 1.38, 1.06), USES):
        colour = ORANGE if name in parts else "#C4C4C4"
        box(ax, 6.21, y, name, colour, width=0.69, height=0.25, size=9)
    ax.plot([5.78, 5.78], [0.94, 1.82], color=GREY, linewidth=1)
    ax.text(5.7, 1.38, "around\nthe model", ha="right", va="center", size=9)
    marked = f"In colour: {', '.join(parts)}."
    show(figure, alt=f"A map of the Transformer, from tokens to softmax. {marked}")
