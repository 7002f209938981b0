"""Ask a model for more than its best translation."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from aiayn.checks import require_positive, require_text
from aiayn.data.examples import Example
from aiayn.data.tokenizer import Tokenizer, tidy
from aiayn.decoding.beam import Beams, Leaderboard
from aiayn.decoding.sampling import chances_to_draw
from aiayn.decoding.search import Hypothesis, next_log_probs, start
from aiayn.layers.softmax import log_softmax
from aiayn.models.interface import as_model
from aiayn.storage.model_folder import ModelInfo
from aiayn.switches import evaluating
from aiayn.translator.batches import (
    ids_and_limits,
    longest_useful,
    search_batch,
    search_options,
)
from aiayn.translator.lines import (
    LINE_LIMIT,
    check_lines,
    encode_source,
    join_lines,
    translate_sentences,
)
from aiayn.translator.typography import is_copied
from aiayn.translator.viewing import batch_for, view_attention
from aiayn.viz.attention_view import AttentionView


class Candidate(NamedTuple):
    text: str
    score: float  # the log-probability, divided by the length penalty


class NBest(Leaderboard):
    """Every finished translation of one sentence, and a search for the best n."""

    def __init__(
        self, n: int, beam: int, tokenizer: Tokenizer, device: torch.device
    ) -> None:
        super().__init__(1, device)
        self.n, self.beam, self.tokenizer = n, beam, tokenizer
        self.found: dict[str, float] = defaultdict(lambda: -math.inf)

    def offer(self, beams: Beams, scores: Tensor, *, finished: bool) -> None:
        if self.found and not finished:  # open drafts are only a last resort
            return
        for ids, value in zip(beams.ids[0].tolist(), scores[0].tolist()):
            if value > -math.inf:
                written = ids[1:-1] if finished else ids[1:]
                text = tidy(self.tokenizer.decode(written))
                self.found[text] = max(self.found[text], value)
                self.best.setdefault(0, Hypothesis(written, value, finished))
                self.n_offered += 1
        if len(ranked := self.ranked()) == self.n:
            self.scores[0] = ranked[0 if self.n_offered >= self.beam else -1].score

    def ranked(self) -> list[Candidate]:
        candidates = map(Candidate._make, self.found.items())
        return sorted(candidates, key=lambda each: -each.score)[: self.n]


def best_translations(
    sentence: str,
    n: int,
    model: nn.Module,
    tokenizer: Tokenizer,
    info: ModelInfo,
    beam: int | None = None,
) -> list[Candidate]:
    """Return up to n different translations, from a beam that is at least n wide."""
    require_positive(n=n)
    how = search_options(info, max(search_options(info, beam).beam, n))
    if not tidy(sentence):
        return []
    board = NBest(n, how.beam, tokenizer, next(model.parameters()).device)
    source = encode_source(sentence, model, tokenizer, info)
    search_batch(model, how, [source], longest_useful(info), board)
    return board.ranked()


class Likelihood(NamedTuple):
    total: float  # the log-probability of the whole target, with its end token
    tokens: list[tuple[str, float]]  # each piece, and its log-probability


def likelihood(
    source: str, target: str, model: nn.Module, tokenizer: Tokenizer, info: ModelInfo
) -> Likelihood:
    """Return how probable the model finds one translation."""
    require_text(target, "the target")
    ids = [*tokenizer.encode(tidy(target)), as_model(model).special_ids.end]
    if len(ids) - 1 > LINE_LIMIT:
        raise ValueError(f"the target has over the limit of {LINE_LIMIT} tokens")
    pair = Example(encode_source(source, model, tokenizer, info), ids)
    batch = batch_for(model, [pair])
    with evaluating(model):
        logits = as_model(model)(batch.source_ids, batch.target_ids).float()
    each = log_softmax(logits).gather(-1, batch.labels[..., None]).flatten().tolist()
    return Likelihood(sum(each), list(zip(tokenizer.pieces(ids), each)))


MOST_SAMPLES = 10_000


def draw_translations(
    sentence: str,
    n: int,
    model: nn.Module,
    tokenizer: Tokenizer,
    info: ModelInfo,
    seed: int,
    **controls: Any,
) -> list[str]:
    """Draw n translations at random. See `chances_to_draw` for the controls."""
    require_positive(n=n)
    if n > MOST_SAMPLES:
        raise ValueError(f"n is {n:,}, over the limit of {MOST_SAMPLES:,}")
    if not tidy(sentence):
        return [""] * n
    special, dice = as_model(model).special_ids, torch.Generator().manual_seed(seed)
    source = encode_source(sentence, model, tokenizer, info)
    source_ids, [limit] = ids_and_limits(
        model, info.decoding, [source], longest_useful(info)
    )
    ids = source_ids.new_full((1, n, 1), special.start)  # (1, drafts, length)
    with evaluating(model):
        decoding = start(model, source_ids)
        decoding.reorder(source_ids.new_zeros(1), source_ids.new_zeros(1, n))
        while ids.shape[-1] <= limit and not (ids == special.end).any(-1).all():
            log_probs = next_log_probs(decoding, ids[..., -1], special)[0].cpu()
            chances = chances_to_draw(log_probs, **controls)
            drawn = torch.multinomial(chances, 1, generator=dice)
            ids = torch.cat([ids, drawn[None].to(ids.device)], dim=-1)
    rows = ([*row[1:], special.end] for row in ids[0].tolist())
    return [tidy(tokenizer.decode(row[: row.index(special.end)])) for row in rows]


VIEW_LIMIT = 200  # tokens


def look_inside(
    text: str,
    model: nn.Module,
    tokenizer: Tokenizer,
    info: ModelInfo,
    beam: int | None = None,
) -> AttentionView:
    """Translate `text`, and gather the attention weights of its translation."""
    check_lines([text], model, tokenizer)
    if not 0 < (length := len(tokenizer.encode(tidy(text)))) <= VIEW_LIMIT:
        raise ValueError(f"the viewer shows 1 to {VIEW_LIMIT} tokens, not {length}")
    if is_copied(text, tokenizer):
        raise ValueError(f"{text!r} is copied, so the model looks at none of it")
    sentences = translate_sentences([text], model, tokenizer, info, beam)
    end = [as_model(model).special_ids.end]
    pairs = [
        Example(source, result.ids + end * result.finished)
        for *_, source, result in sentences
        if result
    ]
    view = view_attention(model, tokenizer, pairs)
    return replace(view, translation=join_lines(sentences, 1)[0])
