"""`Corpus`, and the train, validation and test splits of pairs that have none."""

import hashlib
import json
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aiayn.checks import require_choice, require_text
from aiayn.data.tokenizer import tidy

Pair = tuple[str, str]
Reader = Callable[[], Iterable[Pair]]  # each call starts at the first pair

SPLITS = ("train", "validation", "test")
SPLIT_ALIASES = dict.fromkeys(["val", "valid", "dev"], "validation") | {
    "test2016": "test"
}
LARGE = 100_000  # a corpus of more pairs is not kept in memory


class Table(NamedTuple):
    """Pairs as a file gives them: some may be blank, and they have no splits."""

    read: Reader
    languages: tuple[str, str]
    layout: str = ""  # how the file was understood, for the user to check
    files: tuple[Path, ...] = ()
    places: tuple[int, int] | None = None  # of the two columns, in a table
    headed: bool = True


@dataclass(frozen=True)
class Corpus:
    """Sentence pairs in named splits. A user's own text also has the split "all".

    A split is read only when it is asked for, so scoring on a test set fetches no more.
    """

    name: str
    languages: tuple[str, str]
    readers: Mapping[str, Reader]
    n_empty: int = 0  # pairs left out because a side was blank
    layout: str = ""  # how its files were understood
    files: tuple[Path, ...] = ()  # which no output may replace

    def describe(self) -> str:
        """Say how the corpus was read, for the user to check."""
        layout = f" ({self.layout})" if self.layout else ""
        return f"{self.name}: {' to '.join(self.languages)}{layout}"

    def stream(self, name: str) -> Iterator[Pair]:
        name = SPLIT_ALIASES.get(name, name)
        require_choice("split", name, self.readers)
        pairs = iter(self.readers[name]())
        if (first := next(pairs, None)) is None:
            raise ValueError(
                f"{self.name} is too small to have a {name} split: "
                "it needs at least 3 different source sentences"
            )
        yield first
        yield from pairs

    def split(self, name: str) -> list[Pair]:
        return list(self.stream(name))

    @cached_property
    def survey(self) -> tuple[str, dict[str, int]]:
        """The fingerprint, and the size of each split."""
        digest, sizes = hashlib.sha256(), dict.fromkeys(SPLITS, 0)
        for name, opening in zip(SPLITS, [b"[[", b"], [", b"], ["]):
            digest.update(opening)
            pairs = iter(self.readers.get(name, list)())
            while some := list(islice(pairs, 10_000)):
                comma = ", " if sizes[name] else ""
                digest.update((comma + json.dumps(some)[1:-1]).encode())
                sizes[name] += len(some)
        digest.update(b"]]")
        return digest.hexdigest(), sizes

    def fingerprint(self) -> str:
        """Return the SHA-256 of the three splits, written as one JSON list.

        A run records it, to notice when it is resumed on other data, and to recognise
        its own corpus when it is scored.
        """
        return self.survey[0]


def source_key(source: str) -> int:
    """Hash a source sentence, ignoring its letter case and its spacing."""
    text = f"0/{tidy(source).casefold()}"  # stored runs depend on this exact text
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big")


def split_masks(keys: np.ndarray) -> dict[str, np.ndarray]:
    """Return, for each split, True at the pairs that belong to it.

    A twentieth of the different sources, and at most 1,000, go to each held-out split.
    """
    shuffled = np.unique(keys)  # sorted by hash
    size = min(1000, max(1, len(shuffled) // 20))
    test = np.isin(keys, shuffled[:size])
    validation = np.isin(keys, shuffled[size : 2 * size])
    return {"train": ~(test | validation), "validation": validation, "test": test}


def without_blanks(read: Reader) -> Iterator[Pair]:
    return (pair for pair in read() if pair[0].strip() and pair[1].strip())


def select(read: Reader, mask: np.ndarray) -> Iterator[Pair]:
    return compress(read(), mask.tobytes())


def split_corpus(name: str, table: Table) -> Corpus:
    """Give splits to pairs that have none, and count and leave out the blank ones.

    Real corpora repeat a sentence with several translations. If one copy were trained
    on and another tested, the score would reward memory, so pairs are split by their
    source. Its hash gives a shuffle that is the same on every machine and for every
    order of the file.

    Of a large corpus we keep only the masks and the held-out pairs, and read the file
    again for the rest.
    """
    keys, first, n_empty = array("Q"), [], 0
    for source, target in table.read():
        if not (source.strip() and target.strip()):
            n_empty += 1
            continue
        require_text(source + target, f"pair {len(keys) + n_empty + 1} of {name}")
        keys.append(source_key(source))
        if len(keys) <= LARGE:
            first.append((source, target))
    if not keys:
        raise ValueError(f"{name} holds no pair with text on both sides")
    everything: Reader = (
        partial(without_blanks, table.read) if len(keys) > LARGE else first.copy
    )
    readers = {"all": everything}
    for split, mask in split_masks(np.array(keys)).items():
        readers[split] = partial(select, everything, mask)
        if split != "train":  # small, and often needed
            readers[split] = list(readers[split]()).copy
    return Corpus(name, table.languages, readers, n_empty, table.layout, table.files)
