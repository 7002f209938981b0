"""Find the language or the role (source or target) that a column's heading names.

People head a column of German with de, deu, de-AT, German, Deutsch or allemand. Babel
knows the codes and the names of languages, so all of these become "de".
"""

import re
from functools import cache
from typing import NamedTuple

import babel
from babel.core import get_global

ROLES = {"source": "source", "src": "source", "front": "source"}
ROLES |= {"target": "target", "tgt": "target", "trg": "target", "back": "target"}
LOOSE_ROLES = dict.fromkeys(["input", "original"], "source")
LOOSE_ROLES |= dict.fromkeys(["output", "translation", "translated"], "target")
NAMED_IN = "ar cs de es fr hi it ja ko nl pl pt ru sv tr uk vi zh"  # and in English


@cache
def language_codes() -> dict[str, str]:
    """Return a language's shortest code, for each of its codes and names."""
    english = {str(code): name for code, name in babel.Locale("en").languages.items()}
    known = [code for code in english if code.isalpha() and code not in ("und", "mul")]
    codes: dict[str, str] = {}
    for locale in NAMED_IN.split():
        names = babel.Locale(locale).languages
        codes |= {names[c].casefold(): c for c in known if len(c) == 2 and c in names}
    for alias, code in get_global("language_aliases").items():
        if len(alias) == 3 and alias not in ROLES and code in known:
            codes[alias] = code
    codes |= {english[code].casefold(): code for code in known}
    return {code: code for code in known} | codes | {c: c for c in known if len(c) == 2}


def language_of(name: str) -> str:
    """Return the language that the whole of `name` stands for, or ""."""
    name = name.strip().casefold()
    code, _, variety = name.replace("_", "-").partition("-")  # de-AT, zho_Hant
    if len(code) == len(variety) == 2 or variety.title() in babel.Locale("en").scripts:
        name = code
    return language_codes().get(name, "")


FILLER = r"(?:text|string|sentence|segment|phrase|word|lang(?:uage)?|col(?:umn)?)s?"
FILLER += r"|question|answer|prompt|response|completion"


class Heading(NamedTuple):
    language: str = ""
    role: str = ""
    plain: bool = False  # it is a language or a role, and nothing more
    known: bool = False  # each of its words is one that headings use


def is_sentence(cell: str) -> bool:
    """Say whether a cell ends like a sentence, or is too long to be a label."""
    return len(cell.split()) > 4 or bool(re.search(r"[.!?。！？؟।]\W?$", cell))


def heading_words(name: str) -> list[str]:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    name = re.sub(rf"(?<=[a-z]{{2}})(?=(?:{FILLER})\b)", " ", name)  # sourcetext
    return [word for word in re.split(r"[\s\d_./()\[\]-]+", name) if len(word) > 1]


def read_heading(name: str) -> Heading:
    """Read a heading such as "de", "German sentence" or "sourceString".

    A language's name counts wherever it stands. A code could be an ordinary word, like
    the "it" of "it is", so it counts only in a heading that has no spaces, or no other
    unknown word.
    """
    words, name = heading_words(name), name.strip().casefold()
    if language_of(name) or name in ROLES:
        return Heading(language_of(name), ROLES.get(name, ""), plain=True, known=True)
    if not 0 < len(words) <= 4 or is_sentence(name):
        return Heading()
    roles, codes = ROLES | LOOSE_ROLES, language_codes()
    rest = [w for w in words if w not in roles and not re.fullmatch(FILLER, w)]
    found = {codes[word] for word in rest if len(word) > 3 and word in codes}
    if not found and (" " not in name or len(rest) == 1):
        found = set([codes[w] for w in rest if len(codes.get(w, "")) == 2][:1])
    language = found.pop() if len(found) == 1 else ""
    role = next((roles[word] for word in words if word in roles), "")
    return Heading(language, role, known=len(rest) == bool(language))


def meaning(name: str) -> str:
    """Return the language or the role that a column's name stands for, or ""."""
    heading = read_heading(name)
    return heading.language or heading.role
