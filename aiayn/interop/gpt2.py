# Do not edit: tools/export.py writes this file from book/25_gpt.ipynb.
"""Run GPT-2's published weights in our own classes (chapter 25)."""

import json
from pathlib import Path
from typing import Any

import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor

from aiayn.layers.feed_forward import FeedForward
from aiayn.models.language_model import LanguageModel
from aiayn.models.transformer import TransformerConfig


class SmoothFeedForward(FeedForward):
    """The feed-forward block, with GELU in place of ReLU."""

    def forward(self, x: Tensor) -> Tensor:
        return self.narrow(F.gelu(self.widen(x), approximate="tanh"))


def empty_gpt2(sizes: dict[str, Any]) -> LanguageModel:
    """Build an untrained model from the contents of GPT-2's config.json."""
    config = TransformerConfig(
        sizes["vocab_size"],
        d_model=sizes["n_embd"],
        n_heads=sizes["n_head"],
        d_ff=4 * sizes["n_embd"],
        n_decoder_layers=sizes["n_layer"],
        norm="pre",
        positions="learned",
        max_positions=sizes["n_positions"],
    )
    model = LanguageModel(config)
    model.scale = 1.0
    for layer in model.stack.layers:
        layer.feed_forward = SmoothFeedForward(config.d_model, config.d_ff)
    return model


LAYER_NAMES = {
    "ln_1": ["around_self_attention.norm"],
    "attn.c_attn": [f"self_attention.{name}" for name in ("query", "key", "value")],
    "attn.c_proj": ["self_attention.output"],
    "ln_2": ["around_feed_forward.norm"],
    "mlp.c_fc": ["feed_forward.widen"],
    "mlp.c_proj": ["feed_forward.narrow"],
}


def rename(theirs: dict[str, Tensor], n_layers: int) -> dict[str, Tensor]:
    """Return GPT-2's weights under our names, and in our shapes."""
    theirs = {name.removeprefix("transformer."): w for name, w in theirs.items()}
    ours = {
        "embedding.weight": theirs["wte.weight"],
        "positions.weight": theirs["wpe.weight"],
    }
    for kind in ("weight", "bias"):
        ours[f"stack.final_norm.{kind}"] = theirs[f"ln_f.{kind}"]
        for index in range(n_layers):
            for old, names in LAYER_NAMES.items():
                whole = theirs[f"h.{index}.{old}.{kind}"].t()  # leaves a vector alone
                for name, part in zip(names, whole.chunk(len(names))):
                    ours[f"stack.layers.{index}.{name}.{kind}"] = part
    return ours


def load_gpt2(name: str = "openai-community/gpt2") -> LanguageModel:
    """Load GPT-2 from a folder, or by its name on the Hugging Face hub."""
    from huggingface_hub import hf_hub_download

    def fetch(file: str) -> Path:
        local = Path(name).is_dir()
        return Path(name, file) if local else Path(hf_hub_download(name, file))

    sizes = json.loads(fetch("config.json").read_text(encoding="utf-8"))
    if sizes.get("model_type") != "gpt2":
        raise ValueError(f"{name} is a {sizes.get('model_type')} model, not a gpt2")
    model = empty_gpt2(sizes)
    weights = load_file(fetch("model.safetensors"))
    model.load_state_dict(rename(weights, sizes["n_layer"]))
    return model.eval()
