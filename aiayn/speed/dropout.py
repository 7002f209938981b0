# Do not edit: tools/export.py writes this file from book/appendix/dropout.ipynb.
"""Dropout, with masks that are cheap to draw."""

import torch
import torch.nn.functional as F
from torch import Tensor


def random_bytes(like: Tensor) -> Tensor:
    """Draw a number from 0 to 255 for each element, eight from each 64-bit draw."""
    n = like.numel()  # the number of elements
    draws = torch.empty((n + 7) // 8, dtype=torch.int64, device=like.device)
    draws.random_(-(2**63), None)  # the whole range, so that all 64 bits are random
    return draws.view(torch.uint8)[:n].view(like.shape)


def cheap_dropout(x: Tensor, rate: float) -> Tensor:
    """Zero a share of x and scale up the rest. The rate is rounded to 256ths."""
    threshold = min(round(rate * 256), 255)  # never round up to dropping everything
    if rate > 0:
        threshold = max(threshold, 1)  # nor down to dropping nothing
    keep = random_bytes(x).to(x.dtype).ge_(threshold)  # 1.0 or 0.0, written in place
    return x * keep.mul_(256 / (256 - threshold))


def quickest_dropout(x: Tensor, rate: float) -> Tensor:
    """Zero a share of x and scale up the rest, in the way that suits its device."""
    return cheap_dropout(x, rate) if x.is_cpu else F.dropout(x, rate)
