"""Cut a line into sentences and a sentence into parts, and join their translations.

No cut falls inside a fact. Each part keeps the space that followed it.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise

import regex
import sentencex

from aiayn.data.scripts import HAN_AND_KANA, UNSPACED
from aiayn.data.tokenizer import Tokenizer, tidy
from aiayn.translator.capitals import WORD, best_spelling, is_common
from aiayn.translator.facts import find_facts, masked
from aiayn.translator.locales import locale_of

STOPS, COMMAS, QUOTES = ".!?…。！？।؟", ",;:，、；：،", '"“”„«»'


def cut_at(text: str, places: Iterable[int]) -> list[str]:
    edges = sorted({0, *places, len(text)})
    return [text[start:end] for start, end in pairwise(edges)]


def sentence_starts(text: str, language: str) -> list[int]:
    """Return where `sentencex` begins a sentence, when it cannot see into the facts."""
    view, inside = list(text), bytearray(len(text))
    for start, end, _, kind, is_markup in find_facts(text):
        inside[start + 1 : end] = b"\1" * (end - start - 1)
        if kind != "numbers":  # it needs the digits of "am 3. Oktober"
            view[start:end] = (" " if is_markup else "X") * (end - start)
    seen, starts, place = "".join(view), [], 0
    for sentence in sentencex.segment(locale_of(language).language or "en", seen):
        place = seen.index(sentence.strip(), place)
        starts.append(place)
        place += len(sentence.strip())
    return [start for start in starts[1:] if start < len(text) and not inside[start]]


def split_sentences(line: str, language: str) -> list[str]:
    """Cut a line into sentences, but not at "Dr." or "3.50". A blank line has none."""
    line = tidy(line)
    return cut_at(line, sentence_starts(line, language))


INNER_STOP = regex.compile(rf"[{STOPS}][^\p{{L}}\p{{N}}{STOPS}]*[\p{{L}}\p{{N}}]")
PLAIN_STOP = regex.compile(
    rf"(?<= \p{{Ll}}{{2,20}}[.!?][{QUOTES}]?) (?=[{QUOTES}]?\p{{Lu}})"
)


def inner_starts(text: str, language: str) -> list[int]:
    """Return where sentences begin inside what `sentencex` took for one.

    It keeps a quotation or a bracket whole, and takes "no." for an abbreviation.
    """
    if not INNER_STOP.search(text):
        return []
    view = masked(text, find_facts(text))
    unquoted = regex.sub(rf"[{QUOTES}()]|(?<!\p{{L}})['‘]|['’](?!\p{{L}})", " ", view)
    starts = sentence_starts(unquoted.replace("#", "X"), language)
    starts = [start - (view[start - 1] in f"{QUOTES}('‘") for start in starts]
    return sorted({*starts, *(match.end() for match in PLAIN_STOP.finditer(view))})


CLAUSE = regex.compile(rf"[,;:،][{QUOTES}]? |[，、；：]| [\-–—]+ |—")
CONJUNCTION = regex.compile(r" (?=(?:and|but|or|because|while|although|when|so) )")
UNIT = regex.compile(rf"[{UNSPACED}]{{1,2}}|[^ {UNSPACED}]+")  # a word, or about that
FEWEST_WORDS = 4  # so "red, green and blue" is not cut


def clause_starts(view: str, boundary: regex.Pattern[str]) -> list[int]:
    """Return the places after a boundary that leave a few words on either side."""
    starts = [0]
    for match in boundary.finditer(view):
        since = max(starts[-1], match.start() - 100)  # which keeps the time linear
        if len(UNIT.findall(view, since, match.start())) >= FEWEST_WORDS:
            starts.append(match.end())
    is_last_short = len(UNIT.findall(view, starts[-1])) < FEWEST_WORDS
    return starts[1 : len(starts) - is_last_short]


def cut_at_clauses(text: str, language: str) -> list[str]:
    """Cut a text at its stops, or else at its commas. With neither, it stays whole."""
    view = masked(text, find_facts(text))
    return cut_at(text, inner_starts(text, language) or clause_starts(view, CLAUSE))


def cut_anywhere(text: str, n_parts: int) -> list[str]:
    """Cut a text at conjunctions, or else evenly, between its words or characters."""
    view = masked(text, find_facts(text))
    if starts := clause_starts(view, CONJUNCTION):
        return cut_at(text, starts)
    places = [m.end() for m in regex.finditer(" ", view)]
    places = places or [m.start() for m in regex.finditer(r"#+|\P{M}", view)][1:]
    n_parts = min(n_parts, len(places) + 1)
    return cut_at(text, (places[len(places) * n // n_parts] for n in range(1, n_parts)))


INNER_MARK = regex.compile(rf"[{STOPS}{COMMAS}–—](?![0-9])(?=.*\p{{L}})| - ")
LIST_END = regex.compile("(?:and|or) ")  # many languages put no comma before these


def has_fewer_clauses(text: str, output: str, language: str, is_brief: bool) -> bool:
    """Say whether a translation has fewer sentences than its source, or fewer commas.

    Languages differ in their commas, so those count only in a long list, or if the
    translation is rather brief too.
    """
    if len(INNER_STOP.findall(output)) < len(inner_starts(text, language)):
        return True
    starts = clause_starts(text, CLAUSE)
    n_marks = sum(not LIST_END.match(text, start) for start in starts)
    missing = n_marks - len(INNER_MARK.findall(output))
    return (missing >= 1 and n_marks >= 5) or (missing >= 2 and is_brief)


PAIRED = f"{QUOTES}()[]"
EDGE = f" {STOPS}{COMMAS}{PAIRED}-–—/'‘’"


def trim(part: str) -> tuple[str, str, str]:
    """Return the punctuation before a part, its words, and the punctuation after it."""
    view = masked(part, find_facts(part))
    end = len(view.rstrip(EDGE))
    start = min(end, len(view) - len(view.lstrip(EDGE)))
    if sum(map(view[start:end].count, PAIRED)) % 2:  # keep a pair of marks together
        closes = view.startswith(tuple(PAIRED), end)
        start -= not closes and view.endswith(tuple(PAIRED), 0, start)
        end += closes
    return part[:start], part[start:end], part[end:]


def as_sentence(part: str, whole: str) -> str:
    """Give a part a capital and a stop if the whole has them, as a model expects."""
    _, words, tail = trim(part)
    if whole[0].isupper() and regex.match(r"\p{Ll}+(?:[ ,']|$)", words):
        words = words[0].upper() + words[1:]
    stops = [mark for mark in tail + whole[-3:] if mark in STOPS]
    return words and words + "".join(stops[:1])


FIRST_WORD = regex.compile(r"\p{Lu}\p{Ll}*(?=[ ,'’]|$)")
POLITE = regex.compile("Sie|Ihnen|Ihr(?:e[mnrs]?)?")  # German for "you", with a capital
WIDE = str.maketrans(".!?,;:", "。！？，；：")
CJK = regex.compile(rf"[{HAN_AND_KANA}。！？，、；：]")


def as_part(output: str, part: str, is_first: bool, tokenizer: Tokenizer) -> str:
    """Undo `as_sentence` on a translation: the part gets its own punctuation back."""
    lead, words, tail = trim(part)
    output = trim(output)[1]
    word = match[0] if (match := FIRST_WORD.match(output)) else ""
    is_you = POLITE.fullmatch(word) and regex.search("(?<![a-z])you", words)
    is_name = words[:1].isupper() and not is_common(word, tokenizer, 2)
    if not (is_first or is_you or is_name or word in WORD.findall(words)):
        output = best_spelling(word, tokenizer) + output[len(word) :]
    if CJK.match(output[-1:]):
        return lead + output + tail.translate(WIDE)
    if CJK.search(tail):
        tail = unicodedata.normalize("NFKC", tail.replace("。", ".").replace("、", ","))
    return lead + output + tail


GAP = regex.compile(rf"[ {UNSPACED}。！？，、；：]")


def join(parts: Sequence[str], outputs: Sequence[str]) -> str:
    """Join translations with the spaces that their sources had.

    Chinese and Japanese have none, whichever side they are on.
    """
    pieces, gap = [""], False
    for part, output in zip(parts, outputs):
        if output := output.strip(" "):
            gap = gap or bool(GAP.match(part))
            last = pieces[-1][-1:]
            unspaced = CJK.match(last) and (CJK.match(output) or not last.isalpha())
            pieces += [" " * (gap and not unspaced), output]
            gap = False
        gap = gap or bool(GAP.match(part[-1:]))
    return "".join(pieces).strip(" ")
