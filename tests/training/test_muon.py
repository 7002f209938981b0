import copy

import pytest
import torch

from aiayn.training.muon import Muon, orthogonalise
from aiayn.training.trainer import make_optimizer
from helpers import small_model


@pytest.mark.parametrize("shape", [(2, 4, 9), (2, 9, 4)])
def test_evening_out_keeps_directions_and_levels_their_sizes(shape):
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    uneven = left * torch.tensor([500.0, 100.0, 30.0, 10.0]) @ right
    in_old_directions = left.mT @ orthogonalise(uneven) @ right.mT
    sizes = in_old_directions.diagonal(dim1=1, dim2=2)
    torch.testing.assert_close(in_old_directions, sizes.diag_embed(), rtol=0, atol=1e-4)
    assert sizes.min() > 0.6 and sizes.max() < 1.3


@pytest.mark.parametrize("bf16", [False, True])
def test_linear_layers_follow_pytorchs_muon_and_the_rest_adamw(bf16):
    ours = small_model().float()
    theirs = copy.deepcopy(ours)
    maps = [w for n, w in theirs.named_parameters() if w.ndim == 2 and "embed" not in n]
    options = {"momentum": 0.9, "ns_steps": 4, "adjust_lr_fn": "match_rms_adamw"}
    muon, adamw = Muon(ours, 0.5, bf16=bf16), make_optimizer(theirs, 0.5)
    reference = torch.optim.Muon(maps, weight_decay=0.5, **options)
    for _ in range(3):
        for mine, other in zip(ours.parameters(), theirs.parameters()):
            mine.grad = torch.randn_like(mine)
            other.grad = mine.grad.clone()
        muon.step()
        reference.step()
        reference.zero_grad()
        adamw.step()
    # The steps are near 1e-3, and PyTorch's are rounded to bf16.
    torch.testing.assert_close(
        ours.state_dict(), theirs.state_dict(), rtol=0, atol=1e-4
    )
