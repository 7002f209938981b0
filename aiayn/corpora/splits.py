"""`Corpus`, and the train, validation and test splits of pairs that have none."""

import hashlib
import json
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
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
    published: bool = False  # it has a name or is on the hub, so others score it too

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

        A run records it, to notice when it is resumed on other data, and to find its
        own test split when it is scored.
        """
        return self.survey[0]

    def split_as(self, *fingerprints: str) -> "Corpus":
        """Return these pairs with the splits of the first fingerprint that fits them.

        Earlier releases split by the source alone, and their runs keep those splits.
        """
        cuts = {k: r for k, r in self.readers.items() if isinstance(r, Cut)}
        known = list(filter(None, fingerprints))
        if not (cuts and known) or self.fingerprint() == known[0]:
            return self
        everything = next(iter(cuts.values())).everything
        masks = split_masks(sentence_keys(source for source, _ in everything()))
        readers = {name: Cut(everything, masks[name]) for name in cuts}
        earlier = replace(self, readers={**self.readers, **readers})
        fits = {each.fingerprint(): each for each in (earlier, self)}
        return next((fits[each] for each in known if each in fits), self)


@dataclass(eq=False)
class Cut:
    """The reader of a split that we chose, where the corpus came with none."""

    everything: Reader
    mask: np.ndarray  # True at its pairs

    def __call__(self) -> Iterator[Pair]:
        return self.stream() if self.mask.sum() > LARGE else iter(self.pairs)

    def stream(self) -> Iterator[Pair]:
        return compress(self.everything(), self.mask.tobytes())

    @cached_property
    def pairs(self) -> list[Pair]:
        return list(self.stream())


def sentence_key(sentence: str) -> int:
    """Hash a sentence, ignoring its letter case and its spacing."""
    text = f"0/{tidy(sentence).casefold()}"  # stored folders depend on this exact text
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big")


def sentence_keys(sentences: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(sentence_key, sentences), np.uint64)


def group_keys(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Give one key to all the pairs that are linked by shared sentences.

    These groups are the connected components of a graph with an edge for each pair.
    Every sentence points at one with a lower key, until a group has a single root.
    """
    keys, places = np.unique(np.concatenate([sources, targets]), return_inverse=True)
    ends, root = places.reshape(2, -1), np.arange(len(keys))
    while (ends := ends[:, ends[0] != ends[1]]).size:
        np.minimum.at(root, ends.max(0), ends.min(0))
        while (root != (above := root[root])).any():
            root = above
        ends = root[ends]
    # A large group tends to have a low key. This product wraps round, and shuffles.
    return keys[root[places[: len(sources)]]] * np.uint64(0x9E3779B97F4A7C15)


def split_masks(keys: np.ndarray) -> dict[str, np.ndarray]:
    """Return, for each split, True at the pairs that belong to it.

    A twentieth of the different keys, and at most 1,000, go to each held-out split.
    """
    shuffled = np.unique(keys)  # sorted by hash
    size = min(1000, max(1, len(shuffled) // 20))
    test = np.isin(keys, shuffled[:size])
    validation = np.isin(keys, shuffled[size : 2 * size])
    return {"train": ~(test | validation), "validation": validation, "test": test}


def split_groups(sources: np.ndarray, targets: np.ndarray) -> dict[str, np.ndarray]:
    """Return masks that keep each group whole, and are the same in both directions.

    A group that is too large for a held-out split is trained on. If nearly every pair
    is in one, as when the targets are a few labels, the more varied side decides alone.
    """
    keys = group_keys(sources, targets)
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    fits = sizes <= np.clip(len(keys) // 20, 20, 1000)
    if fits.sum() < 3 or sizes[fits].sum() < len(keys) / 10:
        variety = [(len(u), u.tobytes()) for u in map(np.unique, (sources, targets))]
        return split_masks(sources if variety[0] > variety[1] else targets)
    small = fits[group]
    masks = {name: np.full(len(keys), name == "train") for name in SPLITS}
    for name, mask in split_masks(keys[small]).items():
        masks[name][small] = mask
    return masks


def without_blanks(read: Reader) -> Iterator[Pair]:
    return (pair for pair in read() if pair[0].strip() and pair[1].strip())


def split_corpus(name: str, table: Table) -> Corpus:
    """Give splits to pairs that have none, and count and leave out the blank ones.

    Real corpora repeat a sentence with several translations. If one copy were trained
    on and another tested, the score would reward memory, so pairs that share a sentence
    share a split. Hashes give a shuffle that is the same on every machine, for every
    order of the file, and in both directions.

    Of a large corpus we keep only the masks and the held-out pairs, and read the file
    again for the rest.
    """
    keys, target_keys, first, n_empty = array("Q"), array("Q"), [], 0
    for source, target in table.read():
        if not (source.strip() and target.strip()):
            n_empty += 1
            continue
        require_text(source + target, f"pair {len(keys) + n_empty + 1} of {name}")
        keys.append(sentence_key(source))
        target_keys.append(sentence_key(target))
        if len(keys) <= LARGE:
            first.append((source, target))
    if not keys:
        raise ValueError(f"{name} holds no pair with text on both sides")
    everything: Reader = (
        partial(without_blanks, table.read) if len(keys) > LARGE else first.copy
    )
    readers = {"all": everything}
    for split, mask in split_groups(np.array(keys), np.array(target_keys)).items():
        readers[split] = Cut(everything, mask)
    return Corpus(name, table.languages, readers, n_empty, table.layout, table.files)
