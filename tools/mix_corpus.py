"""Write Multi30k's training pairs, with some models' translations of them."""

import argparse
import warnings
from pathlib import Path

from aiayn import Translator
from aiayn.corpora.loading import load_corpus
from aiayn.data.diversification import diversify
from aiayn.storage.files import write_whole

LANGUAGES = ("en", "de")


def mix_corpus(pairs: list[tuple[str, str]], models: list[str], prefix: str) -> int:
    """Write `prefix.en` and `prefix.de`, and return how many pairs they hold."""
    forward, backward = [], []
    for name in models:
        translator = Translator.load(name)
        languages = tuple(translator.info.languages)
        if languages == LANGUAGES:
            forward.append(translator.translate)
        elif languages == LANGUAGES[::-1]:
            backward.append(translator.translate)
        else:
            raise ValueError(f"{name} does not translate between en and de")
    with warnings.catch_warnings(action="ignore"):  # doubtful lines are kept too
        mixed = diversify(pairs, forward, backward)
    for language, lines in zip(LANGUAGES, zip(*mixed)):
        write_whole(Path(f"{prefix}.{language}"), "\n".join([*lines, ""]).encode())
    return len(mixed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", help="each en to de, or de to en")
    parser.add_argument("--out", required=True, help="the prefix P of P.en and P.de")
    args = parser.parse_args()
    try:
        pairs = load_corpus("multi30k").split("train")
        print(f"{mix_corpus(pairs, args.models, args.out):,} pairs")
    except (ValueError, OSError) as error:
        parser.error(str(error))
