# Do not edit: tools/export.py writes this file from book/appendix/beam.ipynb.
"""Beam search: keep the few likeliest hypotheses at each step (chapter 17)."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from aiayn.checks import require_choice, require_positive
from aiayn.decoding.search import Hypothesis, length_limits, next_log_probs, start
from aiayn.models.interface import as_model
from aiayn.speed.top_k import top_k
from aiayn.switches import evaluating


def make_penalty(name: str, alpha: float = 0.6) -> Callable[[Any], Any]:
    """Return the function of length by which a log-probability is divided."""
    penalties = {
        "none": lambda length: length**0,
        "length": lambda length: length,
        "paper": lambda length: ((5 + length) / 6) ** alpha,  # Wu et al., 2016
    }
    require_choice("length_penalty", name, penalties)
    if not 0 <= alpha < math.inf:
        raise ValueError(f"alpha must be 0 or more, not {alpha!r}")
    return penalties[name]


class Beams(NamedTuple):
    """The hypotheses of every sentence still being searched, likeliest first."""

    owners: Tensor  # (batch,) which sentence of the input each row belongs to
    ids: Tensor  # (batch, beam, length), beginning with the start token
    scores: Tensor  # (batch, beam) log-probabilities; -inf marks an empty place


def extend(beams: Beams, log_probs: Tensor, beam: int) -> tuple[Beams, Tensor]:
    """Keep the best one-token extensions. Also return the parent of each."""
    vocab_size = log_probs.shape[-1]
    log_probs += beams.scores[..., None]  # in place, since the grid is large
    totals = log_probs.flatten(1)  # (batch, beam * vocab)
    scores, places = top_k(totals, min(beam, totals.shape[1]))  # (batch, beam)
    parents, tokens = places // vocab_size, places % vocab_size
    pasts = beams.ids.take_along_dim(parents[..., None], dim=1)  # (batch, beam, length)
    ids = torch.cat([pasts, tokens[..., None]], dim=-1)
    return Beams(beams.owners, ids, scores), parents


class Leaderboard:
    """The best finished translation of each sentence so far."""

    def __init__(self, n_sentences: int, device: torch.device) -> None:
        self.scores = torch.full((n_sentences,), -math.inf, device=device)
        self.n_offered = torch.zeros(n_sentences, dtype=torch.long, device=device)
        self.best: dict[int, Hypothesis] = {}

    def offer(self, beams: Beams, scores: Tensor, *, finished: bool) -> None:
        """Enter each row's best by `scores` (batch, beam), if it leads."""
        self.n_offered[beams.owners] += (scores > -math.inf).sum(-1)
        top, places = scores.max(-1)  # both (batch,)
        leads = top > self.scores[beams.owners]
        owners, top = beams.owners[leads], top[leads]
        ids = beams.ids[leads, places[leads]]  # (leaders, length)
        self.scores[owners] = top
        for owner, row, score in zip(owners.tolist(), ids.tolist(), top.tolist()):
            written = row[1:-1] if finished else row[1:]
            self.best[owner] = Hypothesis(written, score, finished)


def beam_search(
    model: nn.Module,
    source_ids: Tensor,
    *,
    beam: int = 5,
    length_penalty: str = "length",
    alpha: float = 0.6,
    max_length: int | Tensor | None = None,
    board: Leaderboard | None = None,
) -> list[Hypothesis]:
    """Translate source_ids (batch, length), keeping `beam` hypotheses (chapter 17).

    Returns one result for each sentence, with `ids`, `score` and `finished`. The score
    is the log-probability divided by the `length_penalty`: "length", "paper" (which
    uses `alpha`) or "none". `max_length` is as for `greedy_search`.
    """
    require_positive(beam=beam)
    penalty, device = make_penalty(length_penalty, alpha), source_ids.device
    special = as_model(model).special_ids
    with evaluating(model):
        decoding, n_sentences = start(model, source_ids), len(source_ids)
        limits = length_limits(source_ids, max_length)
        board = board or Leaderboard(n_sentences, device)  # another may keep n best
        beams = Beams(
            owners=torch.arange(n_sentences, device=device),
            ids=torch.full((n_sentences, 1, 1), special.start, device=device),
            scores=torch.zeros(n_sentences, 1, device=device),
        )
        while len(beams.owners):
            # 1. Grow the hypotheses by one token.
            log_probs = next_log_probs(decoding, beams.ids[..., -1], special)
            beams, parents = extend(beams, log_probs, beam)

            # 2. Offer those that have just ended.
            length, ended = beams.ids.shape[-1] - 1, beams.ids[..., -1] == special.end
            final = beams.scores / penalty(length)
            board.offer(beams, final.where(ended, -math.inf), finished=True)
            beams.scores[ended] = -math.inf  # an ended hypothesis frees its place

            # 3. Out of room with nothing finished, settle for an unfinished one.
            limit, to_beat = limits[beams.owners], board.scores[beams.owners]
            stuck = (length >= limit) & to_beat.isinf()
            if stuck.any():
                unfinished = final.where(stuck[:, None], -math.inf)
                board.offer(beams, unfinished, finished=False)

            # 4. Keep the sentences whose unfinished hypotheses could still win.
            longest = limit.where(board.n_offered[beams.owners] < beam, length)
            bound = beams.scores.amax(-1) / penalty(longest)
            kept = ((length < limit) & (bound > to_beat)).nonzero()[:, 0]
            beams = Beams(beams.owners[kept], beams.ids[kept], beams.scores[kept])

            # 5. Give each hypothesis its parent's keys and values.
            decoding.reorder(kept, parents[kept])
    return [board.best[owner] for owner in range(n_sentences)]
