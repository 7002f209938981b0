"""The whole model equals `nn.Transformer` with the same weights."""

from contextlib import contextmanager, nullcontext
from unittest import mock

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import aiayn
from aiayn.interop.pytorch import for_pytorch
from helpers import assert_same_with_gradients, small_model

SOURCE = torch.tensor([[5, 6, 7, 8, 3], [9, 4, 3, 0, 0]])
TARGET = torch.tensor([[2, 10, 11, 0], [2, 12, 13, 14]])
KERNELS = {
    F: "linear softmax log_softmax layer_norm scaled_dot_product_attention embedding",
    torch: "softmax log_softmax layer_norm matmul",
    torch.Tensor: "softmax log_softmax matmul __matmul__",
}


@contextmanager
def without_kernels():
    patches = [
        mock.patch.object(owner, name, side_effect=AssertionError(f"{name} was called"))
        for owner, names in KERNELS.items()
        for name in names.split()
    ]
    try:
        for patch in patches:
            patch.start()
        with aiayn.from_scratch():
            yield
    finally:
        mock.patch.stopall()


def as_pytorch_names(model):
    """Our weights under PyTorch's names, still connected to ours for gradients."""
    stacks = nn.ModuleDict({"encoder": model.encoder, "decoder": model.decoder})
    return for_pytorch(dict(stacks.named_parameters()))


def reference_logits(model):
    pre = model.config.norm == "pre"
    reference = nn.Transformer(8, 2, 2, 2, 16, 0.0, batch_first=True, norm_first=pre)
    if not pre:
        reference.encoder.norm = reference.decoder.norm = None
    inputs = (
        model.positions(model.source_embedding.weight[SOURCE] * 8**0.5),
        model.positions(model.target_embedding.weight[TARGET] * 8**0.5),
    )
    masks = {  # PyTorch's masks say what is hidden, the opposite of ours
        "tgt_mask": torch.ones(4, 4, dtype=torch.bool).triu(1),
        "src_key_padding_mask": SOURCE == 0,
        "memory_key_padding_mask": SOURCE == 0,
        "tgt_key_padding_mask": TARGET == 0,
    }
    weights = as_pytorch_names(model)
    features = torch.func.functional_call(
        reference, weights, inputs, masks, strict=True
    )
    return features @ model.output_embedding.weight.T


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
@pytest.mark.parametrize("mode", [nullcontext, without_kernels])
@pytest.mark.parametrize("norm", ["post", "pre"])
@pytest.mark.parametrize(
    "options", [{}, {"positions": "learned", "tie_embeddings": False}], ids=str
)
def test_outputs_and_gradients_equal_nn_transformer(mode, norm, options):
    model = small_model(norm=norm, **options)
    expected = reference_logits(model)
    with mode():
        logits = model(SOURCE, TARGET)
    assert_same_with_gradients(logits, expected, list(model.parameters()))


def test_the_patches_do_catch_the_fused_path():
    with without_kernels(), pytest.raises(AssertionError, match="linear was called"):
        F.linear(torch.ones(1), torch.ones(1, 1))
