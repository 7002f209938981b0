"""Carry the library's trained weights over to a model written like the one page."""

from dataclasses import fields
from typing import Any

import torch

from aiayn.one_page import Config


def with_weights_of(trained: Any, architecture: Any) -> Any:
    """Build `architecture` with the sizes and the weights of a library Transformer."""
    sizes = {size.name: getattr(trained.config, size.name) for size in fields(Config)}
    model = architecture(Config(**sizes))
    renamed = {"source_embedding": "embedding", ".layers": "", ".final_norm": "_norm"}
    with torch.no_grad():
        for name, weight in trained.named_parameters():
            for old, new in renamed.items():
                name = name.replace(old, new)
            model.get_parameter(name).copy_(weight)
    return model.eval()
