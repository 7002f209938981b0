"""Translate each FILE.en with a T5, into FILE.de, line for line.

A line is left empty if the teacher cannot read it, or does not finish. A file that has
been translated is passed over, so the same command carries on after a stop, and
several copies of it can share the work.
"""

import argparse
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock, Timeout
from sources import read_lines, write_lines

from aiayn import Tokenizer, Translator
from aiayn.data.batching import batch_by_tokens
from aiayn.data.tokenizer import tidy
from aiayn.hardware import pick_device, pick_precision
from aiayn.interop.opening import published_name
from aiayn.interop.t5 import PREFIXES, t5_config, t5_tokenizer
from aiayn.models.t5 import T5
from aiayn.speed.cpu import tune_cpu
from aiayn.translator.dispatch import search_batch

IDS = T5.special_ids
# The ids of sources to those of translations, which are empty if they did not finish.
Search = Callable[[list[list[int]]], list[list[int]]]


def in_int8(name: str) -> tuple[Search, Tokenizer]:
    """Run a published T5 under CTranslate2, greedily and on one core."""
    import ctranslate2

    tokenizer = t5_tokenizer(name, t5_config(name).vocab_size)
    number = {p: n for n, p in enumerate(tokenizer.pieces(range(tokenizer.vocab_size)))}
    with TemporaryDirectory() as folder:
        converter = ctranslate2.converters.TransformersConverter(name)
        converter.convert(folder, quantization="int8", force=True)
        engine = ctranslate2.Translator(folder, intra_threads=1)

    def search(sources: list[list[int]]) -> list[list[int]]:
        results = engine.translate_batch(
            [tokenizer.pieces(ids) for ids in sources],
            beam_size=1,
            max_batch_size=64,
            max_decoding_length=128,
        )
        rows = (result.hypotheses[0] for result in results)
        return [[number[p] for p in row] if len(row) < 128 else [] for row in rows]

    return search, tokenizer


def in_pytorch(name: str, device: str) -> tuple[Search, Tokenizer]:
    """Run any T5 with our own search: greedy on a CPU, and with a beam on a GPU."""
    teacher, chosen = Translator.load(name, device=device), pick_device(device)
    model: Any = teacher.model
    model.special_ids = IDS._replace(unknown=IDS.pad)  # let the search write Ä and Ö
    if pick_precision(chosen) == "bf16":  # T5 overflows in fp16
        model.bfloat16()
    beam, max_tokens = (1, 2000) if chosen.type == "cpu" else (2, 80_000)
    how = replace(
        teacher.info.decoding, beam=beam, length_penalty="length", length_ratio=1.3
    )

    def search(sources: list[list[int]]) -> list[list[int]]:
        found: dict[int, list[int]] = {}
        for group in batch_by_tokens([(len(ids),) for ids in sources], max_tokens):
            results = search_batch(model, how, [sources[index] for index in group])
            found.update(zip(group, (r.ids if r.finished else [] for r in results)))
        return [found[index] for index in range(len(sources))]

    return search, teacher.tokenizer


def load_teacher(name: str, device: str) -> tuple[Search, Tokenizer]:
    """Use CTranslate2 where it can be used, since on a CPU it is far faster."""
    published = published_name(name)
    if published and pick_device(device).type == "cpu":
        return in_int8(published)
    return in_pytorch(name, device)


def with_umlauts(text: str) -> str:
    """Put back Ä and Ö, which T5's vocabulary lacks and writes as its unknown token."""
    text = re.sub(r"(?:^| )⁇ (?=sterr|l(?!te)|ff|ko|rt|fen|stl)", "Ö", text)
    return re.sub(r"(?:^| )⁇ (?=[b-df-hk-np-z]|ußer|ugl)", "Ä", text)


def translate(teacher: tuple[Search, Tokenizer], lines: list[str]) -> list[str]:
    search, tokenizer = teacher
    sources = [[*tokenizer.encode(PREFIXES["de"] + line), IDS.end] for line in lines]
    return [
        "" if IDS.unknown in source else tidy(with_umlauts(tokenizer.decode(ids)))
        for source, ids in zip(sources, search(sources))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--device", default="auto")
    args = parser.parse_args()
    tune_cpu()
    teacher = load_teacher(args.model, args.device)
    for path in args.files:
        out, began = path.with_suffix(".de"), time.monotonic()
        with suppress(Timeout), FileLock(path.with_suffix(".lock"), timeout=0):
            if not out.exists():
                write_lines(out, translate(teacher, read_lines(path)))
                print(f"{out.name}: {time.monotonic() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main()
