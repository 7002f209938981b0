"""Which pairs are held out of a corpus that has no splits."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aiayn.corpora.loading import load_corpus
from aiayn.corpora.splits import SPLITS


def splits(pairs):
    corpus = load_corpus(pairs)
    return [sorted(corpus.readers[name]()) for name in SPLITS]


def turned(pairs):
    return sorted(pair[::-1] for pair in pairs)


@given(st.lists(st.tuples(*2 * [st.integers(0, 60)]), min_size=1, max_size=80))
def test_both_directions_hold_out_the_same_pairs_and_share_no_sentence(links):
    pairs = [(f"s{a}", f"t{b}") for a, b in links]
    pairs += [(f"one {n}", f"eins {n}") for n in range(40)]
    found = splits(pairs)
    assert [turned(each) for each in found] == splits(turned(pairs))
    sentences = [{text for pair in each for text in pair} for each in found]
    assert all(sentences) and sum(map(len, sentences)) == len(set().union(*sentences))


def test_a_sentence_with_very_many_translations_is_trained_on():
    common = [("Yes.", f"Ja {n}") for n in range(100)]
    train, *held_out = splits([*common, *((f"s{n}", f"t{n}") for n in range(100))])
    assert set(common) < set(train) and list(map(len, held_out)) == [5, 5]


@pytest.mark.parametrize(
    "pairs",
    [
        [(f"review {n}", ("good", "bad")[n % 2]) for n in range(200)],
        [(str(n), str(n + 1)) for n in range(200)],
    ],
    ids=["labels", "chain"],
)
def test_pairs_that_are_all_linked_still_get_splits(pairs):
    found = splits(pairs)
    assert list(map(len, found)) == [180, 10, 10]
    assert [turned(each) for each in found] == splits(turned(pairs))
