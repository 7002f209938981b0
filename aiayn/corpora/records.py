"""Sentence pairs from records: JSON Lines, Parquet, or rows from the hub."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from aiayn.corpora.columns import Wanted, choose_columns
from aiayn.corpora.readers import Pair, opened, stream_lines
from aiayn.corpora.tables import Table, text_table


def flatten(record: dict[str, Any]) -> dict[str, Any]:
    flat = {str(name).strip().casefold(): value for name, value in record.items()}
    inner = flat.get("translation")
    return flatten(inner) if isinstance(inner, dict) else flat


def as_text(value: Any, number: int) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float | None):
        raise ValueError(f"record {number} holds {value!r:.60} in place of a sentence")
    return "" if value is None or value != value else str(value).strip()  # NaN is blank


def as_cell(value: Any) -> str:
    """Return a value as a cell of a sample. What is not text must not look like it."""
    try:
        return as_text(value, 0)
    except ValueError:
        return "…"


Records = Callable[[], Iterable[dict[str, Any]]]


def record_table(
    records: Records, wanted: Sequence[Wanted], kind: str, like: Records | None = None
) -> Table:
    """Read `records`. If `like` is given, choose the columns by looking at that."""
    first = list(map(flatten, islice((like or records)(), 500)))
    names = list({name: 0 for row in first for name in row})
    if not names:
        raise ValueError("it holds no records")
    sample = [[as_cell(row.get(name)) for name in names] for row in first]
    headings = [""] * len(names) if "".join(names).isdecimal() else names  # 0, 1, ...
    source, target, languages = choose_columns(headings, wanted, sample)
    left, right = names[source], names[target]

    def read() -> Iterator[Pair]:
        for number, row in enumerate(map(flatten, records()), start=1):
            yield as_text(row.get(left), number), as_text(row.get(right), number)

    return Table(read, languages, f"{kind}, column {left} to column {right}")


def json_records(path: Path, encoding: str) -> Iterator[dict[str, Any]]:
    decode = json.JSONDecoder(parse_int=str, parse_float=str).decode
    for number, line in enumerate(stream_lines(path, encoding), start=1):
        if not line.strip():
            continue
        try:
            record = decode(line)
        except ValueError:
            record = None
        if not isinstance(record, dict):
            raise ValueError(
                f"line {number} is not one JSON object: JSON Lines needs one on each "
                'line, such as {"en": "Yes.", "de": "Ja."}'
            )
        yield record


def parquet_records(path: Path) -> Iterator[dict[str, Any]]:
    from pyarrow import ArrowException, parquet  # slow to import

    with opened(path) as file:
        try:
            for batch in parquet.ParquetFile(file).iter_batches(10_000):
                yield from batch.to_pylist()
        except ArrowException as error:
            raise ValueError(f"it is not a whole Parquet file ({error})") from None


NOT_READ = {
    "save it as CSV or TSV": ".xlsx .xlsm .xlsb .xls .ods .numbers .docx .pdf "
    ".tmx .xml .xlf .html",
    "unpack it first": ".zip .tar .tgz .bz2 .xz .zst .7z",
    "export it from Anki as plain text": ".apkg .colpkg",
}


def file_table(path: Path, wanted: Sequence[Wanted], encoding: str) -> Table:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    for advice, suffixes in NOT_READ.items():
        if suffix in suffixes.split():
            raise ValueError(f"aiayn does not read {suffix} files: {advice}")
    if suffix in (".parquet", ".pq"):
        return record_table(lambda: parquet_records(path), wanted, "Parquet")
    if suffix in (".jsonl", ".ndjson", ".json"):
        return record_table(lambda: json_records(path, encoding), wanted, "JSON Lines")
    return text_table(path, wanted, encoding)
