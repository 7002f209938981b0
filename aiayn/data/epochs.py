"""Endless streams of training batches, in which a resumed run can find its place.

The order of an epoch depends only on the seed and the epoch's number, and `skip` leaves
out the batches that a run has already used.
"""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count, islice

from aiayn.data.batching import batch_by_tokens
from aiayn.data.examples import Batch, Example, make_batch

Vary = Callable[[Example, random.Random], Example]


def chain_epochs(
    plan: Callable[[random.Random], Iterable[list[Example]]], seed: int, skip: int
) -> Iterator[Batch]:
    """Return the batches of every epoch, but for the first `skip`.

    `plan` groups one epoch's examples into batches, with that epoch's own generator.
    """
    epochs = (plan(random.Random(f"{seed}/{epoch}")) for epoch in count())
    return map(make_batch, islice(chain.from_iterable(epochs), skip, None))


def endless_batches(
    examples: Sequence[Example],
    max_tokens: int,
    *,
    seed: int = 0,
    skip: int = 0,
    vary: Sequence[Vary] = (),
) -> Iterator[Batch]:
    """Go through the examples again and again, in a new order for each epoch.

    A batch is counted in tokens (chapter 5). Each of `vary`, such as BPE-dropout,
    changes the examples afresh for each epoch, before their lengths are measured.
    """
    if not examples:
        raise ValueError("there are no examples to make batches from")

    def plan(rng: random.Random) -> Iterator[list[Example]]:
        varied = examples
        for change in vary:
            varied = [change(example, rng) for example in varied]
        lengths = [(len(source), len(target)) for source, target in varied]
        for group in batch_by_tokens(lengths, max_tokens, rng):
            yield [varied[index] for index in group]

    return chain_epochs(plan, seed, skip)


def sentence_batches(
    examples: Sequence[Example], size: int, mixed: bool = False, *, seed: int, skip: int
) -> Iterator[Batch]:
    """Do what `endless_batches` does, with `size` sentences in each batch.

    Sentences of similar length go together unless `mixed`, which AttentionGRU needs.
    """

    def plan(rng: random.Random) -> list[list[Example]]:
        order = rng.sample(examples, len(examples))
        if not mixed:
            order.sort(key=lambda example: max(map(len, example)))
        starts = range(0, len(order), size)
        return [order[i : i + size] for i in rng.sample(starts, len(starts))]

    return chain_epochs(plan, seed, skip)


def file_groups(
    examples: Sequence[Example], plan: Callable[[int], list], skip: int
) -> Iterator[list[Example]]:
    """Yield the examples of each batch of each epoch, but for the first `skip`.

    This is for a corpus on disk (chapter 24). `plan` gives an epoch's batches as
    indices. All epochs have equally many, so a resumed run jumps straight to its own.
    """
    first_epoch, done = divmod(skip, len(plan(0)))
    for epoch in count(first_epoch):
        for indices in plan(epoch)[done if epoch == first_epoch else 0 :]:
            yield [examples[index] for index in indices]
