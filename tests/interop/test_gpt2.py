"""Random weights, so that no network is needed. Chapter 25 checks the real ones."""

import pytest
import torch
from transformers import GPT2Config, GPT2LMHeadModel

from aiayn.decoding.sampling import sample
from aiayn.interop.gpt2 import load_gpt2


def test_logits_and_greedy_text_equal_those_of_transformers(tmp_path):
    sizes = {"vocab_size": 50, "n_positions": 16, "n_embd": 12, "n_head": 3}
    config = GPT2Config(**sizes, n_layer=2, bos_token_id=None, eos_token_id=None)
    theirs = GPT2LMHeadModel(config).eval()
    with torch.no_grad():
        for weight in theirs.parameters():
            weight += 0.3 * torch.randn_like(weight)
    theirs.save_pretrained(tmp_path)
    ours, ids = load_gpt2(str(tmp_path)), torch.tensor([[7, 0, 3, 2]])
    torch.testing.assert_close(ours(ids), theirs(ids).logits, rtol=0, atol=1e-4)
    expected = theirs.generate(ids, max_new_tokens=10, do_sample=False)
    assert sample(ours, ids, 10, top_k=1).equal(expected)


def test_another_kind_of_model_is_named(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(ValueError, match="is a model of the type 'bert'"):
        load_gpt2(str(tmp_path))
