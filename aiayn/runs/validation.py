"""Score a model while it trains, and keep its best weights."""

import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from aiayn.data.examples import make_batch
from aiayn.runs.preparation import Prepared, as_read_by, group_examples
from aiayn.runs.settings import Settings
from aiayn.scoring import Scores
from aiayn.storage.model_folder import save_model
from aiayn.switches import evaluating
from aiayn.training.loss import translation_loss
from aiayn.training.trainer import add_to_average
from aiayn.translator import Translator
from aiayn.translator.lines import translate_lines
from aiayn.translator.sentences import bare

FEW_PAIRS = 200  # on fewer, luck alone moves BLEU by several points


def validation_loss(model: nn.Module, data: Prepared, settings: Settings) -> float:
    """Return the validation cross-entropy per token, without smoothing or dropout."""
    device, total = next(model.parameters()).device, 0.0
    with evaluating(model):
        for group in group_examples(data.validation, settings):
            batch = make_batch([data.validation[index] for index in group])
            batch = as_read_by(model, data.prefix, batch)
            total += translation_loss(model, batch.to(device), smoothing=0).item()
    return total / sum(len(target) for _, target in data.validation)


def samples(translator: Translator, pairs: list[tuple[str, str]]) -> str:
    """Show a few sources (>), their references (=) and the translations (~)."""
    sources = [source for source, _ in pairs]
    outputs, _ = translate_lines(sources, *translator.parts())
    shown = (f"> {s}\n= {t}\n~ {output}" for (s, t), output in zip(pairs, outputs))
    return "\n".join(shown)


@dataclass
class Validator:
    """Keeps the best weights so far in `folder`.

    Models are compared by BLEU under greedy search, which is quick. At the last
    validation, the mean of the weights at the last few validations competes too.

    So do the starting weights of a fine-tuned model. On a few pairs, worse weights
    often get a higher BLEU by luck. The loss is steadier, because it measures every
    token's probability, so there they must also have a lower loss than the start had.
    """

    folder: Path
    data: Prepared
    settings: Settings
    steps: int
    since: int = 0  # the step at which the run was extended: the mean starts afresh
    best: dict[str, Any] = field(default_factory=lambda: {"bleu": -1.0})
    average: dict[str, Tensor] = field(default_factory=dict)
    start: dict[str, float] = field(default_factory=dict)  # its BLEU and its loss

    def is_due(self, step: int) -> bool:
        return step % self.settings.validate_every == 0 or step == self.steps

    def last_steps(self, n: int) -> list[int]:
        """Return the steps of the last n validations."""
        every = self.settings.validate_every
        earlier = range((self.since // every + 1) * every, self.steps, every)[-n:]
        return [*earlier, self.steps][-n:]

    def offer(
        self, translator: Translator, bleu: float, loss: float, **about: Any
    ) -> None:
        """Save the translator if no earlier one scored higher."""
        few = len(self.data.validation) < FEW_PAIRS
        if few and self.start and loss >= self.start["loss"]:
            return
        if bleu >= self.best["bleu"]:
            self.best = {"bleu": bleu, **about}
            save_model(self.folder, *translator.parts())

    def scores(self, translator: Translator) -> Scores:
        """Score the model itself: retries would hide its faults, and take time."""
        info = replace(bare(translator.info), trained_on=b"")  # so every pair counts
        alone = replace(translator, info=info)
        return alone.evaluate(self.data.validation_text, beam=1)

    def validate_start(self, translator: Translator) -> None:
        """Score the weights that the run begins with, and keep them as the best."""
        entry = self.validate(translator, 0)
        self.start = {key: entry[f"validation_{key}"] for key in ("bleu", "loss")}

    def validate(self, translator: Translator, step: int) -> dict[str, float]:
        """Score the model as it is after `step`, and return the numbers to log."""
        scores = self.scores(translator)
        loss = validation_loss(translator.model, self.data, self.settings)
        self.offer(translator, scores.bleu, loss, step=step, averaged=False)
        entry = {
            "loss": loss,
            "bleu": scores.bleu,
            "wer": scores.wer,
            "cer": scores.cer,
        }
        snapshots = self.last_steps(self.settings.average_last)
        if len(snapshots) > 1 and step in snapshots:
            add_to_average(self.average, translator.model, snapshots.index(step) + 1)
            if step == self.steps:
                mean = replace(translator, model=copy.deepcopy(translator.model))
                mean.model.load_state_dict(self.average)
                bleu = self.scores(mean).bleu
                loss = validation_loss(mean.model, self.data, self.settings)
                self.offer(mean, bleu, loss, step=step, averaged=True)
                entry["averaged_bleu"] = bleu
        return {f"validation_{k}": v for k, v in entry.items() if v is not None}
