"""Hand encoded sentences to the searches of aiayn/decoding, a batch at a time."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from aiayn.data.batching import batch_by_tokens, pad
from aiayn.decoding.beam import beam_search
from aiayn.decoding.greedy import greedy_search
from aiayn.decoding.search import Hypothesis
from aiayn.models.interface import NO_LIMIT, limits_of
from aiayn.speed.cpu import two_at_a_time
from aiayn.storage.model_folder import DecodingDefaults, ModelInfo
from aiayn.switches import evaluating

WIDEST_BEAM = 1000


def search_options(info: ModelInfo, beam: int | None) -> DecodingDefaults:
    """Return the model's own options, with another beam if one is given."""
    how = info.decoding if beam is None else replace(info.decoding, beam=beam)
    if how.beam > max(WIDEST_BEAM, info.decoding.beam):
        raise ValueError(f"a beam of {how.beam:,} is over the limit of {WIDEST_BEAM:,}")
    return how


def longest_useful(info: ModelInfo) -> int:
    """Return the length of source beyond which a translation gets no more room.

    Given a sentence far longer than it trained on, a model tends to repeat itself
    until it is stopped, and each step of that is slower than the last.
    """
    return max(256, info.longest_source or NO_LIMIT)


def ids_and_limits(
    model: nn.Module, how: DecodingDefaults, sources: list[list[int]], longest: int
) -> tuple[Tensor, Tensor]:
    """Return the padded sources, and the most tokens to write for each.

    Each has its own limit, so that its translation cannot depend on its batch.
    """
    lengths = [min(len(ids), longest) for ids in sources]
    limits = torch.tensor([int(how.length_ratio * n) + 10 for n in lengths])
    limits = limits.clamp(max=limits_of(model).target)
    return pad(sources).to(next(model.parameters()).device), limits


def search_batch(
    model: nn.Module,
    how: DecodingDefaults,
    sources: list[list[int]],
    longest: int = NO_LIMIT,
) -> list[Hypothesis]:
    """Translate one batch of encoded sentences."""
    source_ids, limits = ids_and_limits(model, how, sources, longest)
    if how.beam == 1:
        return greedy_search(model, source_ids, max_length=limits)
    return beam_search(
        model,
        source_ids,
        beam=how.beam,
        length_penalty=how.length_penalty,
        alpha=how.alpha,
        max_length=limits,
    )


def search_all(
    model: nn.Module,
    sources: Sequence[list[int]],
    how: DecodingDefaults,
    longest: int = NO_LIMIT,
) -> list[Hypothesis]:
    """Translate any number of encoded sentences, in batches of similar length."""
    max_tokens = max(1, 8192 // max(how.beam, 4))  # a wide beam needs the room
    # The longest go first, so that no thread is left to finish a slow batch alone.
    groups = batch_by_tokens([(len(ids),) for ids in sources], max_tokens)[::-1]

    def search(model: nn.Module, group: list[int]) -> list[Hypothesis]:
        return search_batch(model, how, [sources[index] for index in group], longest)

    found: dict[int, Hypothesis] = {}
    with evaluating(model):
        for group, hypotheses in zip(groups, two_at_a_time(search, model, groups)):
            found.update(zip(group, hypotheses))
    return [found[index] for index in range(len(sources))]
