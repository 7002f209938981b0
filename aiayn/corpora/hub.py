"""Read corpora from the Hugging Face hub, through the `datasets` library."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from aiayn.corpora.columns import Wanted
from aiayn.corpora.records import record_table
from aiayn.corpora.tables import Table

REPOSITORIES = {"opus_books": "Helsinki-NLP/opus_books", "wmt14": "wmt/wmt14"}


def hub_records(split: Any) -> Iterator[dict[str, Any]]:
    for batch in split.with_format("arrow").iter(10_000):
        yield from batch.to_pylist()


def hub_tables(
    repository: str, configuration: str, wanted: Sequence[Wanted]
) -> dict[str, Table]:
    """Return each split of a repository."""
    import datasets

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
