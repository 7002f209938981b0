# Do not edit: tools/export.py writes this file from book/16_greedy_decoding.ipynb.
"""The KV cache, with which each token passes through the decoder once (chapter 16)."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from aiayn.layers.masks import decoder_mask, padding_mask


def cached_self_attention(
    layer: Any, stored: list[Tensor], x: Tensor, mask: Any, positions: Tensor
) -> Tensor:
    """Store the keys and values of the new tokens x, and attend to all so far."""
    key, value = layer.keys_and_values(x)  # (rows, heads, new, d_head)
    if stored:
        key = torch.cat([stored[0], key], dim=2)  # (rows, heads, length, d_head)
        value = torch.cat([stored[1], value], dim=2)
    stored[:] = key, value  # replaces the contents of the caller's list
    return layer.attend(x, key, value, mask, positions)


def cached_cross_attention(
    layer: Any, stored: list[Tensor], x: Tensor, mask: Any, positions: Tensor
) -> Tensor:
    """Attend to the source's keys and values, which never change."""
    key, value = stored  # (batch, heads, source_length, d_head)
    beam = len(x) // len(key)  # rows for each sentence: 1, until chapter 17
    queries = x.reshape(len(key), -1, x.shape[-1])  # (batch, beam * new, d_model)
    mask = None if mask is None else mask[::beam]  # one row of it for each sentence
    output = layer.attend(queries, key, value, mask, positions.repeat(beam))
    return output.view_as(x)


class KVCache:
    """What a model keeps between calls: `model(source_ids, target_ids, cache=cache)`.

    Each call is given the whole target so far, and returns only the new logits.
    """

    def __init__(self) -> None:
        self.length = 0  # target tokens seen
        self.memory = torch.empty(0)  # the encoder's output, read in the first step
        # The keys and values of each self-attention, and of each cross-attention.
        self.past: dict[nn.Module, list[Tensor]] = defaultdict(list)
        self.cross: dict[nn.Module, list[Tensor]] = {}

    def advance(self, ids: Tensor) -> int:
        """Count ids (rows, length) as seen, and return how many were seen before."""
        seen, self.length = self.length, ids.shape[1]
        return seen

    def decode(self, model: Any, source_ids: Tensor, target_ids: Tensor) -> Tensor:
        """Do what `Transformer.features` does, for the new tokens alone."""
        seen = self.advance(target_ids)
        if seen == 0:
            self.memory = model.encode(source_ids)
        return model.decoder(
            model.embed(target_ids[:, seen:], model.target_embedding, offset=seen),
            self.memory,
            target_mask=decoder_mask(target_ids)[:, seen:],  # the new queries' rows
            source_mask=padding_mask(source_ids),
            cache=self,
        )

    def attend(self, layer: Any, x: Tensor, context: Any, mask: Any) -> Tensor:
        """Do what `MultiHeadAttention.forward` does, for x (rows, new, d_model)."""
        positions = torch.arange(self.length - x.shape[1], self.length, device=x.device)
        if context is None:
            return cached_self_attention(layer, self.past[layer], x, mask, positions)
        if layer not in self.cross:  # a contiguous tensor is quicker to multiply
            self.cross[layer] = [t.contiguous() for t in layer.keys_and_values(context)]
        return cached_cross_attention(layer, self.cross[layer], x, mask, positions)

    def keep(self, sentences: Tensor, rows: Tensor) -> None:
        """Go on with these sentences and rows. The two differ only in chapter 17."""
        for stored in self.past.values():  # index_select(0, rows) is a quicker [rows]
            stored[:] = [t.index_select(0, rows) for t in stored]
        for stored in self.cross.values():
            if len(sentences) < len(stored[0]):
                stored[:] = [t.index_select(0, sentences) for t in stored]
