# Do not edit: tools/export.py writes this file from book/appendix/everyday.ipynb.
"""Data augmentation: training pairs as people might have typed them."""

import random
import re
import string
from collections.abc import Sequence

from aiayn.data.examples import Example, encode_sentence
from aiayn.data.tokenizer import Tokenizer


def mistype(source: str, dice: random.Random) -> str:
    """Leave out capitals or punctuation, or curl the apostrophes."""
    if dice.random() < 0.5:
        n_lowered = len(source) if dice.random() < 0.7 else 1
        source = source[:n_lowered].lower() + source[n_lowered:]
    if dice.random() < 0.5:
        source = source.rstrip(".?!") or source
        if dice.random() < 0.5:
            source = source.replace(", ", " ")
    return source.replace("'", dice.choice(["'", "’", "’", ""])) or source


WORD, NUMBER = re.compile(r"[^\W\d_]+"), re.compile(r"[0-9]+")
EITHER = re.compile(f"{WORD.pattern}|{NUMBER.pattern}")


class Augmenter:
    """Joins a share `rate` of the pairs, mistypes as many, and renames thrice that."""

    def __init__(
        self, tokenizer: Tokenizer, examples: Sequence[Example], rate: float
    ) -> None:
        texts = (tokenizer.decode(source) for source, _ in examples)
        words = {word for text in texts for word in WORD.findall(text)}
        self.names = {w for w in words if w.istitle() and w.lower() not in words}
        self.stems = sorted({word.lower() for word in words if len(word) > 3})
        self.tokenizer, self.examples, self.rate = tokenizer, examples, rate

    def new_name(self, dice: random.Random) -> str:
        """Join a few scraps of real words, and syllables of random letters."""
        scraps: list[str] = []
        for _ in range(dice.randint(2, 3)):
            stem = dice.choice(self.stems or [string.ascii_lowercase])
            start = dice.randrange(len(stem) - 1) if scraps else 0
            scrap = stem[start : start + dice.randint(2, 3)]
            letter = dice.choice(string.ascii_lowercase)
            real = dice.random() < 0.7
            scraps.append(scrap if real else letter + dice.choice("aeiou"))
        return "".join(scraps).capitalize()

    def rename(self, source: str, target: str, dice: random.Random) -> tuple[str, str]:
        """Replace the names and numbers that stand on both sides."""
        shared = set(EITHER.findall(source)) & set(EITHER.findall(target))
        new = {name: self.new_name(dice) for name in sorted(shared & self.names)}
        for old in sorted(filter(NUMBER.fullmatch, shared)):
            digits = dice.choice([len(old), len(old), dice.randint(1, 5)])
            new[old] = str(dice.randrange(10 ** (digits - 1), 10**digits))

        def renamed(text: str) -> str:
            return EITHER.sub(lambda found: new.get(found[0], found[0]), text)

        return renamed(source), renamed(target)

    def __call__(self, example: Example, dice: random.Random) -> Example:
        pair = source, target = tuple(map(self.tokenizer.decode, example))
        if dice.random() < self.rate:
            other = map(self.tokenizer.decode, dice.choice(self.examples))
            source, target = map(" ".join, zip(pair, other))
        if dice.random() < 3 * self.rate:
            source, target = self.rename(source, target, dice)
        if dice.random() < self.rate:
            source = mistype(source, dice)
        if (source, target) == pair:
            return example
        return Example(*(encode_sentence(self.tokenizer, t) for t in (source, target)))
