# Do not edit: tools/export.py writes this file from book/25_gpt.ipynb.
"""Write text by drawing tokens at random (chapter 25)."""

from typing import Any

import torch
from torch import Tensor, nn

from aiayn.checks import require_positive
from aiayn.layers.softmax import softmax
from aiayn.models.interface import as_model
from aiayn.switches import evaluating


def chances_to_draw(
    logits: Tensor,
    *,
    temperature: float = 1.0,
    top_k: int | None = None,
    top_p: float = 1.0,
) -> Tensor:
    """Turn logits (..., vocab) into probabilities, with the tail cut off."""
    if not temperature > 0:
        raise ValueError(f"temperature {temperature} is not above 0: try top_k=1")
    if not 0 < top_p <= 1:
        raise ValueError(f"top_p must be above 0 and at most 1, not {top_p}")
    ranked, tokens = (logits / temperature).sort(descending=True)
    if top_k is not None:
        require_positive(top_k=top_k)
        ranked[..., top_k:] = -torch.inf
    if top_p < 1:
        chances = softmax(ranked)
        ranked[chances.cumsum(-1) - chances >= top_p] = -torch.inf
    return torch.zeros_like(ranked).scatter(-1, tokens, softmax(ranked))


def sample(model: nn.Module, ids: Tensor, n_tokens: int, **controls: Any) -> Tensor:
    """Add `n_tokens` to each row of ids (batch, length). See `chances_to_draw`."""
    with evaluating(model):
        decoding, unread = as_model(model).decoding(), ids
        for _ in range(n_tokens):
            logits = decoding.read(unread)[:, -1]  # (batch, vocab)
            unread = torch.multinomial(chances_to_draw(logits, **controls), 1)
            ids = torch.cat([ids, unread], dim=1)
    return ids
