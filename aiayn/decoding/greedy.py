# Do not edit: tools/export.py writes this file from book/16_greedy_decoding.ipynb.
"""Greedy search: always take the likeliest next token (chapter 16)."""

from functools import partial

import torch
from torch import Tensor, nn

from aiayn.decoding.search import (
    Hypothesis,
    checked_search,
    has_right_score,
    length_limits,
    next_log_probs,
)
from aiayn.models.cache import KVCache
from aiayn.models.interface import special_ids_of


def greedy_loop(
    model: nn.Module, source_ids: Tensor, limits: Tensor, cache: KVCache | None
) -> list[Hypothesis]:
    """Take the best token at each step, for at most `limits` (batch,) steps."""
    results: dict[int, Hypothesis] = {}
    special = special_ids_of(model)
    owners = torch.arange(len(source_ids), device=source_ids.device)
    ids = torch.full_like(source_ids[:, :1], special.start)  # (batch, so far)
    scores = torch.zeros(len(ids), device=ids.device)
    while len(ids):
        log_probs = next_log_probs(model, source_ids[owners], ids, cache)
        best, tokens = log_probs.max(-1)  # both (batch,)
        ids, scores = torch.cat([ids, tokens[:, None]], dim=1), scores + best
        done = (tokens == special.end) | (ids.shape[1] > limits[owners])
        if not done.any():
            continue
        # Record the sentences that have ended or reached their limit.
        leaving = (owners[done].tolist(), ids[done].tolist(), scores[done].tolist())
        for owner, row, score in zip(*leaving):
            finished = row[-1] == special.end
            written = row[1:-1] if finished else row[1:]
            results[owner] = Hypothesis(written, score, finished)
        kept = (~done).nonzero()[:, 0]  # the numbers of the rows that go on
        owners, ids, scores = owners[kept], ids[kept], scores[kept]
        if cache is not None:
            cache.keep(sentences=kept, rows=kept)
    return [results[owner] for owner in range(len(source_ids))]


def greedy_search(
    model: nn.Module, source_ids: Tensor, *, max_length: int | Tensor | None = None
) -> list[Hypothesis]:
    """Translate source_ids (batch, length), one best token at a time (chapter 16).

    Returns one result for each sentence, with `ids`, a log-probability `score`, and
    `finished`. `max_length` is one limit or one for each sentence; by default, twice
    the source's length plus 10.
    """
    limits = length_limits(source_ids, max_length)
    search = partial(greedy_loop, model, source_ids, limits)
    return checked_search(model, search, partial(has_right_score, model, source_ids))
