"""Escaped, tokenised text is named as such, and is not scored by mistake."""

import pytest

import aiayn
from aiayn.cli import main
from aiayn.corpora.escapes import escape_complaint
from helpers import SMALL_RUN, write_aligned

ESCAPED = [(f"I don&apos;t know {n} .", f"Ich kenne {n} nicht .") for n in range(9)]
CAUSE = "escaped, tokenised text"


def test_it_is_not_scored_unless_the_user_says_that_it_is_tokenised(
    tmp_path, toy, capsys
):
    corpus = write_aligned(tmp_path / "talks", ESCAPED[:1], ("esp", "en"))
    for words in (
        ["evaluate", corpus, "--model=toy"],
        ["compare", corpus, "toy", "toy"],
    ):
        assert main(words) == 2
        out, err = capsys.readouterr()
        assert (out, err.count("\n")) == ("", 1) and CAUSE in err
    with pytest.raises(ValueError, match=CAUSE):
        toy.evaluate(corpus)
    assert main(["evaluate", corpus, "--model=toy", "--tokenize=none"]) == 0


def test_a_model_may_learn_it_and_be_scored_on_its_own_corpus(tmp_path, capsys):
    corpus = write_aligned(tmp_path / "talks", ESCAPED)
    assert main(["data", corpus]) == 0 and CAUSE in capsys.readouterr().err
    with pytest.warns(match=CAUSE):
        model = aiayn.train(corpus, tmp_path / "run", **SMALL_RUN | {"steps": 1})
    assert model.evaluate(corpus, beam=1).sentences == 1


@pytest.mark.parametrize(
    "text", ["Write &amp; for it.", "I do n't know .", "&lt;b&gt;"]
)
def test_escapes_or_spaces_alone_are_ordinary_text(text):
    assert escape_complaint("a", [(text, text)]) == ""
