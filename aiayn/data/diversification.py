# Do not edit: tools/export.py writes this file from book/appendix/diversify.ipynb.
"""Data diversification (Nguyen et al., 2020): train on models' translations too."""

from collections.abc import Callable, Sequence

Translate = Callable[[list[str]], list[str]]


def diversify(
    pairs: Sequence[tuple[str, str]],
    forward: Sequence[Translate] = (),
    backward: Sequence[Translate] = (),
) -> list[tuple[str, str]]:
    """Return the pairs, and each model's translations of them, without repeats."""
    sources, targets = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    mixed = list(zip(sources, targets))
    for translate in forward:
        mixed += zip(sources, translate(sources), strict=True)
    for translate in backward:
        mixed += zip(translate(targets), targets, strict=True)
    return list(dict.fromkeys(mixed))
