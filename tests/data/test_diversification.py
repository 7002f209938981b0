"""Data diversification."""

import pytest

from aiayn.data.diversification import diversify

PAIRS = [("a dog", "ein Hund"), ("a cat", "EINE KATZE")]


def shout(lines):
    return [line.upper() for line in lines]


def test_forward_models_write_targets_and_backward_ones_sources():
    assert diversify(PAIRS, forward=[shout], backward=[shout]) == [
        *PAIRS,
        ("a dog", "A DOG"),
        ("a cat", "A CAT"),
        ("EIN HUND", "ein Hund"),
        ("EINE KATZE", "EINE KATZE"),
    ]


def test_a_pair_that_comes_up_twice_is_kept_once():
    def half_right(_):
        return ["ein Hund", "eine Katze"]

    mixed = diversify(PAIRS, forward=[half_right, half_right])
    assert mixed == [*PAIRS, ("a cat", "eine Katze")]


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_a_lost_line_cannot_shift_the_pairs(direction):
    with pytest.raises(ValueError, match="shorter|longer"):
        diversify(PAIRS, **{direction: [lambda lines: lines[1:]]})
