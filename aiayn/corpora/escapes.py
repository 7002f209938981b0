"""Recognise text that Moses' tokeniser has written, as in copies of the IWSLT sets."""

import re
import warnings
from collections.abc import Iterable
from itertools import islice

from aiayn.corpora.columns import mostly
from aiayn.corpora.splits import Corpus, Pair

ESCAPE = re.compile(r"&(apos|quot|amp|lt|gt|#91|#93|#124);")


def escape_complaint(name: str, pairs: Iterable[Pair]) -> str:
    """Say what is wrong with escaped, tokenised pairs, or return "" for plain ones.

    Raw text from the web has a few escapes too, so most final marks must stand apart.
    """
    for side in zip(*islice(pairs, 1000)):
        escaped = next(filter(ESCAPE.search, side), "")
        ends = [end for text in side if (end := re.search(r"( ?)[.?!]\s*$", text))]
        if escaped and mostly([end[1] for end in ends]):
            return (
                f"{name} holds escaped, tokenised text, such as {escaped[:60]!r}. Use "
                "its raw text, or undo both steps with `sacremoses detokenize`"
            )
    return ""


def warn_of_escapes(corpus: Corpus) -> None:
    """A model can learn such text, but it will then read and write nothing else."""
    first = next(iter(corpus.readers.values()))
    if complaint := escape_complaint(corpus.name, first()):
        warnings.warn(complaint, stacklevel=1)
