# Do not edit: tools/export.py writes this file from book/12_residuals.ipynb.
"""Dropout (chapter 12; paper, section 5.4)."""

from torch import Tensor, nn

from aiayn.checks import require_fraction
from aiayn.speed.dropout import cheap_dropout, quickest_dropout
from aiayn.switches import is_from_scratch


def fast_dropout(x: Tensor, rate: float) -> Tensor:
    """Zero a share of x and scale up the rest, by the quickest route."""
    return (cheap_dropout if is_from_scratch() else quickest_dropout)(x, rate)


class Dropout(nn.Module):
    """Zero random features while training, and do nothing afterwards (chapter 12)."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        require_fraction(dropout=rate)
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.rate == 0:
            return x
        return fast_dropout(x, self.rate)
