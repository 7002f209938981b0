"""A corpus with its splits, read one pair at a time."""

import hashlib
import json
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress, islice

import numpy as np

from aiayn.checks import require_choice, require_text
from aiayn.corpora.readers import Pair
from aiayn.data.tokenizer import tidy

Reader = Callable[[], Iterable[Pair]]
SPLITS = ("train", "validation", "test")
SPLIT_ALIASES = dict.fromkeys(["val", "valid", "dev"], "validation") | {
    "test2016": "test"
}


@dataclass(frozen=True)
class Corpus:
    """Sentence pairs in named splits. A user's own text also has the split "all"."""

    name: str
    languages: tuple[str, str]
    readers: Mapping[str, Reader]
    n_empty: int = 0  # pairs left out because a side was blank
    layout: str = ""  # how its files were understood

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
            pairs = iter(self.readers[name]())
            while some := list(islice(pairs, 10_000)):
                comma = ", " if sizes[name] else ""
                digest.update((comma + json.dumps(some)[1:-1]).encode())
                sizes[name] += len(some)
        digest.update(b"]]")
        return digest.hexdigest(), sizes

    def fingerprint(self) -> str:
        return self.survey[0]


def source_key(source: str, seed: int = 0) -> int:
    text = f"{seed}/{tidy(source).casefold()}"
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big")


def find_homes(keys: np.ndarray) -> dict[str, np.ndarray]:
    """Return, for each split, True at the pairs that belong to it."""
    shuffled = np.unique(keys)  # sorted
    size = min(1000, max(1, len(shuffled) // 20))
    test = np.isin(keys, shuffled[:size])
    validation = np.isin(keys, shuffled[size : 2 * size])
    return {"train": ~(test | validation), "validation": validation, "test": test}


LARGE = 100_000  # pairs


def filled(read: Reader) -> Iterator[Pair]:
    return (pair for pair in read() if pair[0].strip() and pair[1].strip())


def only(read: Reader, wanted: np.ndarray) -> Iterator[Pair]:
    return compress(read(), wanted.tobytes())


def split_corpus(name: str, read: Reader, languages: Pair, layout: str = "") -> Corpus:
    """Give seeded splits to pairs that have none."""
    keys, first, n_empty = array("Q"), [], 0
    for source, target in read():
        if not (source.strip() and target.strip()):
            n_empty += 1
            continue
        require_text(source + target, f"pair {len(keys) + n_empty + 1} of {name}")
        keys.append(source_key(source))
        if len(keys) <= LARGE:
            first.append((source, target))
    if not keys:
        raise ValueError(f"{name} holds no pair with text on both sides")
    everything: Reader = partial(filled, read) if len(keys) > LARGE else first.copy
    readers = {"all": everything}
    for split, wanted in find_homes(np.array(keys)).items():
        readers[split] = partial(only, everything, wanted)
        if split != "train":  # small, and often needed
            readers[split] = list(readers[split]()).copy
    return Corpus(name, languages, readers, n_empty, layout)
