import pytest
import torch
from transformers import TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from aiayn import TransformerConfig
from aiayn.decoding.sampling import sample, sampling_probs
from aiayn.models.language_model import LanguageModel
from aiayn.special_ids import END


@pytest.fixture
def model():
    sizes = {"d_model": 8, "n_heads": 2, "d_ff": 16, "n_decoder_layers": 2}
    return LanguageModel(TransformerConfig(6, **sizes, dropout=0.5))


@pytest.mark.parametrize(
    ("temperature", "k", "p"), [(1.0, 99, 1.0), (0.7, 5, 1.0), (1.5, 20, 0.6)]
)
def test_the_controls_equal_those_of_transformers(temperature, k, p):
    logits = expected = 2 * torch.randn(8, 50)
    warpers = TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper
    for warper, value in zip(warpers, (temperature, k, p)):
        expected = warper(value)(None, expected)
    found = sampling_probs(logits, temperature=temperature, top_k=k, top_p=p)
    torch.testing.assert_close(found, expected.softmax(-1))


@pytest.mark.parametrize("name", ["temperature", "top_k", "top_p"])
def test_a_control_of_zero_is_refused(name):
    with pytest.raises(ValueError, match=name):
        sampling_probs(torch.zeros(4), **{name: 0})


def test_the_model_cannot_see_the_future(model):
    logits = model.eval()(torch.tensor([[2, 4, 5, 0], [2, 4, 1, 1]]))
    torch.testing.assert_close(logits[0, :2], logits[1, :2])
    assert not logits[0, 2].allclose(logits[1, 2])


def test_tokens_are_drawn_by_their_chances_with_dropout_off(model):
    ids = torch.full((4000, 1), 2)
    shares = sample(model, ids, 1)[:, 1].bincount(minlength=6) / len(ids)
    assert model.training
    expected = model.eval()(ids[:1])[0, 0].softmax(-1)
    torch.testing.assert_close(shares, expected, rtol=0, atol=0.03)


def test_each_row_stops_at_its_end_token_but_not_at_one_in_the_prompt(model):
    rows = sample(model, torch.full((20, 1), END), 400, temperature=9.0)[:, 1:].tolist()
    lengths = [row.index(END) for row in rows]
    assert all(set(row[length:]) == {END} for row, length in zip(rows, lengths))
    assert len(set(lengths)) > 1 and len(rows[0]) == max(lengths) + 1
