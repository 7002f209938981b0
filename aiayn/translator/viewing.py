"""Gather the attention weights of a model's translations."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aiayn.data.examples import Batch, Example, make_batch
from aiayn.data.tokenizer import Tokenizer
from aiayn.models.interface import as_model
from aiayn.models.tracing import SIDES
from aiayn.switches import evaluating
from aiayn.viz.attention_view import AttentionView


def attention_weights(
    model: nn.Module, source_ids: Tensor, target_ids: Tensor
) -> dict[str, Tensor]:
    """Return the weights of each kind, as (batch, layers, heads, queries, keys)."""
    with evaluating(model):
        found = as_model(model).attention_weights(source_ids, target_ids)
    stacked = {}
    for kind, layers in found.items():
        most = max(heads.shape[1] for heads in layers)
        filled = [
            F.pad(heads, (0, 0, 0, 0, 0, most - heads.shape[1])) for heads in layers
        ]
        stacked[kind] = torch.stack(filled, 1)
    return stacked


def batch_for(model: nn.Module, sentences: Sequence[Example]) -> Batch:
    """Make a batch on the model's device, with the model's own start token."""
    batch = make_batch(sentences).to(next(model.parameters()).device)
    batch.target_ids[:, 0] = as_model(model).special_ids.start
    return batch


def view_attention(
    model: nn.Module, tokenizer: Tokenizer, sentences: Sequence[Example]
) -> AttentionView:
    """Gather the attention of some encoded sentences and their translations."""
    batch = batch_for(model, sentences)
    weights = attention_weights(model, batch.source_ids, batch.target_ids)
    sentences = [Example(as_model(model).keys_of(s), t) for s, t in sentences]
    arrays = dict.fromkeys(SIDES, np.zeros((0, 0, 0, 0), np.float32))
    for kind in weights:
        queries, keys = SIDES[kind]
        real = [
            grids[..., : len(pair[queries]), : len(pair[keys])].float().cpu()
            for grids, pair in zip(weights[kind], sentences)
        ]
        heads = zip(*(grids.flatten(0, 1) for grids in real))  # one head at a time
        joined = torch.stack([torch.block_diag(*blocks) for blocks in heads])
        arrays[kind] = joined.unflatten(0, real[0].shape[:2]).numpy()
    sources, targets = zip(*sentences)
    reads = [ids[: len(t)] for ids, t in zip(batch.target_ids.tolist(), targets)]
    source, read, written = (
        [piece for ids in side for piece in tokenizer.pieces(ids)]
        for side in (sources, reads, targets)
    )
    translation = " ".join(tokenizer.decode(target) for target in targets)
    return AttentionView(translation, source, read, written, **arrays)
