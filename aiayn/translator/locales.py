"""How a language writes numbers, money and the time of day. Babel has the tables."""

from functools import cache
from typing import NamedTuple

import babel
import regex
from babel.numbers import get_currency_name, get_decimal_symbol, get_group_symbol
from babel.units import get_unit_name

from aiayn.corpora.headings import read_heading

CURRENCIES = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR"}


class Locale(NamedTuple):
    """The conventions of a language. The defaults stand for an unknown one."""

    language: str = ""  # its shortest code, which is the one that sentencex knows
    decimal: str = ""
    group: str = ""
    currency_last: bool = False  # "5 €", and not "€5"
    has_24_hours: bool = False
    names: tuple[tuple[str, str], ...] = ()  # ("$", "dollar"), ("%", "prozent"), ...


@cache
def locale_of(name: str) -> Locale:
    """Return the conventions of a language named as de, deu, German or de-CH."""
    language = name if len(name) == 2 else read_heading(name).language
    regional = name.replace("-", "_")
    known = [c for c in (regional, language) if c and babel.localedata.exists(c)]
    if not (language and known):
        return Locale(language)
    locale = babel.Locale.parse(known[0])
    names = {s: get_currency_name(code, 1, locale) for s, code in CURRENCIES.items()}
    names["%"] = get_unit_name("concentr-percent", locale=locale) or "%"
    return Locale(
        locale.language,
        get_decimal_symbol(locale),
        get_group_symbol(locale),
        not locale.currency_formats["standard"].pattern.startswith("¤"),
        "H" in locale.time_formats["short"].pattern,
        tuple(
            (symbol, word.lower())
            for symbol, name in names.items()
            for word in regex.findall(r"\p{L}{4,}", name) or [name]
        ),
    )


def is_number(digits: str, decimal: str, group: str) -> bool:
    """Say whether digits and separators make one number: 1,250.75 but not 1.2.3."""
    plain = "".join({decimal: "d", group.strip() or " ": "g"}.get(c, c) for c in digits)
    return bool(ONE_NUMBER.fullmatch(plain))


ONE_NUMBER = regex.compile(
    r"(?:[1-9][0-9]{0,2}(?:g[0-9]{3})+|[1-9][0-9]*|0)(?:d[0-9]+)?"
)


def write_number(digits: str, source: Locale, target: Locale) -> str:
    """Give a number the target's separators. No digit or separator is added."""
    if not (source.decimal and target.decimal):
        return digits
    if not is_number(digits, source.decimal, source.group):
        return digits
    swaps = {source.decimal: target.decimal, source.group.strip() or " ": target.group}
    return "".join(swaps.get(character, character) for character in digits)


HOUR = r"(1[0-2]|0?[1-9])(?:[:.]([0-5][0-9]))?"
TWELVE_HOURS = regex.compile(
    rf"(?<![\p{{L}}0-9.,:/=_\-])(?:{HOUR}( ?[\-–] ?| (?:to|and|or|until|till) ))?"
    rf"{HOUR} ?([AaPp])(?:[Mm]|\.[Mm](?:\.(?!$))?)(?![\p{{L}}0-9@/]|\.\p{{L}})"
)


def on_24_hours(sentence: str) -> str:
    """Write "7 pm" as "19:00". A model tends to drop the "pm", which makes it 7 am."""

    def rewrite(match: regex.Match[str]) -> str:
        first, first_minutes, between, last, minutes, half = match.groups()
        noon = 12 if half in "Pp" else 0
        end = f"{int(last) % 12 + noon}:{minutes or '00'}"
        if not first:
            return end
        if int(first) % 12 > int(last) % 12:  # "9 to 5 pm" begins in the morning
            noon = 12 - noon
        return f"{int(first) % 12 + noon}:{first_minutes or '00'}{between}{end}"

    return TWELVE_HOURS.sub(rewrite, sentence)
