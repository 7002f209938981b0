# Do not edit: tools/export.py writes this file from book/19_training.ipynb.
"""The mean of a model's weights at several moments (chapter 19)."""

from torch import Tensor, nn


def add_to_average(average: dict[str, Tensor], model: nn.Module, n: int) -> None:
    """Make `average`, the mean of n - 1 checkpoints, the mean of n with this one."""
    for name, weight in model.state_dict().items():
        weight = weight.to("cpu", copy=True)
        blend = n > 1 and weight.is_floating_point()  # a count or a mask has no mean
        average[name] = average[name].lerp(weight, 1 / n) if blend else weight
