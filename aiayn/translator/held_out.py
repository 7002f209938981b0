"""Choose the pairs on which to score a model, so that it has not trained on them."""

import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from aiayn.corpora.escapes import escape_complaint
from aiayn.corpora.headings import meaning
from aiayn.corpora.loading import load_corpus
from aiayn.corpora.splits import Corpus, Pair
from aiayn.storage.model_folder import ModelInfo


def load_for(
    spec: Any,
    info: ModelInfo,
    src: str | None = None,
    tgt: str | None = None,
    encoding: str = "utf-8",
) -> Corpus:
    """Load a corpus in a model's own languages or columns, unless others are named."""
    known = (info.corpus_sha256, info.seen_sha256)

    def load(src: str | None, tgt: str | None) -> Corpus:
        read = partial(load_corpus, spec, src=src, tgt=tgt, encoding=encoding)
        if any(known) and isinstance(spec, str | os.PathLike) and os.path.isfile(spec):
            with suppress(ValueError):  # as a run of an earlier release read it
                if (old := read(old_rules=True)).fingerprint() in known:
                    return old
        return read()

    if info.columns not in ((), info.languages) and not (src or tgt):
        with suppress(ValueError, OSError):  # the columns that training was told of
            corpus = load(src=info.columns[0], tgt=info.columns[1])
            if (
                "all" in corpus.readers or corpus.files
            ) and corpus.fingerprint() in known:
                return corpus
    if info.languages == ("source", "target"):
        return load(src=src, tgt=tgt)
    return load(src=src or info.languages[0], tgt=tgt or info.languages[1])


def usual_split(corpus: Corpus, infos: Sequence[ModelInfo]) -> str:
    """Return the split that none of these models has trained on.

    The fingerprint tells whether a user's files are a model's own corpus. If so they
    give their "test" split, and otherwise they are scored whole.
    """
    if "all" not in corpus.readers:
        return "test" if "test" in corpus.readers else "validation"
    if any(corpus.fingerprint() == info.seen_sha256 for info in infos):
        warnings.warn("the model trained on every one of these pairs", stacklevel=1)
    own = any(corpus.fingerprint() == info.corpus_sha256 for info in infos)
    return "test" if own else "all"


def require_plain(corpus: Corpus, split: str, infos: Sequence[ModelInfo]) -> None:
    """Refuse escaped, tokenised text, unless it is what these models learned from."""
    if complaint := escape_complaint(corpus.name, corpus.stream(split)):
        own = [corpus.fingerprint() in (i.corpus_sha256, i.seen_sha256) for i in infos]
        if not (own and all(own)):
            raise ValueError(
                f"{complaint}. For a model that learned from such text, the commands "
                "take --tokenize none"
            )


def pairs_to_score(spec: Any, info: ModelInfo) -> list[Pair]:
    """Return a corpus's usual split, or all the pairs of a DataFrame or a list."""
    if isinstance(spec, str | os.PathLike):
        corpus = load_for(spec, info)
        require_plain(corpus, split := usual_split(corpus, [info]), [info])
        return corpus.split(split)
    if hasattr(spec, "itertuples"):
        if len(spec.columns) != 2 or any(meaning(str(name)) for name in spec.columns):
            return load_for(spec, info).split("all")
        spec = spec.itertuples(index=False)
    pairs = list(spec)
    for number, pair in enumerate(pairs, start=1):
        if isinstance(pair, str | Mapping) or len(pair) != 2:
            raise ValueError(f"pair {number} is not two strings: {pair!r:.80}")
    return pairs
