"""Compare a model's parts with those of another, and copy it with some replaced."""

import copy
import sys
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

from torch import nn


def code_of(owner: Any, name: str) -> Any:
    """Return the code of a method, which is equal if a cell is merely run again."""
    method = getattr(owner, name, None)
    return getattr(method, "__code__", type(method))


def changed_methods(part: nn.Module, like: nn.Module) -> list[str]:
    """Name the methods of `like` for which `part` runs other code."""
    names = {name for name, value in vars(part).items() if callable(value)}
    names &= set(dir(like)) if names else set()
    if type(part) is not type(like):
        for kind in set(type(like).__mro__) - {nn.Module, object}:
            names |= {name for name, value in vars(kind).items() if callable(value)}
        names = (names | {"forward"}) - {"__init__"}
    return sorted(name for name in names if code_of(part, name) != code_of(like, name))


def differences(model: nn.Module, like: nn.Module) -> Iterator[str]:
    """Yield a phrase for each part in which `model` differs from `like`."""
    ours, theirs = (
        dict(m.named_modules(remove_duplicate=False)) for m in (model, like)
    )
    for name in ours | theirs:
        if name not in theirs:
            yield f"{name} was added"
        elif name not in ours:
            yield f"{name} was removed"
        elif methods := changed_methods(ours[name], theirs[name]):
            yield f"{name or type(model).__name__} has its own {methods[0]}"


HOOKS = [
    "_forward_hooks",
    "_forward_pre_hooks",
    "_backward_hooks",
    "_backward_pre_hooks",
]


def is_hooked(*parts: nn.Module) -> bool:
    """Say whether a hook runs on any of these parts, or on every module."""
    everywhere = vars(nn.modules.module)
    return any(
        everywhere[f"_global{kind}"] or any(vars(part)[kind] for part in parts)
        for kind in HOOKS
    )


def home_of(thing: Any) -> str:
    """Return the name of the module in which a function or a class was written."""
    if isinstance(thing, type):
        return thing.__module__
    return getattr(thing, "__globals__", {}).get("__name__", "")


TRUSTED = {"aiayn", "torch", *sys.stdlib_module_names}


def patches(model: nn.Module) -> list[str]:
    """Name what has been replaced in those of our classes that a model uses."""
    kinds = {type(part) for part in model.modules()}
    places: list[Any] = [
        kind
        for kind in {parent for kind in kinds for parent in kind.__mro__}
        if home_of(kind).startswith("aiayn.")
    ]
    places += {sys.modules[home_of(kind)] for kind in places}
    found = set()
    for place in places:  # which grows, as we meet the modules that these draw on
        for name, value in vars(place).items():
            if isinstance(value, FunctionType | type):
                home = home_of(value)
                if home.partition(".")[0] not in TRUSTED:
                    found.add(f"{place.__name__}.{name}")
                elif (
                    home.startswith("aiayn.layers.") and sys.modules[home] not in places
                ):
                    places.append(sys.modules[home])
    return sorted(found)


def has_stock_methods(model: nn.Module, *names: str) -> bool:
    """Say whether calling `model` runs the book's own version of these methods."""
    homes = (home_of(getattr(model, name)) for name in names)
    return all(h.startswith("aiayn.models.") for h in homes) and not is_hooked(model)


def with_attributes(part: nn.Module, **attributes: Any) -> nn.Module:
    """Return a shallow copy of `part`, in which these names mean something else."""
    twin = copy.copy(part)
    vars(twin).update(attributes)
    return twin


def with_parts(
    model: nn.Module, swap: Callable[[str, nn.Module], nn.Module | None], path: str = ""
) -> nn.Module:
    """Copy a model, replacing each part for which `swap(path, part)` gives another."""
    if (replacement := swap(path, model)) is not None:
        return replacement
    parts = {
        name: None if part is None else with_parts(part, swap, f"{path}.{name}")
        for name, part in model._modules.items()
    }
    return model if parts == model._modules else with_attributes(model, _modules=parts)
