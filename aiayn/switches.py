"""Temporary modes: hand-built operations only, and a model at rest."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

_from_scratch = False


def is_from_scratch() -> bool:
    """Say whether the code is running inside `with from_scratch():`."""
    return _from_scratch


@contextmanager
def from_scratch() -> Iterator[None]:
    """Run on the book's hand-built operations, not on PyTorch's fused kernels.

    The results are the same up to rounding, and take much longer. The switch holds
    for the whole process until the block ends. It takes no tensors, and is built in
    the appendix on switches.
    """
    global _from_scratch
    before, _from_scratch = _from_scratch, True
    try:
        yield
    finally:
        _from_scratch = before


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Turn off dropout and gradients, then leave the model as it was."""
    modes = {part: part.training for part in model.modules()}
    if switching := any(modes.values()):
        model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        if switching:
            model.train(modes[model])
            for part, mode in modes.items():
                part.training = mode


_generator_lock = threading.RLock()


@contextmanager
def same_generator() -> Iterator[None]:
    """Leave PyTorch's global generator as the block found it."""
    with _generator_lock, torch.random.fork_rng(devices=[]):
        yield
