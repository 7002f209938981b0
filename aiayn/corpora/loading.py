"""Find a corpus by its name, its files or a list."""

import glob
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from aiayn.checks import require_choice
from aiayn.corpora.columns import Wanted, fill_languages, parse_wanted
from aiayn.corpora.hub import REPOSITORIES, hub_tables
from aiayn.corpora.multi30k import MULTI30K_LANGUAGES, MULTI30K_SPLITS, fetch_multi30k
from aiayn.corpora.readers import Pair, find_aligned, read_aligned, stream_aligned
from aiayn.corpora.records import file_table, record_table
from aiayn.corpora.splits import SPLIT_ALIASES, Corpus, filled, split_corpus
from aiayn.data import espancanese


def list_corpus(pairs: Iterable[Pair], languages: tuple[str, str]) -> Corpus:
    """Check a user's pairs, and give them splits."""
    checked = []
    for number, pair in enumerate(pairs, start=1):
        match pair:
            case [str(source), str(target)]:
                checked.append((source, target))
            case _:
                raise ValueError(f"pair {number} is not two strings: {pair!r:.80}")
    return split_corpus("the list", checked.__iter__, languages)


def frame_corpus(frame: Any, wanted: list[Wanted]) -> Corpus:
    """Read the rows of a pandas DataFrame, which as an iterable is only its header."""
    table = record_table(frame.to_dict("records").copy, wanted, "records")
    return split_corpus("the DataFrame", *table)


def table_corpus(path: Path, wanted: list[Wanted], encoding: str) -> Corpus:
    """Read one file that holds both languages."""
    try:
        return split_corpus(str(path), *file_table(path, wanted, encoding))
    except ValueError as error:
        where = "" if str(path) in str(error) else f"{path}: "
        raise ValueError(f"{where}{error}") from None


def aligned_corpus(prefix: Path, languages: tuple[str, str], encoding: str) -> Corpus:
    """Read the files PREFIX.SOURCE and PREFIX.TARGET."""
    source, target = (find_aligned(prefix, language) for language in languages)
    if source and target:
        read = partial(stream_aligned, source, target, encoding)
        layout = f"{source.name} to {target.name}"
        return split_corpus(str(prefix), read, languages, layout)
    wanted = " and ".join(f"{prefix}.{language}" for language in languages)
    near = sorted(p.name for p in prefix.parent.glob(f"{glob.escape(prefix.name)}.*"))
    advice = f"give a table file, the prefix of two aligned files ({wanted}), "
    advice += "hf:ID, espancanese, multi30k, opus_books or wmt14"
    if near:
        advice = (
            f"{wanted} are needed, but there is {', '.join(near)}; see --src, --tgt"
        )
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


def hub_corpus(name: str, place: str, wanted: list[Wanted]) -> Corpus:
    """Read `place`, which is ID or ID:CONFIG. An ID may be a path with a drive."""
    repository, configuration, *_ = *re.split(r":(?=[^:/\\]*$)", place), ""
    try:
        found = hub_tables(repository, configuration, wanted)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    tables = {SPLIT_ALIASES.get(split, split): table for split, table in found.items()}
    main = tables.pop("train" if "train" in tables else next(iter(tables)))
    if {"validation", "test"} <= tables.keys():
        n_empty = sum(not all(pair) for pair in main.read())
        train = {"train": partial(filled, main.read)}
        corpus = Corpus(name, main.languages, train, n_empty, main.layout)
    else:
        corpus = split_corpus(name, *main)
    readers, n_empty = dict(corpus.readers), corpus.n_empty
    if tables or name in REPOSITORIES:
        readers.pop("all", None)
    for split, table in tables.items():
        readers[split] = partial(filled, table.read)
        n_empty += sum(not all(pair) for pair in table.read())
    return replace(corpus, readers=readers, n_empty=n_empty)


CorpusSpec = str | os.PathLike[str] | Iterable[Pair]


def load_corpus(
    corpus: CorpusSpec,
    *,
    src: str | None = None,
    tgt: str | None = None,
    encoding: str = "utf-8",
) -> Corpus:
    """Load a named corpus, a table, aligned files, a DataFrame, or a list of pairs."""
    wanted = [parse_wanted(src), parse_wanted(tgt)]
    if hasattr(corpus, "itertuples"):
        return frame_corpus(corpus, wanted)
    if not isinstance(corpus, str | os.PathLike):
        return list_corpus(corpus, (src or "source", tgt or "target"))
    name = corpus.lower() if isinstance(corpus, str) else ""
    path = Path(corpus).expanduser()
    if name in ("espancanese", "espançanese"):
        return toy_corpus((src or "esp", tgt or "en"))
    if name.startswith("hf:"):
        return hub_corpus(str(corpus), str(corpus)[3:], wanted)
    src, tgt = fill_languages(src, tgt, "it" if name == "opus_books" else "de")
    if name == "multi30k":
        return multi30k_corpus((src.lower(), tgt.lower()))
    if name in REPOSITORIES:
        codes = sorted([src.lower(), tgt.lower()])
        if name == "wmt14":  # its configurations end in English
            codes.sort(key=lambda code: code == "en")
        wanted = [Wanted(src.lower(), ""), Wanted(tgt.lower(), "")]
        return hub_corpus(name, f"{REPOSITORIES[name]}:{'-'.join(codes)}", wanted)
    if path.is_file() and not (find_aligned(path, src) and find_aligned(path, tgt)):
        return table_corpus(path, wanted, encoding)
    return aligned_corpus(path, (src, tgt), encoding)
