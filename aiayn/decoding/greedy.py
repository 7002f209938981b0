# Do not edit: tools/export.py writes this file from book/16_greedy_decoding.ipynb.
"""Greedy search: always take the likeliest next token (chapter 16)."""

import torch
from torch import Tensor, nn

from aiayn.decoding.search import Hypothesis, length_limits, next_log_probs, start
from aiayn.models.interface import as_model
from aiayn.switches import evaluating


def greedy_search(
    model: nn.Module, source_ids: Tensor, *, max_length: int | Tensor | None = None
) -> list[Hypothesis]:
    """Translate source_ids (batch, length), one best token at a time (chapter 16).

    Returns one result for each sentence, with `ids`, a log-probability `score`, and
    `finished`. `max_length` is one limit or one for each sentence; by default, twice
    the source's length plus 10.
    """
    results: dict[int, Hypothesis] = {}
    special = as_model(model).special_ids
    with evaluating(model):
        decoding = start(model, source_ids)
        limits = length_limits(source_ids, max_length)
        owners = torch.arange(len(source_ids), device=source_ids.device)
        ids = torch.full_like(source_ids[:, :1], special.start)  # (batch, so far)
        scores = torch.zeros(len(ids), device=ids.device)
        while len(ids):
            log_probs = next_log_probs(decoding, ids[:, -1:], special)
            best, tokens = log_probs[:, 0].max(-1)  # both (batch,)
            ids, scores = torch.cat([ids, tokens[:, None]], dim=1), scores + best
            done = (tokens == special.end) | (ids.shape[1] > limits[owners])
            if not done.any():
                continue
            # Record the sentences that have ended or run out of room.
            leaving = (owners[done].tolist(), ids[done].tolist(), scores[done].tolist())
            for owner, row, score in zip(*leaving):
                finished = row[-1] == special.end
                written = row[1:-1] if finished else row[1:]
                results[owner] = Hypothesis(written, score, finished)
            kept = (~done).nonzero()[:, 0]  # finished sentences cost nothing more
            owners, ids, scores = owners[kept], ids[kept], scores[kept]
            decoding.reorder(kept, torch.zeros_like(kept)[:, None])  # hypothesis 0
    return [results[owner] for owner in range(len(source_ids))]
