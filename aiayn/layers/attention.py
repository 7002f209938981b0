# Do not edit: tools/export.py writes this file from book/08_attention.ipynb.
"""Scaled dot-product attention (chapter 8; paper, section 3.2.1)."""

import math

import torch
from torch import Tensor

from aiayn.layers.matrices import matmul
from aiayn.layers.softmax import softmax
from aiayn.speed.attention import quickest_attention
from aiayn.speed.kernels import kernel_matches


def check_shapes(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None
) -> None:
    """Refuse inputs that attention has no meaning for."""
    if query.shape[-1] != key.shape[-1]:
        raise ValueError(
            f"queries have {query.shape[-1]} features but keys have {key.shape[-1]}"
        )
    if key.shape[-2] != value.shape[-2]:
        raise ValueError(f"there are {key.shape[-2]} keys but {value.shape[-2]} values")
    if mask is not None and mask.dtype != torch.bool:
        raise ValueError(f"the mask must be bool (True: may attend), not {mask.dtype}")


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    bias: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Average the values by how well each key matches the query (chapter 8).

    Takes query (..., queries, d_k), key (..., keys, d_k), value (..., keys, d_v) and
    a mask that broadcasts to (..., queries, keys), where True means "may attend".
    A `bias` broadcasts likewise, and is added to the scores.
    Returns the output (..., queries, d_v) and the weights (..., queries, keys).
    """
    check_shapes(query, key, value, mask)
    d_k = query.shape[-1]
    scores = matmul(query / math.sqrt(d_k), key.mT)  # 1. score: (..., queries, keys)
    if bias is not None:
        scores = scores + bias
    if mask is not None:
        scores = scores.masked_fill(~mask, torch.finfo(scores.dtype).min)
    weights = softmax(scores)  # 2. softmax: each row adds up to 1
    if mask is not None:
        weights = weights.masked_fill(~mask, 0)  # for a query that may see no key
    return matmul(weights, value), weights  # 3. average


def fast_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    bias: Tensor | None = None,
) -> Tensor:
    """Return the output of `attention` alone, from a kernel if that gives the same."""
    if not kernel_matches(attention, "attention"):
        return attention(query, key, value, mask, bias)[0]
    check_shapes(query, key, value, mask)
    return quickest_attention(query, key, value, mask, bias)
