# Do not edit: tools/export.py writes this file from book/16_greedy_decoding.ipynb.
"""What the searches share: a step, the length limits, and the cache's check."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from aiayn.checks import require_positive
from aiayn.layers.softmax import log_softmax
from aiayn.models.cache import KVCache
from aiayn.models.interface import special_ids_of, uncompiled
from aiayn.special_ids import PAD
from aiayn.switches import evaluating


def next_logits(model: nn.Module, *ids: Tensor, cache: KVCache | None) -> Tensor:
    """Return the next token's logits (rows, vocab). `ids` are the model's inputs."""
    model = uncompiled(model)  # each step has new shapes, which would compile anew
    if cache is not None:
        return model(*ids, cache=cache)[:, -1]
    # The logits of whole prefixes are large. So take about 4,096 tokens at a time, and
    # copy the last position's, which frees the rest.
    shares = zip(*(each.split(1 + 4096 // ids[-1].shape[1]) for each in ids))
    return torch.cat([model(*share)[:, -1].clone() for share in shares])


def next_log_probs(
    model: nn.Module, source_ids: Tensor, ids: Tensor, cache: KVCache | None
) -> Tensor:
    """Score each row's next token, and rule out those that no translation contains."""
    logits = next_logits(model, source_ids, ids, cache=cache)  # (rows, vocab)
    log_probs, special = log_softmax(logits.float()), special_ids_of(model)
    for token in (special.pad, special.unknown, special.start):
        log_probs[:, token] = -math.inf
    return log_probs


def length_limits(source_ids: Tensor, max_length: int | Tensor | None) -> Tensor:
    """Return the most tokens to write for each sentence, its end token included."""
    if source_ids.ndim != 2:
        shape = tuple(source_ids.shape)
        raise ValueError(f"source ids must be (batch, length), not {shape}")
    if max_length is None:
        return 2 * (source_ids != PAD).sum(-1) + 10  # (batch,)
    limits = torch.as_tensor(max_length, device=source_ids.device)
    require_positive(max_length=min(limits.flatten().tolist(), default=1))
    return limits.expand(len(source_ids))


class Hypothesis(NamedTuple):
    """A search's answer for one sentence."""

    ids: list[int]  # without the start and end tokens
    score: float  # the log-probability, divided by any penalty (chapter 17)
    finished: bool  # False if the length limit cut it off


Result = TypeVar("Result")


def close_enough(cached: Tensor, plain: Tensor, n_terms: int = 1) -> bool:
    """Say whether two results differ only by rounding, in the precision of `plain`."""
    rounding = max(torch.finfo(plain.dtype).eps, torch.finfo(torch.float32).eps) ** 0.6
    return torch.allclose(cached.to(plain), plain, rounding, n_terms * rounding)


def has_right_score(
    model: nn.Module, source_ids: Tensor, results: list[Hypothesis]
) -> bool:
    """Say whether the longest result has the score that the plain `forward` gives."""
    if not results:
        return True
    row = max(range(len(results)), key=lambda row: len(results[row].ids))
    (written, score, finished), special = results[row], special_ids_of(model)
    ids = source_ids.new_tensor([[special.start, *written] + [special.end] * finished])
    logits = uncompiled(model)(source_ids[[row]], ids[:, :-1])  # (1, length, vocab)
    plain = log_softmax(logits.float()).gather(-1, ids[:, 1:, None]).sum()
    return close_enough(torch.tensor(score), plain.to(logits.dtype), logits.shape[1])


def checked_search(
    model: nn.Module,
    search: Callable[[KVCache | None], Result],
    is_right: Callable[[Result], bool],
) -> Result:
    """Search with a cache, and again without one if that went wrong."""
    with evaluating(model):
        # A forward that takes no cache raises a TypeError, and a part that cannot work
        # with one a RuntimeError. `suppress` skips to the plain search, which raises
        # again if the model itself is at fault.
        with suppress(TypeError, RuntimeError):
            if is_right(result := search(KVCache())):
                return result
        return search(None)
