"""Train a translator, from raw text to a run folder."""

import os
import platform
import sys
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from aiayn.corpora.loading import CorpusSpec, load_corpus
from aiayn.corpora.splits import Corpus
from aiayn.data.token_file import sizes_of
from aiayn.data.tokenizer import Tokenizer
from aiayn.interop.opening import prefix_to_train
from aiayn.models.interface import special_ids_of
from aiayn.runs.folder import Request, claim, stored_settings
from aiayn.runs.follower import Plan, follow
from aiayn.runs.limits import check_limits
from aiayn.runs.log import Log
from aiayn.runs.origin import Origin, vocabulary_settings
from aiayn.runs.preparation import count_steps, learn_vocabulary, make_trainer, prepare
from aiayn.runs.presets import resolve_settings
from aiayn.runs.run import Run
from aiayn.runs.settings import parse_changes
from aiayn.runs.signals import held_signals
from aiayn.runs.validation import Validator
from aiayn.speed.cpu import keep_few_kernels, keep_freed_memory
from aiayn.storage.architectures import BUILT_IN
from aiayn.storage.files import FORMAT_VERSION, read_versioned, write_json, write_whole
from aiayn.storage.model_folder import (
    ModelInfo,
    OtherCode,
    hash_tokenizer,
    load_model,
    load_tokenizer,
    pack_model,
)
from aiayn.storage.tokenizer_file import end_id
from aiayn.storage.weights import buffer_names, fill, tensors_of
from aiayn.training.distributed import Team, join_team
from aiayn.translator import Translator


def require_same_code(folder: Path) -> None:
    try:
        load_model(folder)
    except OtherCode:
        raise
    except (ValueError, OSError):
        pass  # damaged weights do not stop a run, whose checkpoint has its own


def set_up(
    folder: Path,
    corpus: Corpus,
    request: Request,
    origin: Origin | None,
    team: Team,
    device: torch.device,
    tokenizer: Tokenizer | None = None,
) -> Run:
    """Build everything that a run needs. This writes nothing to the folder."""
    settings, path = request.settings, folder / "tokenizer.model"
    if path.exists() or (folder / "checkpoint").exists():
        record = read_versioned(folder / "run.json")
        tokenizer = load_tokenizer(path, record.get("tokenizer_sha256", ""))
    elif origin:
        tokenizer = origin.tokenizer
    elif not tokenizer:
        may_grow = "vocab_size" not in request.changes
        tokenizer = learn_vocabulary(corpus, settings, may_grow=may_grow)
    prefix = prefix_to_train(origin.info, corpus.languages) if origin else ""
    data = prepare(corpus, settings, tokenizer, prefix)
    steps = count_steps(data.train, settings)
    trainer = make_trainer(data, settings, steps, device, team)
    if origin:
        fill(trainer.model, tensors_of(origin.model), buffer_names(origin.model))
    elif (end := special_ids_of(trainer.model).end) != end_id(tokenizer):
        raise ValueError(
            f"the architecture {settings.architecture} ends a sentence with id {end}, "
            f"and this tokenizer with id {end_id(tokenizer)}: use a tokenizer and an "
            "architecture that belong together, or --init"
        )
    if settings.architecture not in BUILT_IN:
        pack_model(trainer.model)
    if (folder / "config.json").exists():
        require_same_code(folder)
    sources, targets = sizes_of(data.train).T
    sources = sources + len(data.prefix)
    info = ModelInfo(
        languages=corpus.languages,
        decoding=settings.decoding(),
        corpus_sha256=corpus.fingerprint(),
        longest_source=max(
            int(sources.max()), origin.info.longest_source if origin else 0
        ),
        low_ratio=float(np.sort(targets / sources)[len(sources) // 100]),
        columns=tuple(request.corpus["columns"]),
        seen_sha256=request.corpus.get("seen_sha256", ""),
        prefix=prefix,
    )
    translator = Translator(trainer.model, data.tokenizer, info)
    return Run(trainer, translator, Validator(folder, data, settings, steps))


def brief(team: Team, run: Run) -> None:
    """Send the followers their plan, and wait until they are ready."""
    settings = replace(run.validator.settings, precision=run.trainer.precision)
    saved = run.path.read_bytes() if team.size > 1 and run.path.exists() else b""
    model, tokenizer, info = run.translator.parts()
    buffers = {name: model.get_buffer(name).cpu() for name in buffer_names(model)}
    steps = run.validator.steps
    team.share(Plan(settings, steps, tokenizer.model_file, info, saved, buffers))
    team.wait()


def describe(run: Run, request: Request, corpus: Corpus, team: Team) -> dict[str, Any]:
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
            "processes": team.size,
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
        f"on {hardware['device']} in {hardware['precision']}"
        + (f", in {n} processes." if (n := hardware["processes"]) > 1 else ".")
    )


def carry_out(run: Run, record: dict[str, Any], team: Team, *, quiet: bool) -> None:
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
        finished = run.finish(log, signals, team)
        if finished:
            result = {"best": run.validator.best, "seconds": round(run.seconds, 1)}
            write_json(folder / "run.json", record | result | {"finished": True})
        team.wait()
    if not finished:
        raise KeyboardInterrupt  # the signal's own handler chose not to end the program


def lead(
    folder: Path,
    corpus: Corpus,
    request: Request,
    origin: Origin | None,
    team: Team,
    device: torch.device,
    *,
    quiet: bool,
    tokenizer: Tokenizer | None = None,
) -> None:
    """Start or resume the run in `folder`."""
    with claim(folder):
        if (folder / "run.json").exists():
            request = replace(request, settings=stored_settings(folder, request))
            if read_versioned(folder / "run.json").get("finished", True):
                team.share(None)
                if not quiet:
                    print(
                        f"{folder} has already finished, and is unchanged.",
                        file=sys.stderr,
                    )
                return
        if not quiet:
            print(f"Reading {corpus.describe()}", file=sys.stderr)
        run = set_up(folder, corpus, request, origin, team, device, tokenizer)
        brief(team, run)
        carry_out(run, describe(run, request, corpus, team), team, quiet=quiet)


def validated_on(corpus: Corpus, other: Corpus) -> Corpus:
    """Return a corpus with another's pairs as its validation split."""
    held_out = other.split("all" if "all" in other.readers else "validation")
    readers = {**corpus.readers, "validation": held_out.copy}
    if "all" in readers:
        readers |= {"train": readers["all"], "test": list}
    layout = filter(None, [corpus.layout, f"validation on {other.describe()}"])
    return replace(corpus, readers=readers, layout="; ".join(layout))


def fixed_by(
    origin: Origin | None, tokenizer: Tokenizer | None, changes: dict[str, Any]
) -> dict[str, Any]:
    """Return the settings that an --init model or a given tokenizer decides."""
    if tokenizer is None:
        return origin.fixed_settings() if origin else {}
    if not hasattr(tokenizer, "model_file"):
        raise TypeError(f"tokenizer must be an aiayn.Tokenizer, not {tokenizer!r}")
    if origin and origin.tokenizer.model_file != tokenizer.model_file:
        raise ValueError(
            "the --init model needs its own tokenizer, and this is another"
        )
    fixed = vocabulary_settings(tokenizer)
    for name, value in parse_changes(
        {n: changes[n] for n in fixed if n in changes}
    ).items():
        if value != fixed[name]:
            raise ValueError(f"{name} cannot change: the tokenizer has {fixed[name]}")
    return origin.fixed_settings() if origin else fixed


def train(
    corpus: CorpusSpec,
    out: str | os.PathLike[str],
    *,
    preset: str | None = None,
    init: str | os.PathLike[str] | None = None,
    tokenizer: Tokenizer | None = None,
    validation: CorpusSpec | None = None,
    src: str | None = None,
    tgt: str | None = None,
    encoding: str = "utf-8",
    device: str = "auto",
    quiet: bool = False,
    **settings: Any,
) -> Translator:
    """Train a translator in the folder `out`, and return its best model (chapter 20).

    `corpus` is a name such as "multi30k", a table file, the prefix of two aligned
    files, "hf:ID", or a list of (source, target) pairs. `init` is a model to fine-tune,
    such as "bundled". `tokenizer` is used in place of learning one, and `validation` is
    another corpus to choose the weights on. Other keywords, such as `steps=500`, change
    the preset's settings. Repeating a call resumes a run that was stopped.
    """
    keep_few_kernels()
    folder = Path(out).expanduser()
    with join_team(device) as (team, chosen_device):
        origin = None if init is None else Origin(init)
        if (
            origin
            and not (src or tgt)
            and origin.info.languages != ("source", "target")
        ):
            src, tgt = origin.info.languages
        text = load_corpus(corpus, src=src, tgt=tgt, encoding=encoding)
        usual = "toy" if text.name == "espancanese" else "quick"
        preset = preset or ("finetune" if origin else usual)
        fixed = fixed_by(origin, tokenizer, settings)
        resolved = resolve_settings(preset, settings, fixed)
        if team.rank == 0 and not (folder / "run.json").exists():
            check_limits(resolved)
        about: dict[str, Any] = {
            "name": Path(text.name).name,
            "languages": text.languages,
            "columns": (src or "", tgt or ""),
            "layout": text.layout,
        }
        if validation is not None:
            is_table = (
                isinstance(validation, str | os.PathLike) and Path(validation).is_file()
            )
            if not is_table and text.languages != ("source", "target"):
                src, tgt = text.languages
            other = load_corpus(validation, src=src, tgt=tgt, encoding=encoding)
            about["validation"] = Path(other.name).name
            about["seen_sha256"] = text.fingerprint() if "all" in text.readers else ""
            text = validated_on(text, other)
        next(text.stream("train"))  # refuses a corpus that is too small
        request = Request(
            preset,
            parse_changes(settings, resolved.architecture),
            resolved,
            about | {"sha256": text.fingerprint()},
            origin.sha256 if origin else "",
            hash_tokenizer(tokenizer.model_file) if tokenizer else "",
        )
        if team.rank == 0:
            given = (folder, text, request, origin, team, chosen_device)
            lead(*given, quiet=quiet, tokenizer=tokenizer)
        elif last := follow(team, text, chosen_device):
            return last
        elif not folder.exists():
            raise FileNotFoundError(
                f"the run has finished, and {folder} is on machine 0"
            )
    return Translator.load(folder, device=str(chosen_device))
