"""What a Transformer can tell the library about itself."""

from torch import Tensor, nn

from aiayn.layers.positions import LearnedPositions
from aiayn.models.cache import CachedDecoding
from aiayn.models.interface import Limits, Model
from aiayn.models.tracing import trace_attention


class TransformerBase(Model):
    """A model with `embed`, `features` and `logits`, built on our attention."""

    shortcut = CachedDecoding
    positions: nn.Module

    def limits(self) -> Limits:
        if not isinstance(table := self.positions, LearnedPositions):
            return Limits()
        return Limits(len(table.weight) - 1, len(table.weight))

    def output_table(self) -> Tensor | None:
        return getattr(getattr(self, "output_embedding", None), "weight", None)

    def attention_weights(
        self, source_ids: Tensor, target_ids: Tensor
    ) -> dict[str, list[Tensor]]:
        return trace_attention(self, source_ids, target_ids)
