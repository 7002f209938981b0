# Do not edit: tools/export.py writes this file from book/06_next_word.ipynb.
"""Sentence pairs as a model learns from them: shifted, padded, batched (chapter 6)."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from aiayn.data.batching import pad
from aiayn.data.tokenizer import Tokenizer, tidy
from aiayn.special_ids import END, START


class Example(NamedTuple):
    """The ids of one sentence pair. Both sides finish with the end token."""

    source: list[int]
    target: list[int]


def encode_sentence(tokenizer: Tokenizer, text: str) -> list[int]:
    """Return the ids of `text`, followed by the end token."""
    return [*tokenizer.encode(tidy(text)), END]


def encode_pairs(
    tokenizer: Tokenizer, pairs: Iterable[tuple[str, str]]
) -> list[Example]:
    """Encode (source, target) pairs of text."""
    return [
        Example(encode_sentence(tokenizer, source), encode_sentence(tokenizer, target))
        for source, target in pairs
    ]


class Batch(NamedTuple):
    """What the model reads, and what it should answer at each position."""

    source_ids: Tensor  # (batch, source_length)
    target_ids: Tensor  # (batch, target_length), beginning with the start token
    labels: Tensor  # (batch, target_length), finishing with the end token
    n_tokens: int  # how many labels are not padding

    def to(self, device: torch.device) -> "Batch":
        source_ids, target_ids, labels = (
            ids.to(device, non_blocking=device.type == "cuda") for ids in self[:3]
        )
        return Batch(source_ids, target_ids, labels, self.n_tokens)


def make_batch(examples: Sequence[Example]) -> Batch:
    """Pad the examples, and shift the targets one place to the right."""
    return Batch(
        source_ids=pad([source for source, _ in examples]),
        target_ids=pad([[START, *target[:-1]] for _, target in examples]),
        labels=pad([target for _, target in examples]),
        n_tokens=sum(len(target) for _, target in examples),
    )
