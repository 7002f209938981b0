# Do not edit: tools/export.py writes this file from book/06_next_word.ipynb.
"""The small generation loop that the book's experiments use (chapter 6)."""

from collections.abc import Callable

import torch
from torch import Tensor

from aiayn.layers.softmax import softmax
from aiayn.special_ids import END, START


@torch.no_grad()
def generate(
    predict: Callable[[Tensor], Tensor], *, max_length: int = 30, sample: bool = False
) -> list[int]:
    """Write one sentence, from the last logits that `predict(ids)` gives each time."""
    ids = [START]
    for _ in range(max_length):
        logits = predict(torch.tensor([ids]))[0, -1]  # (vocab,) for the next token
        token = torch.multinomial(softmax(logits), 1) if sample else logits.argmax()
        if token == END:
            break
        ids.append(int(token))
    return ids[1:]
