# Do not edit: tools/export.py writes this file from book/12_residuals.ipynb.
"""Layer normalisation (chapter 12; Ba et al., 2016)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aiayn.checks import require_positive
from aiayn.speed.kernels import kernel_matches


def layer_norm_by_hand(x: Tensor, weight: Tensor, bias: Tensor, eps: float) -> Tensor:
    """Give each vector mean 0 and variance 1, then scale and shift its features."""
    centred = x - x.mean(-1, keepdim=True)
    variance = centred.square().mean(-1, keepdim=True)  # (..., 1)
    return centred / (variance + eps).sqrt() * weight + bias


class LayerNorm(nn.Module):
    """Normalise each vector of x (..., d_model) by itself (chapter 12)."""

    def __init__(self, d_model: int, *, eps: float = 1e-5) -> None:
        super().__init__()
        require_positive(d_model=d_model)
        self.weight = nn.Parameter(torch.ones(d_model))
        self.bias = nn.Parameter(torch.zeros(d_model))
        self.eps = eps

    def forward(self, x: Tensor) -> Tensor:
        """Take and return (..., d_model) (chapter 12)."""
        if kernel_matches(layer_norm_by_hand, "layer_norm"):
            return F.layer_norm(x, self.weight.shape, self.weight, self.bias, self.eps)
        return layer_norm_by_hand(x, self.weight, self.bias, self.eps)
