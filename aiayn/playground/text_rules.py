"""Python's rules for typed text, as patterns and tables for the JavaScript."""

from itertools import product
from string import ascii_lowercase
from typing import Any

import babel
import regex
from babel.dates import get_month_names

from aiayn.translator import (
    Translator,
    capitals,
    clauses,
    facts,
    locales,
    sentences,
    stand_ins,
)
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


def stops(pieces: list[str], language: str) -> dict[str, Any]:
    """Find by trial where `sentencex` ends a sentence, for stops.js."""

    def is_cut(last: str, first: str = "Smith") -> bool:
        line = f"I saw {last} {first} is here."
        return len(clauses.split_sentences(line, language)) > 1

    words = {piece[1:] for piece in pieces if piece[0] == "▁" and piece[1:].isalpha()}
    short = {"".join(w) for n in (1, 2, 3) for w in product(ascii_lowercase, repeat=n)}
    tried = {word.lower() for word in words} | short | {"prof"}
    abbreviations = sorted(word for word in tried if not is_cut(f"{word.title()}."))
    title = "Dr." if "dr" in abbreviations else f"{max(abbreviations, default='')}."
    marks = regex.findall(r"\p{P}", "".join(map(chr, range(0x10000))))
    known = babel.localedata.exists(
        code := locales.locale_of(language).language or "en"
    )
    months = get_month_names(locale=code if known else "en").values()
    return {
        "stops": "".join(mark for mark in marks if is_cut(f"something{mark}")),
        "abbreviations": abbreviations,
        "openers": sorted(word for word in words if is_cut(title, word)),
        "months": [month for month in months if not is_cut("3.", month)],
    }


def text_rules(translator: Translator) -> dict[str, Any]:
    """Return the fields on text of `About`, in globals.d.ts."""
    model, tokenizer, info = translator.parts()
    language = info.languages[0]
    source, target = map(locales.locale_of, info.languages)
    ranks = alphabet(tokenizer)
    characters = map(chr, range(0x20000))  # beyond these, none has a stand-in
    respellings = {c: new for c in characters if (new := stand_in(c, tokenizer)) != c}
    return {
        "longest_source": sentences.longest_source(model, info),
        "checks": bool(info.longest_source),
        "low_ratio": info.low_ratio,
        "copies": info.copies,
        "source": source._asdict(),
        "target": target._asdict(),
        "is_language_pair": sentences.is_language_pair(info),
        "alphabet": "".join(ranks),
        "rare": sorted(rare_letters(tokenizer)),
        "meaningful": "".join(sorted(meaningful(tokenizer))),
        "respellings": respellings,
        **stops(tokenizer.pieces(range(tokenizer.vocab_size)), language),
    }
