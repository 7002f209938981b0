# Do not edit: tools/export.py writes this file from book/06_next_word.ipynb.
"""A learned vector for each token (chapter 6)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aiayn.checks import require_positive
from aiayn.speed.kernels import kernel_matches


def embedding_by_hand(ids: Tensor, table: Tensor) -> Tensor:
    return table[ids]


class Embedding(nn.Module):
    """Look up ids (...) in a table, giving vectors (..., d_model) (chapter 6)."""

    def __init__(self, vocab_size: int, d_model: int) -> None:
        super().__init__()
        require_positive(vocab_size=vocab_size, d_model=d_model)
        table = torch.randn(vocab_size, d_model) / d_model**0.5  # rows of norm near 1
        self.weight = nn.Parameter(table)

    def forward(self, ids: Tensor) -> Tensor:
        """Map ids (batch, length) to vectors (batch, length, d_model) (chapter 6)."""
        if kernel_matches(embedding_by_hand, "embedding"):
            return F.embedding(ids, self.weight)
        return embedding_by_hand(ids, self.weight)
