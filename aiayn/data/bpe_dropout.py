# Do not edit: tools/export.py writes this file from book/appendix/best.ipynb.
"""BPE-dropout (after Provilkov et al., 2020): each word in more than one spelling."""

import random
from collections.abc import Sequence

from aiayn.data.examples import Example
from aiayn.data.tokenizer import N_RESERVED, Tokenizer


def find_halves(tokenizer: Tokenizer) -> list[list[tuple[int, int]]]:
    """For each token, list the pairs of tokens that spell the same text."""
    pieces = tokenizer.pieces(range(N_RESERVED, tokenizer.vocab_size))
    ids = {piece: token for token, piece in enumerate(pieces, start=N_RESERVED)}
    halves: list[list[tuple[int, int]]] = [[] for _ in range(tokenizer.vocab_size)]
    for piece, token in ids.items():
        for cut in range(1, len(piece)):
            if piece[:cut] in ids and piece[cut:] in ids:
                halves[token].append((ids[piece[:cut]], ids[piece[cut:]]))
    return halves


class Splitter:
    """Cuts a share of the tokens in two, and a share of the halves again."""

    def __init__(self, tokenizer: Tokenizer, rate: float) -> None:
        self.halves, self.rate = find_halves(tokenizer), rate

    def __call__(self, ids: Sequence[int], rng: random.Random) -> list[int]:
        result = []
        for token in ids:
            if self.halves[token] and rng.random() < self.rate:
                result += self(rng.choice(self.halves[token]), rng)
            else:
                result.append(token)
        return result

    def both_sides(self, example: Example, rng: random.Random) -> Example:
        return Example(self(example.source, rng), self(example.target, rng))
