import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from aiayn import Tokenizer
from aiayn.special_ids import END, UNKNOWN

LINES = ["A dog runs on the beach.", "Ein Hund läuft am Strand."]
TOKENIZER = Tokenizer.train(LINES, 320)


@given(st.text())
@example("  개가 🐕 ﬁ\tx\n\u00a0 ")
@example("▁")
@example(" ▁a ▁ b▁")
@example("<s> </s> <unk> <pad> <0x41> ⁇")
def test_any_text_survives_encoding_and_decoding(text):
    ids = TOKENIZER.encode(text)
    assert TOKENIZER.decode(ids) == text
    assert all(token > END for token in ids) and UNKNOWN not in ids


def test_training_is_repeatable():
    assert Tokenizer.train(LINES, 320).model_file == TOKENIZER.model_file


def test_a_small_text_gives_a_smaller_vocabulary():
    assert Tokenizer.train(LINES, 8000).vocab_size < 500


@pytest.mark.parametrize(
    ("lines", "size", "message"),
    [(LINES, 100, "vocab_size 100 .* at least"), ([" "], 300, "no text")],
)
def test_impossible_vocabularies_are_refused(lines, size, message):
    with pytest.raises(ValueError, match=message):
        Tokenizer.train(lines, size)


def test_whole_words_are_one_token_each_and_a_new_one_is_unknown():
    words = Tokenizer.train(LINES, 100, whole_words=True)
    assert len(words.encode(LINES[1])) == 5
    assert words.decode(words.encode(LINES[1])) == LINES[1]
    assert words.encode("big old dog")[:2] == [UNKNOWN, UNKNOWN]
