"""A training loop with a log, validation and checkpoints attached."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from aiayn.runs.folder import load_checkpoint, save_checkpoint
from aiayn.runs.log import Log
from aiayn.runs.validation import Validator, samples
from aiayn.storage.files import reading
from aiayn.training.distributed import ALONE, Team
from aiayn.training.trainer import Step, Trainer
from aiayn.translator import Translator


@dataclass
class Tally:
    """Sums over the steps since the last line of the log."""

    loss: Any = 0.0
    n_tokens: int = 0
    seconds: float = 0.0

    def entry(self, step: Step) -> dict[str, Any]:
        return {
            "step": step.number,
            "loss": float(self.loss) / self.n_tokens,
            "tokens_per_second": self.n_tokens / self.seconds,
            "learning_rate": step.learning_rate,
            "gradient_norm": float(step.gradient_norm),
        }


def require_finite(step: Step, tally: Tally, trainer: Trainer) -> None:
    """End a run that has diverged, before it saves or logs anything more."""
    values = [tally.loss, *trainer.model.parameters()]
    if not torch.stack([value.isfinite().all() for value in values]).all():
        raise FloatingPointError(
            f"the loss stopped being finite by step {step.number}; what was saved "
            "before is kept. Try a lower learning_rate or a longer warmup"
        )


CHECKPOINT_SECONDS = 120


class Run:
    """Trains from the folder's checkpoint, or from the start, to the end."""

    def __init__(
        self, trainer: Trainer, translator: Translator, validator: Validator
    ) -> None:
        self.trainer, self.translator, self.validator = trainer, translator, validator
        self.path: Path = validator.folder / "checkpoint" / "state.pt"
        self.tally, self.seconds = Tally(), 0.0
        if self.path.exists():
            with reading(self.path):
                state = load_checkpoint(self.path)
                trainer.load_state_dict(state["trainer"])
                validator.best, validator.average = state["best"], state["average"]
                self.tally, self.seconds = Tally(**state["tally"]), state["seconds"]
                self.tally.loss = torch.as_tensor(
                    self.tally.loss, device=trainer.device
                )
        self.saved_at = time.perf_counter()

    def save(self) -> None:
        now = time.perf_counter()
        self.seconds, self.saved_at = self.seconds + now - self.saved_at, now
        state = {
            "trainer": self.trainer.state_dict(),
            "best": self.validator.best,
            "average": self.validator.average,
            "tally": vars(self.tally),
            "seconds": self.seconds,
        }
        save_checkpoint(self.path, state)

    def report(self, step: Step, log: Log, *, validating: bool) -> None:
        entry, self.tally = self.tally.entry(step), Tally()
        if validating:
            entry |= self.validator.validate(self.translator, step.number)
            bleu = entry["validation_bleu"]
            log.say(f"step {step.number}: validation BLEU {bleu:.1f}")
            log.say(samples(self.translator, self.validator.data.validation_text[:2]))
        log.write(entry)

    def finish(self, log: Log, signals: list[int], team: Team = ALONE) -> bool:
        """Train until the last step or a signal, and say if it was the last step."""
        began = time.perf_counter()
        for step in self.trainer.run(self.validator.steps):
            log.bar.update()
            self.tally.loss = self.tally.loss + step.loss * step.n_tokens
            self.tally.n_tokens += step.n_tokens
            validating = self.validator.is_due(step.number)
            stopping = team.anyone(bool(signals))
            logging = validating or step.number % self.validator.settings.log_every == 0
            saving = (
                validating or stopping or began - self.saved_at > CHECKPOINT_SECONDS
            )
            if logging or saving:
                require_finite(step, self.tally, self.trainer)
            self.tally.seconds += time.perf_counter() - began
            if logging:
                self.report(step, log, validating=validating)
            if saving:
                self.save()
            if stopping:
                log.say(f"Saved at step {step.number}. Repeat the command to resume.")
                return False
            began = time.perf_counter()
        return True
