"""What the searches, the loss, the translator and the viewer may ask of a model."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from aiayn.models.parts import differences, has_stock_methods, is_hooked, patches
from aiayn.models.stepping import Checked, Decoding, Rereading, Stepper
from aiayn.special_ids import END, PAD, START, UNKNOWN
from aiayn.switches import is_from_scratch, same_generator


class SpecialIds(NamedTuple):
    pad: int = PAD
    unknown: int = UNKNOWN
    start: int = START
    end: int = END


OUR_IDS, NO_LIMIT = SpecialIds(), 2**31


class Limits(NamedTuple):
    """The longest sentences that a model has room for."""

    source: int = NO_LIMIT  # tokens, without the end token
    target: int = NO_LIMIT  # tokens written, with it
    why: str = ""  # what an error message says after "the limit"


SMALLEST = dict.fromkeys(["vocab_size", "n_heads", "d_ff", "hidden_size"], 1)
SMALLEST |= {"d_model": 2, "max_positions": 1, "n_kv_heads": 1}


@lru_cache
def small_twin(kind: Callable[[Any], nn.Module], config: Any) -> nn.Module:
    sizes = {name: size for name, size in SMALLEST.items() if name in vars(config)}
    with same_generator():
        return kind(replace(config, **sizes))


class Model(nn.Module):
    """A module from ids to logits, which can tell the library how to run it."""

    special_ids = OUR_IDS
    shortcut: ClassVar[Callable[..., Stepper] | None] = None
    config: Any
    features: Callable[..., Tensor]  # needed only by a shortcut or an output table

    def is_stock(self) -> bool:
        """Say whether every part is as the book builds it."""
        ours = type(self).__module__.startswith("aiayn.models.")
        if not ours or not is_dataclass(getattr(self, "config", None)):
            return False
        kind: Any = type(self)
        other_ids = self.special_ids != kind.special_ids
        if other_ids or is_hooked(*self.modules()) or patches(self):
            return False
        return not any(differences(self, small_twin(kind, self.config)))

    def limits(self) -> Limits:
        return Limits()

    def decoding(self, *source: Tensor) -> Stepper:
        """Return the quickest decoding that gives what `forward` gives."""
        shortcut = type(self).shortcut
        if not shortcut or not has_stock_methods(self, "forward", "features"):
            return Rereading(self, *source)
        if self.is_stock():
            return shortcut(self, *source)
        return Checked(shortcut, self.limits().target, self, *source)

    def begin(self, source_ids: Tensor) -> Decoding:
        """Begin a search. A model may bring its own `Decoding`, from `start`."""
        return (self.optional("start") or self.decoding)(source_ids)

    def optional(self, name: str) -> Callable[..., Any] | None:
        """Return a method that a model need not have."""
        method = getattr(self, name, None)
        return method if inspect.ismethod(method) else None

    def output_table(self) -> Tensor | None:
        """Return the matrix (vocab, d_model) that `logits` multiplies by, if any."""
        return None

    def factored(self, *ids: Tensor) -> tuple[Tensor, Tensor] | None:
        """Return two factors of the logits, if a fused loss may stand in for them."""
        if is_from_scratch() or not torch.is_grad_enabled():
            return None
        table = self.output_table()
        if table is None or not has_stock_methods(self, "forward", "logits"):
            return None
        return self.features(*ids), table

    def attention_weights(
        self, source_ids: Tensor, target_ids: Tensor
    ) -> dict[str, list[Tensor]]:
        """Map each kind of attention to its layers' (batch, heads, queries, keys)."""
        raise ValueError(
            "the viewer cannot see where this model looks: "
            "give it an attention_weights method"
        )

    def keys_of(self, source: list[int]) -> list[int]:
        """Return the token that each key of cross-attention stands for."""
        return source


class Plain(Model):
    """Answers for a module that has nothing but `forward`."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module
        self.special_ids = SpecialIds(*getattr(module, "special_ids", OUR_IDS))

    def forward(self, *ids: Tensor) -> Tensor:
        return self.module(*ids)

    def optional(self, name: str) -> Callable[..., Any] | None:
        method = getattr(self.module, name, None)
        return method if inspect.ismethod(method) else None

    def attention_weights(
        self, source_ids: Tensor, target_ids: Tensor
    ) -> dict[str, list[Tensor]]:
        find = self.optional("attention_weights") or super().attention_weights
        return find(source_ids, target_ids)


def uncompiled(module: nn.Module) -> nn.Module:
    return getattr(module, "_orig_mod", module)


def as_model(module: nn.Module) -> Model:
    """Return the `Model` that answers for a module."""
    module = uncompiled(module)
    return module if isinstance(module, Model) else Plain(module)


def special_ids_of(model: nn.Module) -> SpecialIds:
    return as_model(model).special_ids


def limits_of(model: nn.Module) -> Limits:
    return as_model(model).limits()
