# Do not edit: tools/export.py writes this file from book/01_matrices.ipynb.
"""The matrix product and the linear map (chapter 1)."""

import torch.nn.functional as F
from torch import Tensor

from aiayn.speed.kernels import kernel_matches


def matmul_by_hand(a: Tensor, b: Tensor) -> Tensor:
    """Multiply (..., rows, inner) by (..., inner, columns) with only * and +."""
    if a.shape[-1] != b.shape[-2]:
        raise ValueError(f"cannot multiply {tuple(a.shape)} by {tuple(b.shape)}")
    total = a.new_zeros(())  # a scalar 0, with the dtype of a
    for column, row in zip(a.unbind(-1), b.unbind(-2)):
        total = total + column[..., :, None] * row[..., None, :]  # (..., rows, columns)
    return total


def matmul(a: Tensor, b: Tensor) -> Tensor:
    """Multiply (..., rows, inner) by (..., inner, columns)."""
    return a @ b if kernel_matches(matmul_by_hand, "matmul") else matmul_by_hand(a, b)


def linear_by_hand(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Map (..., d_in) to (..., d_out) with a weight of shape (d_out, d_in)."""
    rows = x.reshape(-1, x.shape[-1])  # (every vector, d_in)
    y = matmul_by_hand(rows, weight.T).reshape(*x.shape[:-1], -1)  # (..., d_out)
    return y if bias is None else y + bias


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Map (..., d_in) to (..., d_out) with a weight of shape (d_out, d_in)."""
    if kernel_matches(linear_by_hand, "linear"):
        return F.linear(x, weight, bias)
    return linear_by_hand(x, weight, bias)
