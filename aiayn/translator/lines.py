"""Cut lines into sentences, translate those, and join them again."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import sentencex
from torch import nn

from aiayn.checks import require_text
from aiayn.data.scripts import join_sentences
from aiayn.data.tokenizer import Tokenizer, tidy
from aiayn.decoding.search import Hypothesis
from aiayn.models.interface import limits_of, special_ids_of
from aiayn.storage.model_folder import ModelInfo
from aiayn.translator.dispatch import longest_useful, search_all, search_options
from aiayn.translator.doubts import lost_sentences, odd_typing, reason_to_doubt
from aiayn.translator.typography import is_copied, respell, unseen

LINE_LIMIT = 2000  # tokens; the cost of attention grows with the square of the length


class Sentence(NamedTuple):
    """One sentence and its translation. One that was copied has no `result`."""

    line: int  # counted from 0
    text: str
    output: str
    source: list[int]  # the ids that the model read
    result: Hypothesis | None


def translate_lines(
    lines: Sequence[str],
    model: nn.Module,
    tokenizer: Tokenizer,
    info: ModelInfo,
    beam: int | None = None,
    first: int = 1,  # the number of the first line
) -> tuple[list[str], list[str]]:
    """Return one translation for each line, and a message for each doubtful one."""
    sentences = translate_sentences(lines, model, tokenizer, info, beam)
    doubts = [
        f"line {sentence.line + first} ({textwrap.shorten(sentence.text, 40)}) {reason}"
        for sentence in sentences
        if (reason := doubt(sentence, tokenizer, info))
    ]
    return join_lines(sentences, len(lines)), doubts


def translate_sentences(
    lines: Sequence[str],
    model: nn.Module,
    tokenizer: Tokenizer,
    info: ModelInfo,
    beam: int | None = None,
) -> list[Sentence]:
    """Cut lines into sentences, encode them, search, and decode.

    Every sentence starts as its own output. Those with something to translate go to
    `search_all` together, so that they can share batches.
    """
    sentences = [
        Sentence(index, text, text, [], None)
        for index, line in enumerate(lines)
        for sentence in split_sentences(line, info.languages[0])
        for text in set_apart(sentence, tokenizer)
    ]
    sources = {
        place: encode_source(sentence.text, model, tokenizer, info)
        for place, sentence in enumerate(sentences)
        if not is_copied(sentence.text, tokenizer)
    }
    how = search_options(info, beam)
    results = search_all(model, list(sources.values()), how, longest_useful(info))
    for (place, source), result in zip(sources.items(), results):
        sentences[place] = sentences[place]._replace(
            output=tokenizer.decode(result.ids), source=source, result=result
        )
    return sentences


def split_sentences(line: str, language: str) -> list[str]:
    """Cut a line into sentences, but not at "Dr." or "3.50". A blank line has none."""
    sentences = map(tidy, sentencex.segment(language, tidy(line)))
    return [sentence for sentence in sentences if sentence]


def set_apart(sentence: str, tokenizer: Tokenizer) -> list[str]:
    """Split off a last word of unseen symbols, such as an emoji, to be copied."""
    start, _, last = sentence.rpartition(" ")
    unknown = set(unseen(respell(last, tokenizer), tokenizer))
    symbols = start and set(last) == unknown and not any(map(str.isalnum, last))
    return [start, last] if symbols else [sentence]


def encode_source(
    text: str, model: nn.Module, tokenizer: Tokenizer, info: ModelInfo
) -> list[int]:
    """Return a sentence's ids: any prefix, such as T5's, the text, and the end."""
    ids = tokenizer.encode(info.prefix + respell(text, tokenizer))
    return [*ids, special_ids_of(model).end]


def join_lines(sentences: Sequence[Sentence], n_lines: int) -> list[str]:
    """Put the translated sentences back on their lines.

    A blank line stays blank, and `tidy` removes any line break that the model wrote, so
    there is exactly one output for each line.
    """
    outputs: list[list[str]] = [[] for _ in range(n_lines)]
    for sentence in sentences:
        outputs[sentence.line].append(tidy(sentence.output))
    return list(map(join_sentences, outputs))


def doubt(sentence: Sentence, tokenizer: Tokenizer, info: ModelInfo) -> str:
    """Return the end of a warning about a sentence, or "" if it needs none."""
    text, result = respell(sentence.text, tokenizer), sentence.result
    if result is None:  # copied punctuation needs no warning, but copied words do
        words = any(map(str.isalnum, text))
        return f"was copied: {odd_typing(text, tokenizer)}" if words else ""
    short = reason_to_doubt(sentence.source, result, info)
    short = short or lost_sentences(text, sentence.output, info.languages[0])
    reasons = "; ".join(filter(None, [odd_typing(text, tokenizer), short]))
    return reasons and f"may be {'incomplete' if short else 'wrong'}: {reasons}"


def check_lines(
    lines: Sequence[str], model: nn.Module, tokenizer: Tokenizer, first: int = 1
) -> None:
    """Refuse, by its number, the first line that cannot be translated."""
    limit, _, why = limits_of(model)
    if limit > LINE_LIMIT:
        limit, why = LINE_LIMIT, ""
    for number, line in enumerate(lines, start=first):
        if not isinstance(line, str):
            raise TypeError(f"line {number} is {type(line).__name__}, not str")
        require_text(line, f"line {number}")
        if (length := len(tokenizer.encode(tidy(line)))) > limit:
            raise ValueError(
                f"line {number} has {length} tokens, over the limit of {limit}{why}: "
                "break it into shorter lines"
            )
