"""Give a model of your own a name, under which it trains, saves and loads."""

import inspect
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

from torch import nn

from aiayn.models.transformer import TransformerConfig
from aiayn.runs.settings import KINDS, SIZES
from aiayn.storage.architectures import ARCHITECTURES, BUILT_IN, NAMES

Kind = TypeVar("Kind", bound=type[nn.Module])
TRAINING_WORDS = {"corpus", "out", "preset", "init", "src", "tgt", "encoding", "device"}
TRAINING_WORDS |= {"quiet", "tokenizer", "validation", "own"}


def register(name: str, *, config: Any = TransformerConfig) -> Callable[[Kind], Kind]:
    """Mark a class as the architecture `name`, for `aiayn.train` and model folders.

    The class is an `nn.Module` whose `__init__` takes one `config`, and whose `forward`
    maps source and target ids (batch, length) to logits. A `config` of your own is a
    dataclass with a `vocab_size`. Its other fields become settings, as for `--set`.
    The appendix on settings builds it.
    """
    if not isinstance(name, str) or not name.strip():
        raise TypeError('register takes a name, as in @aiayn.register("mine")')
    if (name := name.strip().lower()) in BUILT_IN:
        raise ValueError(f"{name!r} is one of the book's own: choose another name")
    if not (isinstance(config, type) and is_dataclass(config)):
        raise TypeError(f"config must be a dataclass, not {config!r}")
    names = {field.name for field in fields(config)}
    if "vocab_size" not in names:
        raise ValueError(f"{config.__name__} needs a field called vocab_size")
    if "__dataclass_fields__" not in vars(config) and inspect.get_annotations(config):
        raise TypeError(
            f"mark {config.__name__} with @dataclass, or its fields are lost"
        )
    for taken in sorted(
        names & (TRAINING_WORDS | KINDS.keys()) - SIZES - {"max_length"}
    ):
        raise ValueError(f"{taken} is already a setting of training: rename that field")

    def mark(kind: Kind) -> Kind:
        if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
            raise TypeError(f"only a subclass of nn.Module can be registered: {kind!r}")
        ARCHITECTURES[name] = kind, config
        if NAMES.get(kind) not in BUILT_IN:
            NAMES[kind] = name
        return kind

    return mark
