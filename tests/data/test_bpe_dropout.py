import random
from functools import partial
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aiayn.data.bpe_dropout import Splitter
from aiayn.data.epochs import endless_batches
from aiayn.data.examples import encode_pairs
from aiayn.special_ids import END


@pytest.fixture(scope="module")
def split(toy):
    return Splitter(toy.tokenizer, 0.5)


@given(st.lists(st.sampled_from(["the ", "perro", "<0x41>", "</s>", "▁", "개", " "])))
def test_cutting_never_changes_the_text(toy, split, parts):
    text = "".join(parts)
    ids = split([*toy.tokenizer.encode(text), END], random.Random(0))
    assert toy.tokenizer.decode(ids) == text and ids[-1] == END


def test_the_rate_is_the_share_of_tokens_that_are_cut(toy):
    split, rng = Splitter(toy.tokenizer, 0.2), random.Random(0)
    [token] = toy.tokenizer.encode("perro")
    assert sum(split([token], rng) != [token] for _ in range(2000)) in range(340, 460)


def test_each_epoch_is_cut_afresh_and_can_be_found_again(toy, split, pairs):
    examples = encode_pairs(toy.tokenizer, pairs[:1])
    batches = partial(endless_batches, examples, 99, vary=[split.both_sides])
    epochs = [batch.labels.tolist() for batch in islice(batches(), 6)]
    assert len({str(labels) for labels in epochs}) > 3
    assert next(batches(skip=5)).labels.tolist() == epochs[5]
