# Do not edit: tools/export.py writes this file from book/appendix_preparation.ipynb.
"""The trained model that a run starts from."""

import hashlib
import os
from dataclasses import asdict
from typing import Any

from aiayn.data.tokenizer import END
from aiayn.models.recurrent import AttentionGRU
from aiayn.storage.model_folder import find_model, load_model

__all__ = ["Origin"]


class Origin:
    """What `--init` names."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.model, self.tokenizer, self.info = load_model(folder)
        weights = (find_model(folder) / "model.safetensors").read_bytes()
        self.sha256 = hashlib.sha256(weights).hexdigest()

    def fixed_settings(self) -> dict[str, Any]:
        sizes = asdict(self.model.config)
        sizes.pop("dropout", None)
        kind = "gru" if isinstance(self.model, AttentionGRU) else "transformer"
        has_bytes = self.tokenizer.pieces([END + 1]) == ["<0x00>"]
        return sizes | {"architecture": kind, "whole_words": not has_bytes}
