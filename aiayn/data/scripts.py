"""What depends on a text's script, or writing system: how it is scored."""

import unicodedata
import warnings
from collections.abc import Sequence

import regex

HAN = r"\p{Script=Han}"
HAN_AND_KANA = HAN + r"\p{Script=Hiragana}\p{Script=Katakana}"
UNSPACED = HAN_AND_KANA + "".join(
    rf"\p{{Script={name}}}" for name in ("Thai", "Lao", "Khmer", "Myanmar", "Tibetan")
)


def share_of(scripts: str, texts: Sequence[str]) -> float:
    """Return the share of some texts that is written in these scripts.

    A word of a script with spaces counts as much as one character of a script without,
    so an English name does not outweigh the Chinese sentence that quotes it.
    """
    text = " ".join(texts)
    units = regex.findall(rf"(?V1)[{UNSPACED}]|[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+", text)
    return len(regex.findall(f"[{scripts}]", text)) / max(1, len(units))


def has_spaces(texts: Sequence[str]) -> bool:
    """Say whether the texts' script puts spaces between its words."""
    return share_of(UNSPACED, texts) < 0.5


BLEU_TOKENIZERS = ("13a", "zh", "char", "intl", "none")  # those that need no download


def bleu_tokenizer(references: Sequence[str]) -> str:
    """Return the name of sacreBLEU's tokenizer for the script of these references.

    The usual "13a" takes a whole Chinese sentence for one word, so that a perfect
    translation scores 0. "zh" makes a token of each Chinese character and leaves Latin
    words whole, and "char" makes one of every character. Only the references decide, so
    that all systems are scored alike on one test set.
    """
    if has_spaces(references):
        return "13a"
    chinese = share_of(HAN, references) > 0.9 * share_of(UNSPACED, references)
    return "zh" if chinese else "char"


def warn_of_decomposed(outputs: Sequence[str], references: Sequence[str]) -> None:
    """Warn if references spell their accents in another way than the outputs.

    Unicode can spell ä as one character, as our models do, or as a and a pair of dots.
    The two look the same and do not match, and we never alter references.
    """
    odd = sum(
        unicodedata.is_normalized("NFC", output)
        and not unicodedata.is_normalized("NFC", reference)
        for output, reference in zip(outputs, references)
    )
    if odd:
        warnings.warn(
            f"{odd} of {len(references)} references have decomposed accents or other "
            "text that is not in Unicode's NFC form, which lowers BLEU and chrF: "
            "normalise the references to NFC",
            stacklevel=3,
        )
