# Do not edit: tools/export.py writes this file from book/appendix/short.ipynb.
"""The quickest kernel for the attention at hand."""

import torch
import torch.nn.functional as F
from torch import Tensor

from aiayn.speed.short import in_float32, short_attention


def quickest_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, bias: Tensor | None
) -> Tensor:
    """Return the output of `attention`, without its weights."""
    if torch.is_autocast_enabled("cpu"):  # keep these small products in float32
        with torch.autocast("cpu", enabled=False):
            query, key, value = map(in_float32, (query, key, value))
            return quickest_attention(query, key, value, mask, bias)
    bias = None if bias is None else bias.to(query.dtype)
    if query.is_mps or (query.is_cpu and bias is None and key.shape[-2] <= 32):
        return short_attention(query, key, value, mask, bias)
    if bias is not None:
        mask = bias if mask is None else torch.where(mask, bias, -torch.inf)
    grid = None if mask is None else torch.atleast_2d(mask)
    return F.scaled_dot_product_attention(query, key, value, grid)
