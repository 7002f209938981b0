"""What depends on a text's script: how it is cut for scoring, and joined."""

import unicodedata
import warnings
from collections.abc import Sequence

import regex

HAN = r"\p{Han}"
HAN_AND_KANA = HAN + r"\p{Hiragana}\p{Katakana}"
UNSPACED = HAN_AND_KANA + r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"


def share_of(scripts: str, texts: Sequence[str]) -> float:
    """Return the share of some texts that is written in these scripts."""
    text = " ".join(texts)
    units = regex.findall(rf"(?V1)[{UNSPACED}]|[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+", text)
    return len(regex.findall(f"[{scripts}]", text)) / max(1, len(units))


def has_spaces(texts: Sequence[str]) -> bool:
    """Say whether the texts' script puts spaces between its words."""
    return share_of(UNSPACED, texts) < 0.5


BLEU_TOKENIZERS = ("13a", "zh", "char", "intl", "none")  # those that need no download


def bleu_tokenizer(references: Sequence[str]) -> str:
    """Return the name of sacreBLEU's tokenizer for the script of these references."""
    if has_spaces(references):
        return "13a"
    chinese = share_of(HAN, references) > 0.9 * share_of(UNSPACED, references)
    return "zh" if chinese else "char"


def warn_of_decomposed(outputs: Sequence[str], references: Sequence[str]) -> None:
    """Warn if references spell their accents in another way than the outputs."""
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


def join_sentences(sentences: Sequence[str]) -> str:
    """Put sentences on one line, as their script does."""
    between = "" if share_of(HAN_AND_KANA, sentences) >= 0.5 else " "
    return between.join(filter(None, sentences))
