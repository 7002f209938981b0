"""Each hand-built operation equals PyTorch's, gradients included."""

import math
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import torch.nn.functional as F

import aiayn
from aiayn.layers.dropout import Dropout
from aiayn.layers.matrices import linear_by_hand, matmul_by_hand
from aiayn.layers.norm import layer_norm_by_hand
from aiayn.layers.softmax import cross_entropy, log_softmax_by_hand, softmax_by_hand
from aiayn.switches import is_from_scratch
from helpers import assert_same_with_gradients

LABELS = torch.tensor([1, 0, 4])
OPERATIONS = {
    "matmul": (matmul_by_hand, torch.matmul, [(2, 1, 3, 4), (5, 4, 6)]),
    "linear": (linear_by_hand, F.linear, [(2, 3, 4), (5, 4), (5,)]),
    "softmax": (lambda x: softmax_by_hand(x + 1e3), lambda x: x.softmax(-1), [(3, 5)]),
    "log_softmax": (
        lambda x: log_softmax_by_hand(x * 1e3),
        lambda x: (x * 1e3).log_softmax(-1),
        [(3, 5)],
    ),
    "cross_entropy": (
        lambda x: cross_entropy(x, LABELS),
        lambda x: F.cross_entropy(x, LABELS),
        [(3, 5)],
    ),
    "layer_norm": (
        lambda x, w, b: layer_norm_by_hand(x, w, b, 0.1),
        lambda x, w, b: F.layer_norm(x, (4,), w, b, 0.1),
        [(2, 3, 4), (4,), (4,)],
    ),
    "attention": (
        lambda *qkv: aiayn.attention(*qkv)[0],
        F.scaled_dot_product_attention,
        [(2, 4, 8), (2, 3, 8), (2, 3, 5)],
    ),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_equals_pytorch(name):
    ours, theirs, shapes = OPERATIONS[name]
    inputs = [torch.randn(s, dtype=torch.float64, requires_grad=True) for s in shapes]
    assert_same_with_gradients(ours(*inputs), theirs(*inputs), inputs)


def test_sinusoids_equal_the_formula_in_plain_python():
    zeros = torch.zeros(1, 50, 6, dtype=torch.float64)
    expected = [
        [
            wave(position / 10_000 ** (2 * i / 6))
            for i in range(3)
            for wave in (math.sin, math.cos)
        ]
        for position in range(7, 57)
    ]
    table = aiayn.SinusoidalPositions(6)(zeros, offset=7)[0]
    torch.testing.assert_close(table, torch.tensor(expected, dtype=torch.float64))


def test_learned_positions_name_their_limit():
    positions = aiayn.LearnedPositions(4, max_positions=5)
    with pytest.raises(ValueError, match="6 tokens .* max_positions 5"):
        positions(torch.zeros(1, 2, 4), offset=4)


@pytest.mark.parametrize("rate", [0.001, 0.1, 0.3, 0.9])
def test_dropout_drops_its_share_in_every_byte_and_keeps_the_mean(rate):
    ones = torch.ones(50_000, 8)
    dropped = Dropout(rate)(ones)
    shares = (dropped == 0).float().mean(0)
    assert shares.min() > 0 and (shares - rate).abs().max() < 0.012
    assert dropped.mean().item() == pytest.approx(1, abs=0.02)
    assert Dropout(rate).eval()(ones) is ones


def test_the_switch_nests_and_survives_an_error():
    with pytest.raises(KeyError), aiayn.from_scratch():
        with aiayn.from_scratch():
            pass
        assert is_from_scratch()
        raise KeyError
    assert not is_from_scratch()


def test_the_switch_is_off_after_two_threads_leave_it_out_of_order():
    first, second = aiayn.from_scratch(), aiayn.from_scratch()
    with ThreadPoolExecutor(1) as other_thread:
        first.__enter__()
        other_thread.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        assert is_from_scratch()
        other_thread.submit(second.__exit__, None, None, None).result()
    assert not is_from_scratch()


def test_pytorchs_tools_know_our_linear_layer():
    layer = aiayn.FeedForward(3, 5).widen
    assert isinstance(layer, torch.nn.Linear)
    assert "in_features=3, out_features=5, bias=True" in repr(layer)
