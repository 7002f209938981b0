# Do not edit: tools/export.py writes this file from book/13_encoder.ipynb.
"""Our tensors under the names that PyTorch's Transformer gives them (chapter 13)."""

import torch
from torch import Tensor, nn

PYTORCH_NAMES = {
    "around_self_attention.norm": "norm1",
    "around_cross_attention.norm": "norm2",
    "feed_forward.widen": "linear1",
    "feed_forward.narrow": "linear2",
    "self_attention": "self_attn",
    "cross_attention": "multihead_attn",
    "final_norm": "norm",
    "output": "out_proj",
} | dict.fromkeys(["query.", "key.", "value."], "in_proj_")


def for_pytorch(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Rename our tensors, and stack those that end up with the same name."""
    groups: dict[str, list[Tensor]] = {}
    for name, tensor in tensors.items():
        # The feed-forward block's norm comes second, or third in a decoder layer.
        third = name.replace("around_feed_forward", "around_cross_attention") in tensors
        name = name.replace("around_feed_forward.norm", "norm3" if third else "norm2")
        for old, new in PYTORCH_NAMES.items():
            name = name.replace(old, new)
        groups.setdefault(name, []).append(tensor)
    return {name: torch.cat(group) for name, group in groups.items()}


def gradients(module: nn.Module) -> dict[str, Tensor]:
    """Return the gradients that the last backward pass left, by name."""
    parameters = module.named_parameters()
    return {name: each.grad for name, each in parameters if each.grad is not None}
