"""Is one system's BLEU really higher than another's? A paired bootstrap."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aiayn.scoring import middle_95, redrawn_bleus, score


class Comparison(NamedTuple):
    """Two systems, A and B, on the same sentences."""

    bleu: tuple[float, float]
    difference: float  # B less A
    interval: tuple[float, float]  # holds 95% of the redrawn differences
    p_value: float
    signature: str
    sentences: int


def compare(
    a: Sequence[str],
    b: Sequence[str],
    references: Sequence[str],
    *,
    tokenize: str | None = None,
) -> Comparison:
    """Compare two systems' outputs by the paired bootstrap (Koehn, 2004)."""
    first, second = (score(each, references, tokenize=tokenize) for each in (a, b))
    of_a, of_b = (
        redrawn_bleus(each, references, tokenize=tokenize, seed=12345)  # sacreBLEU's
        for each in (a, b)
    )
    difference, gaps = second.bleu - first.bleu, np.abs(of_b - of_a)
    as_large = int((gaps - gaps.mean() >= abs(difference)).sum())
    return Comparison(
        bleu=(first.bleu, second.bleu),
        difference=difference,
        interval=middle_95(of_b - of_a),
        p_value=(as_large + 1) / (len(gaps) + 1),
        signature=first.signature,
        sentences=len(references),
    )
