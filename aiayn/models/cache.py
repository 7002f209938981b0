# Do not edit: tools/export.py writes this file from book/16_greedy_decoding.ipynb.
"""The KV cache, with which each token passes through the decoder once (chapter 16)."""

from typing import Any

import torch
from torch import Tensor, nn

from aiayn.layers.masks import decoder_mask, padding_mask


def look_back(
    attention: Any, kept: list[Tensor], x: Tensor, mask: Any, positions: Tensor
) -> Tensor:
    """Add the keys and values of the new tokens x, and attend to all so far."""
    key, value = attention.keys_and_values(x)  # (rows, heads, new, d_head)
    if kept:
        key, value = (
            torch.cat([kept[0], key], dim=2),
            torch.cat([kept[1], value], dim=2),
        )
    kept[:] = key, value
    return attention.attend(x, key, value, mask, positions)


def look_at_source(
    attention: Any, kept: list[Tensor], x: Tensor, mask: Any, positions: Tensor
) -> Tensor:
    """Attend to the source's keys and values, which never change."""
    key, value = kept  # (batch, heads, source_length, d_head)
    beam = len(x) // len(key)  # rows for each sentence: 1, until chapter 17
    queries = x.reshape(len(key), -1, x.shape[-1])  # (batch, beam * new, d_model)
    mask = None if mask is None else mask[::beam]
    return attention.attend(queries, key, value, mask, positions.repeat(beam)).view_as(
        x
    )


class KVCache:
    """What a model keeps between calls: `model(source_ids, target_ids, cache=cache)`.

    Each call is given the whole target so far, and returns only the new logits.
    """

    def __init__(self) -> None:
        self.length = 0  # target tokens seen
        self.memory = torch.empty(0)  # the encoder's output
        self.past: dict[nn.Module, list[Tensor]] = {}  # for each self-attention
        self.source: dict[nn.Module, list[Tensor]] = {}  # for each cross-attention

    def advance(self, ids: Tensor) -> int:
        """Count ids (rows, length) as seen, and return how many had been before."""
        done, self.length = self.length, ids.shape[1]
        return done

    def decode(self, model: Any, source_ids: Tensor, target_ids: Tensor) -> Tensor:
        """Return the decoder's output for the new tokens, (rows, new, d_model)."""
        done = self.advance(target_ids)
        if done == 0:
            self.memory = model.encode(source_ids)
        return model.decoder(
            model.embed(target_ids[:, done:], model.target_embedding, offset=done),
            self.memory,
            target_mask=decoder_mask(target_ids)[:, done:],  # the new queries' rows
            source_mask=padding_mask(source_ids),
            cache=self,
        )

    def attend(self, attention: Any, x: Tensor, context: Any, mask: Any) -> Tensor:
        """Do one attention's work for the new tokens x (rows, new, d_model)."""
        positions = torch.arange(self.length - x.shape[1], self.length, device=x.device)
        if context is None:
            kept = self.past.setdefault(attention, [])
            return look_back(attention, kept, x, mask, positions)
        if attention not in self.source:
            made = attention.keys_and_values(context)
            self.source[attention] = [part.contiguous() for part in made]
        return look_at_source(attention, self.source[attention], x, mask, positions)

    def keep(self, sentences: Tensor, rows: Tensor) -> None:
        """Go on with these sentences, in order, and these rows, which may repeat."""
        for kept in self.past.values():
            kept[:] = [part.index_select(0, rows) for part in kept]
        for kept in self.source.values():
            if len(sentences) < len(kept[0]):
                kept[:] = [part.index_select(0, sentences) for part in kept]
