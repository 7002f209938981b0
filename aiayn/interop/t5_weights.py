# Do not edit: tools/export.py writes this file from book/27_papers_test_set.ipynb.
"""T5's published weights, under our names and at our scales (chapter 27)."""

import math

from torch import Tensor

from aiayn.models.t5 import T5Config

MAPS = {"q": "query", "k": "key", "v": "value", "o": "output"}
SUBLAYERS = {
    "self_attention": ("SelfAttention", MAPS),
    "cross_attention": ("EncDecAttention", MAPS),
    "feed_forward": ("DenseReluDense", {"wi": "widen", "wo": "narrow"}),
}


def rename(theirs: dict[str, Tensor], config: T5Config) -> dict[str, Tensor]:
    """Return T5's weights under our names."""
    sides = ("source", "target", "output")
    names = {f"{side}_embedding.weight": "shared" for side in sides}
    depths = {"encoder": config.n_encoder_layers, "decoder": config.n_decoder_layers}
    for stack, depth in depths.items():
        names[f"{stack}.final_norm.weight"] = f"{stack}.final_layer_norm"
        table = f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"
        parts = [p for p in SUBLAYERS if stack == "decoder" or p != "cross_attention"]
        for index in range(depth):
            layer = f"{stack}.layers.{index}"
            names[f"{layer}.self_attention.relative.table.weight"] = table
            for place, part in enumerate(parts):
                block = f"{stack}.block.{index}.layer.{place}"
                names[f"{layer}.around_{part}.norm.weight"] = f"{block}.layer_norm"
                kind, maps = SUBLAYERS[part]
                for old, new in maps.items():
                    names[f"{layer}.{part}.{new}.weight"] = f"{block}.{kind}.{old}"
    return {new: theirs[f"{old}.weight"].float() for new, old in names.items()}


def rescale(weights: dict[str, Tensor], config: T5Config) -> dict[str, Tensor]:
    """Put T5's square roots where our forward pass expects them."""
    scaled = dict(weights)
    for name, weight in weights.items():
        if name.endswith("query.weight"):
            scaled[name] = weight * math.sqrt(config.d_model // config.n_heads)
        if name.endswith("embedding.weight"):
            scaled[name] = weight / math.sqrt(config.d_model)
    return scaled
