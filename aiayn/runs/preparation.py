# Do not edit: tools/export.py writes this file from book/appendix_runs.ipynb.
"""Turn a corpus and its settings into a `Trainer`."""

import math
import random
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count, islice

import torch

from aiayn.data.batching import batch_by_tokens
from aiayn.data.corpora import Corpus
from aiayn.data.examples import (
    Batch,
    Example,
    encode_pairs,
    endless_batches,
    make_batch,
)
from aiayn.data.readers import Pair
from aiayn.data.splitting import Splitter, split_batches
from aiayn.data.tokenizer import Tokenizer
from aiayn.runs.settings import Settings
from aiayn.storage.model_folder import ARCHITECTURES
from aiayn.training.hardware import pick_precision
from aiayn.training.loss import translation_loss
from aiayn.training.muon import Muon
from aiayn.training.schedule import linear_schedule, paper_schedule
from aiayn.training.trainer import Trainer, make_optimizer

__all__ = [
    "Prepared",
    "count_steps",
    "group_examples",
    "make_schedule",
    "make_trainer",
    "prepare",
    "sentence_batches",
]


@dataclass
class Prepared:
    """A corpus, encoded for training."""

    tokenizer: Tokenizer
    train: list[Example]
    validation: list[Example]
    validation_text: list[Pair]
    n_too_long: int


def prepare(
    corpus: Corpus, settings: Settings, tokenizer: Tokenizer | None
) -> Prepared:
    """Encode the corpus, first learning a vocabulary if none is given."""
    splits = {
        "train": corpus.split("train")[: settings.max_pairs or None],
        "validation": corpus.split("validation"),
    }
    if tokenizer is None:
        lines = (line for pair in splits["train"] for line in pair)
        size, whole_words = settings.vocab_size, settings.whole_words
        tokenizer = Tokenizer.train(lines, size, whole_words=whole_words)
    texts, examples, n_too_long = {}, {}, 0
    for name, pairs in splits.items():
        encoded = encode_pairs(tokenizer, pairs)
        fits = [max(map(len, sides)) - 1 <= settings.max_length for sides in encoded]
        texts[name] = [pair for pair, kept in zip(pairs, fits) if kept]
        examples[name] = [example for example, kept in zip(encoded, fits) if kept]
        n_too_long += fits.count(False)
        if not any(fits):
            raise ValueError(
                f"every {name} pair has over {settings.max_length} tokens: "
                "put one sentence on each line, or raise max_length"
            )
    return Prepared(
        tokenizer,
        examples["train"],
        examples["validation"],
        texts["validation"],
        n_too_long,
    )


def group_examples(examples: list[Example], settings: Settings) -> list[list[int]]:
    """Return the indices of each batch in one pass over the examples."""
    lengths = [(len(source), len(target)) for source, target in examples]
    return batch_by_tokens(lengths, settings.batch_tokens)


def count_steps(examples: list[Example], settings: Settings) -> int:
    """Return the run's length: `steps`, unless `max_epochs` ends it sooner."""
    if not settings.max_epochs:
        return settings.steps
    if settings.batch_sentences:
        per_epoch = math.ceil(len(examples) / settings.batch_sentences)
    else:
        per_epoch = len(group_examples(examples, settings))
    batches = settings.max_epochs * per_epoch
    return min(settings.steps, math.ceil(batches / settings.accumulate))


def make_schedule(settings: Settings, steps: int) -> Callable[[int], float]:
    """Return the learning rate as a function of the step."""
    peak, warmup = settings.learning_rate, settings.warmup
    warmup = max(1, round(warmup * steps if warmup < 1 else warmup))
    if warmup > steps:
        warnings.warn(
            f"the warm-up of {warmup} steps outlasts this run of {steps}, so the peak "
            "learning rate is never reached: try warmup=0.1, a tenth of the run",
            stacklevel=2,
        )
    shapes: dict[str, Callable[[int], float]] = {
        "paper": partial(paper_schedule, peak=peak, warmup=warmup),
        "linear": partial(linear_schedule, peak=peak, warmup=warmup, steps=steps),
        "constant": lambda step: peak * min(step / warmup, 1),
    }
    shape = shapes[settings.schedule]
    return lambda step: shape(step) / (1 + settings.rate_decay * step)


def sentence_batches(
    examples: list[Example], size: int, mixed: bool = False, *, seed: int, skip: int
) -> Iterator[Batch]:
    """Do what `endless_batches` does, with `size` sentences in each batch."""

    def groups() -> Iterator[list[Example]]:
        for epoch in count():
            dice = random.Random(f"{seed}/{epoch}")
            order = dice.sample(examples, len(examples))
            if not mixed:
                order.sort(key=lambda example: max(map(len, example)))
            starts = range(0, len(order), size)
            yield from (order[i : i + size] for i in dice.sample(starts, len(starts)))

    return map(make_batch, islice(groups(), skip, None))


def make_trainer(
    data: Prepared, settings: Settings, steps: int, device: torch.device
) -> Trainer:
    """Return a trainer with a fresh model."""
    torch.manual_seed(settings.seed)
    make_model, _ = ARCHITECTURES[settings.architecture]
    model = make_model(settings.model_config(data.tokenizer.vocab_size))
    batches = partial(endless_batches, data.train, settings.batch_tokens)
    if settings.batch_sentences:
        size, mixed = settings.batch_sentences, settings.mix_lengths
        batches = partial(sentence_batches, data.train, size, mixed)
    if settings.bpe_dropout:
        split = Splitter(data.tokenizer, settings.bpe_dropout)
        batches = partial(split_batches, data.train, settings.batch_tokens, split)
    return Trainer(
        model.to(device),
        partial(translation_loss, smoothing=settings.label_smoothing),
        lambda skip: batches(seed=settings.seed, skip=skip),
        make_schedule(settings, steps),
        optimizer_for=Muon if settings.optimizer == "muon" else make_optimizer,
        weight_decay=settings.weight_decay,
        clip=settings.clip,
        accumulate=settings.accumulate,
        precision=pick_precision(device, settings.precision),
    )
