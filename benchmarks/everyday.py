"""Score the everyday model beside T5-small, and on text as people type it."""

import argparse
import random
import re
from collections.abc import Callable, Sequence

from sacrebleu import corpus_bleu, corpus_chrf

from aiayn import Translator
from aiayn.corpora.loading import load_corpus
from aiayn.translator.lines import translate_lines

Pair = tuple[str, str]
T5 = "hf:google-t5/t5-small"
# None of these is in the everyday model's corpus.
NAMES = ["Priya", "Oluwaseun", "Zbigniew", "Siobhan", "Xiaoling", "Mehmet", "Thandiwe"]
TOM, NUMBER = re.compile(r"\bTom\b"), re.compile(r"(?<![\d.,:])\d+(?![\d.,:]?\d)")


def with_ours(translator: Translator, sources: Sequence[str]) -> list[str]:
    return translate_lines(sources, *translator.parts())[0]


def against_t5(translator: Translator, pairs: list[Pair]) -> None:
    sources, references = zip(*pairs)
    systems = {
        "everyday": with_ours(translator, sources),
        "T5-small": with_ours(Translator.load(T5), sources),
        "bundled": with_ours(Translator.load("bundled"), sources),
    }
    for name, outputs in systems.items():
        bleu, chrf = (
            f(outputs, [references]).score for f in (corpus_bleu, corpus_chrf)
        )
        print(f"{name:9} BLEU {bleu:.1f}  chrF {chrf:.1f}")


def replaced(
    pairs: list[Pair], pattern: re.Pattern[str], new: Callable[[], str]
) -> list[tuple[Pair, Pair, str]]:
    """Put something new on both sides of each pair that has the pattern once."""
    found = []
    for source, target in pairs:
        if len(old := pattern.findall(source)) == 1 and old == pattern.findall(target):
            word = new()
            changed = pattern.sub(word, source), pattern.sub(word, target)
            found.append(((source, target), changed, word))
    return found


def as_typed(translator: Translator, pairs: list[Pair]) -> None:
    """Print the BLEU before and after each change, on the pairs that it alters."""
    rng = random.Random(0)
    slips: dict[str, Callable[[str], str]] = {
        "no capitals": str.lower,
        "no full stop": lambda text: text.removesuffix("."),
        "no capitals or stops": lambda text: text.lower().rstrip(".?!"),
        "curly apostrophes": lambda text: text.replace("'", "’"),
    }
    trials = {
        name: [((s, t), (slip(s), t), "") for s, t in pairs if slip(s) != s]
        for name, slip in slips.items()
    }
    trials["an unseen name"] = replaced(pairs, TOM, lambda: rng.choice(NAMES))
    trials["another number"] = (
        replaced(  # few pairs have one, so each is used ten times
            10 * pairs, NUMBER, lambda: str(rng.randrange(101, 10_000))
        )
    )
    for name, rows in trials.items():
        *versions, words = zip(*rows)
        print(f"{name:21} {len(rows):5} pairs  BLEU", end="")
        for version in versions:
            sources, references = zip(*version)
            outputs = with_ours(translator, sources)
            print(f" {corpus_bleu(outputs, [references]).score:.1f}", end="")
        kept = sum(bool(re.search(rf"\b{w}\b", o)) for w, o in zip(words, outputs))
        print(f"  copied {kept / len(rows):.0%}" if words[0] else "")


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.everyday", description=__doc__
    )
    parser.add_argument("measure", choices=["t5", "typing"])
    parser.add_argument("corpus", help="English and German pairs that are held out")
    parser.add_argument("--model", default="everyday")
    args = parser.parse_args()
    measure = against_t5 if args.measure == "t5" else as_typed
    measure(Translator.load(args.model), load_corpus(args.corpus).split("all"))


if __name__ == "__main__":
    main()
