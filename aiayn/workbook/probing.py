"""Run a part on fixed inputs and weights, and record its values and gradients."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn


class Wrong(Exception):
    """An answer is wrong in a way that needs no comparison. The message says how."""


class Probe(NamedTuple):
    """A question for a part. `run(part)` returns what was seen, by name."""

    about: str
    run: Callable[[Any], dict[str, Any]]
    tolerance: float = 1e-3


def require(holds: Any, complaint: str) -> None:
    if not holds:
        raise Wrong(complaint)


def check_layout(module: nn.Module, weights: dict[str, Tensor]) -> None:
    """Require the parameters that `weights` names, and no others."""
    found = dict(module.named_parameters(remove_duplicate=False))
    owners: dict[Tensor, str] = {}
    for name, weight in weights.items():
        require(
            name in found,
            f"it has no parameter `{name}`. Keep the docstring's names, and remember "
            "that a module sees only nn.Parameters, modules and nn.ModuleLists",
        )
        shape, wanted = tuple(found[name].shape), tuple(weight.shape)
        require(shape == wanted, f"`{name}` is {shape}, but should be {wanted}")
        first = owners.setdefault(found[name], name)
        require(
            first == name,
            f"`{first}` is also `{name}`, but each needs its own. Writing "
            "`[layer] * n` repeats one layer",
        )
    for name, weight in found.items():
        require(weight in owners, f"it has a parameter too many, `{name}`")


def builder(right: Any, *sizes: Any, noise: float = 0.3) -> Callable[[Any], Any]:
    """Return a function that builds any version of a class with the same weights."""
    weights = {
        name: weight.detach() + noise * torch.randn_like(weight)
        for name, weight in right(*sizes).named_parameters()
    }

    def build(part: Any) -> nn.Module:
        module = part(*copy.deepcopy(sizes))
        require(isinstance(module, nn.Module), "it must be an nn.Module")
        check_layout(module, weights)
        for name, weight in weights.items():
            module.get_parameter(name).data.copy_(weight)
        return module.eval()

    return build


def gradients(output: Any, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return the gradient of each input, or 0 if the output is cut off from it."""
    found = [torch.zeros_like(tensor) for tensor in inputs.values()]
    if inputs and isinstance(output, Tensor) and output.requires_grad:
        upstream = torch.randn(output.shape, generator=torch.Generator().manual_seed(0))
        sources = list(inputs.values())
        found[:] = torch.autograd.grad(
            output, sources, upstream, materialize_grads=True
        )
    return {f"the gradient of `{name}`": g for name, g in zip(inputs, found)}


def observe(function: Any, arguments: dict[str, Any], real: Any) -> dict[str, Any]:
    """Call a function on copies of its arguments, and describe the result.

    Arguments whose names end in "=" go by name. Only `real` positions count.
    """
    arguments = copy.deepcopy(arguments)
    inputs = {
        name.rstrip("="): x.requires_grad_()
        for name, x in arguments.items()
        if isinstance(x, Tensor) and x.is_floating_point()
    }
    if isinstance(module := getattr(function, "__self__", function), nn.Module):
        inputs |= dict(module.named_parameters())
    by_name = {name[:-1]: x for name, x in arguments.items() if name.endswith("=")}
    in_order = [x for name, x in arguments.items() if not name.endswith("=")]
    result = function(*in_order, **by_name)
    if real is not None and getattr(result, "shape", ())[:2] == real.shape:
        result = result.masked_fill(~(real[..., None] if result.ndim > 2 else real), 0)
    output = result[0] if isinstance(result, tuple) and result else result
    return {"the result": result} | gradients(output, inputs)


class Leak(NamedTuple):
    """Changes to the arguments that the output's first `positions` must not show."""

    complaint: str
    changes: dict[str, Any]
    positions: int | None = None


def call(
    about: str,
    arguments: dict[str, Any],
    build: Callable[[Any], Any] = lambda part: part,
    *,
    real: Tensor | None = None,
    leaks: Sequence[Leak] = (),
    tolerance: float = 1e-3,
) -> Probe:
    """Make a probe that builds a part, if it is a class, and calls it."""

    def run(part: Any) -> dict[str, Any]:
        function = build(part)
        seen = observe(function, arguments, real)
        before = seen["the result"]
        for leak in leaks if isinstance(before, Tensor) and before.ndim == 3 else ():
            with torch.no_grad():
                after = observe(function, arguments | leak.changes, real)["the result"]
            if before.shape == after.shape:
                moved = (after - before)[:, : leak.positions].abs() > 1e-3
                seen[leak.complaint] = bool(moved.any())
        return seen

    return Probe(about, run, tolerance)
