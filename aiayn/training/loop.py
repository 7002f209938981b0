# Do not edit: tools/export.py writes this file from book/03_learning.ipynb.
"""The small training loop that the book's experiments use (chapter 3)."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn


def fit(
    model: nn.Module,
    loss_function: Callable[[Any, Any], Tensor],
    batches: Iterable[Any],
    *,
    steps: int,
    learning_rate: float = 3e-3,
) -> list[float]:
    """Lower `loss_function(model, batch)` with Adam, and return each step's loss."""
    optimizer = torch.optim.Adam(model.parameters(), lr=learning_rate)
    losses = []
    for batch in islice(batches, steps):
        loss = loss_function(model, batch)  # the forward pass
        optimizer.zero_grad()  # forget the last gradient
        loss.backward()  # the backward pass
        optimizer.step()  # move the parameters
        losses.append(loss.item())
    return losses
