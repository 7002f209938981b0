"""Time our `Translator`, from text to text."""

import time
from pathlib import Path

from aiayn import Translator
from aiayn.speed.cpu import tune_cpu


def main(
    folder: str, model: str, device: str, split: str = "test", count: int | None = None
) -> dict[str, float]:
    lines = (Path(folder) / f"{split}.txt").read_text("utf-8").splitlines()[:count]
    tune_cpu()  # as the command does
    translator = Translator.load(model, device=device)
    translator.translate(lines[:1000], beam=5)  # to warm up
    began = time.perf_counter()
    translator.translate(lines, beam=5)
    seconds = time.perf_counter() - began
    return {"rate": len(lines) / seconds, "seconds": seconds}
