"""Write the packaged models as scripts, for the playground to load in a browser.

A page that is opened from a disk may not fetch data, but it may run a script. So each
file is one statement, which leaves its data on the tag that loaded it.
"""

import base64
import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from aiayn import Transformer, Translator

from .browser_text import text_rules

MODELS = ("everyday", "toy")
PART = 2**18  # weights in one file; the page stands still while it unpacks them
# All that aiayn/playground/model.js and search.js can run.
DESIGN = {
    "norm": "pre",
    "positions": "sinusoidal",
    "tie_embeddings": True,
    "length_penalty": "length",
}


def check_design(translator: Translator) -> dict[str, Any]:
    """Return a model's settings, unless the page would run it wrongly."""
    model = translator.model
    if type(model) is not Transformer:
        raise ValueError(f"the browser runs a Transformer, not {type(model).__name__}")
    settings = asdict(model.config) | asdict(translator.info.decoding)
    for key, wanted in DESIGN.items():
        if settings[key] != wanted:
            raise ValueError(f"the browser needs {key} {wanted}, not {settings[key]}")
    for key in ("vocab_size", "d_model", "d_ff"):
        if settings[key] % 4:
            raise ValueError(f"the browser needs {key} to be a multiple of 4")
    return settings


def write_script(folder: Path, name: str, data: dict[str, Any]) -> Path:
    """Write one file, named by its contents so that no cache can mix two versions."""
    script = f"document.currentScript.payload = {json.dumps(data)};\n".encode()
    path = folder / f"{name}-{hashlib.sha256(script).hexdigest()[:12]}.js"
    path.write_bytes(script)
    return path


def write_model(name: str, translator: Translator, folder: Path) -> dict[str, Any]:
    """Write a model's files, and return its `Card`: aiayn/playground/globals.d.ts."""
    settings = check_design(translator)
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
        "length_ratio": info.decoding.length_ratio,
    }
    paths = [write_script(folder, name, about | text_rules(translator))]
    for at in range(0, end, PART):
        text = base64.b64encode(numbers[at : at + PART].tobytes()).decode()
        paths.append(write_script(folder, name, {"at": at, "base64": text}))
    return {
        "sizes": settings,
        "parameters": end,
        "beam": info.decoding.beam,
        "files": [path.name for path in paths],
        "bytes": sum(path.stat().st_size for path in paths),
    }


def write_models(folder: Path) -> dict[str, dict[str, Any]]:
    """Write every model that the page offers, and return their cards."""
    return {
        name: write_model(name, Translator.load(name, device="cpu"), folder)
        for name in MODELS
    }
