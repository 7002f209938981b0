"""Sentence pairs from a table of text: TSV, CSV or an Anki export."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from aiayn.corpora.cells import Row, csv_rows, tsv_rows
from aiayn.corpora.columns import Columns, Wanted, choose_columns, header_evidence
from aiayn.corpora.headings import language_codes
from aiayn.corpora.readers import Pair, stream_lines


class Table(NamedTuple):
    """Pairs that can be read again and again, and what is known about them."""

    read: Callable[[], Iterator[Pair]]
    languages: tuple[str, str]
    layout: str  # in words, for the user to check


SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
PREAMBLE = re.compile(r"#[a-z ]+:.*|sep=.")  # as Anki and Excel write


def filled_rows(lines: Iterable[str], separator: str, width: int) -> Iterator[Row]:
    """Yield the rows that hold anything, with their cells stripped."""
    kept = ("" if n < 10 and PREAMBLE.fullmatch(x) else x for n, x in enumerate(lines))
    rows = tsv_rows(kept, width) if separator == "\t" else csv_rows(kept, separator)
    for number, cells in rows:
        if any(cells := [cell.strip() for cell in cells]):
            yield number, cells


def try_separator(lines: list[str], separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(ValueError):  # a fault is reported when the whole file is read
        rows.extend(filled_rows(lines, separator, width=0))
    return rows


class Layout(NamedTuple):
    separator: str
    names: list[str]  # one for each column; all blank if there is no header
    start: int  # the first line after the header or the title
    sample: list[Row]


def wide_rows(rows: list[Row]) -> list[int]:
    """Return the places of those of the first ten rows that fill two cells or more."""
    return [i for i, (_, cells) in enumerate(rows[:10]) if sum(map(bool, cells)) > 1]


def headed_layout(
    separator: str, rows: list[Row], wanted: Sequence[Wanted], least: int
) -> Layout | None:
    """Find a header for which there is at `least` so much evidence."""
    cells = [cells for _, cells in rows]
    evidence = {
        place: header_evidence(cells[place], cells[place + 1 :], wanted, top=rank == 0)
        for rank, place in enumerate(wide_rows(rows)[:3])
    }
    if max(evidence.values(), default=0) < least:
        return None
    place = max(evidence, key=evidence.__getitem__)
    return Layout(separator, cells[place], rows[place][0] + 1, rows[place + 1 :])


def find_layout(lines: list[str], wanted: Sequence[Wanted]) -> Layout:
    fitting = []
    for separator in SEPARATORS:
        rows = try_separator(lines, separator)
        if layout := headed_layout(separator, rows, wanted, least=2):
            return layout
        if places := wide_rows(rows):
            rows = rows[places[0] :]
            [(width, count)] = Counter(len(cells) for _, cells in rows).most_common(1)
            if width > 1 and count > 0.6 * len(rows):
                bare = Layout(separator, [""] * width, rows[0][0], rows)
                layout = headed_layout(separator, rows, wanted, least=1) or bare
                if separator == "\t":
                    return layout
                fitting.append((count, layout))
    if not fitting:
        raise ValueError(
            "it does not have two columns, with tabs, commas or semicolons between. "
            "For aligned files such as P.en and P.de, give the prefix P"
        )
    most = max(count for count, _ in fitting)
    best = [layout for count, layout in fitting if count > 0.9 * most]
    if len(best) > 1:
        kinds = " or ".join(SEPARATORS[layout.separator] for layout in best)
        raise ValueError(f"columns could end at {kinds}: add a header like en;de")
    return best[0]


def unnamed_columns(layout: Layout, wanted: Sequence[Wanted]) -> Columns:
    """Choose two columns of a table that has no header."""
    sample = [cells for _, cells in layout.sample]
    return choose_columns([""] * len(layout.names), wanted, sample)


def text_table(path: Path, wanted: Sequence[Wanted], encoding: str) -> Table:
    lines = partial(stream_lines, path, encoding)
    layout = find_layout(list(islice(lines(), 500)), wanted)
    separator, names, start, sample = layout
    prefix, _, ending = str(path).removesuffix(".gz").rpartition(".")
    if any(names):
        body = [cells for _, cells in sample if cells != names]
        source, target, languages = choose_columns(names, wanted, body)
    elif separator != "\t" and ending.lower() in language_codes():
        raise ValueError(
            f"{path} holds one language. For aligned files, give the prefix {prefix}"
        )
    else:
        source, target, languages = unnamed_columns(layout, wanted)

    def read() -> Iterator[Pair]:
        for number, cells in filled_rows(lines(), separator, len(names)):
            if number < start or cells == names:  # joined files repeat their header
                continue
            if any(cells[len(names) :]):
                raise ValueError(
                    f"line {number} has {len(cells)} cells, not {len(names)}: put a "
                    f"sentence that holds {SEPARATORS[separator]} in quotation marks"
                )
            cells += [""] * (len(names) - len(cells))
            yield cells[source], cells[target]

    header = f"a header on line {start - 1}" if any(names) else "no header"
    where = f"column {source + 1} to column {target + 1}"
    return Table(read, languages, f"{SEPARATORS[separator]}, {header}, {where}")
