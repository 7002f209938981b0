"""The AttentionGRU by itself. tests/runs/test_gru.py trains it."""

import pytest
import torch

from aiayn import beam_search, from_scratch, greedy_search
from aiayn.data.batching import pad
from aiayn.models.recurrent import AttentionGRU, AttentionGRUConfig, GRUCell
from aiayn.special_ids import END, START
from helpers import assert_same_with_gradients, stepped

SOURCES = [[5, 4, 3], [4, 4, 5, 5, 4, 6, 3], [3], [5, 5, 5, 4, 3]]


@pytest.fixture
def model():
    return AttentionGRU(AttentionGRUConfig(8, hidden_size=10, max_length=6)).double()


def test_the_cell_equals_pytorchs():
    ours, theirs = GRUCell(3, 4).double(), torch.nn.GRUCell(3, 4).double()
    for part, name in [(ours.from_input, "ih"), (ours.from_state, "hh")]:
        part.weight = getattr(theirs, f"weight_{name}")
        part.bias = getattr(theirs, f"bias_{name}")
    x, state = (torch.randn(5, n).double().requires_grad_() for n in (3, 4))
    inputs = [x, state, *theirs.parameters()]
    assert_same_with_gradients(ours(x, state), theirs(x, state), inputs)


def test_stepping_equals_the_whole_pass_and_so_does_from_scratch(model):
    source, target = pad(SOURCES), torch.randint(2, 8, (4, 5))
    whole = model(source, target)
    torch.testing.assert_close(stepped(model, source, target), whole)
    with from_scratch():
        torch.testing.assert_close(model(source, target), whole)


def test_each_hypothesis_of_a_beam_keeps_its_own_state_and_sentence(model):
    found = beam_search(model, pad(SOURCES), beam=3, length_penalty="none")
    for source, result in zip(SOURCES, found):
        labels = [*result.ids, END] if result.finished else result.ids
        logits = model(pad([source]), torch.tensor([[START, *labels[:-1]]]))[0]
        score = logits.log_softmax(-1)[range(len(labels)), labels].sum()
        assert result.score == pytest.approx(score.item(), abs=1e-4)


def test_a_batch_equals_its_sentences_one_by_one(model):
    alone = [greedy_search(model, pad([source]))[0].ids for source in SOURCES]
    assert [result.ids for result in greedy_search(model, pad(SOURCES))] == alone


def test_a_sentence_is_never_cut_to_fit_the_slots(model):
    with pytest.raises(ValueError, match="7 tokens does not fit in .* 6 slots"):
        model(pad([[4] * 7 + [END], [4, END]]), pad([[START], [START]]))
