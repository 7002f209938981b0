"""Train one of our presets, and find when it reached a BLEU on validation."""

import copy
import time
from typing import Any

import torch

from aiayn import Translator
from aiayn.corpora.loading import load_corpus
from aiayn.runs.preparation import make_trainer, prepare
from aiayn.runs.presets import resolve_settings
from aiayn.speed.cpu import tune_cpu
from benchmarks.workers.checkpoints import N_CHECKPOINTS, reached


def main(
    corpus: str, goal: float, preset: str, **changes: Any
) -> dict[str, float | None]:
    tune_cpu()
    text, settings = load_corpus(corpus), resolve_settings(preset, changes)
    data = prepare(text, settings, None)
    trainer = make_trainer(data, settings, settings.steps, torch.device("cpu"))
    every = max(1, settings.steps // N_CHECKPOINTS)
    seconds, models, began = {}, {}, time.perf_counter()
    for step in trainer.run(settings.steps):
        if (settings.steps - step.number) % every == 0:
            seconds[step.number] = time.perf_counter() - began
            models[step.number] = copy.deepcopy(trainer.model)

    def bleu_at(step: int) -> float:
        translator = Translator(models[step], data.tokenizer)
        return translator.evaluate(data.validation_text, beam=1).bleu

    return reached(seconds, bleu_at, goal)
