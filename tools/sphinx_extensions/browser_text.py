"""Python's rules for typed text, as patterns and tables for aiayn/playground."""

from itertools import product
from string import ascii_lowercase
from typing import Any

import regex

from aiayn import Translator
from aiayn.data.espancanese import make_pairs
from aiayn.translator import capitals, clauses, facts, locales, sentences, stand_ins
from aiayn.translator.typography import alphabet, meaningful, rare_letters, stand_in

PATTERNS = {
    name: value.pattern
    for module in (capitals, clauses, facts, locales, sentences, stand_ins)
    for name, value in vars(module).items()
    if isinstance(value, regex.Pattern)
}
RULES = {
    "SHOUTED": capitals.SHOUTED,
    "ACRONYMS": capitals.ACRONYMS,
    "STOPS": clauses.STOPS,
    "QUOTES": clauses.QUOTES,
    "PAIRED": clauses.PAIRED,
    "EDGE": clauses.EDGE,
    "FEWEST_WORDS": clauses.FEWEST_WORDS,
    "WIDE": {chr(narrow): chr(wide) for narrow, wide in clauses.WIDE.items()},
    "LETTER": facts.LETTER,
    "KINDS": facts.KINDS,
    "SHORT": stand_ins.SHORT,
    "EASY": stand_ins.EASY,
}


def stops(pieces: list[str], language: str) -> dict[str, list[str]]:
    """Find by trial the abbreviations, and the words that open a sentence after one."""

    def is_cut(last: str, first: str) -> bool:
        line = f"I saw {last}. {first} is here."
        return len(clauses.split_sentences(line, language)) > 1

    words = {piece[1:] for piece in pieces if piece[0] == "▁" and piece[1:].isalpha()}
    short = {"".join(w) for n in (1, 2, 3) for w in product(ascii_lowercase, repeat=n)}
    tried = {word.lower() for word in words} | short | {"prof"}
    return {
        "abbreviations": sorted(w for w in tried if not is_cut(w.title(), "Smith")),
        "openers": sorted(word for word in words if is_cut("Mr", word)),
    }


def text_rules(translator: Translator) -> dict[str, Any]:
    """Return the fields on text of `About`, in aiayn/playground/globals.d.ts."""
    model, tokenizer, info = translator.parts()
    language = info.languages[0]
    source, target = map(locales.locale_of, info.languages)
    if not info.longest_source or (
        info.copies and not (source.decimal and target.decimal)
    ):
        raise ValueError(
            "the browser needs longest_source, and languages that it knows"
        )
    ranks = alphabet(tokenizer)
    characters = map(chr, range(0x20000))  # beyond these, none has a stand-in
    respellings = {c: new for c in characters if (new := stand_in(c, tokenizer)) != c}
    pairs = make_pairs("train") if language == "esp" else []
    return {
        "longest_source": sentences.longest_source(model, info),
        "low_ratio": info.low_ratio,
        "copies": info.copies,
        "source": source._asdict(),
        "target": target._asdict(),
        "is_language_pair": sentences.is_language_pair(info),
        "alphabet": "".join(ranks),
        "rare": sorted(rare_letters(tokenizer)),
        "meaningful": "".join(sorted(meaningful(tokenizer))),
        "respellings": respellings,
        "lexicon": sorted({word for source, _ in pairs for word in source.split()}),
        **stops(tokenizer.pieces(range(tokenizer.vocab_size)), language),
    }
