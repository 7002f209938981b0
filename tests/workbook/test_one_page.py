"""The one page is the library's model, loss, schedule and search."""

import ast
import inspect

import pytest
import torch

import aiayn
from aiayn import one_page
from aiayn.data import tokenizer
from aiayn.data.examples import Example, encode_sentence, make_batch
from aiayn.training.loss import smoothed_loss
from aiayn.training.schedule import paper_peak, paper_schedule
from aiayn.workbook.reward import with_weights_of
from helpers import small_model

BATCH = make_batch([Example([5, 6, 7, 8, 3], [9, 3]), Example([4, 3], [7, 5, 11, 3])])


def test_it_imports_nothing_of_ours_and_shares_the_special_ids():
    nodes = list(ast.walk(ast.parse(inspect.getsource(one_page))))
    imports = [n for n in nodes if isinstance(n, ast.Import | ast.ImportFrom)]
    assert imports and not any("aiayn" in ast.unparse(node) for node in imports)
    for name in ("PAD", "START", "END"):
        assert getattr(one_page, name) == getattr(tokenizer, name)


@pytest.mark.parametrize("norm", ["post", "pre"])
def test_it_equals_the_library_in_values_and_gradients(norm):
    library = small_model(norm=norm, n_encoder_layers=3).float()
    page = with_weights_of(library, one_page.Transformer)
    logits = page(BATCH.source_ids, BATCH.target_ids)
    expected = library(BATCH.source_ids, BATCH.target_ids)
    torch.testing.assert_close(logits, expected, rtol=1e-4, atol=1e-4)

    shifted = page(BATCH.source_ids, one_page.shift_right(BATCH.labels))
    losses = [
        one_page.smoothed_loss(shifted, BATCH.labels, 0.1),
        smoothed_loss(expected, BATCH.labels, 0.1),
    ]
    torch.testing.assert_close(*losses)
    sum(losses).backward()
    for weight in library.parameters():
        weight.data = weight.grad
    gradients = with_weights_of(library, one_page.Transformer).state_dict()
    ours = {name: weight.grad for name, weight in page.named_parameters()}
    torch.testing.assert_close(ours, dict(gradients), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("step", [1, 399, 400, 401, 100_000])
def test_the_schedule_is_the_papers(step):
    expected = paper_schedule(step, peak=paper_peak(64, 400), warmup=400)
    assert one_page.learning_rate(step, 64, 400) == pytest.approx(expected)


def test_it_translates_as_the_library_does():
    library = aiayn.Translator.load("everyday", device="cpu")
    page = with_weights_of(library.model, one_page.Transformer)
    for sentence in ["Where is my red umbrella?", "We have never been to the moon."]:
        source = encode_sentence(library.tokenizer, sentence)
        written = library.tokenizer.decode(one_page.greedy_search(page, source, 40))
        assert written == library.translate(sentence, beam=1)
