"""What the processes other than the first do, under `torchrun`."""

import io
from typing import NamedTuple

import torch

from aiayn.corpora.splits import Corpus
from aiayn.runs.preparation import make_trainer, prepare
from aiayn.runs.settings import Settings
from aiayn.runs.signals import held_signals
from aiayn.speed.cpu import keep_freed_memory
from aiayn.storage.model_folder import ModelInfo
from aiayn.storage.tokenizer_file import open_tokenizer
from aiayn.storage.weights import fill, tensors_of
from aiayn.training.distributed import Team
from aiayn.translator import Translator


class Plan(NamedTuple):
    settings: Settings
    steps: int
    tokenizer: bytes
    info: ModelInfo
    checkpoint: bytes  # empty at the start of a run
    buffers: dict[str, torch.Tensor] | None = None  # an --init model may bring some


def follow(team: Team, corpus: Corpus, device: torch.device) -> Translator | None:
    """Do this process's share of each step. None means that the run had finished."""
    if (plan := team.share(None)) is None:
        return None
    if corpus.fingerprint() != plan.info.corpus_sha256:
        raise ValueError(
            f"{corpus.name} has other text for process {team.rank} than for process 0: "
            "copy the same files to every machine"
        )
    tokenizer = open_tokenizer(plan.tokenizer)
    data = prepare(corpus, plan.settings, tokenizer, plan.info.prefix)
    trainer = make_trainer(data, plan.settings, plan.steps, device, team)
    if plan.buffers:
        fill(trainer.model, tensors_of(trainer.model) | plan.buffers, [*plan.buffers])
    if plan.checkpoint:
        state = torch.load(io.BytesIO(plan.checkpoint), "cpu", weights_only=True)
        trainer.load_state_dict(state["trainer"])
    keep_freed_memory()
    team.wait()
    with held_signals() as signals:
        stopped = any(team.anyone(bool(signals)) for _ in trainer.run(plan.steps))
        team.wait()
    if stopped:
        raise KeyboardInterrupt
    return Translator(trainer.model.eval(), data.tokenizer, plan.info)
