# Do not edit: tools/export.py writes this file from book/appendix/top_k.ipynb.
"""The largest few of many values, found by holding heats."""

import torch
from torch import Tensor


def top_k(values: Tensor, k: int, size: int = 64) -> tuple[Tensor, Tensor]:
    """Do what `values.topk(k)` does for (batch, places), sooner if there are many."""
    n_heats = values.shape[1] // size  # heat i has places i, i + n_heats, ...
    if n_heats < k or not values.is_cpu:  # a GPU's own `topk` is parallel
        return values.topk(k)
    dealt, places = size * n_heats, torch.arange(values.shape[1])
    winners = values[:, :dealt].unflatten(1, (size, n_heats)).amax(1)  # (batch, heats)
    heats = winners.topk(k).indices  # (batch, k)
    finalists = (heats[..., None] + places[:dealt:n_heats]).flatten(1)
    finalists = torch.cat([finalists, places[dealt:].expand(len(values), -1)], dim=1)
    best, ranks = values.gather(1, finalists).topk(k)
    return best, finalists.gather(1, ranks)
