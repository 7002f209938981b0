# Do not edit: tools/export.py writes this file from book/06_next_word.ipynb.
"""The loss for predicting each next token (chapter 6)."""

from torch import Tensor

from aiayn.layers.softmax import cross_entropy
from aiayn.special_ids import PAD


def next_token_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Average the cross-entropy of logits (batch, length, vocab) over real labels."""
    real = labels != PAD  # (batch, length)
    return cross_entropy(logits[real], labels[real])
