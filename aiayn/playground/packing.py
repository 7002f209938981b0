"""Pack a model as the data that the JavaScript reads, which globals.d.ts describes."""

import base64
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import babel
import torch

from aiayn.playground.reference import check_runs_in_page
from aiayn.playground.text_rules import text_rules
from aiayn.translator import Translator
from aiayn.translator.locales import locale_of

PART = 2**18  # weights in one part; the page stands still while it unpacks them


def pack(
    translator: Translator, lexicon: Sequence[str] = ()
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Return a model's `Card`, and its parts: `About`, and then the weights.

    The caller stores the parts, and gives the card their names as `files`.
    """
    check_runs_in_page(translator)
    model, tokenizer, info = translator.parts()
    spans, end = {}, 0
    for key, weight in model.named_parameters():
        spans[key] = (end, end := end + weight.numel())
    weights = torch.nn.utils.parameters_to_vector(model.parameters()).detach()
    half = weights.half().float().equal(weights)  # only where nothing is lost
    numbers = weights.numpy().astype("<f2" if half else "<f4")
    about = {
        "pieces": tokenizer.pieces(range(tokenizer.vocab_size)),
        "spans": spans,
        "half": half,
        "lexicon": lexicon,
    }
    parts = [about | text_rules(translator)]
    for at in range(0, end, PART):
        text = base64.b64encode(numbers[at : at + PART].tobytes()).decode()
        parts.append({"at": at, "base64": text})
    config: Any = model.config
    codes = [locale_of(name).language for name in info.languages]
    source, target = map(babel.Locale("en").languages.get, codes, info.languages)
    card = {
        "from": source,
        "to": target,
        "codes": codes,
        "examples": [],
        "sizes": asdict(config) | asdict(info.decoding),
        "parameters": end,
        "bytes": 0,
    }
    return card, parts
