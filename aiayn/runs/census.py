"""Say what a corpus holds, and what training would leave out."""

from collections.abc import Callable, Iterator
from functools import cache

from aiayn.corpora.splits import Corpus, Pair
from aiayn.data.tokenizer import Tokenizer, tidy
from aiayn.runs.preparation import learn_vocabulary
from aiayn.runs.settings import Settings


def length_test(
    corpus: Corpus, settings: Settings, *, may_grow: bool
) -> Callable[[Pair], bool]:
    """Return a function that says whether a pair is short enough to train on."""

    @cache
    def tokenizer() -> Tokenizer:
        return learn_vocabulary(corpus, settings, may_grow=may_grow)

    def fits(text: str) -> bool:
        short = len(text.encode()) < settings.max_length
        return short or len(tokenizer().encode(tidy(text))) <= settings.max_length

    return lambda pair: fits(pair[0]) and fits(pair[1])


def kept_pairs(corpus: Corpus, fits: Callable[[Pair], bool]) -> Iterator[Pair]:
    """Yield the pairs that are kept, in the order of their files."""
    for name in ["all"] if "all" in corpus.readers else corpus.readers:
        yield from filter(fits, corpus.readers[name]())


def census(corpus: Corpus, fits: Callable[[Pair], bool], max_length: int) -> str:
    rows, n_kept, n_long = [], 0, 0
    for name in (name for name in corpus.readers if name != "all"):
        verdicts = list(map(fits, corpus.readers[name]()))
        kept, long = sum(verdicts), verdicts.count(False)
        rows.append(f"  {name:10} {kept:11,} kept {long:9,} too long")
        n_kept, n_long = n_kept + kept, n_long + long
    first = next(kept_pairs(corpus, fits), ("", ""))
    lines = [
        corpus.describe(),
        f"{n_kept + n_long + corpus.n_empty:,} pairs read: {n_kept:,} kept, "
        f"{corpus.n_empty:,} empty, {n_long:,} too long (over {max_length} pieces)",
        *rows,
        *(f"{language}: {text}" for language, text in zip(corpus.languages, first)),
    ]
    return "\n".join(lines)
