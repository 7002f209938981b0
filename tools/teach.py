"""Translate English text with T5, to make training pairs for a smaller model.

    python tools/teach.py ENGLISH --out distillation/teacher

ENGLISH is a folder with the files that `TEACHERS` names, one sentence to a line.
Each file is shuffled and cut into shards, and each shard is written whole, as JSON
Lines of {"en": ..., "de": ...}. The same command carries on after a stop.
"""

import argparse
import gzip
import json
import random
import time
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

import ctranslate2
from transformers import AutoTokenizer

# T5-base is 3 BLEU better and a third as fast, so the long sentences get T5-small.
TEACHERS = {
    "tatoeba": "google-t5/t5-base",
    "common-voice": "google-t5/t5-base",
    "dialogues": "google-t5/t5-small",
    "wikipedia": "google-t5/t5-small",
}
PREFIX = "translate English to German: "
SHARD = 2000  # sentences


@cache
def load_teacher(name: str, out: Path, workers: int) -> tuple[Any, Any]:
    """Return a T5 under CTranslate2 in int8, and its tokenizer."""
    folder = out / "engines" / name.rpartition("/")[2]
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        converter = ctranslate2.converters.TransformersConverter(name)
        converter.convert(str(partial), quantization="int8", force=True)
        partial.rename(folder)
    engine = ctranslate2.Translator(str(folder), inter_threads=workers, intra_threads=1)
    return engine, AutoTokenizer.from_pretrained(name)


def translate(engine: Any, tokenizer: Any, sentences: list[str]) -> list[str]:
    """Translate by greedy search."""
    ids = tokenizer([PREFIX + sentence for sentence in sentences]).input_ids
    results = engine.translate_batch(
        [tokenizer.convert_ids_to_tokens(row) for row in ids],
        beam_size=1,
        max_batch_size=64,
        max_decoding_length=128,
    )
    rows = [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results]
    return tokenizer.batch_decode(rows)  # which keeps <unk>, for a filter to see


def shards(english: Path, source: str) -> list[tuple[str, int, list[str]]]:
    """Cut one file's distinct sentences into numbered shards, the same every time."""
    with gzip.open(english / f"{source}.txt.gz", "rt", encoding="utf-8") as file:
        sentences = sorted({line.strip() for line in file} - {""})
    random.Random(0).shuffle(sentences)
    starts = range(0, len(sentences), SHARD)
    return [(source, n, sentences[at : at + SHARD]) for n, at in enumerate(starts)]


def main() -> None:
    parser = argparse.ArgumentParser(description="Translate English text with T5.")
    parser.add_argument("english", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--workers", type=int, default=1, help="one core each")
    arguments = parser.parse_args()
    (arguments.out / "engines").mkdir(parents=True, exist_ok=True)
    # The files take turns, so that a job that is stopped early has some of each.
    for turn in zip_longest(*(shards(arguments.english, name) for name in TEACHERS)):
        for source, number, sentences in filter(None, turn):
            path = arguments.out / f"{source}-{number:03}.jsonl"
            if path.exists():
                continue
            teacher = load_teacher(TEACHERS[source], arguments.out, arguments.workers)
            began = time.monotonic()
            pairs = zip(sentences, translate(*teacher, sentences))
            lines = [json.dumps({"en": en, "de": de}) + "\n" for en, de in pairs]
            partial = path.with_suffix(".partial")
            partial.write_text("".join(lines), encoding="utf-8")
            partial.rename(path)
            print(f"{path.name}: {time.monotonic() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main()
