"""Spell text in the characters that a model knows, and find those that it does not.

A phone curls its apostrophes, and a PDF joins f and i into one character. The tokenizer
can spell those in bytes, but a model that never read the bytes answers them with fluent
nonsense.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import chain

from aiayn.data.tokenizer import Tokenizer, tidy


@lru_cache(maxsize=8)
def text_pieces(tokenizer: Tokenizer) -> list[str]:
    """Return the vocabulary without its special tokens and its bytes."""
    pieces = tokenizer.pieces(range(tokenizer.vocab_size))
    return [piece for piece in pieces if not re.fullmatch("<.+>", piece)]


@lru_cache(maxsize=8)
def alphabet(tokenizer: Tokenizer) -> dict[str, int]:
    """Map each character that the vocabulary holds to its rank, commonest first.

    SentencePiece lists single characters in that order.
    """
    pieces = text_pieces(tokenizer)
    singles = [piece for piece in pieces if len(piece) == 1]
    return {
        c: rank for rank, c in enumerate(dict.fromkeys(chain(" ", singles, *pieces)))
    }


@lru_cache(maxsize=8)
def rare_letters(tokenizer: Tokenizer) -> set[str]:
    """Return the small accented letters that were too rare to join a longer piece."""
    joined = set("".join(piece for piece in text_pieces(tokenizer) if len(piece) > 1))
    return {c for c in alphabet(tokenizer).keys() - joined if c.islower() and c > "z"}


SHAPES = ["'’‘‚‛ʼ´`′", '"“”„‟«»″', "-‐‑‒–—―−"]
INVISIBLE = "\u00ad\u200b\u200e\u200f\u2060\ufeff"  # such as the soft hyphen
SPELT_OUT = ("<compat>", "<wide>", "<narrow>")


@lru_cache(maxsize=4096)
def stand_in(character: str, tokenizer: Tokenizer) -> str:
    """Return what a model with this tokenizer should read for a character.

    Of several shapes of one sign, it gets the commonest. That holds for a known shape
    too, if it is in the rarer half of the alphabet: one use in a corpus puts a
    character in the vocabulary, but does not teach it. Ligatures and wide letters are
    spelled out as Unicode says.
    """
    ranks = alphabet(tokenizer)
    if ranks.get(character, len(ranks)) < len(ranks) / 2:
        return character
    if character in INVISIBLE:
        return ""
    shapes = next((shapes for shapes in SHAPES if character in shapes), "")
    if known := [shape for shape in shapes if shape in ranks]:
        return min(known, key=ranks.__getitem__)
    if character in ranks or not unicodedata.decomposition(character).startswith(
        SPELT_OUT
    ):
        return character
    plain = unicodedata.normalize("NFKC", character)
    return plain if set(plain) <= ranks.keys() else character


def respell(text: str, tokenizer: Tokenizer) -> str:
    """Replace typography that the vocabulary lacks by what it has."""
    return tidy("".join(stand_in(character, tokenizer) for character in tidy(text)))


def is_punctuation(character: str) -> bool:
    return unicodedata.category(character).startswith("P")


@lru_cache(maxsize=8)
def meaningful(tokenizer: Tokenizer) -> set[str]:
    """Return the characters that the model has learned to translate.

    Punctuation counts only if it makes up much of the vocabulary, as for Morse code.
    """
    known, pieces = alphabet(tokenizer).keys() - {" ", "▁"}, text_pieces(tokenizer)
    marks = [p for p in pieces if len(p) > 2 and all(map(is_punctuation, p.strip("▁")))]
    if len(marks) > len(pieces) / 20:
        return known
    return {character for character in known if not is_punctuation(character)}


def is_copied(text: str, tokenizer: Tokenizer) -> bool:
    """Say whether a text is only punctuation and characters that are unseen.

    Given only "...", a model would still write a sentence, since every source that it
    trained on had one.
    """
    return meaningful(tokenizer).isdisjoint(respell(text, tokenizer))


def unseen(text: str, tokenizer: Tokenizer) -> str:
    """Return the characters of a text that the vocabulary lacks, each once."""
    ranks = alphabet(tokenizer)
    return "".join(c for c in dict.fromkeys(text) if c not in ranks)
