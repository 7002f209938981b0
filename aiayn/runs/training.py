# Do not edit: tools/export.py writes this file from book/appendix_runs.ipynb.
"""Train a translator, from raw text to a run folder."""

import os
import platform
import sys
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import torch

from aiayn.data.corpora import Corpus, CorpusSpec, load_corpus
from aiayn.layers.cpu import keep_freed_memory
from aiayn.runs.folder import Request, claim, stored_settings
from aiayn.runs.log import Log
from aiayn.runs.preparation import count_steps, make_trainer, prepare
from aiayn.runs.presets import resolve_settings
from aiayn.runs.run import Run
from aiayn.runs.settings import Settings, parse_changes
from aiayn.runs.signals import held_signals
from aiayn.runs.validation import Validator
from aiayn.storage.files import FORMAT_VERSION, read_versioned, write_json, write_whole
from aiayn.storage.model_folder import Model, ModelInfo, hash_tokenizer, load_tokenizer
from aiayn.training.hardware import pick_device
from aiayn.translator import Translator

__all__ = ["announce", "carry_out", "describe", "set_up", "train"]


def set_up(
    folder: Path, corpus: Corpus, settings: Settings, device: torch.device
) -> Run:
    """Build everything that a run needs. This writes nothing."""
    tokenizer, path = None, folder / "tokenizer.model"
    if path.exists() or (folder / "checkpoint").exists():
        record = read_versioned(folder / "run.json")
        tokenizer = load_tokenizer(path, record.get("tokenizer_sha256", ""))
    data = prepare(corpus, settings, tokenizer)
    steps = count_steps(data.train, settings)
    trainer = make_trainer(data, settings, steps, device)
    ratios = sorted(len(target) / len(source) for source, target in data.train)
    info = ModelInfo(
        languages=corpus.languages,
        decoding=settings.decoding(),
        corpus_sha256=corpus.fingerprint(),
        longest_source=max(len(source) for source, _ in data.train),
        low_ratio=ratios[len(ratios) // 100],
    )
    translator = Translator(cast(Model, trainer.model), data.tokenizer, info)
    return Run(trainer, translator, Validator(folder, data, settings, steps))


def describe(run: Run, request: Request, corpus: Corpus) -> dict[str, Any]:
    """Return the contents of run.json for a run that has not finished."""
    data, device = run.validator.data, run.trainer.device
    card = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    return {
        "format_version": FORMAT_VERSION,
        "finished": False,
        **asdict(request),
        "settings": asdict(run.validator.settings),
        "tokenizer_sha256": hash_tokenizer(data.tokenizer.model_file),
        "steps": run.validator.steps,
        "parameters": sum(weight.numel() for weight in run.trainer.model.parameters()),
        "pairs": {
            "train": len(data.train),
            "validation": len(data.validation),
            "empty": corpus.n_empty,
            "too_long": data.n_too_long,
        },
        "hardware": {
            "device": card,
            "precision": run.trainer.precision,
            "threads": torch.get_num_threads(),
            "machine": platform.machine(),
            "torch": str(torch.__version__),
        },
    }


def announce(record: dict[str, Any], start: int) -> str:
    """Say in two lines what is about to happen."""
    pairs, hardware = record["pairs"], record["hardware"]
    return (
        f"{pairs['train']:,} training pairs and {pairs['validation']:,} for validation;"
        f" left out {pairs['empty']:,} empty and {pairs['too_long']:,} too long.\n"
        f"{f'Resuming at step {start:,}:' if start else 'Training'} "
        f"{record['parameters']:,} parameters for {record['steps']:,} steps "
        f"on {hardware['device']} in {hardware['precision']}."
    )


def carry_out(run: Run, record: dict[str, Any], *, quiet: bool) -> None:
    """Write the record, train, and write the result."""
    folder, start = run.validator.folder, run.trainer.step
    write_json(folder / "run.json", record)
    write_whole(folder / "tokenizer.model", run.translator.tokenizer.model_file)
    keep_freed_memory()
    # Validation sets the thread count, and the first time that is done it can change
    # how products round. Do it now, so that a resumed run rounds like an unbroken one.
    torch.set_num_threads(torch.get_num_threads())
    log = Log(folder, start, record["steps"], quiet=quiet)
    with held_signals() as signals, closing(log):
        log.say(announce(record, start))
        finished = run.finish(log, signals)
        if finished:
            result = {"best": run.validator.best, "seconds": round(run.seconds, 1)}
            write_json(folder / "run.json", record | result | {"finished": True})
    if not finished:
        raise KeyboardInterrupt  # the signal's own handler chose not to end the program


def train(
    corpus: CorpusSpec,
    out: str | os.PathLike[str],
    *,
    preset: str | None = None,
    src: str | None = None,
    tgt: str | None = None,
    encoding: str = "utf-8",
    device: str = "auto",
    quiet: bool = False,
    **settings: Any,
) -> Translator:
    """Train a translator in the folder `out`, and return its best model (chapter 20).

    `corpus` is "espancanese", "multi30k", "opus_books", the prefix of two aligned
    files, or a list of (source, target) pairs. Other keywords, such as `steps=500`,
    change the preset's settings. Repeating a call resumes a run that was stopped.
    """
    text = load_corpus(corpus, src=src, tgt=tgt, encoding=encoding)
    preset = preset or ("toy" if text.name == "espancanese" else "quick")
    resolved, chosen_device = resolve_settings(preset, settings), pick_device(device)
    text.split("train")  # refuses a corpus that is too small
    about = {
        "name": Path(text.name).name,
        "languages": text.languages,
        "sha256": text.fingerprint(),
    }
    request = Request(preset, parse_changes(settings), resolved, about)
    folder = Path(out).expanduser()
    with claim(folder):
        finished = False
        if (folder / "run.json").exists():
            resolved = stored_settings(folder, request)
            finished = read_versioned(folder / "run.json").get("finished", True)
        if not finished:
            run = set_up(folder, text, resolved, chosen_device)
            carry_out(run, describe(run, request, text), quiet=quiet)
        elif not quiet:
            print(f"{folder} has already finished, and is unchanged.", file=sys.stderr)
    return Translator.load(folder, device=device)
