"""Text as people type it is respelt, copied or warned of, and never silently wrong."""

import warnings

import pytest

import aiayn
from aiayn import Tokenizer, Translator
from aiayn.corpora.loading import load_corpus
from aiayn.translator.lines import translate_lines
from aiayn.translator.typography import is_copied, respell
from helpers import needs_multi30k

pytestmark = pytest.mark.filterwarnings("error:line")


@pytest.fixture(scope="module", params=["bundled", "everyday"])
def translator(request):
    return Translator.load(request.param, device="cpu")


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


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("A DOG RUNS ON THE BEACH.", "in capitals"),
        ("犬が浜辺を走る。", "was copied: the model has never seen '犬"),
        ("A dog runs to 東京 today.", "never seen '東京'"),
    ],
)
def test_what_the_model_cannot_read_gets_a_warning_with_its_line(
    translator, text, reason
):
    with pytest.warns(UserWarning, match=f"line 2 .*{reason}"):
        translator.translate(["A dog runs.", text])


@pytest.mark.parametrize(
    ("text", "n_sentences"),
    [
        ("A boy says no. A woman sings.", 2),
        ('"A dog runs. A woman sings. Two men cook."', 3),
        ("“A dog sees Tom. A woman sings.”", 2),
    ],
)
def test_every_sentence_is_there_or_there_is_a_warning(translator, text, n_sentences):
    with warnings.catch_warnings(record=True, action="always") as caught:
        output = translator.translate(text)
    warned = any("line 1 " in str(warning.message) for warning in caught)
    assert warned != (sum(map(output.count, ".!?")) >= n_sentences)


@pytest.mark.parametrize("text", ["Mr. Lee watches TV.", "Tom and Mary are in Boston."])
def test_titles_and_names_raise_no_alarm(text):
    assert Translator.load("everyday").translate(text)


@needs_multi30k
def test_under_two_validation_lines_in_a_hundred_get_a_warning():
    sources = [source for source, _ in load_corpus("multi30k").split("validation")]
    _, doubts = translate_lines(sources, *Translator.load("bundled").parts())
    assert len(doubts) < 0.02 * len(sources)
