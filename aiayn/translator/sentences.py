"""Translate sentences so that no fact and no clause is lost.

A translation is checked, and what fails is tried again: with other stand-ins for its
facts, or in parts. The parts go through the same function, and all the sentences at one
stage share batches. The last resort cannot fail, because it copies the facts itself.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import regex
from torch import nn

from aiayn.data.tokenizer import Tokenizer, tidy
from aiayn.decoding.search import Hypothesis
from aiayn.models.interface import limits_of, special_ids_of
from aiayn.special_ids import UNKNOWN
from aiayn.storage.model_folder import DecodingDefaults, ModelInfo
from aiayn.translator.capitals import recase, with_names
from aiayn.translator.clauses import (
    STOPS,
    UNIT,
    as_part,
    as_sentence,
    cut_anywhere,
    cut_at,
    cut_at_clauses,
    has_fewer_clauses,
    join,
    trim,
)
from aiayn.translator.dispatch import longest_useful, search_all
from aiayn.translator.facts import Fact, masked
from aiayn.translator.locales import locale_of, on_24_hours
from aiayn.translator.stand_ins import (
    StandIn,
    facts_for,
    hide,
    joined,
    names_for,
    numbers_for,
    peel,
    restore,
    written,
)
from aiayn.translator.typography import is_copied, respell, unseen

TOKEN_LIMIT = 2000  # the cost of attention grows with the square of the length
LONGEST_SENTENCE = 100  # tokens of a real language; beyond it, even T5 drops clauses
NAME = regex.compile(r"(?=\p{Lu})\p{Script=Latin}+")  # copying one needs no warning
TRIES = {"names": names_for, "numbers": numbers_for}


def bare(info: ModelInfo) -> ModelInfo:
    """Return a record with which each sentence gets one search, as it was typed.

    That measures the model itself. Every check rests on what its training was like, and
    this record, like the default one, does not say.
    """
    return replace(info, longest_source=0, copies=())


def encode_source(
    text: str, model: nn.Module, tokenizer: Tokenizer, info: ModelInfo
) -> list[int]:
    """Return a sentence's ids: any prefix, such as T5's, the text, and the end."""
    ids = tokenizer.encode(info.prefix + respell(text, tokenizer))
    return [*ids, special_ids_of(model).end]


@dataclass
class Sentence:
    """A sentence or a part of one, and what has become of it so far."""

    typed: str
    before: str  # bullets, tags and emoji, which the model does not see
    text: str
    after: str
    facts: list[Fact]
    way: str = ""  # "copied", one of TRIES, "clauses" or "between facts"
    output: str = ""  # of `text`
    doubt: str = ""
    # The ids that the model read, and what it wrote, for each part that was used.
    searches: list[tuple[list[int], Hypothesis]] = field(default_factory=list)

    def around(self, output: str) -> str:
        """Return a translation of `text` with what stood before and after it."""
        if self.after[:1].strip() and not self.text.endswith(tuple(STOPS)):
            output = output.removesuffix(".")  # "I love you😀" gets no stop
        return self.before + output + self.after


def ordinary(sentence: str, tokenizer: Tokenizer, info: ModelInfo) -> str:
    """Give a sentence ordinary capitals, and the clock of the target language."""
    if "numbers" in info.copies and locale_of(info.languages[1]).has_24_hours:
        sentence = on_24_hours(sentence)
    return recase(sentence, tokenizer) if info.longest_source else sentence


def prepare(typed: str, tokenizer: Tokenizer, info: ModelInfo) -> Sentence:
    """Find a sentence's facts. If it has nothing else, it is finished."""
    before, text, after = peel(typed, tokenizer, info)
    facts = joined(facts_for(text, tokenizer, info.copies), text, info)
    sentence = Sentence(typed, before, text, after, facts)
    words = masked(text, facts).replace("#", "") if facts else text
    if is_copied(words, tokenizer):
        stand_ins = [StandIn(f, written(f, text, info), "", "") for f in facts]
        sentence.way, sentence.output = "copied", hide(text, stand_ins)
        letters = "".join(filter(str.isalnum, unseen(NAME.sub("", text), tokenizer)))
        if letters:
            sentence.doubt = f"was copied: the model has never seen {letters[:10]!r}"
    return sentence


def is_language_pair(info: ModelInfo) -> bool:
    """Say whether a model translates real languages, and so keeps their clauses."""
    source, target = (locale_of(name).language for name in info.languages)
    return bool(source and target and source != target)


def longest_source(model: nn.Module, info: ModelInfo) -> int:
    """Return the most ids that a model is given at once."""
    longest = info.longest_source or TOKEN_LIMIT
    if info.longest_source and is_language_pair(info):
        longest = min(longest, LONGEST_SENTENCE)
    return min(longest, limits_of(model).source + 1)


def fullness(n_read: int, result: Hypothesis, info: ModelInfo) -> float:
    """Return a translation's length, over what 99 in 100 training pairs exceeded.

    Below 1, it has come up short. A source of a few tokens is too short to judge.
    """
    if not (result.finished and result.ids):
        return 0
    shortest = 0.95 * info.low_ratio * (n_read + 1)  # with the end tokens
    return (len(result.ids) + 1) / shortest if n_read >= 10 else math.inf


def parts_to_retry(text: str, output: str, full: float, info: ModelInfo) -> list[str]:
    """Return the parts in which to translate a text again, or else the whole text.

    A cut where there is no punctuation harms the grammar, so it needs more reason.
    """
    language, n_words = info.languages[0], len(UNIT.findall(text))
    if not info.longest_source:
        return [text]
    if full < 1 or (
        is_language_pair(info) and has_fewer_clauses(text, output, language, full < 1.3)
    ):
        parts = cut_at_clauses(text, language)
        if len(parts) == 1 and n_words >= 8 and full < (1 if n_words >= 20 else 0.8):
            return cut_anywhere(text, 2)
        return parts
    return [text]


def doubt_of(
    shown: str, n_read: int, result: Hypothesis, tokenizer: Tokenizer, info: ModelInfo
) -> str:
    """Return the end of a warning about what could not be repaired, or ""."""
    wrote = len(result.ids)
    if UNKNOWN in tokenizer.encode(shown):  # only a vocabulary of whole words gives it
        return "may be incomplete: it holds a word that the model does not know"
    if characters := unseen(shown, tokenizer):
        return f"may be wrong: the model has never seen {characters[:10]!r}"
    if not result.finished:
        return f"may be incomplete: it was cut off at the limit of {wrote} tokens"
    if fullness(n_read, result, info) < 1:
        return f"may be incomplete: {n_read} tokens became only {wrote}"
    return ""


def translate_whole(
    texts: Sequence[str],
    model: nn.Module,
    tokenizer: Tokenizer,
    info: ModelInfo,
    how: DecodingDefaults,
) -> list[Sentence]:
    """Translate tidy sentences. One that is repeated is translated once."""
    known = {text: prepare(text, tokenizer, info) for text in dict.fromkeys(texts)}
    waiting = [sentence for sentence in known.values() if not sentence.way]
    longest, language = longest_source(model, info), info.languages[0]
    to_cut: list[tuple[Sentence, list[str]]] = []
    for way, choose in TRIES.items():
        asked = []
        for sentence in waiting:
            text, stand_ins = sentence.text, choose(sentence.text, sentence.facts, info)
            shown = respell(hide(text, stand_ins), tokenizer)
            source = encode_source(shown, model, tokenizer, info)
            parts = cut_at_clauses(text, language) if len(source) > longest else [text]
            if len(source) > longest and len(parts) == 1:
                parts = cut_anywhere(text, 2 * len(source) // longest)
            if len(parts) > 1:
                to_cut.append((sentence, parts))
            elif len(source) > min(TOKEN_LIMIT, limits_of(model).source + 1):
                sentence.way, sentence.output = "copied", text
                sentence.doubt = "was copied: it is one word, too long for the model"
            else:
                asked.append((sentence, stand_ins, shown, source))
        sources = [source for *_, source in asked]
        results, waiting = search_all(model, sources, how, longest_useful(info)), []
        for (sentence, stand_ins, shown, source), result in zip(asked, results):
            text, output = sentence.text, tidy(tokenizer.decode(result.ids))
            restored = restore(output, text, stand_ins, info)
            n_read = len(tokenizer.encode(shown))
            full = fullness(n_read, result, info)
            if len(parts := parts_to_retry(text, restored or output, full, info)) > 1:
                to_cut.append((sentence, parts))
            elif restored is None:
                waiting.append(sentence)
            else:
                sentence.way, sentence.output = way, restored
                sentence.doubt = doubt_of(shown, n_read, result, tokenizer, info)
                sentence.searches = [(source, result)]
    for sentence in waiting:
        if len(parts := cut_at_clauses(sentence.text, language)) == 1:
            sentence.way = "between facts"
            edges = (edge for fact in sentence.facts for edge in fact[:2])
            parts = cut_at(sentence.text, edges)
        to_cut.append((sentence, parts))
    if to_cut:
        translate_parts(to_cut, model, tokenizer, info, how)
    return [known[text] for text in texts]


def translate_parts(
    to_cut: list[tuple[Sentence, list[str]]],
    model: nn.Module,
    tokenizer: Tokenizer,
    info: ModelInfo,
    how: DecodingDefaults,
) -> None:
    """Translate the parts of some sentences, and join them into their outputs."""
    texts = [as_sentence(part, each.text) for each, parts in to_cut for part in parts]
    done = iter(translate_whole(texts, model, tokenizer, info, how))
    for sentence, parts in to_cut:
        facts = {f[:2]: written(f, sentence.text, info) for f in sentence.facts}
        outputs, start, is_first = [], 0, True
        for part, each in zip(parts, islice(done, len(parts))):
            fact = facts.get((start, start + len(part)))
            output = each.around(each.output)
            outputs.append(fact or as_part(output, part, is_first, tokenizer))
            start += len(part)
            is_first = bool(regex.search(f"[{STOPS}]", trim(part)[2]))
            sentence.searches += each.searches
            sentence.doubt = sentence.doubt or (each.doubt if each.searches else "")
        sentence.way, sentence.output = sentence.way or "clauses", join(parts, outputs)


def translate_sentences(
    typed: Sequence[str],
    model: nn.Module,
    tokenizer: Tokenizer,
    info: ModelInfo,
    how: DecodingDefaults,
) -> list[tuple[str, Sentence]]:
    """Return each tidy sentence's translation, and how it came about."""
    texts = [ordinary(text, tokenizer, info) for text in typed]
    translations = []
    for text, each in zip(typed, translate_whole(texts, model, tokenizer, info, how)):
        output = each.output
        if text != each.typed:
            output = with_names(output, text, tokenizer)
        translations.append((each.around(output), each))
    return translations
