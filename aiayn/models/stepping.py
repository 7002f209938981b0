"""Run a model a few tokens at a time, with a shortcut only where it is right."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

import torch
from torch import Tensor, nn


class Decoding(Protocol):
    """A translation in progress. It begins with one draft for each sentence."""

    def step(self, tokens: Tensor) -> Tensor:
        """Read tokens (batch, drafts), and return logits (batch, drafts, vocab)."""

    def reorder(self, sentences: Tensor, drafts: Tensor) -> None:
        """Go on with `sentences` (kept, ascending) and their `drafts` (kept, new)."""


class Stepper(ABC):
    """A `Decoding` that keeps one row for each draft."""

    n_drafts = 1

    @abstractmethod
    def read(self, ids: Tensor) -> Tensor:
        """Read more ids (rows, n), and return their logits (rows, n, vocab)."""

    @abstractmethod
    def keep(self, sentences: Tensor, rows: Tensor) -> None:
        """Go on with these sentences and these rows. A row may be listed twice."""

    def step(self, tokens: Tensor) -> Tensor:
        return self.read(tokens.reshape(-1, 1))[:, 0].unflatten(0, tokens.shape)

    def reorder(self, sentences: Tensor, drafts: Tensor) -> None:
        self.keep(sentences, (sentences[:, None] * self.n_drafts + drafts).flatten())
        self.n_drafts = drafts.shape[1]


class Rereading(Stepper):
    """Calls the model on the whole prefix at every step."""

    def __init__(self, model: nn.Module, *source: Tensor) -> None:
        self.model, self.inputs, self.length = model, list(source), 0

    def remember(self, ids: Tensor) -> None:
        before = [self.inputs.pop()] if self.length else []
        self.inputs.append(torch.cat([*before, ids], dim=1))  # (rows, length)
        self.length += ids.shape[1]

    def last_logits(self, n: int) -> Tensor:
        shares = zip(*(ids.split(1 + 4096 // self.length) for ids in self.inputs))
        return torch.cat([self.model(*share)[:, -n:].clone() for share in shares])

    def read(self, ids: Tensor) -> Tensor:
        self.remember(ids)
        return self.last_logits(ids.shape[1])

    def keep(self, sentences: Tensor, rows: Tensor) -> None:
        self.inputs = [ids[rows] for ids in self.inputs]


Shortcut = Callable[..., Stepper]  # takes the model and its source, if any


@torch.no_grad()
def agrees(
    shortcut: Shortcut, model: nn.Module, source: list[Tensor], ids: Tensor
) -> bool:
    """Say whether the shortcut gives `forward`'s logits for ids (2, length)."""
    second = torch.ones(1, dtype=torch.long, device=ids.device)
    decoding = shortcut(model, *(rows[[0, -1]] for rows in source))
    found = [decoding.read(ids[:, :1])[1]]
    decoding.reorder(second, torch.zeros_like(second).expand(1, 3))
    found.append(decoding.read(ids[[0, 0, 1], 1:2])[2])
    decoding.reorder(second - 1, 2 * second[None])
    for portion in ids[1:, 2:].tensor_split([2, 3, ids.shape[1] - 3], dim=1):
        found.append(decoding.read(portion)[0])
    wanted = model(*(rows[-1:] for rows in source), ids[1:])[0]
    rounding = torch.finfo(wanted.dtype).eps ** 0.6
    return torch.allclose(torch.cat(found), wanted, rtol=rounding, atol=5 * rounding)


class Checked(Rereading):
    """Takes a shortcut for as long as it agrees with the model's `forward`."""

    def __init__(
        self, shortcut: Shortcut, longest: int, model: nn.Module, *source: Tensor
    ) -> None:
        super().__init__(model, *source)
        self.shortcut, self.longest, self.n_tried = shortcut, longest, 0
        self.source = list(source)
        self.quick: Stepper | None = None
        with suppress(Exception):
            self.quick = shortcut(model, *source)

    def holds(self, logits: Tensor) -> bool:
        if self.length <= self.n_tried:
            return True
        self.n_tried = min(max(16, 2 * self.n_tried, self.length), self.longest)
        dice = torch.Generator().manual_seed(self.n_tried)
        ids = torch.randint(1, logits.shape[-1], (2, self.n_tried), generator=dice)
        ids = torch.cat(
            [self.inputs[-1][[0, 0]], ids[:, self.length :].to(logits.device)], 1
        )
        return agrees(self.shortcut, self.model, self.source, ids)

    def read(self, ids: Tensor) -> Tensor:
        self.remember(ids)
        with suppress(Exception):  # if the model itself is at fault, it raises below
            if self.quick and self.holds(logits := self.quick.read(ids)):
                return logits
        self.quick = None
        return self.last_logits(ids.shape[1])

    def reorder(self, sentences: Tensor, drafts: Tensor) -> None:
        super().reorder(sentences, drafts)
        if self.quick:
            self.quick.reorder(sentences, drafts)
