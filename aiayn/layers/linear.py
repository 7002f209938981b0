# Do not edit: tools/export.py writes this file from book/03_learning.ipynb.
"""A linear map that owns its weights (chapter 3)."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from aiayn.checks import require_positive
from aiayn.layers.matrices import linear


class Linear(nn.Linear):  # so that PyTorch's tools know it for a linear layer
    """A learned map from (..., d_in) to (..., d_out)."""

    def __init__(self, d_in: int, d_out: int, *, bias: bool = True) -> None:
        nn.Module.__init__(self)  # not nn.Linear's: we make the parameters ourselves
        require_positive(d_in=d_in, d_out=d_out)
        self.in_features, self.out_features = d_in, d_out
        limit = math.sqrt(6 / (d_in + d_out))  # Glorot and Bengio, 2010
        self.weight = nn.Parameter(torch.empty(d_out, d_in).uniform_(-limit, limit))
        self.bias: Any = nn.Parameter(torch.zeros(d_out)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)
