"""`load_corpus` turns a name, a path or a list into a `Corpus`.

It hands a file to `formats`, which reads it into a `Table` of pairs, with the help of
`delimited` for TSV and CSV. `columns` chooses the two columns, by their cells and their
`headings`. Then `splits` divides the pairs into train, validation and test.
"""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from aiayn.corpora.columns import Wanted, fill_languages, parse_wanted
from aiayn.corpora.formats import file_table, find_aligned, record_table, stream_aligned
from aiayn.corpora.multi30k import multi30k_corpus
from aiayn.corpora.splits import (
    SPLIT_ALIASES,
    Corpus,
    Pair,
    Table,
    split_corpus,
    without_blanks,
)
from aiayn.data import espancanese

CorpusSpec = str | os.PathLike[str] | Iterable[Pair]

# OPUS Books (Tiedemann, 2012) is old novels, aligned by Andras Farkas.
# WMT14 (Bojar et al., 2014) is what the paper trained on.
REPOSITORIES = {"opus_books": "Helsinki-NLP/opus_books", "wmt14": "wmt/wmt14"}


def load_corpus(
    corpus: CorpusSpec,
    *,
    src: str | None = None,
    tgt: str | None = None,
    encoding: str = "utf-8",
) -> Corpus:
    """Load a named corpus, a table, aligned files, a DataFrame, or a list of pairs."""
    wanted = [parse_wanted(src), parse_wanted(tgt)]
    if hasattr(corpus, "itertuples"):  # a DataFrame, which iterates over its header
        frame: Any = corpus
        table = record_table(frame.to_dict("records").copy, wanted, "records")
        return split_corpus("the DataFrame", table)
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


def list_corpus(pairs: Iterable[Pair], languages: tuple[str, str]) -> Corpus:
    """Check a user's pairs, and give them splits."""
    checked = []
    for number, pair in enumerate(pairs, start=1):
        match pair:
            case [str(source), str(target)]:
                checked.append((source, target))
            case _:
                raise ValueError(f"pair {number} is not two strings: {pair!r:.80}")
    return split_corpus("the list", Table(checked.__iter__, languages))


def table_corpus(path: Path, wanted: list[Wanted], encoding: str) -> Corpus:
    """Read one file that holds both languages."""
    try:
        return split_corpus(str(path), file_table(path, wanted, encoding))
    except ValueError as error:
        where = "" if str(path) in str(error) else f"{path}: "
        raise ValueError(f"{where}{error}") from None


def aligned_corpus(prefix: Path, languages: tuple[str, str], encoding: str) -> Corpus:
    """Read the files PREFIX.SOURCE and PREFIX.TARGET."""
    source, target = (find_aligned(prefix, language) for language in languages)
    if source and target:
        read = partial(stream_aligned, source, target, encoding)
        layout = f"{source.name} to {target.name}"
        return split_corpus(str(prefix), Table(read, languages, layout))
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


def hub_corpus(name: str, place: str, wanted: list[Wanted]) -> Corpus:
    """Read `place`, which is ID or ID:CONFIG. An ID may be a path with a drive.

    The corpus keeps the splits that it has on the Hugging Face hub. Any that it lacks
    are cut from its training split.
    """
    repository, configuration, *_ = *re.split(r":(?=[^:/\\]*$)", place), ""
    try:
        found = hub_tables(repository, configuration, wanted)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    tables = {SPLIT_ALIASES.get(split, split): table for split, table in found.items()}
    main = tables.pop("train" if "train" in tables else next(iter(tables)))
    if {"validation", "test"} <= tables.keys():
        n_empty = sum(not all(pair) for pair in main.read())
        train = {"train": partial(without_blanks, main.read)}
        corpus = Corpus(name, main.languages, train, n_empty, main.layout)
    else:
        corpus = split_corpus(name, main)
    readers, n_empty = dict(corpus.readers), corpus.n_empty
    if tables or name in REPOSITORIES:
        readers.pop("all", None)
    for split, table in tables.items():
        readers[split] = partial(without_blanks, table.read)
        n_empty += sum(not all(pair) for pair in table.read())
    return replace(corpus, readers=readers, n_empty=n_empty)


def hub_tables(
    repository: str, configuration: str, wanted: Sequence[Wanted]
) -> dict[str, Table]:
    """Return each split of a repository, read by the columns of its training split."""
    import datasets  # slow to import

    folder, name = os.environ.get("AIAYN_DATA"), Path(repository).name
    if folder and repository in REPOSITORIES.values():
        copy = Path(folder, name).expanduser()
        repository = str(copy) if copy.is_dir() else repository
    try:
        splits = datasets.load_dataset(repository, configuration or None)
    except Exception as error:  # the library and its network client raise many kinds
        advice = "give the path of a copy, as in hf:./copy"
        if name in REPOSITORIES:
            advice = f"put a copy of its repository at $AIAYN_DATA/{name}"
        raise OSError(
            f"cannot read {configuration or 'the data'} of {repository} ({error}); "
            f"without a network, {advice}"
        ) from error
    parts = {str(name).lower(): partial(hub_records, s) for name, s in splits.items()}
    main = parts.get("train") or next(iter(parts.values()))
    return {
        name: record_table(part, wanted, "the hub", like=main)
        for name, part in parts.items()
    }


def hub_records(split: Any) -> Iterator[dict[str, Any]]:
    for batch in split.with_format("arrow").iter(10_000):
        yield from batch.to_pylist()
