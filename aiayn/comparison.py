"""Is one system's BLEU really higher than another's? A paired bootstrap."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aiayn.scoring import middle_95, redrawn_bleus, score


class Comparison(NamedTuple):
    """Two systems, A and B, on the same sentences."""

    bleu: tuple[float, float]
    difference: float  # B minus A
    interval: tuple[float, float]  # holds 95% of the resampled differences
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
    """Compare two systems' outputs by the paired bootstrap (Koehn, 2004).

    The p-value says how often two equally good systems would differ by as much. To
    imitate equal systems, we subtract the mean from the resampled gaps, and count those
    that still reach the real one. Adding 1 above and below keeps it from being 0, which
    a thousand samples could not show.

    This is sacreBLEU's `--paired-bs`, except that a tie counts: a system compared with
    itself gets p = 1, and not 0.001. Near the border, the p-value can be under 0.05
    while the interval still holds 0.
    """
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
