# Do not edit: tools/export.py writes this file from book/16_greedy_decoding.ipynb.
"""What every search needs from a model, and what it gives back (chapter 16)."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from aiayn.checks import require_positive
from aiayn.layers.softmax import log_softmax
from aiayn.models.interface import OUR_IDS, Decoding, SpecialIds, as_model
from aiayn.special_ids import PAD


def next_log_probs(
    decoding: Decoding, tokens: Tensor, special: SpecialIds = OUR_IDS
) -> Tensor:
    """Take a step, and rule out the tokens that no translation contains."""
    log_probs = log_softmax(decoding.step(tokens).float())  # (batch, beam, vocab)
    for token in (special.pad, special.unknown, special.start):
        log_probs[..., token] = -math.inf
    return log_probs


def start(model: nn.Module, source_ids: Tensor) -> Decoding:
    """Begin translating, with one hypothesis for each sentence."""
    if source_ids.ndim != 2:
        shape = tuple(source_ids.shape)
        raise ValueError(f"source ids must be (batch, length), not {shape}")
    return as_model(model).begin(source_ids)


def length_limits(source_ids: Tensor, max_length: int | Tensor | None) -> Tensor:
    """Return the most tokens to write for each sentence, its end token included."""
    if max_length is None:
        return 2 * (source_ids != PAD).sum(-1) + 10  # (batch,)
    limits = torch.as_tensor(max_length, device=source_ids.device)
    require_positive(max_length=min(limits.flatten().tolist(), default=1))
    return limits.expand(len(source_ids))


class Hypothesis(NamedTuple):
    """A search's answer for one sentence."""

    ids: list[int]  # without the start and end tokens
    score: float  # the log-probability, over any length penalty (chapter 17)
    finished: bool  # False if the length limit cut it off
