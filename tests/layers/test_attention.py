import pytest
import torch

import aiayn
from aiayn.layers.attention import fast_attention


def by_hand(*inputs):
    with aiayn.from_scratch():
        return fast_attention(*inputs)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize(
    "attend", [lambda *inputs: aiayn.attention(*inputs)[0], fast_attention, by_hand]
)
def test_a_fully_masked_row_gives_zeros_and_no_nan(attend, dtype):
    inputs = [(10 * torch.randn(1, 2, 3, 4)).to(dtype).requires_grad_() for _ in "qkv"]
    mask = torch.tensor([[True, False, True], [False] * 3, [True] * 3])
    output = attend(*inputs, mask)
    gradients = torch.autograd.grad(output.sum(), inputs)
    assert (output[..., 1, :] == 0).all()
    assert all(tensor.isfinite().all() for tensor in (output, *gradients))


def test_weights_add_up_to_one_over_the_allowed_keys():
    x = torch.randn(2, 5, 4)
    _, weights = aiayn.attention(x, x, x, mask=aiayn.causal_mask(5))
    torch.testing.assert_close(weights.sum(-1), torch.ones(2, 5))
    assert (weights.triu(1) == 0).all()


@pytest.mark.parametrize(
    ("key", "value", "mask", "message"),
    [
        ((3, 5), (3, 2), None, "4 features but keys have 5"),
        ((3, 4), (6, 2), None, "3 keys but 6 values"),
        ((3, 4), (3, 2), torch.ones(2, 3), "must be bool"),
    ],
)
def test_mismatched_inputs_are_named(key, value, mask, message):
    with pytest.raises(ValueError, match=message):
        aiayn.attention(torch.ones(2, 4), torch.ones(key), torch.ones(value), mask)


def test_a_batch_mask_follows_sentences_and_not_heads():
    layer, x = aiayn.MultiHeadAttention(8, 2), torch.randn(2, 3, 8)
    mask = aiayn.padding_mask(torch.tensor([[5, 6, 7], [5, 0, 0]]))
    assert (layer.weights(x, mask=mask)[1, :, :, 0] == 1).all()
    torch.testing.assert_close(layer(x, mask=mask)[0], layer(x[:1])[0])


@pytest.mark.parametrize("n_queries", [1, 8, 9])
def test_a_handful_of_queries_gets_the_fused_kernels_answer(n_queries):
    query, (key, value) = torch.randn(2, 3, n_queries, 4), torch.randn(2, 2, 3, 6, 4)
    mask = torch.rand(2, 1, n_queries, 6) < 0.5
    expected = torch.nn.functional.scaled_dot_product_attention(query, key, value, mask)
    output = fast_attention(query.requires_grad_(), key, value, mask)  # as in training
    torch.testing.assert_close(output, expected)


@pytest.mark.parametrize("n_keys", [1, 32, 33])
@pytest.mark.parametrize("mask_shape", [None, (), (1,), (2, 1, 1), (2, 3, 9)])
def test_short_and_long_sentences_get_the_same_attention(n_keys, mask_shape):
    query = torch.randn(2, 3, 9, 4, dtype=torch.float64, requires_grad=True)
    key = torch.randn(2, 3, n_keys, 4, dtype=torch.float64, requires_grad=True)
    mask = None if mask_shape is None else torch.rand(*mask_shape, n_keys) < 0.6
    results = [
        (output, *torch.autograd.grad(output.square().sum(), (query, key)))
        for output in (
            attend(query, key, key, mask) for attend in (fast_attention, by_hand)
        )
    ]
    torch.testing.assert_close(*results)
