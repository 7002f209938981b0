"""A kernel stands in for a chapter's function exactly when their numbers agree."""

import pytest
import torch
import torch.nn.functional as F

import aiayn
from aiayn.layers.attention import attention
from aiayn.layers.embedding import embedding_by_hand
from aiayn.layers.matrices import linear_by_hand, matmul_by_hand
from aiayn.layers.norm import layer_norm_by_hand
from aiayn.layers.softmax import log_softmax_by_hand, softmax_by_hand
from aiayn.speed.kernels import KERNELS, kernel_matches

PLAIN = {
    "matmul": matmul_by_hand,
    "linear": linear_by_hand,
    "softmax": softmax_by_hand,
    "log_softmax": log_softmax_by_hand,
    "embedding": embedding_by_hand,
    "layer_norm": layer_norm_by_hand,
    "attention": attention,
}


@pytest.mark.parametrize("name", KERNELS)
def test_the_books_own_functions_get_their_kernels_in_any_mode(name):
    def fresh(*inputs):  # so that the trial has not been made already
        return PLAIN[name](*inputs)

    before = torch.get_rng_state()
    with torch.inference_mode(), torch.autocast("cpu"), torch.device("meta"):
        assert kernel_matches(fresh, name)
    assert torch.get_rng_state().equal(before)
    with aiayn.from_scratch():
        assert not kernel_matches(fresh, name)


def windowed(query, key, value, mask, bias):
    near = torch.ones(query.shape[-2], key.shape[-2], dtype=torch.bool).triu(-256)
    return attention(query, key, value, near if mask is None else mask & near, bias)


EDITED = {
    "a cap": lambda q, k, *rest: attention(q.clamp(-50, 50), k, *rest),
    "a gradient alone": lambda q, k, *rest: attention(q, 2 * k - k.detach(), *rest),
    "a long window": windowed,
    "no mask": lambda q, k, v, mask, bias: attention(q, k, v, None, bias),
    "no bias": lambda q, k, v, mask, bias: attention(q, k, v, mask),
    "dropout": lambda *inputs: F.dropout(attention(*inputs)[0], 0.1),
    "fixed sizes": lambda q, k, *rest: attention(q * torch.ones(64), k, *rest),
}


@pytest.mark.parametrize("name", EDITED)
def test_an_edit_that_shows_only_sometimes_loses_the_kernel(name):
    before = torch.get_rng_state()
    assert not kernel_matches(EDITED[name], "attention")
    assert torch.get_rng_state().equal(before)
