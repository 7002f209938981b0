"""The workbook's harder parts, which are left for the reader to write."""

from collections.abc import Callable, Iterable
from typing import Any

from torch import Tensor

from aiayn.one_page import Transformer


def attention_backward(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor, upstream: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Return the gradients of the query, the key and the value, without autograd.

    The first four arguments are those of `attention`. `upstream` is the gradient of
    its output, (..., queries, d_v). Each result has the shape of its argument.
    """
    raise NotImplementedError


def local_attention(query: Tensor, key: Tensor, value: Tensor, window: int) -> Tensor:
    """Let query i attend only to the keys j with abs(i - j) <= window.

    Takes query and key (batch, length, d_k) and value (batch, length, d_v), and
    returns (batch, length, d_v). Memory must grow with the length, and not with its
    square: never make a (length, length) grid, not even as a mask.
    """
    raise NotImplementedError


def streaming_attention(
    query: Tensor, blocks: Iterable[tuple[Tensor, Tensor]]
) -> Tensor:
    """Attend to keys and values that arrive a block at a time, as FlashAttention does.

    Takes query (queries, d_k), and blocks of key (keys, d_k) and value (keys, d_v).
    Returns the output of `attention` over all the blocks together, (queries, d_v).
    You can read `blocks` only once, and what you keep must not grow as you read.
    Scores may be huge.
    """
    raise NotImplementedError


def decode_next(
    model: Transformer,
    tokens: Tensor,
    memory: Tensor,
    source_mask: Tensor,
    cache: dict[Any, Any],
) -> Tensor:
    """Read one more token for each sentence, (batch,), and return (batch, vocab).

    The logits are those at the last position of `model.decode` on all the tokens
    read so far, none of which is PAD. `cache` is empty at the first call, and is
    yours to fill. Never project an earlier token or the memory a second time. The
    model is Pre-LN or Post-LN, has dropout off, and has the attributes named above.
    """
    raise NotImplementedError


def beam_search_without_repeats(
    log_probs: Callable[[list[int]], Tensor], width: int, max_length: int
) -> list[int]:
    """Search for the likeliest sentence in which no pair of neighbours occurs twice.

    `log_probs(ids)` takes the ids so far, from START on, and returns (vocab,), with
    -inf for impossible tokens. Call it at most `width` times for each step. A step
    keeps the `width` best continuations that repeat no pair, and those that are END
    leave the beam. There is no length penalty. Return the best finished sentence of
    at most `max_length` tokens, END included, but leave out its START and END.
    """
    raise NotImplementedError
