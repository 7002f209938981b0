"""Choose a table's source and target columns."""

import re
import warnings
from collections.abc import Sequence
from itertools import combinations, permutations
from os.path import commonprefix
from typing import NamedTuple

from aiayn.corpora.contents import contents, is_sentence, is_words, length_gap, mostly
from aiayn.corpora.headings import Heading, language_of, meaning, read_heading
from aiayn.corpora.readers import Pair


class Wanted(NamedTuple):
    """What --src or --tgt asks for. Either part may be empty."""

    language: str
    column: str

    @property
    def number(self) -> int | None:
        return int(self.column) - 1 if self.column.isdecimal() else None


def parse_wanted(text: str | None) -> Wanted:
    language, colon, column = (part.strip() for part in (text or "").partition(":"))
    if colon:
        return Wanted(language, column)
    like_a_code = re.fullmatch(r"[a-zA-Z]{3}([-_][a-zA-Z]{2,4})?", language)
    if like_a_code or read_heading(language).plain:
        return Wanted(language, "")
    return Wanted("", language)


def fill_languages(src: str | None, tgt: str | None, other: str = "de") -> Pair:
    """Supply what was left out: English, and an `other` language."""
    src = src or (other if tgt == "en" else "en")
    tgt = tgt or (other if src == "en" else "en")
    if src.lower() == tgt.lower():
        raise ValueError(f"--src and --tgt are both {src!r}: name two languages")
    return src, tgt


def is_header(row: Sequence[str], wanted: Sequence[Wanted]) -> bool:
    """Say whether a row's words alone make it a header."""
    cells = {cell.strip().casefold() for cell in row} - {""}
    known = {
        meaning(cell) or cell.casefold() for cell in row if read_heading(cell).known
    }
    known |= {read_heading(cell).language for cell in row} - {""}
    if "en" not in known:
        known -= {cell for cell in cells if len(cell) == 3}
    names = {(w.column or w.language).casefold() for w in wanted if w.number is None}
    columns = {w.column.casefold() for w in wanted if w.number is None}
    return len(known) > 1 or len(cells & names) > 1 or bool(cells & columns)


Rows = Sequence[Sequence[str]]


def by_column(rows: Rows, width: int) -> list[list[str]]:
    return [[row[i] if i < len(row) else "" for row in rows] for i in range(width)]


def header_evidence(
    row: Sequence[str], below: Rows, wanted: Sequence[Wanted], *, top: bool
) -> int:
    """Say how clearly `row` is a header, from 0 to 3. The `top` row needs less."""
    below = [other for other in below[:20] if other != row]
    if sum(map(is_sentence, row)) > 1:
        return 0
    names, over_numbers = [], False
    for name, cells in zip(row, by_column(below, len(row))):
        heading = read_heading(name)
        if not (heading.known and mostly([read_heading(c) == heading for c in cells])):
            names.append(name)
        if cells and all(cell and not is_words(cell) for cell in cells):
            over_numbers |= is_words(name)
    if is_header(names, wanted):
        return 2 + is_header([n for n in names if read_heading(n).plain], wanted)
    if any(name.isdecimal() or (is_sentence(name) and " " in name) for name in row):
        return 0
    in_full = [h for n in names if len(n) > 3 and (h := read_heading(n)).language]
    one_language = top and len(in_full) == 1 and in_full[0].known
    return int(one_language or (over_numbers and len(row) > 2))


class Column(NamedTuple):
    place: int  # from 0
    name: str
    cells: list[str]  # a sample
    holds: str
    heading: Heading
    usable: bool


def survey_columns(names: Sequence[str], sample: Rows) -> list[Column]:
    cells = by_column(sample, len(names))
    holds, headings = contents(cells), list(map(read_heading, names))
    present = [bool(name) or any(some) for name, some in zip(names, cells)]
    for place, some in enumerate(cells):
        if len(set(some)) == 1 and (language := language_of(some[0])):
            holds[place] = "a tag"  # such as sourceLang, which speaks for sourceString
            role = headings[place].role
            headings = [
                h._replace(language=h.language or language)
                if role and h.role == role
                else h
                for h in headings
            ]
    usable = [
        there and (sum(present) <= 2 or kind in ("text", "nothing"))
        for there, kind in zip(present, holds)
    ]
    return list(map(Column, range(len(names)), names, cells, holds, headings, usable))


def fit(name: str, heading: Heading, wanted: Wanted, role: str) -> int:
    """Mark a column as the source or the target. It cannot be that if it gets 0."""
    asked = wanted.column or wanted.language
    if asked and name.strip().casefold() == asked.casefold():
        return 9
    if wanted.column:
        return 0
    if asked and meaning(asked) in {heading.language, heading.role} - {""}:
        return 7 + heading.plain
    if asked and heading.language:
        return 0
    if heading.role == role:
        return 4 + heading.plain if asked else 5 + 3 * heading.plain
    if asked:
        return int(heading.known)
    if heading.role or not name:
        return 1
    return 2 if heading.language in ("", "id") else 4 + 2 * heading.plain


def find_column(names: Sequence[str], wanted: Wanted, role: str) -> int | None:
    """Return the index of the column that was asked for, if one was."""
    if wanted.number is not None:
        if not 0 <= wanted.number < len(names):
            raise ValueError(f"it has columns 1 to {len(names)}, not {wanted.column}")
        return wanted.number
    asked = wanted.column or wanted.language
    if wanted.column and not any(names):
        raise ValueError(f"no header names a column {asked!r}: give its number")
    marks = [fit(name, read_heading(name), wanted, role) for name in names]
    if not asked and role not in map(meaning, names):
        return None
    if not any(marks):
        raise ValueError(f"no column is {asked!r}")
    if marks.count(max(marks)) > 1:
        raise ValueError(f"two columns could be {asked or role!r}: give its number")
    return marks.index(max(marks))


SIDES = ("source", "target")
UNCLEAR = "it is not clear which two columns to read"


def mark_columns(columns: list[Column], wanted: Wanted, role: str) -> dict[int, int]:
    """Return the marks of the columns that could be one side."""
    marks = {}
    for place, name, _, holds, heading, usable in columns:
        mark = fit(name, heading, wanted, role)
        if usable and mark > (2 if holds == "nothing" and len(columns) > 2 else 0):
            marks[place] = mark
        elif mark == 9:  # named by the user, and taken if nothing else will do
            marks[place] = 1
    if wanted.language and not marks:
        raise ValueError(f"no column is {wanted.language!r}")
    return marks


def choose_by_header(
    columns: list[Column], wanted: Sequence[Wanted], given: list[int | None]
) -> tuple[int, int]:
    sources, targets = (
        mark_columns(columns, ask, role) if place is None else {place: 0}
        for place, ask, role in zip(given, wanted, SIDES)
    )
    totals = {}
    for source, target in permutations(range(len(columns)), 2):
        if source in sources and target in targets:
            left, right = columns[source].heading, columns[target].heading
            usual = (left.language, right.language) == ("en", "de")
            extra = 3 if left.plain and right.plain else 1
            totals[source, target] = sources[source] + targets[target]
            totals[source, target] += extra * (usual and not any(map(any, wanted)))
    best = [pair for pair, total in totals.items() if total == max(totals.values())]
    for ask, places in zip(wanted, zip(*best)):
        if ask.language and len(set(places)) > 1:
            raise ValueError(f"two columns could be {ask.language!r}")
    if len({frozenset(pair) for pair in best}) != 1:
        raise ValueError(UNCLEAR)
    return best[0]


def counts_rows(cells: list[str]) -> bool:
    found = (re.fullmatch(r"[A-Za-z_-]*(\d{1,18})", cell) for cell in cells)
    numbers = [int(match[1]) for match in found if match]
    return len(numbers) > max(2, 0.9 * len(cells)) and numbers == sorted(numbers)


def choose_by_cells(columns: list[Column], given: list[int | None]) -> tuple[int, int]:
    spare = [c for c in columns if c.usable and any(c.cells) and c.place not in given]
    if len(spare) < given.count(None):
        raise ValueError(UNCLEAR)
    left, right = (spare.pop(0) if place is None else columns[place] for place in given)
    for one, other in [(left, right), (right, left)]:
        if one.place not in given and other.holds == "text" and counts_rows(one.cells):
            raise ValueError(f"column {one.place + 1} holds numbers, not sentences")
    rivals = [c for c in spare if len(c.cells) < 2 or len(commonprefix(c.cells)) < 20]
    pairs = combinations([left, right, *rivals], 2)
    gap, *others = (length_gap(one.cells, other.cells) for one, other in pairs)
    if any(other <= 1.5 * gap for other in others):
        raise ValueError(UNCLEAR)
    return left.place, right.place


def advise(columns: list[Column], wanted: Sequence[Wanted]) -> str:
    texts = [column for column in columns if column.holds == "text"]
    shown = texts[:2] if len(texts) > 1 else columns[:2]
    languages = [ask.language or usual for ask, usual in zip(wanted, ["en", "de"])]
    return " ".join(
        f"{option} {column.heading.language or language}:{column.place + 1}"
        for option, language, column in zip(["--src", "--tgt"], languages, shown)
    )


def show_columns(columns: list[Column]) -> str:
    names = ", ".join(column.name for column in columns if column.name)
    cells = [(c.place + 1, next(filter(None, c.cells), "")) for c in columns]
    samples = ", ".join(f"{number}: {cell[:30]!r}" for number, cell in cells if cell)
    return "its columns are " + ", holding ".join(filter(None, [names, samples]))


class Columns(NamedTuple):
    source: int
    target: int
    languages: tuple[str, str]


def choose_columns(
    names: Sequence[str], wanted: Sequence[Wanted], sample: Rows = ()
) -> Columns:
    """Choose two columns by their names, if they have any, and a sample of rows."""
    names = [name.strip() for name in names]
    columns = survey_columns(names, sample)
    advice = f"choose with options such as {advise(columns, wanted)}"
    try:
        given = [
            find_column(names, ask, role) if ask.column else None
            for ask, role in zip(wanted, SIDES)
        ]
        if given[0] is not None and given[0] == given[1]:
            raise ValueError("the source and the target are the same column")
        if None not in given:
            source, target = (place or 0 for place in given)
        elif any(names):
            source, target = choose_by_header(columns, wanted, given)
        else:
            source, target = choose_by_cells(columns, given)
    except ValueError as error:
        raise ValueError(f"{error} ({show_columns(columns)}; {advice})") from None
    labels = []
    for column, ask, role in zip([columns[source], columns[target]], wanted, SIDES):
        if not column.usable:
            message = f"column {column.place + 1} holds {column.holds}, not sentences"
            warnings.warn(f"{message}: {advice}", stacklevel=1)
        language, own_role, *_ = column.heading
        name = column.name if ask.number is None else ""
        labels.append(ask.language or language or own_role or name or role)
    asked = wanted[0].language, wanted[1].language
    languages = (labels[0], labels[1]) if any(names) else fill_languages(*asked)
    return Columns(source, target, languages)
