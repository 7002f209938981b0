"""Changed parts and models, written as a reader would write them."""

from dataclasses import dataclass

import torch
from torch import nn

import aiayn


class Gelu(aiayn.FeedForward):
    def forward(self, x):
        return self.narrow(nn.functional.gelu(self.widen(x)))


class Shifting(aiayn.FeedForward):
    """Mixes in the token that stands `back` places before."""

    back = 1

    def forward(self, x):
        before = nn.functional.pad(x, (0, 0, self.back, 0))[:, : x.shape[1]]
        return super().forward(x + before)


class Sloped(aiayn.MultiHeadAttention):
    def score_bias(self, queries, keys):
        slopes = 0.5 ** torch.arange(self.n_heads)
        return -slopes[:, None, None] * (queries[:, None] - keys).abs()


class Rotary(aiayn.MultiHeadAttention):
    base = 100.0

    def rotate(self, x, positions):
        a, b = x.chunk(2, -1)
        speeds = self.base ** -torch.linspace(0, 1, a.shape[-1]).to(x)
        cos, sin = (f(positions[:, None] * speeds) for f in (torch.cos, torch.sin))
        return torch.cat([a * cos - b * sin, a * sin + b * cos], -1)


class Sparse(aiayn.MultiHeadAttention):
    """Has a `forward` of its own, in which each query keeps only its best key."""

    def forward(self, x, context=None, *, mask=None):
        context = x if context is None else context
        query, key, value = (
            t.unflatten(-1, (self.n_heads, -1)).transpose(1, 2)
            for t in (self.query(x), self.key(context), self.value(context))
        )
        scores = (query @ key.mT).masked_fill(~mask[:, None], -1e9)
        weights = (scores == scores.amax(-1, keepdim=True)).to(x)
        return self.output((weights @ value).transpose(1, 2).flatten(2))


class Parallel(aiayn.DecoderLayer):
    def forward(self, x, memory, *, target_mask=None, source_mask=None, **extra):
        y = self.around_feed_forward.norm(x)
        x = x + self.self_attention(y, mask=target_mask, **extra) + self.feed_forward(y)
        return x + self.cross_attention(y, memory, mask=source_mask, **extra)


class Windowed(aiayn.DecoderLayer):
    def forward(self, x, memory, *, target_mask=None, source_mask=None):
        near = target_mask.triu(-2)
        return super().forward(x, memory, target_mask=near, source_mask=source_mask)


class NoRepeats(aiayn.Transformer):
    """Discourages token 5 once it has been written."""

    def forward(self, source_ids, target_ids):
        logits = super().forward(source_ids, target_ids)
        written = (target_ids == 5).cumsum(1)[..., None]
        return logits - 3 * written * (torch.arange(logits.shape[-1]) == 5)


class NoPositions(nn.Module):
    def forward(self, x, offset=0):
        return x


@dataclass(frozen=True)
class RotaryConfig(aiayn.TransformerConfig):
    base: float = 100.0
    layers: tuple[int, ...] = (0,)
    label: str = "Plain"


@aiayn.register("rotary", config=RotaryConfig)
class RotaryModel(aiayn.Transformer):
    def __init__(self, config):
        super().__init__(config)
        self.positions = NoPositions()
        self.spare = nn.Linear(2, 2)
        self.register_buffer("noise", torch.randn(config.d_model))
        self.register_buffer("n_batches", torch.tensor(0))
        for stack in (self.encoder, self.decoder):
            for index in config.layers:
                part = Rotary(config.d_model, config.n_heads)
                part.base, stack.layers[index].self_attention = config.base, part

    def embed(self, ids, table, *, offset=0):
        self.n_batches += self.training
        return super().embed(ids, table, offset=offset) + self.noise


@dataclass
class BagConfig:
    vocab_size: int
    width: int = 8


@aiayn.register("bag", config=BagConfig)
class Bag(nn.Module):
    """Has nothing but `forward`, and does not even keep its config."""

    def __init__(self, config):
        super().__init__()
        self.table = nn.Embedding(config.vocab_size, config.width, padding_idx=0)
        self.answer = nn.Linear(config.width, config.vocab_size)

    def forward(self, source_ids, target_ids):
        source = (self.table(source_ids) * (source_ids > 0)[..., None]).sum(1)
        return self.answer((source[:, None] + self.table(target_ids).cumsum(1)).tanh())
