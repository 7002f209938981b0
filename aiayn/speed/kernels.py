"""Decide whether a fast kernel may stand in for a function that a chapter builds.

The chapter's function is the definition. The first time that it is needed, both are
run on the same random inputs, and the kernel is used only if the outputs and the
gradients agree. So a function that you have edited is the one that runs.

The trials miss an edit that none of their inputs sets off, such as a window of a
thousand tokens. Inside `aiayn.from_scratch()` no kernel is used at all.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from aiayn.speed.attention import quickest_attention
from aiayn.switches import is_from_scratch

KERNELS: dict[str, Callable[..., Tensor]] = {
    "matmul": torch.matmul,
    "linear": F.linear,
    "softmax": partial(F.softmax, dim=-1),
    "log_softmax": partial(F.log_softmax, dim=-1),
    "embedding": F.embedding,
    "layer_norm": lambda x, weight, *rest: F.layer_norm(x, weight.shape, weight, *rest),
    "attention": quickest_attention,
}
SCALES = (0.01, 1, 30)  # an edit may show only on small numbers, or on large ones
VERDICTS: dict[Callable[..., Any], bool] = {}


def kernel_matches(plain: Callable[..., Any], name: str) -> bool:
    """Say whether the kernel called `name` may be used in the place of `plain`."""
    if is_from_scratch():
        return False
    if plain not in VERDICTS:
        # A new thread is outside the caller's no_grad, autocast and any other mode.
        with ThreadPoolExecutor(1) as pool:
            VERDICTS[plain] = pool.submit(passes_trials, plain, name).result()
    return VERDICTS[plain]


def passes_trials(plain: Callable[..., Any], name: str) -> bool:
    with torch.random.fork_rng(devices=[]):  # an edited function may draw numbers
        try:
            return all(
                same_numbers(plain, KERNELS[name], inputs)
                for scale in SCALES
                for inputs in trial_inputs(name, scale)
            )
        except (RuntimeError, IndexError, ValueError, AssertionError):
            return False  # it was written for the sizes of a real model


def trial_inputs(name: str, scale: float) -> Iterator[list[Any]]:
    """Yield lists of arguments for a kernel, in float64."""
    rng = torch.Generator().manual_seed(0)

    def draw(*shape: int) -> Tensor:
        numbers = torch.randn(shape, generator=rng, dtype=torch.float64)
        return (scale * numbers).requires_grad_()

    if name == "matmul":
        yield [draw(2, 3, 5), draw(2, 5, 4)]
    elif name == "linear":
        yield [draw(2, 3, 5), draw(4, 5), draw(4)]
    elif name == "embedding":
        yield [torch.arange(300).view(2, 150), draw(300, 5)]
    elif name == "layer_norm":
        yield [draw(2, 3, 40), draw(40), draw(40), 1e-5]
    elif name == "attention":  # many wide heads on short sentences, and a long sentence
        for batch, heads, length, width in [(2, 17, 5, 130), (1, 1, 270, 6)]:
            query, key, value = (draw(batch, heads, length, width) for _ in range(3))
            mask = draw(batch, 1, length, length) > 0
            yield [query, key, value, None, None]
            yield [query, key, value, mask, draw(heads, length, length)]
    else:
        yield [draw(2, 3, 300)]


def same_numbers(
    plain: Callable[..., Any], kernel: Callable[..., Tensor], inputs: list[Any]
) -> bool:
    """Compare two functions' outputs, and their gradients for every input."""
    leaves = [x for x in inputs if isinstance(x, Tensor) and x.requires_grad]
    found = []
    for result in (plain(*inputs), kernel(*inputs)):
        output = result[0] if isinstance(result, tuple) else result  # not the weights
        found.append([output, *torch.autograd.grad(output.sin().sum(), leaves)])
    return all(torch.allclose(a, b, rtol=1e-6, atol=1e-7) for a, b in zip(*found))
