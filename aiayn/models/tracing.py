"""Measure the weights that a model's attentions use."""

from typing import Any

import torch
from torch import Tensor, nn

from aiayn.layers.multi_head import MultiHeadAttention
from aiayn.models.parts import with_attributes, with_parts


def traced(part: Any, found: list[Tensor]) -> nn.Module:
    """Return a copy of an attention that adds its weights to `found` when it runs."""
    d_head = part.output.weight.shape[1] // part.n_heads

    def value(context: Tensor) -> Tensor:
        heads = part.value(context).unflatten(-1, (-1, d_head))  # (.., keys, heads, d)
        eye = torch.eye(heads.shape[-3]).to(heads)[:, None]
        return torch.cat([heads, eye.expand(*heads.shape[:-1], -1)], -1).flatten(-2)

    def output(joined: Tensor) -> Tensor:
        heads = joined.unflatten(-1, (part.n_heads, -1))  # (batch, queries, heads, ..)
        found.append(heads[..., d_head:].transpose(1, 2))
        return part.output(heads[..., :d_head].flatten(-2))

    return with_attributes(part, value=value, output=output)


SIDES = {"encoder": (0, 0), "decoder": (1, 1), "cross": (1, 0)}  # of queries and keys


def trace_attention(model: nn.Module, *ids: Tensor) -> dict[str, list[Tensor]]:
    """Run a model on its source and target ids, and return each layer's weights."""
    found: dict[str, list[Tensor]] = {}
    paths = []

    def swap(path: str, part: nn.Module) -> nn.Module | None:
        named = path.endswith((".self_attention", ".cross_attention"))
        if not named and not isinstance(part, MultiHeadAttention):
            return None
        kind = "cross" if "cross_attention" in path else "decoder"
        paths.append(path)
        kind = "encoder" if path.startswith(".encoder") else kind
        return traced(part, found.setdefault(kind, []))

    wanted = model(*ids)
    try:
        rounding = torch.finfo(wanted.dtype).eps ** 0.5
        logits = with_parts(model, swap)(*ids)
        torch.testing.assert_close(logits, wanted, rtol=rounding, atol=5 * rounding)
        shapes = [
            grid.shape[2:] == tuple(ids[side].shape[1] for side in SIDES[kind])
            for kind, layers in found.items()
            for grid in layers
        ]
        if not shapes or not all(shapes) or len(shapes) < len(paths):
            raise ValueError("not every attention gave a grid of queries by keys")
    except Exception as error:
        raise ValueError(
            "the viewer cannot tell which weights this model's attention used: "
            "give the model an attention_weights method"
        ) from error
    return found
