"""Time and weigh `aiayn train` on a generated corpus of any size (Linux only).

Run `python -m benchmarks.large_corpus 4500000` for the size of WMT14. The text has that
corpus's rough shape: about 25 words a sentence, drawn by Zipf's law from a million
words on each side, with some letters outside ASCII.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

N_WORDS = 1_000_000


def invent_words(rng: np.random.Generator, vowels: str) -> np.ndarray:
    """Spell each rank in syllables, so that common words are short."""
    syllables = [c + v for c in "bcdfghklmnprstvwz" for v in vowels]
    endings = ["", "", "n", "s", "r", "t", "ng", "st", "ch"]
    rng.shuffle(syllables)
    words = []
    for rank in range(N_WORDS):
        word, rest = "", rank + 1
        while rest:
            rest, digit = divmod(rest, len(syllables))
            word += syllables[digit] + endings[(rank + digit) % len(endings)]
        words.append(word)
    return np.array(words, dtype=object)


def write_corpus(prefix: Path, n_pairs: int) -> None:
    rng = np.random.default_rng(0)
    lengths = rng.gamma(3.5, 7, n_pairs).astype(int) + 1
    for language, vowels in [("en", "aeiouy"), ("de", "aeiouäöü")]:
        words = invent_words(rng, vowels)
        with Path(f"{prefix}.{language}").open("w", encoding="utf-8") as file:
            for some in np.array_split(lengths, n_pairs // 50_000 + 1):
                ends = (
                    np.ceil(some * rng.uniform(0.8, 1.2, len(some)))
                    .astype(int)
                    .cumsum()
                )
                ranks = (N_WORDS ** rng.random(ends[-1])).astype(int) - 1  # Zipf's law
                text, starts = words[ranks].tolist(), [0, *ends.tolist()]
                file.writelines(
                    f"{' '.join(text[a:b])}.\n" for a, b in zip(starts, starts[1:])
                )


def measure(folder: Path, steps: int) -> dict[str, float]:
    """Preparation is all that happens before the first step is logged."""
    run, log = folder / "run", folder / "run/metrics.jsonl"
    command = [sys.executable, "-m", "aiayn", "train", str(folder / "text"), "--quiet"]
    command += ["--out", str(run), "--steps", str(steps), "--set", "log_every=1"]
    began = time.perf_counter()
    environment = os.environ | {"XDG_CACHE_HOME": str(folder)}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None and not (log.exists() and log.stat().st_size):
            time.sleep(0.2)
        seconds = time.perf_counter() - began
    if process.returncode:
        raise SystemExit(process.returncode)
    record = json.loads((run / "run.json").read_text())
    return {
        "pairs": record["pairs"]["train"],
        "text_gb": round(sum(p.stat().st_size for p in folder.glob("text.*")) / 1e9, 2),
        "cache_gb": round(
            sum(p.stat().st_size for p in folder.glob("aiayn/*/*/*")) / 1e9, 2
        ),
        "preparation_seconds": round(seconds),
        "peak_gb": round(
            resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9, 2
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=int)
    parser.add_argument("--steps", type=int, default=200)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        write_corpus(Path(name, "text"), args.pairs)
        print(json.dumps(measure(Path(name), args.steps)))


if __name__ == "__main__":
    main()
