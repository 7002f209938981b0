from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aiayn import Translator
from aiayn.data.espancanese import EXAMPLE, make_pairs
from aiayn.data.tokenizer import tidy
from aiayn.translator.clauses import split_sentences
from aiayn.translator.lines import LINE_LIMIT, trace_lines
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
    cut = split_sentences(" ".join(sentences), "en")
    assert cut == ["A dog runs. ", "A woman sings. ", "Two men cook."]
    assert split_sentences("Dr. Lee pays 3.50 now.", "en") == ["Dr. Lee pays 3.50 now."]
    assert toy.translate(" ".join(sentences)) == " ".join(toy.translate(sentences))


@given(st.text(st.sampled_from("aZ .!?\"'()\n…。3-")) | st.text())
def test_splitting_loses_no_character(line):
    assert "".join(split_sentences(line, "en")) == tidy(line)


@pytest.mark.filterwarnings("ignore:line")
@settings(max_examples=15)
@given(st.lists(st.text(max_size=12), max_size=4))
def test_any_lines_give_as_many_single_lines(toy, lines):
    outputs = toy.translate(lines, beam=2)
    assert len(outputs) == len(lines)
    assert all(len(output.splitlines()) <= 1 for output in outputs)


def test_a_run_on_line_is_cut_to_what_the_model_trained_on(toy):
    [(output, [sentence])] = trace_lines([" ".join([SOURCE] * 5)], *toy.parts())
    assert (
        max(len(source) for source, _ in sentence.searches) <= toy.info.longest_source
    )
    assert len(output.split()) >= 4 * len(TARGET.split())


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
    assert LINE_LIMIT >= 2**20
    assert toy.translate(SOURCE.ljust(LINE_LIMIT)) == TARGET
    with pytest.raises(ValueError, match=f"line 3 has {LINE_LIMIT + 1:,} characters"):
        toy.translate([SOURCE, "", SOURCE.ljust(LINE_LIMIT + 1)])


@pytest.mark.filterwarnings("ignore:line")
def test_learned_positions_get_parts_that_fit_them(toy):
    model = small_model(toy.tokenizer.vocab_size, positions="learned", max_positions=12)
    translator = Translator(model, toy.tokenizer)
    [(_, [sentence])] = trace_lines(["el " * 40], *translator.parts())
    assert sum(len(source) - 1 for source, _ in sentence.searches) == 40
    with pytest.raises(ValueError, match="line 1 has 12 tokens, over the limit of 11"):
        translator.hypotheses("el " * 12)


def test_references_are_scored_as_raw_text(toy):
    assert toy.evaluate([EXAMPLE]).bleu == pytest.approx(100)
    assert toy.evaluate([(SOURCE, TARGET.replace("dog", "Dog"))]).bleu < 90
