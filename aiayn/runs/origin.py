"""The trained model that a run starts from."""

import hashlib
import os
from typing import Any

from aiayn.data.tokenizer import Tokenizer
from aiayn.interop.opening import open_model, weights_file
from aiayn.special_ids import END
from aiayn.storage.architectures import blueprint, tupled
from aiayn.storage.tokenizer_file import PublishedTokenizer


def vocabulary_settings(tokenizer: Tokenizer) -> dict[str, Any]:
    """Return the settings that a finished tokenizer decides."""
    has_bytes = tokenizer.pieces([END + 1]) == ["<0x00>"]
    whole_words = not has_bytes and not isinstance(tokenizer, PublishedTokenizer)
    return {"vocab_size": tokenizer.vocab_size, "whole_words": whole_words}


class Origin:
    """What `--init` names."""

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
