import pytest
import torch
import torch.nn.functional as F

import aiayn
from aiayn.data.examples import Example, make_batch
from aiayn.runs.presets import resolve_settings
from aiayn.training.loss import translation_loss
from aiayn.training.r_drop import fused_r_drop_loss, r_drop_loss
from helpers import (
    SMALL_RUN,
    assert_same_run,
    assert_same_with_gradients,
    crash,
    small_model,
    train_until,
)

EXAMPLES = [Example([5, 6, 3], [7, 8, 9, 3]), Example([4, 3], [6, 3])]
BATCH = make_batch(EXAMPLES)


class Fixed(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.logits = torch.nn.Parameter(torch.randn(4, 4, 10, dtype=torch.float64))

    def forward(self, source_ids, target_ids):
        assert source_ids[:2].equal(source_ids[2:])
        assert target_ids[:2].equal(target_ids[2:])
        return self.logits


def test_it_is_half_the_published_loss_and_leaves_out_padding():
    model, real = Fixed(), BATCH.labels != 0
    first, second = (half[real].log_softmax(-1) for half in model.logits.chunk(2))
    published = sum(
        F.cross_entropy(a, BATCH.labels[real], label_smoothing=0.2, reduction="sum")
        + 3 / 2 * F.kl_div(a, b, log_target=True, reduction="sum")
        for a, b in [(first, second), (second, first)]
    )
    ours = r_drop_loss(model, BATCH, alpha=3, smoothing=0.2)
    assert_same_with_gradients(ours, published / 2, [model.logits])


def test_the_passes_differ_by_their_dropout_alone():
    model = small_model(dropout=0.3).eval()
    plain = translation_loss(model, BATCH)
    torch.testing.assert_close(r_drop_loss(model, BATCH, alpha=5), plain)

    def loss(alpha):
        torch.manual_seed(0)
        return r_drop_loss(model.train(), BATCH, alpha=alpha)

    assert loss(5) > loss(0) + 0.1


@pytest.mark.parametrize("preset", ["quick", "gru"])
def test_it_is_refused_without_dropout(preset):
    with pytest.raises(ValueError, match="r_drop has no effect .* without dropout"):
        resolve_settings(preset, {"r_drop": 1})


def test_a_run_with_it_resumes_exactly(pairs, tmp_path):
    changes = {"r_drop": 2.0, "dropout": 0.2}
    aiayn.train(pairs, tmp_path / "whole", **SMALL_RUN | changes)
    train_until(crash, 12, pairs, tmp_path / "broken", **changes)
    aiayn.train(pairs, tmp_path / "broken", **SMALL_RUN | changes)
    assert_same_run(tmp_path / "broken", tmp_path / "whole")


@pytest.mark.parametrize("n_rows", [1, 70])  # part of a chunk, and several chunks
def test_the_fused_form_is_the_plain_one(n_rows):
    model = small_model(dropout=0.3).train()
    batch = make_batch(EXAMPLES * n_rows)
    torch.manual_seed(0)
    plain = r_drop_loss(model, batch, alpha=3, smoothing=0.2)
    torch.manual_seed(0)
    fused = fused_r_drop_loss(model, batch, alpha=3, smoothing=0.2)
    assert_same_with_gradients(fused, plain, list(model.parameters()))


@pytest.mark.parametrize("loss", [r_drop_loss, fused_r_drop_loss])
def test_it_runs_in_mixed_precision(loss):
    model, losses = small_model(dropout=0.3).float().train(), []
    for mixed in (False, True):
        torch.manual_seed(0)
        with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
            losses.append(loss(model, BATCH, alpha=0.1))
    losses[1].backward()
    assert losses[1].item() == pytest.approx(losses[0].item(), rel=0.2)
    assert all(weight.grad.isfinite().all() for weight in model.parameters())
