# Do not edit: tools/export.py writes this file from book/appendix/fused_loss.ipynb.
"""The label-smoothed loss, without holding all the logits at once."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


class SummedLogSumExp(torch.autograd.Function):
    """Sum log(sum(exp(logits))) over the real rows, a few rows at a time."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, table: Tensor, real: Tensor) -> Tensor:
        chunk = 256 if features.is_cpu else 8192  # a CPU likes small chunks
        total = table.new_zeros(())
        features_grad, table_grad = torch.empty_like(features), torch.zeros_like(table)
        for first in range(0, len(features), chunk):
            rows = slice(first, first + chunk)
            logits = F.linear(features[rows], table)  # (chunk, vocab)
            top = logits.amax(-1, keepdim=True)  # (chunk, 1)
            exps = logits.sub_(top).exp_()  # written over the logits
            sums = exps.sum(-1, keepdim=True).to(table.dtype)  # softmax is exps / sums
            weight = real[rows, None] / sums  # (chunk, 1)
            total += ((top + sums.log()) * real[rows, None]).sum()
            features_grad[rows] = (exps @ table) * weight
            table_grad += exps.T @ (features[rows] * weight)
        ctx.save_for_backward(features_grad, table_grad)
        return total

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, None]:
        features_grad, table_grad = ctx.saved_tensors
        return upstream * features_grad, upstream * table_grad, None


def agreement(
    features: Tensor, table: Tensor, labels: Tensor, smoothing: float
) -> Tensor:
    """Sum each row's dot product with the blend of the table that its label wants."""
    wanted = (1 - smoothing) * F.embedding(labels, table) + smoothing * table.mean(0)
    return ((features * wanted).sum(-1) * (labels != 0)).sum()  # id 0 is padding


def fused_loss(
    features: Tensor, table: Tensor, labels: Tensor, smoothing: float
) -> Tensor:
    """Equal `smoothed_loss(linear(features, table), ...)`, in less time and memory."""
    features, labels = features.flatten(0, -2), labels.flatten()  # one row per token
    real = (labels != 0).to(table.dtype)
    agreed = agreement(features, table, labels, smoothing)
    return SummedLogSumExp.apply(features, table, real) - agreed
