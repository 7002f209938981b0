"""Cut lines into sentences, translate those, and join them again."""

import textwrap
from collections.abc import Sequence
from itertools import islice

from torch import nn

from aiayn.checks import require_text
from aiayn.data.tokenizer import Tokenizer
from aiayn.storage.model_folder import ModelInfo
from aiayn.translator.clauses import join, split_sentences
from aiayn.translator.dispatch import search_options
from aiayn.translator.sentences import Sentence, translate_sentences

LINE_LIMIT = 2_000_000  # characters


def translate_lines(
    lines: Sequence[str],
    model: nn.Module,
    tokenizer: Tokenizer,
    info: ModelInfo,
    beam: int | None = None,
    first: int = 1,  # the number of the first line
) -> tuple[list[str], list[str]]:
    """Return one translation for each line, and a message for each doubt."""
    traced = trace_lines(lines, model, tokenizer, info, beam)
    doubts = [
        f"line {number} ({textwrap.shorten(sentence.typed[:200], 40)}) {sentence.doubt}"
        for number, (_, sentences) in enumerate(traced, start=first)
        for sentence in sentences
        if sentence.doubt
    ]
    return [output for output, _ in traced], doubts


def trace_lines(
    lines: Sequence[str],
    model: nn.Module,
    tokenizer: Tokenizer,
    info: ModelInfo,
    beam: int | None = None,
) -> list[tuple[str, list[Sentence]]]:
    """Return each line's translation, and what became of each of its sentences.

    The sentences of all the lines are translated together, so that they share batches.
    A blank line stays blank, and no translation holds a line break.
    """
    how, language = search_options(info, beam), info.languages[0]
    cut = [split_sentences(line, language) for line in lines]
    texts = [text.strip() for parts in cut for text in parts]
    done = iter(translate_sentences(texts, model, tokenizer, info, how))
    traced = []
    for parts in cut:
        own = list(islice(done, len(parts)))
        outputs, sentences = [each[0] for each in own], [each[1] for each in own]
        traced.append((join(parts, outputs), sentences))
    return traced


def check_lines(lines: Sequence[str], first: int = 1) -> None:
    """Refuse, by its number, the first line that cannot be translated."""
    for number, line in enumerate(lines, start=first):
        if not isinstance(line, str):
            raise TypeError(f"line {number} is {type(line).__name__}, not str")
        if len(line) > LINE_LIMIT:
            raise ValueError(
                f"line {number} has {len(line):,} characters, over the limit of "
                f"{LINE_LIMIT:,}: break it into shorter lines"
            )
        require_text(line, f"line {number}")
