"""Python's rules for typed text, as tables for aiayn/playground/text.js."""

from itertools import product
from string import ascii_lowercase
from typing import Any

from aiayn import Translator
from aiayn.data.espancanese import make_pairs
from aiayn.translator.clauses import split_sentences
from aiayn.translator.typography import alphabet, meaningful, stand_in


def stops(pieces: list[str], language: str) -> dict[str, list[str]]:
    """Find by trial the abbreviations, and the words that open a sentence after one."""

    def is_cut(last: str, first: str) -> bool:
        return len(split_sentences(f"I saw {last}. {first} is here.", language)) > 1

    words = {piece[1:] for piece in pieces if piece[0] == "▁" and piece[1:].isalpha()}
    short = {"".join(w) for n in (1, 2, 3) for w in product(ascii_lowercase, repeat=n)}
    tried = {word.lower() for word in words} | short | {"prof"}
    return {
        "abbreviations": sorted(w for w in tried if not is_cut(w.title(), "Smith")),
        "openers": sorted(word for word in words if is_cut("Mr", word)),
    }


def text_rules(translator: Translator) -> dict[str, Any]:
    """Return the fields on text of `About`, in aiayn/playground/globals.d.ts."""
    tokenizer, language = translator.tokenizer, translator.info.languages[0]
    ranks = alphabet(tokenizer)
    characters = map(chr, range(0x20000))  # beyond these, none has a stand-in
    respellings = {c: new for c in characters if (new := stand_in(c, tokenizer)) != c}
    pairs = make_pairs("train") if language == "esp" else []
    return {
        "alphabet": "".join(ranks),
        "meaningful": "".join(sorted(meaningful(tokenizer))),
        "respellings": respellings,
        "lexicon": sorted({word for source, _ in pairs for word in source.split()}),
        **stops(tokenizer.pieces(range(tokenizer.vocab_size)), language),
    }
