"""Run a tiny model forward and backward, and report each stage's shape."""

from collections.abc import Iterator

import torch

from aiayn.data.examples import Example, make_batch
from aiayn.layers.masks import decoder_mask, padding_mask
from aiayn.models.transformer import Transformer, TransformerConfig
from aiayn.special_ids import END
from aiayn.training.next_token import next_token_loss


def shape_check(device: torch.device) -> Iterator[str]:
    """Yield one line for each stage."""
    config = TransformerConfig(
        50, d_model=16, n_heads=4, d_ff=32, n_encoder_layers=1, n_decoder_layers=1
    )
    model = Transformer(config).to(device)
    pairs = [([5, 6, 7, 8, 9, 10], [11, 12, 13, 14]), ([15, 16], [17])]
    batch = make_batch([Example([*s, END], [*t, END]) for s, t in pairs]).to(device)
    source_ids, target_ids = batch.source_ids, batch.target_ids
    features = model.features(source_ids, target_ids)
    logits = model.logits(features)
    stages = [
        ("source ids", source_ids, "batch, source"),
        ("source mask", padding_mask(source_ids), "batch, 1, source"),
        (
            "source embedded",
            model.embed(source_ids, model.source_embedding),
            "batch, source, d_model",
        ),
        ("encoder output", model.encode(source_ids), "batch, source, d_model"),
        ("target ids", target_ids, "batch, target"),
        ("target mask", decoder_mask(target_ids), "batch, target, target"),
        ("decoder output", features, "batch, target, d_model"),
        ("logits", logits, "batch, target, vocab"),
    ]
    for name, tensor, axes in stages:
        yield f"{name:<16} {tuple(tensor.shape)!s:<11} ({axes})"
    next_token_loss(logits, batch.labels).backward()
    for name, weight in model.named_parameters():
        if weight.grad is None or not weight.grad.isfinite().all():
            raise FloatingPointError(f"{name} got no finite gradient on {device}")
    yield f"backward         every weight has a finite gradient on {device.type}"
