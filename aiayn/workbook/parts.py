"""The workbook's parts, and the source that each one comes from."""

import ast
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Part(NamedTuple):
    """What the workbook knows of a part, besides its signature and its docstring."""

    chapter: int
    note: str = ""
    banned: str = ""  # a pattern for the names of PyTorch's finished versions


FUSED = "attention|transformer"
PARTS = {
    "softmax": Part(2, "Do without PyTorch's softmax and log_softmax.", "softm"),
    "shift_right": Part(
        6,
        "Chapter 6 shifts lists. Here, join a column of START to the tensor with "
        "torch.cat, and drop its last column. A short row may keep its END.",
    ),
    "attention": Part(8, "Use your `softmax`, and not PyTorch's attention.", FUSED),
    "padding_mask": Part(9),
    "causal_mask": Part(9, "Both sizes are `length`. A position may look at itself."),
    "MultiHeadAttention": Part(
        10, "Use your `attention`. Each map is from d_model to d_model.", FUSED
    ),
    "positional_encoding": Part(
        11,
        "This is the chapter's `sinusoids`, for the positions 0 to length - 1. "
        "d_model is even, and the base is 10,000.",
    ),
    "LayerNorm": Part(
        12,
        "Do without PyTorch's norms. The variance divides by d_model, and not by "
        "d_model - 1.",
        "(layer|group|batch|instance|rms)_norm",
    ),
    "Residual": Part(
        12,
        "Use your `LayerNorm`. A layer will call this as in "
        "`around(x, self.self_attention, mask=mask)`. The chapters pass a lambda "
        "in its place, which works here too.",
    ),
    "FeedForward": Part(13),
    "EncoderLayer": Part(13, "Build it from your earlier parts.", FUSED),
    "DecoderLayer": Part(
        14,
        "Build it from your earlier parts. `target_mask` is (batch, target_length, "
        "target_length), and `source_mask` is (batch, 1, source_length). The memory "
        "goes through the Residual by name: `context=memory, mask=source_mask`.",
        FUSED,
    ),
    "Transformer": Part(
        15,
        "Build it from your earlier parts. Rows of the table are scaled by "
        "sqrt(d_model) on the way in. The same table, unscaled and with no bias, "
        "gives the logits, and `nn.init.normal_(table.weight, std=...)` redraws it. "
        "`encode` and `decode` each embed their ids, run their layers, and apply their "
        "final norm. `decode` is chapter 15's `features` and `logits` in one, and its "
        "target mask is `padding_mask(...) & causal_mask(...)`.",
        FUSED,
    ),
    "greedy_search": Part(
        16,
        "This is nearer to chapter 6's `generate` than to chapter 16's search. Ask the "
        "model through `encode` and `decode`, with a batch of one sentence. You need "
        "no cache, no token is ruled out, and the model may stay in eval mode.",
    ),
    "smoothed_loss": Part(
        19,
        "The labels are (batch, length), and the result is a tensor with no axes. "
        "You may use PyTorch's log_softmax, but not its cross_entropy.",
        "cross_entropy",
    ),
    "learning_rate": Part(19),
    "train": Part(
        19,
        "Use your `shift_right`, `smoothed_loss` and `learning_rate`, and call the "
        "model itself. Both tensors are (batch, length). There is no clipping or "
        "weight decay. Before each step, set optimizer.param_groups[0]['lr'].",
    ),
}
EXTRA_PARTS = {
    "attention_backward": Part(8, banned="backward|^grad$"),
    "local_attention": Part(9),
    "streaming_attention": Part(8),
    "decode_next": Part(16),
    "beam_search_without_repeats": Part(17),
}


def chosen_parts(extra: bool) -> dict[str, Part]:
    """Return the parts of the workbook, with or without the second assignment."""
    return PARTS | EXTRA_PARTS if extra else PARTS


@cache
def pieces(module: str) -> dict[str, str]:
    """Return each top-level statement's source, by its name if it defines one."""
    folder = files("aiayn") if module == "one_page" else files("aiayn") / "workbook"
    text = (folder / f"{module}.py").read_text(encoding="utf-8")
    lines, found = text.splitlines(), {}
    for node in ast.parse(text).body[1:]:  # all but the docstring
        first = min(n.lineno for n in [node, *getattr(node, "decorator_list", [])])
        source = "\n".join(lines[first - 1 : node.end_lineno])
        if not source.startswith("__all__"):
            found[getattr(node, "name", source)] = source
    return found
