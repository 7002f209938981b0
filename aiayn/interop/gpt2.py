"""Load GPT-2's published weights into the model of chapter 25."""

from collections.abc import Callable
from typing import Any

from torch import Tensor

from aiayn.interop.hub import (
    fitting,
    read_config,
    read_end_ids,
    read_weights,
    require_settings,
    require_tied,
)
from aiayn.models.gpt2 import empty_gpt2
from aiayn.models.language_model import LanguageModel

ORIGINAL = {  # later models of the type "gpt2" may differ in any of these
    "activation_function": "gelu_new",
    "layer_norm_epsilon": 1e-5,
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "add_cross_attention": False,
    "tie_word_embeddings": True,
}
LAYER_NAMES = {
    "ln_1": ["around_self_attention.norm"],
    "attn.c_attn": [f"self_attention.{name}" for name in ("query", "key", "value")],
    "attn.c_proj": ["self_attention.output"],
    "ln_2": ["around_feed_forward.norm"],
    "mlp.c_fc": ["feed_forward.widen"],
    "mlp.c_proj": ["feed_forward.narrow"],
}


def rename(theirs: dict[str, Tensor], n_layers: int) -> dict[str, Tensor]:
    """Return GPT-2's weights under our names, and in our shapes.

    It stores each matrix as (in, out), the transpose of ours, and keeps the query, key
    and value maps side by side in one.
    """
    theirs = {name.removeprefix("transformer."): w for name, w in theirs.items()}
    require_tied(theirs, "wte.weight")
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


def load_gpt2(
    name: str = "openai-community/gpt2",
    build: Callable[[dict[str, Any]], LanguageModel] = empty_gpt2,
) -> LanguageModel:
    """Load GPT-2 from a folder, or by its name on the Hugging Face hub.

    `build` makes the empty model. The chapter passes the one in its own cells.
    """
    sizes = read_config(name, "gpt2")
    if sizes.get("activation_function") in ("gelu_pytorch_tanh", "gelu_fast"):
        sizes["activation_function"] = "gelu_new"  # three names for one formula
    require_settings(name, sizes, **ORIGINAL, n_inner=4 * sizes["n_embd"])
    model, weights = build(sizes), read_weights(name)
    with fitting(name, "GPT-2"):
        model.load_state_dict(rename(weights, sizes["n_layer"]))
    model.end_ids = read_end_ids(name, sizes)
    return model.eval()
