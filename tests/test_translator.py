from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aiayn import Translator
from aiayn.data.espancanese import EXAMPLE, make_pairs
from aiayn.data.tokenizer import tidy
from aiayn.translator.lines import LINE_LIMIT, split_sentences
from helpers import small_model

SOURCE, TARGET = EXAMPLE


@pytest.mark.parametrize("beam", [1, 5])
def test_the_packaged_toy_model_is_99_percent_exact(toy, beam):
    assert toy.evaluate(make_pairs("test"), beam=beam).exact >= 0.99


def test_a_list_gives_a_list_and_a_string_a_string(toy):
    assert toy.translate([SOURCE, "", " \t", SOURCE]) == [TARGET, "", "", TARGET]
    assert toy.translate(f"{SOURCE}\n\n{SOURCE}") == f"{TARGET}\n\n{TARGET}"
    assert (toy.translate(""), toy.translate([])) == ("", [])
    with pytest.raises(TypeError, match="line 2 is NoneType"):
        toy.translate([SOURCE, None])


@pytest.mark.filterwarnings("ignore:line")
def test_every_sentence_on_a_line_is_translated(toy):
    sentences = ["A dog runs.", "A woman sings.", "Two men cook."]
    assert split_sentences(" ".join(sentences), "en") == sentences
    assert split_sentences("Dr. Lee pays 3.50 now.", "en") == ["Dr. Lee pays 3.50 now."]
    assert toy.translate(" ".join(sentences)) == " ".join(toy.translate(sentences))


@given(st.text(st.sampled_from("aZ .!?\"'()\n…。3-")) | st.text())
def test_splitting_loses_no_character(line):
    kept = "".join(split_sentences(line, "en"))
    assert sorted(kept.replace(" ", "")) == sorted(tidy(line).replace(" ", ""))


@pytest.mark.filterwarnings("ignore:line")
@settings(max_examples=15)
@given(st.lists(st.text(max_size=12), max_size=4))
def test_any_lines_give_as_many_single_lines(toy, lines):
    outputs = toy.translate(lines, beam=2)
    assert len(outputs) == len(lines)
    assert all(len(output.splitlines()) <= 1 for output in outputs)


def test_a_run_on_line_gets_a_warning_with_its_number(toy):
    with pytest.warns(UserWarning, match="line 2 .* may be incomplete"):
        toy.translate([SOURCE, " ".join([SOURCE] * 5)])


def test_a_translation_shorter_than_those_in_training_gets_a_warning(toy):
    wordy = replace(toy, info=replace(toy.info, low_ratio=1.0))
    with pytest.warns(UserWarning, match="10 tokens became only 9"):
        wordy.translate("el perro vieux wa la pelota rouge o kamu sen")


def test_reaching_the_length_limit_gets_a_warning(toy):
    decoding = replace(toy.info.decoding, length_ratio=0.01)
    cramped = replace(toy, info=replace(toy.info, decoding=decoding))
    longest, _ = max(make_pairs("validation"), key=lambda pair: len(pair[1]))
    with pytest.warns(UserWarning, match="cut off at the limit of 10 tokens"):
        cramped.translate(longest, beam=1)


def test_the_line_limit_is_exact_and_names_the_line(toy):
    assert LINE_LIMIT >= 1000
    with pytest.warns(UserWarning, match="line 1"):
        assert toy.translate("el " * LINE_LIMIT, beam=1)
    with pytest.raises(ValueError, match=f"line 3 has {LINE_LIMIT + 1} tokens"):
        toy.translate([SOURCE, "", "el " * (LINE_LIMIT + 1)])


@pytest.mark.filterwarnings("ignore:line")
def test_learned_positions_lower_both_limits(toy):
    model = small_model(toy.tokenizer.vocab_size, positions="learned", max_positions=12)
    translator = Translator(model, toy.tokenizer)
    assert isinstance(translator.translate(SOURCE), str)
    with pytest.raises(ValueError, match="line 1 has 12 tokens, over the limit of 11"):
        translator.translate("el " * 12)


def test_references_are_scored_as_raw_text(toy):
    assert toy.evaluate([EXAMPLE]).bleu == pytest.approx(100)
    assert toy.evaluate([(SOURCE, TARGET.replace("dog", "Dog"))]).bleu < 90
