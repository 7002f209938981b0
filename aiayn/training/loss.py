# Do not edit: tools/export.py writes this file from book/19_training.ipynb.
"""The label-smoothed loss (chapter 19; paper, section 5.4)."""

import torch
from torch import Tensor, nn

from aiayn.data.examples import Batch
from aiayn.layers.softmax import log_softmax
from aiayn.models.interface import as_model
from aiayn.special_ids import PAD
from aiayn.speed.fused_loss import fused_loss


def smoothed_loss(logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """Sum the label-smoothed cross-entropy over real labels (paper, section 5.4)."""
    wide = torch.promote_types(logits.dtype, torch.float32)  # 16 bits sum badly
    log_probs = log_softmax(logits.to(wide))  # (..., vocab)
    of_label = log_probs.gather(-1, labels[..., None])[..., 0]  # (...)
    losses = -(1 - smoothing) * of_label - smoothing * log_probs.mean(-1)
    return (losses * (labels != PAD)).sum()


def translation_loss(
    model: nn.Module, batch: Batch, *, smoothing: float = 0.1
) -> Tensor:
    """Sum a model's loss over the real target tokens of a batch."""
    ids = batch.source_ids, batch.target_ids
    if factors := as_model(model).factored(*ids):
        return fused_loss(*factors, batch.labels, smoothing)
    return smoothed_loss(model(*ids), batch.labels, smoothing)
