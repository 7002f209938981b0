"""`aiayn.train`: check what was asked for, then start or resume the run in a folder.

Under `torchrun`, process 0 leads. It alone opens the folder, validates and saves, so
the machines need no shared disk. The others follow: they read the corpus for
themselves, and are sent the rest.
"""

import io
import os
import platform
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from aiayn.corpora.escapes import warn_of_escapes
from aiayn.corpora.loading import CorpusSpec, load_corpus
from aiayn.corpora.splits import Corpus
from aiayn.data.token_file import sizes_of
from aiayn.data.tokenizer import Tokenizer
from aiayn.interop.opening import prefix_to_train
from aiayn.models.interface import special_ids_of
from aiayn.runs.extension import Extension, begin_extension
from aiayn.runs.folder import (
    Request,
    claim,
    has_old_rules,
    own_fingerprint,
    read_run,
    repeated_settings,
    require_same_code,
    stored_fingerprint,
    stored_request,
)
from aiayn.runs.origin import Origin, fixed_by
from aiayn.runs.pairs import UNNAMED, gather, is_pair, require_room_to_add, trained_on
from aiayn.runs.preparation import count_steps, learn_vocabulary, make_trainer, prepare
from aiayn.runs.presets import resolve_settings
from aiayn.runs.replaced import longest_source_of
from aiayn.runs.settings import Settings, check_limits, parse_changes
from aiayn.runs.supervisor import Supervisor, held_signals
from aiayn.runs.validation import Validator
from aiayn.speed.cpu import tune_cpu
from aiayn.storage.architectures import BUILT_IN
from aiayn.storage.files import FORMAT_VERSION, read_versioned, reading
from aiayn.storage.model_folder import (
    ModelInfo,
    hash_tokenizer,
    load_tokenizer,
    pack_model,
)
from aiayn.storage.tokenizer_file import end_id, open_tokenizer
from aiayn.storage.weights import buffer_names, fill, tensors_of
from aiayn.training.distributed import Team, join_team
from aiayn.translator import Translator
from aiayn.translator.facts import copied_kinds


def train(
    corpus: CorpusSpec,
    out: str | os.PathLike[str],
    *,
    preset: str | None = None,
    init: str | os.PathLike[str] | None = None,
    tokenizer: Tokenizer | None = None,
    validation: CorpusSpec | None = None,
    add: Sequence[CorpusSpec] = (),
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
    another corpus to choose the weights on. `add` lists corpora for training only.
    Other keywords, such as `steps=500`, change the preset's settings. Repeating a call
    resumes a run that was stopped, and with more `steps` it trains on.
    """
    if tokenizer is not None and not hasattr(tokenizer, "model_file"):
        raise TypeError(f"tokenizer must be an aiayn.Tokenizer, not {tokenizer!r}")
    if not isinstance(add, list | tuple) or any(map(is_pair, add)):
        raise TypeError("add takes a list of corpora, as in add=[corpus]")
    tune_cpu()
    folder = Path(out).expanduser()
    with join_team(device) as (team, chosen_device):
        origin = None if init is None else Origin(init)
        if origin and not (src or tgt) and origin.info.languages != UNNAMED:
            src, tgt = origin.info.languages
        old_rules = team.share(has_old_rules(folder) if team.rank == 0 else None)
        load = partial(load_corpus, encoding=encoding, old_rules=old_rules)
        text = load(corpus, src=src, tgt=tgt)
        usual = "toy" if text.name == "espancanese" else "quick"
        preset = preset or ("finetune" if origin else usual)
        resolved, stored = team.share(
            (
                choose_settings(folder, preset, settings, origin, tokenizer),
                stored_fingerprint(folder),
            )
            if team.rank == 0
            else None
        )
        known = [stored, origin.info.corpus_sha256 if origin else ""]
        text, about = gather(text, validation, add, (src, tgt), load, known)
        about["old_rules"] = old_rules
        require_room_to_add(text, about, resolved)
        request = Request(
            preset,
            parse_changes(settings, resolved.architecture),
            resolved,
            about,
            origin.sha256 if origin else "",
            hash_tokenizer(tokenizer.model_file) if tokenizer else "",
        )
        job = Job(folder, text, request, origin, tokenizer, team, chosen_device)
        if team.rank == 0:
            lead(job, quiet=quiet)  # only now is the folder made
        elif last := follow(job):
            return last
        elif not folder.exists():
            raise FileNotFoundError(
                f"the run has finished, and {folder} is on machine 0"
            )
    return Translator.load(folder, device=str(chosen_device))


def choose_settings(
    folder: Path,
    preset: str,
    changes: dict[str, Any],
    origin: Origin | None,
    tokenizer: Tokenizer | None,
) -> Settings:
    """Return the run's settings. A repeated command gets those that it began with."""
    if stored := repeated_settings(folder, preset, changes):
        return stored
    settings = resolve_settings(preset, changes, fixed_by(origin, tokenizer, changes))
    if not (folder / "run.json").exists():
        check_limits(settings)
    return settings


@dataclass
class Job:
    """A request that has been checked, with the things that it names."""

    folder: Path
    corpus: Corpus
    request: Request
    origin: Origin | None
    tokenizer: Tokenizer | None  # if one was given
    team: Team
    device: torch.device
    extension: Extension = field(default_factory=Extension)


def lead(job: Job, *, quiet: bool) -> None:
    """Start, resume or extend the run. One that has finished is left as it is."""
    folder = job.folder
    with claim(folder):
        if (folder / "run.json").exists():
            job.request = stored_request(folder, job.request)
            record, before = read_run(folder)
            finished = record.get("finished", True)
            with reading(folder / "run.json"):
                job.extension = Extension(**record.get("extension", {}))
            if job.request.settings != before:
                job.extension = begin_extension(folder, finished=finished)
            elif finished:
                job.team.share(None)
                if not quiet:
                    message = (
                        f"{folder} has already finished, and is unchanged. To train "
                        f"on, give more than {record['steps']:,} --steps."
                    )
                    print(message, file=sys.stderr)
                return
            drop_replacements(job)
        if not quiet:
            print(f"Reading {job.corpus.describe()}", file=sys.stderr)
        warn_of_escapes(job.corpus)
        run = set_up(job)
        brief(job, run)
        run.finish(describe(run, job), job.team, quiet=quiet)


def drop_replacements(job: Job) -> None:
    """Go on without a packaged model that is no longer the one the run began with."""
    needed, request = "", job.request
    if job.tokenizer and hash_tokenizer(job.tokenizer.model_file) != request.tokenizer:
        job.tokenizer, needed = None, "tokenizer.model"
    if job.origin and job.origin.sha256 != request.init:
        job.origin, needed = None, "checkpoint/state.pt"
    if needed and not (job.folder / needed).exists():
        raise FileExistsError(
            f"{job.folder} cannot resume: it has no {needed}, and the packaged model "
            "that it began with has been replaced. To start again with the new one, "
            "choose another --out"
        )


def choose_tokenizer(job: Job) -> Tokenizer:
    """Return the run's tokenizer. A resumed run reads the one that it began with."""
    path = job.folder / "tokenizer.model"
    if path.exists() or (job.folder / "checkpoint").exists():
        record = read_versioned(job.folder / "run.json")
        return load_tokenizer(path, record.get("tokenizer_sha256", ""))
    if job.origin:
        return job.origin.tokenizer
    if job.tokenizer:
        return job.tokenizer
    may_grow = "vocab_size" not in job.request.changes
    return learn_vocabulary(job.corpus, job.request.settings, may_grow=may_grow)


def set_up(job: Job) -> Supervisor:
    """Build everything that a run needs. This writes nothing to the folder."""
    folder, corpus, request, origin = job.folder, job.corpus, job.request, job.origin
    settings, tokenizer = request.settings, choose_tokenizer(job)
    prefix = prefix_to_train(origin.info, corpus.languages) if origin else ""
    data = prepare(corpus, settings, tokenizer, prefix)
    steps = count_steps(data.train, settings)
    if steps <= job.extension.step:
        raise ValueError(
            f"max_epochs ends this run at step {steps:,}, as it did before"
        )
    trainer = make_trainer(data, settings, steps, job.device, job.team)
    trainer.schedule = job.extension.join(trainer.schedule, steps)
    if origin:
        fill(trainer.model, tensors_of(origin.model), buffer_names(origin.model))
    elif (end := special_ids_of(trainer.model).end) != end_id(tokenizer):
        raise ValueError(
            f"the architecture {settings.architecture} ends a sentence with id {end}, "
            f"and this tokenizer with id {end_id(tokenizer)}: use a tokenizer and an "
            "architecture that belong together, or --init"
        )
    if settings.architecture not in BUILT_IN:
        pack_model(trainer.model)  # if it cannot be saved, say so before hours of work
    if (folder / "config.json").exists():
        require_same_code(folder)
    sources, targets = sizes_of(data.train).T
    sources = sources + len(data.prefix)
    longest_before = (
        origin.info.longest_source if origin else longest_source_of(request.init)
    )
    copied_before = origin.info.copies if origin else ()
    stride = min(1 + len(sources) // 20_000, 10)
    sample = islice(corpus.stream("train"), 0, 200_000, stride)
    info = ModelInfo(
        languages=corpus.languages,
        decoding=settings.decoding(),
        corpus_sha256=own_fingerprint(request.corpus),
        longest_source=max(int(sources.max()), longest_before),
        low_ratio=float(np.sort(targets / sources)[len(sources) // 100]),
        columns=tuple(request.corpus["columns"]),
        seen_sha256=request.corpus.get("seen_sha256", ""),
        trained_on=trained_on(corpus, settings, origin.info if origin else None),
        prefix=prefix,
        copies=copied_kinds(sample, corpus.languages, copied_before),
    )
    translator = Translator(trainer.model, data.tokenizer, info)
    validator = Validator(folder, data, settings, steps, job.extension.step)
    return Supervisor(trainer, translator, validator)


def describe(run: Supervisor, job: Job) -> dict[str, Any]:
    """Return the contents of run.json for a run that has not finished."""
    data, device = run.validator.data, run.trainer.device
    card = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    return {
        "format_version": FORMAT_VERSION,
        "finished": False,
        **asdict(job.request),
        "settings": asdict(run.validator.settings),
        "tokenizer_sha256": hash_tokenizer(data.tokenizer.model_file),
        "steps": run.validator.steps,
        "extension": job.extension._asdict(),
        "parameters": sum(weight.numel() for weight in run.trainer.model.parameters()),
        "pairs": {
            "train": len(data.train),
            "validation": len(data.validation),
            "empty": job.corpus.n_empty,
            "too_long": data.n_too_long,
        },
        "hardware": {
            "device": card,
            "precision": run.trainer.precision,
            "processes": job.team.size,
            "threads": torch.get_num_threads(),
            "machine": platform.machine(),
            "torch": str(torch.__version__),
        },
    }


class Briefing(NamedTuple):
    """What the leader sends to its followers."""

    settings: Settings
    steps: int
    extension: Extension
    fingerprint: str
    tokenizer: bytes
    info: ModelInfo
    checkpoint: bytes  # empty at the start of a run
    buffers: dict[str, torch.Tensor]  # an --init model may bring some


def brief(job: Job, run: Supervisor) -> None:
    """Send the followers their briefing, and wait until they are ready."""
    team = job.team
    settings = replace(run.validator.settings, precision=run.trainer.precision)
    saved = run.path.read_bytes() if team.size > 1 and run.path.exists() else b""
    model, tokenizer, info = run.translator.parts()
    buffers = {name: model.get_buffer(name).cpu() for name in buffer_names(model)}
    plan = settings, run.validator.steps, job.extension, job.corpus.fingerprint()
    team.share(Briefing(*plan, tokenizer.model_file, info, saved, buffers))
    team.wait()


def follow(job: Job) -> Translator | None:
    """Do this process's share of each step. None means that the run had finished.

    A signal to any one process stops them all, after the same step.
    """
    team, corpus = job.team, job.corpus
    if (sent := team.share(None)) is None:
        return None
    if corpus.fingerprint() != sent.fingerprint:
        raise ValueError(
            f"{corpus.name} has other text for process {team.rank} than for process 0: "
            "copy the same files to every machine"
        )
    tokenizer = open_tokenizer(sent.tokenizer)
    data = prepare(corpus, sent.settings, tokenizer, sent.info.prefix)
    trainer = make_trainer(data, sent.settings, sent.steps, job.device, team)
    trainer.schedule = sent.extension.join(trainer.schedule, sent.steps)
    if sent.buffers:
        fill(trainer.model, tensors_of(trainer.model) | sent.buffers, [*sent.buffers])
    if sent.checkpoint:
        state = torch.load(io.BytesIO(sent.checkpoint), "cpu", weights_only=True)
        trainer.load_state_dict(state["trainer"])
    team.wait()
    with held_signals() as signals:
        stopped = any(team.anyone(bool(signals)) for _ in trainer.run(sent.steps))
        team.wait()  # until the leader has saved: torchrun ends all when one exits
    if stopped:
        raise KeyboardInterrupt
    return Translator(trainer.model.eval(), data.tokenizer, sent.info)
