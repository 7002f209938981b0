# Do not edit: tools/export.py writes this file from book/13_encoder.ipynb.
"""The encoder (chapter 13; paper, section 3.1)."""

from typing import Any

from torch import Tensor, nn

from aiayn.checks import require_positive
from aiayn.layers.feed_forward import FeedForward
from aiayn.layers.multi_head import MultiHeadAttention
from aiayn.layers.norm import LayerNorm
from aiayn.layers.residual import Residual


class EncoderLayer(nn.Module):
    """Self-attention, then feed-forward, on x (batch, length, d_model) (chapter 13).

    The mask broadcasts to (batch, length, length); `padding_mask` makes one.
    `extra` keywords, such as the `cache` of chapter 16, go on to the attention.
    """

    def __init__(
        self,
        d_model: int,
        n_heads: int,
        d_ff: int,
        *,
        dropout: float = 0.0,
        norm: str = "post",
        attention_bias: bool = True,
    ) -> None:
        super().__init__()
        self.self_attention = MultiHeadAttention(d_model, n_heads, bias=attention_bias)
        self.around_self_attention = Residual(d_model, dropout=dropout, norm=norm)
        self.feed_forward = FeedForward(d_model, d_ff)
        self.around_feed_forward = Residual(d_model, dropout=dropout, norm=norm)

    def forward(self, x: Tensor, mask: Tensor | None = None, **extra: Any) -> Tensor:
        """Take and return (batch, length, d_model) (chapter 13)."""

        def look_around(x: Tensor) -> Tensor:
            return self.self_attention(x, mask=mask, **extra)

        x = self.around_self_attention(x, look_around)
        return self.around_feed_forward(x, self.feed_forward)


class LayerStack(nn.Module):
    """Make `layers`, each a `layer_class` with its own weights, and `final_norm`."""

    layer_class: type[nn.Module]

    def __init__(
        self,
        d_model: int,
        n_heads: int,
        d_ff: int,
        n_layers: int,
        *,
        dropout: float = 0.0,
        norm: str = "post",
        attention_bias: bool = True,
    ) -> None:
        super().__init__()
        require_positive(n_layers=n_layers)
        self.layers = nn.ModuleList(
            self.layer_class(
                d_model,
                n_heads,
                d_ff,
                dropout=dropout,
                norm=norm,
                attention_bias=attention_bias,
            )
            for _ in range(n_layers)
        )
        self.final_norm = LayerNorm(d_model) if norm == "pre" else nn.Identity()


class Encoder(LayerStack):
    """A stack of encoder layers on x (batch, length, d_model) (chapter 13).

    Build it as `Encoder(d_model, n_heads, d_ff, n_layers)`, with any of the layer's
    options. The mask broadcasts to (batch, length, length); `padding_mask` makes one.
    """

    layer_class = EncoderLayer

    def forward(self, x: Tensor, mask: Tensor | None = None, **extra: Any) -> Tensor:
        """Take and return (batch, length, d_model) (chapter 13)."""
        for layer in self.layers:
            x = layer(x, mask, **extra)
        return self.final_norm(x)
