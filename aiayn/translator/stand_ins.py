"""Show a model a stand-in for each fact, check that it copied them, and put them back.

A model copies "X1" far more reliably than "0176 5583 2941". A short number is its own
stand-in, because the words around it depend on it: "1 dog", "in 1999", "at 19:00".
"""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, count
from typing import NamedTuple

import regex

from aiayn.data.scripts import UNSPACED
from aiayn.data.tokenizer import Tokenizer
from aiayn.storage.model_folder import ModelInfo
from aiayn.translator.facts import (
    ENDING,
    KINDS,
    LETTER,
    ROW,
    TIME,
    Fact,
    digits_of,
    find_facts,
    has_symbols,
    masked,
)
from aiayn.translator.locales import locale_of, write_number
from aiayn.translator.typography import rare_letters, respell, unseen

WORD_OR_SIGN = regex.compile(rf"(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}])+|[^ #]")


def unreadable(text: str, facts: list[Fact], tokenizer: Tokenizer) -> list[Fact]:
    """Return the other words and signs that the model could only misspell."""
    rare = rare_letters(tokenizer)
    if rare.isdisjoint(text) and not unseen(text, tokenizer):
        return []
    return [
        Fact(m.start(), m.end(), m[0], "other", is_markup=not m[0][0].isalnum())
        for m in WORD_OR_SIGN.finditer(masked(text, facts))
        if unseen(respell(m[0], tokenizer), tokenizer)
        or (m[0].istitle() and not rare.isdisjoint(m[0]))  # a name, such as José
    ]


def facts_for(text: str, tokenizer: Tokenizer, kinds: Sequence[str]) -> list[Fact]:
    """Return the facts of these kinds, with the words that the vocabulary lacks."""
    facts = find_facts(text) if kinds else []
    if "other" in kinds:
        facts = sorted(facts + unreadable(text, facts, tokenizer))
    return [fact for fact in facts if fact.kind in kinds]


BULLETS = regex.compile(
    r"(?:(?:[\-–—*+•◦▪‣·]|#{1,6}|>+|\(?(?:[0-9]{1,3}|[a-z])\)|[0-9]{1,3}\.|\[[ x]\]) )*"
)


def peel(text: str, tokenizer: Tokenizer, info: ModelInfo) -> tuple[str, str, str]:
    """Return the bullets and markup before a text, the text, and the markup after it.

    A model that is not known to copy markup is spared only what it has never seen.
    """
    copies = "other" in info.copies
    if not copies and not unseen(text, tokenizer):
        return "", text, ""
    markup = [
        fact
        for fact in facts_for(text, tokenizer, KINDS)
        if fact.is_markup and (copies or unseen(fact.text, tokenizer))
    ]
    start, end = BULLETS.match(text).end() if copies else 0, len(text)
    for fact in markup:
        if fact.start == start:
            start = fact.end + text.startswith(" ", fact.end)
            start = BULLETS.match(text, start).end() if copies else start
    for fact in reversed(markup):
        if fact.end == end and fact.start >= start:
            end = max(start, fact.start - text.endswith(" ", 0, fact.start))
    return text[:start], text[start:end], text[end:]


PRICE = regex.compile(r"([\-−–+]?)([A-Z]{0,2}\p{Sc}) ?(.*[0-9])")
LARGE = regex.compile(" (?:thousand|million|billion|trillion)")


def written(fact: Fact, text: str, info: ModelInfo) -> str:
    """Return a fact as the target language writes it."""
    if fact.kind != "numbers":
        return fact.text
    source, target = map(locale_of, info.languages)
    number = ROW.sub(lambda row: write_number(row[0], source, target), fact.text)
    price = PRICE.fullmatch(number)
    if price and target.currency_last and not LARGE.match(text, fact.end):
        return f"{price[1]}{price[3]} {price[2]}"
    return number


def joined(facts: list[Fact], text: str, info: ModelInfo) -> list[Fact]:
    """Make one fact of neighbours, such as "<b>{name}</b>": it needs one stand-in."""
    runs: list[list[Fact]] = []
    for fact in facts:
        last = runs[-1][-1] if runs else None
        gap = text[last.end : fact.start] if last else None
        if last and gap in ("", " " * ("numbers" not in (last.kind, fact.kind))):
            runs[-1].append(fact)
        else:
            runs.append([fact])

    def join(run: list[Fact]) -> Fact:
        gaps = ["", *(text[a.end : b.start] for a, b in zip(run, run[1:]))]
        whole = "".join(gap + written(f, text, info) for gap, f in zip(gaps, run))
        is_markup = any(fact.is_markup for fact in run)
        return Fact(run[0].start, run[-1].end, whole, "other", is_markup)

    return [run[0] if len(run) == 1 else join(run) for run in runs]


class StandIn(NamedTuple):
    fact: Fact
    shown: str  # what the model reads
    key: str  # what it must write: "X1", or some digits with any separators
    restored: str  # what then takes the place of that


NUMBER = regex.compile(rf"{TIME.pattern}[0-9:]*(?<!:)|{ROW.pattern}")
COPIED = regex.compile(rf"X[0-9]+|(?<![A-Z0-9])(?:{NUMBER.pattern})")
SHORT = 4  # digits


def key_of(copied: str) -> str:
    return copied if copied[0] == "X" else digits_of(copied)


def names_for(text: str, facts: list[Fact], info: ModelInfo) -> list[StandIn]:
    """Choose the first try's stand-ins: short numbers stay, and X1, X2... for the rest.

    In an unknown language only the model knows the separators, so it sees any number.
    """
    taken = set(regex.findall("X[0-9]+", text))
    names = (name for n in count(1) if (name := f"X{n}") not in taken)
    source, target = map(locale_of, info.languages)
    stand_ins = []
    spellings: dict[str, str] = {}
    for fact in facts:
        numbers = NUMBER.findall(fact.text) if fact.kind == "numbers" else []
        if len(numbers) == 1 and not regex.search(r"[\-−–+±]", fact.text):
            [number], key = numbers, digits_of(numbers[0])
            is_short = len(key) <= SHORT or not target.decimal
            # 2.5 and 25 have the same digits, so only the first may stay.
            if is_short and spellings.setdefault(key, number) == number:
                restored = write_number(number, source, target)
                stand_ins.append(StandIn(fact, fact.text, key, restored))
                continue
        name = next(names)
        stand_ins.append(StandIn(fact, name, name, written(fact, text, info)))
    return stand_ins


EASY = (95, 96, 80, 68, 65, 15, 19, 18, 16, 14)  # `bundled` copies these most often
WITH_ENDING = regex.compile(rf"([0-9]+)({ENDING})")


def numbers_for(text: str, facts: list[Fact], info: ModelInfo) -> list[StandIn]:
    """Choose the second try's stand-ins: two-digit numbers that the text lacks."""
    taken = set(map(digits_of, NUMBER.findall(text)))
    numbers = chain(EASY, (n for n in count(21) if n not in EASY))
    stand_ins = []
    for fact, key in zip(facts, (n for n in map(str, numbers) if n not in taken)):
        match = WITH_ENDING.fullmatch(fact.text)  # the model translates the "rd" of 3rd
        restored, ending = match.groups() if match else (written(fact, text, info), "")
        stand_ins.append(StandIn(fact, key + ending, key, restored))
    return stand_ins


IS_LETTER = regex.compile(LETTER).match


def hide(text: str, stand_ins: Sequence[StandIn]) -> str:
    """Put the stand-ins in place of the facts, each as a word of its own."""
    pieces, done = [], 0
    for fact, shown, _, _ in stand_ins:
        left, right = hugs(fact, text)
        pieces += [text[done : fact.start], " " * left, shown, " " * right]
        done = fact.end
    return "".join(pieces) + text[done:]


def hugs(fact: Fact, text: str) -> tuple[bool, bool]:
    """Say whether a fact touches the word on its left, and the word on its right."""
    left, right = (
        text[max(0, fact.start - 1) : fact.start],
        text[fact.end : fact.end + 1],
    )
    after_mark = fact.is_markup and left in tuple(".,!?:;")
    return bool(IS_LETTER(left)) or after_mark, bool(IS_LETTER(right))


def restore(
    output: str, text: str, stand_ins: Sequence[StandIn], info: ModelInfo
) -> str | None:
    """Put the facts back into a translation. None means that the model lost one."""
    if not stand_ins:
        return output
    target = locale_of(info.languages[1])
    wanted = Counter(each.key for each in stand_ins)
    found = [
        m for m in COPIED.finditer(output) if key_of(m[0]) in wanted or "X" in m[0]
    ]
    keys = [key_of(match[0]) for match in found]
    tags = [each.key for each in stand_ins if each.fact.is_markup]
    if Counter(keys) != wanted or [key for key in keys if key in tags] != tags:
        return None
    by_key = {each.key: each for each in stand_ins}
    as_typed = [each.fact for each in stand_ins if each.shown == each.fact.text]
    if not all(has_symbols(fact, output, target) for fact in as_typed):
        return None
    for match, key in zip(reversed(found), reversed(keys)):
        fact, _, _, restored = by_key[key]
        before, after = output[: match.start()], output[match.end() :]
        if fact not in as_typed:
            left, right = hugs(fact, text)
            before = (
                before.rstrip() if left else regex.sub(f"(?<={LETTER})$", " ", before)
            )
            after = after.lstrip() if right else regex.sub("^ (?=[.,])", "", after)
        elif not target.decimal and same_groups(match[0], restored):
            restored = match[0]
        output = before + restored + after
    return output


def same_groups(one: str, other: str) -> bool:
    return regex.findall("[0-9]+", one) == regex.findall("[0-9]+", other)
