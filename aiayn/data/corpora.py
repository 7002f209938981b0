# Do not edit: tools/export.py writes this file from book/appendix_corpora.ipynb.
"""A corpus, from a name, a pair of files or a list, with its splits."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from aiayn.data import espancanese
from aiayn.data.multi30k import MULTI30K_LANGUAGES, MULTI30K_SPLITS, fetch_multi30k
from aiayn.data.opus_books import read_opus_books
from aiayn.data.readers import Pair, find_aligned, read_aligned
from aiayn.data.tokenizer import tidy
from aiayn.layers.checks import require_choice

__all__ = [
    "Corpus",
    "CorpusSpec",
    "SPLIT_ALIASES",
    "aligned_corpus",
    "books_corpus",
    "load_corpus",
    "multi30k_corpus",
    "own_corpus",
    "split_pairs",
    "toy_corpus",
]


def split_pairs(pairs: list[Pair], *, seed: int = 0) -> dict[str, list[Pair]]:
    """Divide pairs into train, validation and test, which share no source."""
    texts = (f"{seed}/{tidy(source).casefold()}" for source, _ in pairs)
    keys = [hashlib.sha256(text.encode()).digest() for text in texts]
    shuffled = sorted(set(keys))
    size = min(1000, max(1, len(shuffled) // 20))
    homes = dict.fromkeys(shuffled[:size], "test")
    homes |= dict.fromkeys(shuffled[size : 2 * size], "validation")
    splits: dict[str, list[Pair]] = {"train": [], "validation": [], "test": []}
    for key, pair in zip(keys, pairs):
        splits[homes.get(key, "train")].append(pair)
    return splits


SPLIT_ALIASES = {"val": "validation", "dev": "validation", "test2016": "test"}


@dataclass(frozen=True)
class Corpus:
    """Sentence pairs in named splits. A user's own text also has the split "all"."""

    name: str
    languages: tuple[str, str]
    readers: Mapping[str, Callable[[], list[Pair]]]
    n_empty: int = 0  # pairs left out because a side was blank

    def split(self, name: str) -> list[Pair]:
        name = SPLIT_ALIASES.get(name, name)
        require_choice("split", name, self.readers)
        if pairs := self.readers[name]():
            return pairs
        raise ValueError(
            f"{self.name} is too small to have a {name} split: "
            "it needs at least 3 different source sentences"
        )

    def fingerprint(self) -> str:
        splits = [self.readers[name]() for name in ("train", "validation", "test")]
        return hashlib.sha256(json.dumps(splits).encode()).hexdigest()


def own_corpus(name: str, pairs: Iterable[Pair], languages: tuple[str, str]) -> Corpus:
    """Check a user's pairs, and give them splits."""
    kept, n_empty = [], 0
    for number, pair in enumerate(pairs, start=1):
        match pair:
            case [str(source), str(target)] if source.strip() and target.strip():
                kept.append((source, target))
            case [str(), str()]:
                n_empty += 1
            case _:
                raise ValueError(f"pair {number} is not two strings: {pair!r:.80}")
    if not kept:
        raise ValueError(f"{name} holds no pair with text on both sides")
    splits = {"all": kept, **split_pairs(kept)}
    return Corpus(name, languages, {k: v.copy for k, v in splits.items()}, n_empty)


def aligned_corpus(prefix: Path, languages: tuple[str, str], encoding: str) -> Corpus:
    """Read the files PREFIX.SOURCE and PREFIX.TARGET."""
    source, target = (find_aligned(prefix, language) for language in languages)
    if source and target:
        return own_corpus(
            str(prefix), read_aligned(source, target, encoding), languages
        )
    wanted = " and ".join(f"{prefix}.{language}" for language in languages)
    near = sorted(p.name for p in prefix.parent.glob("*.*") if p.stem == prefix.name)
    advice = "give espancanese, multi30k, opus_books or the prefix of two aligned files"
    advice += f" ({wanted})"
    if near:
        advice = (
            f"{wanted} are needed, but there is {', '.join(near)}; see --src, --tgt"
        )
    elif prefix.is_file():
        advice = "that is one file; give the prefix P of two, such as P.en and P.de"
    raise FileNotFoundError(f"no corpus {str(prefix)!r}: {advice}")


def toy_corpus(languages: tuple[str, str]) -> Corpus:
    """Espançanese, which is generated and needs no file."""
    if languages != ("esp", "en"):
        raise ValueError(f"espancanese is esp to en, not {' to '.join(languages)}")
    readers = {
        name: partial(espancanese.make_pairs, name) for name in espancanese.SPLITS
    }
    return Corpus("espancanese", languages, readers)


def multi30k_corpus(languages: tuple[str, str]) -> Corpus:
    """Multi30k, between any two of its languages."""
    for language in languages:
        require_choice("multi30k language", language, MULTI30K_LANGUAGES)

    @cache
    def read(stem: str) -> list[Pair]:
        source, target = (fetch_multi30k(f"{stem}.{code}.gz") for code in languages)
        return read_aligned(source, target)

    readers = {name: partial(read, stem) for name, stem in MULTI30K_SPLITS.items()}
    return Corpus("multi30k", languages, readers)


def books_corpus(languages: tuple[str, str]) -> Corpus:
    """OPUS Books, which comes as one split, so we make ours."""
    whole = own_corpus("opus_books", read_opus_books(languages), languages)
    splits = {name: read for name, read in whole.readers.items() if name != "all"}
    return replace(whole, readers=splits)


CorpusSpec = str | os.PathLike[str] | Iterable[Pair]


def load_corpus(
    corpus: CorpusSpec,
    *,
    src: str | None = None,
    tgt: str | None = None,
    encoding: str = "utf-8",
) -> Corpus:
    """Load a named corpus, the aligned files with this prefix, or a list of pairs."""
    if not isinstance(corpus, str | os.PathLike):
        return own_corpus("the list", corpus, (src or "source", tgt or "target"))
    name = corpus.lower() if isinstance(corpus, str) else ""
    if name in ("espancanese", "espançanese"):
        return toy_corpus((src or "esp", tgt or "en"))
    other = "it" if name == "opus_books" else "de"
    src = src or (other if tgt == "en" else "en")
    tgt = tgt or (other if src == "en" else "en")
    if src.lower() == tgt.lower():
        raise ValueError(f"--src and --tgt are both {src!r}: name two languages")
    if name == "multi30k":
        return multi30k_corpus((src.lower(), tgt.lower()))
    if name == "opus_books":
        return books_corpus((src.lower(), tgt.lower()))
    return aligned_corpus(Path(corpus).expanduser(), (src, tgt), encoding)
