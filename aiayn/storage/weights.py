"""Take a model's tensors out, put them into another, and compare the two."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from aiayn.models.interface import as_model
from aiayn.models.parts import differences
from aiayn.storage.architectures import build_config, build_model
from aiayn.switches import evaluating, same_generator


def tensors_of(model: nn.Module) -> dict[str, Tensor]:
    """Return a copy of each parameter and buffer, on the CPU."""
    first_names: dict[Tensor, str] = {}
    for name, tensor in model.state_dict(keep_vars=True).items():
        if isinstance(tensor, Tensor):
            first_names.setdefault(tensor, name)
    return {n: t.detach().cpu().contiguous().clone() for t, n in first_names.items()}


def buffer_names(model: nn.Module) -> list[str]:
    return [name for name, _ in model.named_buffers() if name in model.state_dict()]


def fill(model: nn.Module, tensors: Mapping[str, Tensor], buffers: list[str]) -> None:
    """Load what `tensors_of` gave. All of it must fit, and nothing may be missing."""
    device = next(model.parameters()).device
    for name in buffers:
        owner, _, leaf = name.rpartition(".")
        part = model.get_submodule(owner)
        if getattr(getattr(part, leaf, None), "shape", None) != tensors[name].shape:
            part.register_buffer(leaf, tensors[name].to(device, copy=True))
    state = model.state_dict(keep_vars=True)
    given = {id(state[name]) for name in tensors if name in state}
    misfits = [f"{name} has no place" for name in tensors if name not in state]
    misfits += [f"{name} is missing" for name, t in state.items() if id(t) not in given]
    misfits += [
        f"{name} is {tuple(tensor.shape)}, not {tuple(state[name].shape)}"
        for name, tensor in tensors.items()
        if name in state and tensor.shape != state[name].shape
    ]
    if misfits:
        raise ValueError(misfits[0])
    model.load_state_dict(tensors, strict=False)


def trial_logits(model: nn.Module, vocab_size: int) -> Tensor:
    """Return the logits (length, vocab) for a fixed pair of meaningless sentences."""
    asked, device = as_model(model), next(model.parameters()).device
    length = min(15, asked.limits().source)
    words = [vocab_size - 1 - 7 * n % max(1, vocab_size - 4) for n in range(2 * length)]
    source = torch.tensor([[*words[:length], asked.special_ids.end]], device=device)
    target = torch.tensor([[asked.special_ids.start, *words[length:]]], device=device)
    with same_generator(), evaluating(model), torch.autocast("cpu", enabled=False):
        torch.default_generator.manual_seed(0)
        return model(source, target)[0].float().cpu()


def same_logits(ours: Tensor, theirs: Tensor) -> bool:
    close = {"rtol": 1e-4, "atol": 1e-3, "equal_nan": True}
    return ours.shape == theirs.shape and torch.allclose(ours, theirs, **close)  # type: ignore[arg-type]


def rebuilt(model: nn.Module, name: str, sizes: Mapping[str, Any]) -> nn.Module:
    """Build a model afresh with these weights. Raise, if that gives another model."""
    with same_generator():
        twin = build_model(name, build_config(name, sizes))
    for difference in differences(model, twin):
        raise ValueError(difference)
    fill(twin, tensors_of(model), buffer_names(model))
    like = next(model.parameters())
    twin.to(like.device, like.dtype)
    if not same_logits(*(trial_logits(m, sizes["vocab_size"]) for m in (model, twin))):
        raise ValueError(
            "a hook, an attribute or a tensor that is no buffer changes its results"
        )
    return twin
