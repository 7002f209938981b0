from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aiayn.data.epochs import file_groups
from aiayn.data.examples import encode_pairs, encode_sentence
from aiayn.data.token_file import (
    TokenFile,
    make_packer,
    plan_epoch,
    write_tokens,
)


@given(st.text("el perro wa▁\t\n\xa0éñ犬"))
def test_packing_word_by_word_gives_the_tokenizers_ids(toy, text):
    packed = make_packer(toy.tokenizer, np.dtype(np.uint16))(text)
    assert np.frombuffer(packed, np.uint16).tolist() == encode_sentence(
        toy.tokenizer, text
    )


def test_an_interrupted_file_is_written_again_and_a_whole_one_is_not(
    toy, pairs, tmp_path
):
    def failing():
        yield from pairs[:5]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_tokens(tmp_path, failing(), toy.tokenizer, 8)
    write_tokens(tmp_path, pairs, toy.tokenizer, 8)
    write_tokens(tmp_path, failing(), toy.tokenizer, 8)
    short = [e for e in encode_pairs(toy.tokenizer, pairs) if max(map(len, e)) <= 9]
    assert list(TokenFile(tmp_path)) == short and 0 < len(short) < len(pairs)


def test_each_epoch_holds_every_pair_and_any_place_can_be_found(toy, pairs, tmp_path):
    write_tokens(tmp_path, pairs, toy.tokenizer, 256)
    examples = TokenFile(tmp_path)

    def plan(epoch):
        return plan_epoch(examples.sizes, lambda width: 64 // width, [0, epoch])

    n = len(plan(0))
    groups = list(islice(file_groups(examples, plan, 0), 3 * n))
    assert sorted(sum(groups[n : 2 * n], [])) == sorted(examples)
    assert groups[:n] != groups[n : 2 * n]
    assert (
        list(islice(file_groups(examples, plan, n + 2), n)) == groups[n + 2 : 2 * n + 2]
    )
