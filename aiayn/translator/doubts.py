"""Signs that a translation may be wrong or incomplete.

A reader who needs a translation cannot tell that a fluent one has lost half of its
source. These signs are cheap to look for, and do not catch every mistake.
docs/results.md says how often they appear on ordinary sentences.
"""

import re

import sentencex

from aiayn.data.tokenizer import Tokenizer
from aiayn.decoding.search import Hypothesis
from aiayn.special_ids import UNKNOWN
from aiayn.storage.model_folder import ModelInfo
from aiayn.translator.typography import unseen


def odd_typing(text: str, tokenizer: Tokenizer) -> str:
    """Say what is strange to the model about a source, or return "" if nothing is.

    To a model, words in capitals are other words. It has not learned them if they break
    into far more tokens than the same words in lower case.
    """
    if characters := unseen(text, tokenizer):
        return f"the model has never seen {characters[:10]!r}"
    if sum(map(str.isupper, text)) >= 3:
        typed, usual = (len(tokenizer.encode(t)) for t in (text, text.capitalize()))
        if typed >= 1.5 * usual:
            return "the model has not learned these words in capitals"
    return ""


def reason_to_doubt(source: list[int], result: Hypothesis, info: ModelInfo) -> str:
    """Say why a translation may be incomplete, or return "" if nothing suggests so."""
    read, written = len(source) - 1, len(result.ids)  # neither counts the end token
    if UNKNOWN in source[:-1]:  # only a vocabulary of whole words can give this
        return "it holds a word that the model does not know"
    if not result.finished:
        return f"it was cut off at the limit of {written} tokens"
    if 0 < info.longest_source < len(source):
        return f"the model never trained on a sentence as long as {read} tokens"
    # 99 in 100 training pairs had a ratio of lengths above `low_ratio`.
    shortest = 0.95 * info.low_ratio * len(source)
    if written == 0 or (read >= 10 and written + 1 < shortest):
        return f"{read} tokens became only {written}"
    return ""


INNER_STOP = re.compile(r"[.!?…]\W*\s\W*\w|[。！？।؟]\W*\w")
PLAIN_STOP = re.compile(r"\s(\w\w+)[.!?]\W*\s\W*(\w)")


def lost_sentences(text: str, output: str, language: str) -> str:
    """Say if a translation has fewer sentences than its source.

    `sentencex` keeps a quotation whole, and takes "no." for an abbreviation, so one
    text may still hold several sentences. We count again without the quotation marks,
    and also count a stop between a lower-case word and a capital. In the translation
    any stop counts, to keep false alarms rare.
    """
    if not INNER_STOP.search(text):
        return ""
    unquoted = re.sub(r"[\"“”„«»]|(?<!\w)['‘]|['’](?!\w)", "", text)
    stops = [w.islower() and after.isupper() for w, after in PLAIN_STOP.findall(text)]
    read = max(len(sentencex.segment(language, unquoted)), 1 + sum(stops))
    written = 1 + len(INNER_STOP.findall(output))
    return f"{read} sentences became only {written}" if written < read else ""
