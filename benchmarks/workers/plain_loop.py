"""`nn.Transformer` in the loop that most tutorials write, to compare ours with."""

from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aiayn import SinusoidalPositions, TransformerConfig
from aiayn.data.examples import Batch
from aiayn.hardware import PRECISIONS
from aiayn.special_ids import PAD


class BuiltIn(nn.Module):
    """PyTorch's Transformer with a tied embedding table, giving the mean loss."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.table = nn.Embedding(config.vocab_size, config.d_model)
        nn.init.normal_(self.table.weight, std=config.d_model**-0.5)
        self.positions = SinusoidalPositions(config.d_model)
        self.dropout = nn.Dropout(config.dropout)
        self.stacks = nn.Transformer(
            config.d_model,
            config.n_heads,
            config.n_encoder_layers,
            config.n_decoder_layers,
            config.d_ff,
            config.dropout,
            batch_first=True,
            norm_first=config.norm == "pre",
        )

    def embed(self, ids: Tensor) -> Tensor:
        x = self.table(ids) * self.table.embedding_dim**0.5
        return self.dropout(self.positions(x))

    def forward(self, source_ids: Tensor, target_ids: Tensor, labels: Tensor) -> Tensor:
        length, padding = target_ids.shape[1], source_ids == PAD
        future = torch.ones(length, length, dtype=torch.bool, device=labels.device)
        features = self.stacks(
            self.embed(source_ids),
            self.embed(target_ids),
            tgt_mask=future.triu(1),
            tgt_is_causal=True,  # padding comes last, so this hides it too
            src_key_padding_mask=padding,
            memory_key_padding_mask=padding,
        )
        logits = F.linear(features, self.table.weight).flatten(0, 1)
        return F.cross_entropy(
            logits, labels.flatten(), ignore_index=PAD, label_smoothing=0.1
        )


def plain_steps(
    model: Any, batches: Iterator[Batch], device: torch.device, precision: str
) -> Iterator[None]:
    """Make one update for each batch."""
    optimizer = torch.optim.AdamW(model.parameters(), 1e-5, (0.9, 0.98), fused=True)
    scaler = torch.GradScaler(device.type, enabled=precision == "fp16")
    for batch in batches:
        optimizer.zero_grad()
        with torch.autocast(device.type, PRECISIONS[precision], precision != "fp32"):
            loss = model(*batch.to(device)[:3])
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        scaler.step(optimizer)
        scaler.update()
        yield None
