"""Random weights, so that no network is needed. Chapter 25 checks the real ones."""

import pytest
import torch
from safetensors.torch import load, save_file
from transformers import GPT2Config, GPT2LMHeadModel

from aiayn.decoding.sampling import sample
from aiayn.interop.gpt2 import load_gpt2


def publish(folder, **changes):
    sizes = {"vocab_size": 50, "n_positions": 16, "n_embd": 12, "n_head": 3}
    sizes |= {"n_layer": 2, "bos_token_id": None, "eos_token_id": None}
    theirs = GPT2LMHeadModel(GPT2Config(**sizes | changes)).eval()
    with torch.no_grad():
        for weight in theirs.parameters():
            weight += 0.3 * torch.randn_like(weight)
    theirs.save_pretrained(folder)
    return theirs


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"activation_function": "gelu_pytorch_tanh", "n_inner": 48},
        {"activation_function": "gelu_fast", "reorder_and_upcast_attn": True},
    ],
)
def test_logits_and_greedy_text_equal_those_of_transformers(tmp_path, changes):
    theirs = publish(tmp_path, **changes)
    ours, ids = load_gpt2(str(tmp_path)), torch.tensor([[7, 0, 3, 2]])
    torch.testing.assert_close(ours(ids), theirs(ids).logits, rtol=0, atol=1e-4)
    expected = theirs.generate(ids, max_new_tokens=10, do_sample=False)
    assert sample(ours, ids, 10, top_k=1).equal(expected)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("scale_attn_by_inverse_layer_idx", True),
        ("scale_attn_weights", False),
        ("activation_function", "gelu"),
        ("layer_norm_epsilon", 1e-3),
        ("tie_word_embeddings", False),
        ("add_cross_attention", True),
        ("n_inner", 20),
    ],
)
def test_what_would_run_wrongly_is_refused_by_name(tmp_path, key, value):
    publish(tmp_path, **{key: value})
    with pytest.raises(ValueError, match=f"its {key} is {value!r}"):
        load_gpt2(str(tmp_path))


def test_a_stored_output_table_must_be_the_tied_one(tmp_path):
    table = publish(tmp_path).lm_head.weight.detach()
    file = tmp_path / "model.safetensors"
    save_file(load(file.read_bytes()) | {"lm_head.weight": table}, file)
    assert load_gpt2(str(tmp_path)).embedding.weight.equal(table)
    save_file(load(file.read_bytes()) | {"lm_head.weight": table + 1}, file)
    with pytest.raises(ValueError, match="lm_head.weight differs"):
        load_gpt2(str(tmp_path))


def test_text_ends_at_the_models_own_end_token(tmp_path):
    theirs, ids = publish(tmp_path), torch.tensor([[7, 0, 3, 2]])
    end = int(theirs.generate(ids, max_new_tokens=3, do_sample=False)[0, -1])
    theirs.generation_config.eos_token_id = [end, 49]
    theirs.save_pretrained(tmp_path)
    expected = theirs.generate(ids, max_new_tokens=10, do_sample=False)
    assert expected.shape[1] <= 7
    assert sample(load_gpt2(str(tmp_path)), ids, 10, top_k=1).equal(expected)


def test_another_kind_of_model_is_named(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(ValueError, match="is a model of the type 'bert'"):
        load_gpt2(str(tmp_path))
