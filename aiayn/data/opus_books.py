# Do not edit: tools/export.py writes this file from book/appendix_corpora.ipynb.
"""Read OPUS Books (Tiedemann, 2012) through the `datasets` library."""

import os
from pathlib import Path

from aiayn.data.readers import Pair

__all__ = ["read_opus_books"]


def read_opus_books(languages: tuple[str, str]) -> list[Pair]:
    """Return every (source, target) pair, in the order of the books."""
    import datasets

    origin, configuration = "Helsinki-NLP/opus_books", "-".join(sorted(languages))
    folder = os.environ.get("AIAYN_DATA")
    if folder and (copy := Path(folder, "opus_books").expanduser()).is_dir():
        origin = str(copy)
    try:
        rows = datasets.load_dataset(origin, configuration, split="train")
        return [(row[languages[0]], row[languages[1]]) for row in rows["translation"]]
    except Exception as error:  # the library and its network client raise many kinds
        raise OSError(
            f"cannot read {configuration} of {origin} ({error}); without a network, "
            "put a copy of its repository at $AIAYN_DATA/opus_books"
        ) from error
