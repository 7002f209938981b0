# Do not edit: tools/export.py writes this file from book/appendix/short.ipynb.
"""The quickest kernel for attention, with one of our own for short sentences."""

import math
from contextlib import nullcontext

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel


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


NOT_CUDNN = [
    SDPBackend.FLASH_ATTENTION,
    SDPBackend.EFFICIENT_ATTENTION,
    SDPBackend.MATH,
]


def quickest_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, bias: Tensor | None
) -> Tensor:
    """Return the output of `attention`, without its weights."""
    if torch.is_autocast_enabled("cpu"):  # keep these small products in float32
        with torch.autocast("cpu", enabled=False):
            query, key, value = map(in_float32, (query, key, value))
            return quickest_attention(query, key, value, mask, bias)
    bias = None if bias is None else bias.to(query.dtype).contiguous()
    short = query.is_cpu and bias is None and key.shape[-2] <= 32
    if query.is_mps or (short and query.requires_grad):
        return short_attention(query, key, value, mask, bias)
    if bias is not None:
        mask = bias if mask is None else torch.where(mask, bias, -torch.inf)
    grid = None if mask is None else torch.atleast_2d(mask)
    with sdpa_kernel(NOT_CUDNN) if query.is_cuda else nullcontext():
        return F.scaled_dot_product_attention(query, key, value, grid)
