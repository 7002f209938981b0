"""Chapter 26's parts, alone and as the architecture `modern`."""

import pytest
import torch
from torch.testing import assert_close

import aiayn
from aiayn.layers.modern_attention import ModernAttention
from aiayn.layers.rms_norm import RMSNorm
from aiayn.layers.rope import rope
from aiayn.models.cache import KVCache
from aiayn.models.modern import ModernConfig, ModernTransformer
from aiayn.runs.presets import resolve_settings
from helpers import SMALL_RUN, stepped

SIZES = {"d_model": 16, "n_heads": 4, "d_ff": 8, "dropout": 0.0, "zero_init": False}
SIZES |= {"n_encoder_layers": 1, "n_decoder_layers": 2}


def test_rope_is_multiplication_by_a_complex_number():
    x, positions = torch.randn(2, 3, 8), torch.tensor([0, 7, 40])
    angles = positions[:, None] * 50.0 ** -(torch.arange(0, 8, 2) / 8)
    turned = torch.complex(x[..., :4], x[..., 4:]) * torch.exp(1j * angles)
    assert_close(rope(x, positions, 50.0), torch.cat([turned.real, turned.imag], -1))


def test_rms_norm_survives_large_numbers_in_half_precision():
    x = torch.tensor([3000.0, -4000.0])
    assert_close(RMSNorm(2).half()(x.half()), (x / 12.5e6**0.5).half())


@pytest.mark.parametrize("n_kv_heads", [1, 2, 4])
def test_the_weights_shown_are_those_that_attention_used(n_kv_heads):
    part = ModernAttention(16, 4, n_kv_heads, rope_base=100, qk_norm=True)
    x = torch.randn(2, 5, 16)
    heads = part.weights(x) @ part.share(part.keys_and_values(x)[1])
    assert_close(part.output(heads.transpose(1, 2).flatten(2)), part(x))


@pytest.mark.parametrize("n_kv_heads", [0, 1, 2])
def test_the_cache_is_used_keeps_few_heads_and_is_right(n_kv_heads):
    model = ModernTransformer(ModernConfig(20, **SIZES, n_kv_heads=n_kv_heads)).eval()
    source, target = torch.randint(4, 20, (2, 2, 9))
    for weight in model.parameters():  # those that start at zero would hide a fault
        weight.data += 0.1 * torch.randn_like(weight)
    assert_close(
        stepped(model, source, target, cache := KVCache()), model(source, target)
    )
    kept = [*cache.past.values(), *cache.cross.values()]
    assert {key.shape[1] for key, _ in kept} == {n_kv_heads or 4}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"n_kv_heads": 3}, "not divisible by n_kv_heads 3"),
        ({"n_kv_heads": -1}, "n_kv_heads -1"),
        ({"d_model": 12}, "even d_model / n_heads, not 3"),
        ({"rope_base": 0.0}, "rope_base must be"),
        ({"positions": "learned"}, "also set rope=false"),
    ],
)
def test_senseless_sizes_are_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        ModernConfig(20, **SIZES | change)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_it_trains_saves_loads_and_shows_its_attention(tmp_path, precision):
    settings = SMALL_RUN | {"steps": 3, "n_kv_heads": 2, "precision": precision}
    trained = aiayn.train("espancanese", tmp_path, architecture="modern", **settings)
    loaded = aiayn.Translator.load(tmp_path)
    assert loaded.model.config.n_kv_heads == 2
    assert loaded.hypotheses("el perro") == trained.hypotheses("el perro")
    assert loaded.attention("el perro").cross.shape[:2] == (1, 4)


@pytest.mark.parametrize(
    ("changes", "own"),
    [
        ({}, {"rms_norm": False, "qk_norm": False}),
        ({"rope": "false"}, {"rms_norm": False, "qk_norm": False, "rope": False}),
        ({"rms_norm": "true"}, {"rms_norm": True, "qk_norm": False}),
        ({"architecture": "transformer"}, {}),
    ],
)
def test_the_presets_own_switches_hold_until_they_are_changed(changes, own):
    assert resolve_settings("modern", changes).own == own
