"""What a run is given to start from, and the settings that this decides."""

import hashlib
import os
from typing import Any

from aiayn.data.tokenizer import Tokenizer
from aiayn.interop.opening import open_model, weights_file
from aiayn.runs.settings import parse_changes
from aiayn.special_ids import END
from aiayn.storage.architectures import blueprint, tupled
from aiayn.storage.tokenizer_file import PublishedTokenizer


def vocabulary_settings(tokenizer: Tokenizer) -> dict[str, Any]:
    """Return the settings that a finished tokenizer decides."""
    has_bytes = tokenizer.pieces([END + 1]) == ["<0x00>"]
    whole_words = not has_bytes and not isinstance(tokenizer, PublishedTokenizer)
    return {"vocab_size": tokenizer.vocab_size, "whole_words": whole_words}


class Origin:
    """The trained model that `--init` names.

    The run keeps its sizes, its tokenizer and any prefix, and gets a fresh optimiser.
    Of the model's own settings, only the dropout may change.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.model, self.tokenizer, self.info = open_model(folder)
        if self.info.prefix[-1:].strip():  # it would be cut together with the source
            raise ValueError(f"{folder} can train only if its prefix ends in a space")
        self.sha256 = hashlib.sha256(weights_file(folder).read_bytes()).hexdigest()

    def fixed_settings(self) -> dict[str, Any]:
        kind, config = blueprint(self.model)
        sizes = {
            key: tupled(value) for key, value in config.items() if key != "dropout"
        }
        return sizes | {"architecture": kind} | vocabulary_settings(self.tokenizer)


def fixed_by(
    origin: Origin | None, tokenizer: Tokenizer | None, changes: dict[str, Any]
) -> dict[str, Any]:
    """Return the settings that an --init model or a given tokenizer decides."""
    if tokenizer is None:
        return origin.fixed_settings() if origin else {}
    if origin and origin.tokenizer.model_file != tokenizer.model_file:
        raise ValueError(
            "the --init model needs its own tokenizer, and this is another"
        )
    fixed = vocabulary_settings(tokenizer)
    asked = parse_changes({name: changes[name] for name in fixed if name in changes})
    for name, value in asked.items():
        if value != fixed[name]:
            raise ValueError(f"{name} cannot change: the tokenizer has {fixed[name]}")
    return origin.fixed_settings() if origin else fixed
