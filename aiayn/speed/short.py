# Do not edit: tools/export.py writes this file from book/appendix/short.ipynb.
"""Attention, arranged for short sentences on a CPU."""

import math

import torch
from torch import Tensor


def short_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    bias: Tensor | None = None,
) -> Tensor:
    """Return the output of `attention`, in few passes over the scores."""
    scale = 1 / math.sqrt(query.shape[-1])
    if mask is None and bias is None:
        return (key @ query.mT).mul_(scale).softmax(-2).mT @ value
    mask = torch.atleast_2d(query.new_ones(()).bool() if mask is None else mask)
    huge = torch.finfo(query.dtype).max / 2  # leaves room to add a score
    hidden = torch.where(mask, query.new_zeros(()) if bias is None else bias, -huge)
    scores = torch.add(hidden.mT, key @ query.mT, alpha=scale)  # (..., keys, queries)
    output = scores.softmax(-2).mT @ value  # (..., queries, d_v)
    sees_a_key = mask.any(-1, keepdim=True)
    return output if sees_a_key.all() else output * sees_a_key


def in_float32(x: Tensor) -> Tensor:
    """Widen a 16-bit tensor, and put its numbers in order on the way."""
    return x.to(torch.float32, memory_format=torch.contiguous_format)
