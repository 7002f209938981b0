# Do not edit: tools/export.py writes this file from book/appendix/record.ipynb.
"""R-Drop (Liang et al., 2021): two passes through dropout should agree."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aiayn.data.examples import Batch
from aiayn.layers.softmax import log_softmax
from aiayn.special_ids import PAD
from aiayn.speed.fused_loss import agreement
from aiayn.training.loss import smoothed_loss


def symmetric_kl(log_p: Tensor, log_q: Tensor) -> Tensor:
    """Average KL(p || q) and KL(q || p), from log-probabilities (..., vocab)."""
    return ((log_p.exp() - log_q.exp()) * (log_p - log_q)).sum(-1) / 2


def plain_r_drop(
    logits: Tensor, labels: Tensor, alpha: float, smoothing: float
) -> Tensor:
    """Sum R-Drop's loss, from logits (2, ..., vocab) and labels (2, ...)."""
    wide = torch.promote_types(logits.dtype, torch.float32)  # 16 bits sum badly
    log_p, log_q = log_softmax(logits.to(wide))
    disagreement = (symmetric_kl(log_p, log_q) * (labels[0] != PAD)).sum()
    return (smoothed_loss(logits, labels, smoothing) + alpha * disagreement) / 2


class TwoPasses(torch.autograd.Function):
    """Sum both passes' log-sum-exp and alpha times D, a few rows at a time."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, table: Tensor, alpha: float) -> Tensor:
        chunk, half = 64 if features.is_cpu else 4096, alpha / 2
        total = table.new_zeros(())
        features_grad, table_grad = torch.empty_like(features), torch.zeros_like(table)
        for first in range(0, features.shape[1], chunk):
            rows = slice(first, first + chunk)
            x = features[:, rows].contiguous()  # (2, chunk, d_model)
            logits = F.linear(x, table).to(table.dtype)  # (2, chunk, vocab)
            probs = logits.softmax(-1)
            total += (logits.amax(-1) - probs.amax(-1).log()).sum()  # log-sum-exp
            weighted = logits.sub_(logits.flip(0)).mul_(probs)  # p times the gap
            means = weighted.sum(-1, keepdim=True)  # (2, chunk, 1)
            total += half * means.sum()
            gradient = weighted.sub_(probs.flip(0)).mul_(half)
            gradient.addcmul_(probs, 1 + half * (1 - means))
            features_grad[:, rows] = gradient @ table
            table_grad += gradient.flatten(0, 1).T @ x.flatten(0, 1)
        ctx.save_for_backward(features_grad, table_grad)
        return total

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, None]:
        features_grad, table_grad = ctx.saved_tensors
        return upstream * features_grad, upstream * table_grad, None


def r_drop_loss(
    model: nn.Module, batch: Batch, *, alpha: float, smoothing: float = 0.1
) -> Tensor:
    """Sum R-Drop's loss over the real target tokens of a batch."""
    logits = model(batch.source_ids.repeat(2, 1), batch.target_ids.repeat(2, 1))
    labels = batch.labels.expand(2, -1, -1)  # (2, batch, length)
    return plain_r_drop(logits.unflatten(0, (2, -1)), labels, alpha, smoothing)


def fused_r_drop_loss(
    model: Any, batch: Batch, *, alpha: float, smoothing: float = 0.1
) -> Tensor:
    """Equal `r_drop_loss`, in less time and memory."""
    ids = batch.source_ids.repeat(2, 1), batch.target_ids.repeat(2, 1)
    features = model.features(*ids).unflatten(0, (2, -1))  # (2, batch, length, d_model)
    table = model.output_embedding.weight
    agreed = agreement(features, table, batch.labels.expand(2, -1, -1), smoothing)
    real = features[:, batch.labels != PAD]  # (2, real tokens, d_model)
    return (TwoPasses.apply(real, table, alpha) - agreed) / 2
