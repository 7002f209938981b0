# Do not edit: tools/export.py writes this file from book/12_residuals.ipynb.
"""Dropout (chapter 12; paper, section 5.4)."""

from torch import Tensor, nn

from aiayn.checks import require_fraction
from aiayn.speed.dropout import quickest_dropout


class Dropout(nn.Module):
    """Zero random features while training, and do nothing afterwards (chapter 12)."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        require_fraction(dropout=rate)
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.rate == 0:
            return x
        return quickest_dropout(x, self.rate)
