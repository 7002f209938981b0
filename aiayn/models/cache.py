"""Decode a few tokens at a time, keeping the keys and values so far (chapter 16)."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from aiayn.layers.masks import causal_mask
from aiayn.layers.multi_head import MultiHeadAttention
from aiayn.models.parts import with_attributes, with_parts
from aiayn.models.stepping import Stepper


class TargetStore:
    """The keys and values of one self-attention: (rows, heads, length, d_head)."""

    def __init__(self, part: MultiHeadAttention) -> None:
        self.part, self.n_read = part, 0
        self.kept: list[Tensor] = []

    def keys_and_values(self, context: Tensor) -> list[Tensor]:
        new = self.part.keys_and_values(context)
        grown = [torch.cat(pair, dim=2) for pair in zip(self.kept, new)]
        self.kept = grown or list(new)
        return self.kept

    def advance(self, x: Tensor) -> Tensor:
        """Return the positions of the new tokens x (rows, n, d_model)."""
        self.n_read += x.shape[1]
        return torch.arange(self.n_read - x.shape[1], self.n_read, device=x.device)

    def attend(self, x: Tensor, key: Tensor, value: Tensor, mask: Any = None) -> Tensor:
        positions, mask = self.advance(x), None
        if len(positions) > 1:
            mask = causal_mask(self.n_read, device=x.device)[positions]
        return self.part.attend(x, key, value, mask, positions)

    def keep(self, sentences: Tensor, rows: Tensor) -> None:
        self.kept = [past.index_select(0, rows) for past in self.kept]


class SourceStore(TargetStore):
    """The keys and values of one cross-attention: (batch, heads, keys, d_head)."""

    def keys_and_values(self, context: Tensor) -> list[Tensor]:
        if not self.kept:
            self.kept = [t.contiguous() for t in self.part.keys_and_values(context)]
        return self.kept

    def attend(self, x: Tensor, key: Tensor, value: Tensor, mask: Any = None) -> Tensor:
        per_sentence = len(x) // len(key)
        queries = x.reshape(len(key), -1, x.shape[-1])  # (batch, beam * n, d_model)
        mask = None if mask is None else mask[::per_sentence]
        positions = self.advance(x).repeat(per_sentence)
        return self.part.attend(queries, key, value, mask, positions).view_as(x)

    def keep(self, sentences: Tensor, rows: Tensor) -> None:
        if self.kept and len(sentences) < len(self.kept[0]):
            super().keep(sentences, sentences)


def with_stores(model: nn.Module) -> tuple[Any, list[TargetStore]]:
    """Return a copy of a model whose attentions remember, and their stores."""
    stores = []

    def swap(path: str, part: nn.Module) -> nn.Module | None:
        if path == ".encoder":  # it has done its work
            return part
        if not isinstance(part, MultiHeadAttention):
            return None
        store = (SourceStore if "cross_attention" in path else TargetStore)(part)
        stores.append(store)
        halves = {"keys_and_values": store.keys_and_values, "attend": store.attend}
        return with_attributes(part, **halves)

    return with_attributes(with_parts(model, swap)), stores


class CachedDecoding(Stepper):
    """A Transformer part-way through a batch. Each token passes through it once."""

    def __init__(self, model: Any, source_ids: Tensor | None = None) -> None:
        self.model, self.position = model, 0
        self.copy, self.stores = with_stores(model)
        self.source = [] if source_ids is None else [source_ids]
        self.memory = [model.encode(ids) for ids in self.source]

    def read(self, ids: Tensor) -> Tensor:
        embed, memory = partial(self.model.embed, offset=self.position), self.memory
        vars(self.copy).update(embed=embed, encode=lambda source_ids: memory[0])
        self.position += ids.shape[1]
        return self.copy(*self.source, ids)

    def keep(self, sentences: Tensor, rows: Tensor) -> None:
        self.source = [ids.index_select(0, rows) for ids in self.source]
        if not self.position:  # later, only the stores' keys and values are read
            self.memory = [memory[sentences] for memory in self.memory]
        for store in self.stores:
            store.keep(sentences, rows)
