"""Tell a column of sentences from one of numbers, ids or tags."""

import math
import re
from collections.abc import Sequence
from statistics import fmean


def is_words(cell: str) -> bool:
    is_id = cell.isascii() and " " not in cell and re.search(r"[\d_/@]", cell)
    return any(map(str.isalpha, cell)) and not is_id


def is_sentence(cell: str) -> bool:
    return len(cell.split()) > 4 or bool(re.search(r"[.!?。！？؟।]\W?$", cell))


def mostly(verdicts: Sequence[object]) -> bool:
    return 2 * sum(map(bool, verdicts)) > len(verdicts)


def contents(columns: Sequence[Sequence[str]]) -> list[str]:
    """Say what each column holds: text, numbers, ids, a tag or nothing."""
    filled = [[cell for cell in column if cell] for column in columns]
    wordy = [mostly(list(map(is_words, cells))) for cells in filled]
    variety = max((len(set(c)) for c, words in zip(filled, wordy) if words), default=0)

    def judge(cells: list[str], words: bool) -> str:
        if not cells:
            return "nothing"
        if not words:
            return "ids" if any(map(str.isalpha, cells[0])) else "numbers"
        values = set(cells)
        few = len(values) <= min(30, variety / 2, len(cells) / 2)
        labels = len(values) == 1 or not mostly(list(map(is_sentence, values)))
        return "a tag" if few and labels else "text"

    return list(map(judge, filled, wordy))


def length_gap(left: Sequence[str], right: Sequence[str]) -> float:
    """Return how unlike two columns' lengths are, as the mean log of their ratio."""

    def gap(encoding: str) -> float:
        sizes = (
            [len(f"{c} ".encode(encoding)) for c in side] for side in (left, right)
        )
        return fmean(abs(math.log(a / b)) for a, b in zip(*sizes))

    return min(gap("utf-8"), gap("utf-32-le"))
