# Do not edit: tools/export.py writes this file from book/02_softmax.ipynb.
"""From scores to probabilities, and from probabilities to a loss (chapter 2)."""

import torch.nn.functional as F
from torch import Tensor

from aiayn.speed.kernels import kernel_matches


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
    if kernel_matches(softmax_by_hand, "softmax"):
        return F.softmax(scores, -1)
    return softmax_by_hand(scores)


def log_softmax(scores: Tensor) -> Tensor:
    """Turn the last axis into log-probabilities."""
    if kernel_matches(log_softmax_by_hand, "log_softmax"):
        return F.log_softmax(scores, -1)
    return log_softmax_by_hand(scores)


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Average -log p(label) over logits (..., classes) and labels (...)."""
    picked = log_softmax(logits).gather(-1, labels[..., None])  # (..., 1)
    return -picked.mean()
