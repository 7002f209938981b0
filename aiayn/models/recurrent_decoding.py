"""Let the searches drive a recurrent translator."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from aiayn.layers.linear import Linear
from aiayn.models.interface import NO_LIMIT, Model
from aiayn.models.parts import has_stock_methods, is_hooked
from aiayn.models.stepping import Decoding, Stepper
from aiayn.special_ids import PAD


class RecurrentDecoding(Stepper):
    """A `RecurrentTranslator` part-way through translating a batch."""

    def __init__(self, model: Any, source_ids: Tensor) -> None:
        self.model, self.reading = model, model.read(source_ids)
        self.state = torch.zeros_like(self.reading.summary)  # (rows, hidden_size)

    def read(self, ids: Tensor) -> Tensor:
        states = []
        for word in self.model.embed(ids).unbind(1):
            self.state, _ = self.model.step(self.reading, word, self.state)
            states.append(self.state)
        return self.model.logits(torch.stack(states, 1))

    def keep(self, sentences: Tensor, rows: Tensor) -> None:
        self.reading = self.reading._make(part[rows] for part in self.reading)
        self.state = self.state[rows]


class RecurrentBase(Model):
    """What a recurrent translator can tell the library about itself."""

    shortcut = RecurrentDecoding
    output_embedding: Linear
    run: Callable[..., list[Tensor]]

    def start(self, source_ids: Tensor) -> Decoding:
        return self.decoding(source_ids)

    def output_table(self) -> Tensor | None:
        last = self.output_embedding
        plain = type(last) is Linear and "forward" not in vars(last)
        return (
            last.weight if plain and last.bias is None and not is_hooked(last) else None
        )

    def attention_weights(
        self, source_ids: Tensor, target_ids: Tensor
    ) -> dict[str, list[Tensor]]:
        if not has_stock_methods(self, "forward", "features"):
            return super().attention_weights(source_ids, target_ids)
        return {"cross": [self.run(source_ids, target_ids)[1][:, None]]}

    def keys_of(self, source: list[int]) -> list[int]:
        slots = self.limits().source
        return source if slots == NO_LIMIT else (source[:-1] + [PAD] * slots)[:slots]
