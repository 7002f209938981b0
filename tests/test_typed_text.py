"""Text as people type it is respelt, copied or warned of, and never silently wrong."""

import pytest

import aiayn
from aiayn import Tokenizer, Translator
from aiayn.corpora.loading import load_corpus
from aiayn.translator.lines import translate_lines
from aiayn.translator.typography import is_copied, respell
from helpers import needs_multi30k

pytestmark = pytest.mark.filterwarnings("error:line")


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("A woman’s hat is red.", "A woman's hat is red."),
        ("A man holds a “big” ball.", 'A man holds a "big" ball.'),
        ("A man catches a ﬁsh.", "A man catches a fish."),
        ("A man holds an um\u00adbrel\u200bla.", "A man holds an umbrella."),
        ("A Ｔ‑shirt is red.", "A T-shirt is red."),
    ],
)
def test_typography_gives_the_translation_of_plain_text(translator, typed, plain):
    assert respell(typed, translator.tokenizer) == plain
    assert translator.translate(typed) == translator.translate(plain)
    assert translator.hypotheses(typed) == translator.hypotheses(plain)


def test_a_corpus_that_curls_its_apostrophes_keeps_them():
    tokenizer = Tokenizer.train(["l’eau qu’il n’a ﬁni", "d’or, c’est ﬁn"], 400)
    assert respell("l'eau d’or ﬁn", tokenizer) == "l’eau d’or ﬁn"


@pytest.mark.parametrize("text", ["...", "…", "?!", "😆", "👨‍👩‍👧 ❤️", "— * * * —"])
def test_punctuation_and_unseen_symbols_are_copied(translator, toy, text):
    assert translator.translate(text) == toy.translate(text) == text
    plain = translator.translate("A dog runs on the beach.")
    assert translator.translate(f"A dog runs on the beach. {text}") == f"{plain} {text}"


def test_an_emoji_in_place_of_the_stop_is_copied_and_stays_out_of_the_viewer(
    translator,
):
    plain = translator.translate("A dog runs")
    view = translator.attention("A dog runs 😆")
    assert translator.translate("A dog runs 😆") == view.translation == f"{plain} 😆"
    assert not [piece for piece in view.source if piece.startswith("<0x")]
    with pytest.raises(ValueError, match="is copied"):
        translator.attention("...")


def test_a_model_that_was_trained_on_digits_translates_digits(tmp_path):
    words = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight"]
    pairs = [(f"{a} {b}", f"{words[a]} {words[b]}") for a in range(9) for b in range(9)]
    sizes = {"whole_words": True, "d_model": 32, "n_encoder_layers": 1, "steps": 150}
    model = aiayn.train(pairs, tmp_path, preset="toy", quiet=True, **sizes)
    assert model.translate("4 7") == "four seven"


def test_punctuation_is_translated_where_it_is_the_language():
    morse = ["... --- ...", "-.. --- --.", ".-. . -..", "-... .- .-.. .-.."]
    tokenizer = Tokenizer.train([*morse, "sos", "dog", "red", "ball"], 400)
    assert not is_copied("-.. --- --.", tokenizer)


def test_a_sentence_in_another_script_is_copied_with_a_warning(translator):
    with pytest.warns(UserWarning, match="line 2 .*was copied: .* never seen '犬"):
        assert (
            translator.translate(["A dog.", "犬が浜辺を走る。"])[1]
            == "犬が浜辺を走る。"
        )


def test_a_model_that_copies_no_facts_warns_of_what_it_cannot_read(toy):
    with pytest.warns(UserWarning, match="line 1 .*never seen '東京'"):
        toy.translate("el perro 東京 wa")


@pytest.mark.parametrize("text", ["Mr. Lee watches TV.", "Tom and Mary are in Boston."])
def test_titles_and_names_raise_no_alarm(text):
    assert Translator.load("everyday").translate(text)


@needs_multi30k
def test_under_two_validation_lines_in_a_hundred_get_a_warning():
    sources = [source for source, _ in load_corpus("multi30k").split("validation")]
    _, doubts = translate_lines(sources, *Translator.load("bundled").parts())
    assert len(doubts) < 0.02 * len(sources)
