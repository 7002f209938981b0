# Do not edit: tools/export.py writes this file from book/02_softmax.ipynb.
"""From scores to probabilities, and from probabilities to a loss (chapter 2)."""

import torch.nn.functional as F
from torch import Tensor

from aiayn.switches import is_from_scratch


def softmax_by_hand(scores: Tensor) -> Tensor:
    """Turn the last axis into probabilities, without overflowing."""
    shifted = scores - scores.amax(-1, keepdim=True)  # the largest is now 0
    powers = shifted.exp()
    return powers / powers.sum(-1, keepdim=True)


def log_softmax_by_hand(scores: Tensor) -> Tensor:
    """Return the logarithm of the softmax, without ever taking log(0)."""
    shifted = scores - scores.amax(-1, keepdim=True)
    return shifted - shifted.exp().sum(-1, keepdim=True).log()


def softmax(scores: Tensor) -> Tensor:
    """Turn the last axis into probabilities."""
    return softmax_by_hand(scores) if is_from_scratch() else F.softmax(scores, -1)


def log_softmax(scores: Tensor) -> Tensor:
    """Turn the last axis into log-probabilities."""
    if is_from_scratch():
        return log_softmax_by_hand(scores)
    return F.log_softmax(scores, -1)


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Average -log p(label) over logits (..., classes) and labels (...)."""
    picked = log_softmax(logits).gather(-1, labels[..., None])  # (..., 1)
    return -picked.mean()
