"""Data diversification, and the tool that writes the mixed corpus."""

from dataclasses import replace

import pytest
from mix_corpus import mix_corpus

from aiayn import Translator
from aiayn.corpora.loading import load_corpus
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


def test_the_tool_uses_each_model_in_its_own_direction(tmp_path):
    model = Translator.load("bundled")
    replace(model, info=replace(model.info, languages=("de", "en"))).save(
        tmp_path / "b"
    )
    english, german = "A dog runs.", "Da flitzt ein Hund."
    prefix = str(tmp_path / "mixed")
    assert (
        mix_corpus([(english, german)], [str(tmp_path / "b"), "bundled"], prefix) == 3
    )
    assert load_corpus(prefix).split("all") == [
        (english, german),
        (english, model.translate(english)),
        (model.translate(german), german),
    ]


def test_the_tool_refuses_a_model_of_other_languages(tmp_path):
    with pytest.raises(ValueError, match="toy does not translate between en and de"):
        mix_corpus(PAIRS, ["toy"], str(tmp_path / "mixed"))
    assert not list(tmp_path.iterdir())
