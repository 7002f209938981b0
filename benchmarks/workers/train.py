"""Time training steps, of our `Trainer` or of `nn.Transformer` in a plain loop."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import torch

from aiayn import Tokenizer, Transformer, TransformerConfig
from aiayn.corpora.loading import load_corpus
from aiayn.data.epochs import endless_batches
from aiayn.data.examples import Batch, encode_pairs
from aiayn.hardware import PRECISIONS
from aiayn.runs.presets import PRESETS
from aiayn.speed.cpu import tune_cpu
from aiayn.speed.fused_loss import fused_translation_loss, quickest_loss
from aiayn.training.loss import translation_loss
from aiayn.training.trainer import Trainer
from benchmarks.workers.plain_loop import BuiltIn, plain_steps


def useful_flops(config: TransformerConfig, batch: Batch) -> int:
    """Count the linear maps' work on real tokens: 6 for each weight that one meets."""
    square, feed_forward = config.d_model**2, 2 * config.d_model * config.d_ff
    source = config.n_encoder_layers * (4 * square + feed_forward)
    source += config.n_decoder_layers * 2 * square  # cross-attention's keys and values
    target = config.n_decoder_layers * (6 * square + feed_forward)
    target += config.vocab_size * config.d_model
    return 6 * (
        source * int(batch.source_ids.count_nonzero()) + target * batch.n_tokens
    )


def clock(device: torch.device) -> float:
    torch.get_device_module(device).synchronize()
    return time.perf_counter()


def product_rate(device: torch.device, precision: str) -> float:
    """Return the FLOP per second of large square products, after three to warm up."""
    size = 1024 if device.type == "cpu" else 8192
    a = torch.randn(size, size, device=device).to(PRECISIONS[precision])
    out, moments = torch.empty_like(a), []
    for _ in range(33):
        torch.mm(a, a, out=out)
        moments.append(clock(device))
    return 30 * 2 * size**3 / (moments[-1] - moments[2])


def main(
    folder: str,
    corpus: str,
    device: str,
    precision: str,
    warmup: int,
    steps: int,
    *,
    base: bool = False,
    dropout: float | None = None,
    built_in: bool = False,
    compiled: bool = False,
) -> dict[str, float]:
    chosen, tiny = torch.device(device), PRESETS["tiny"]
    tokenizer = Tokenizer((Path(folder) / "tokenizer.model").read_bytes())
    config, batch_tokens = tiny.model_config(tokenizer.vocab_size), tiny.batch_tokens
    if base:
        config, batch_tokens = TransformerConfig.base(37_000), 25_000
    if dropout is not None:
        config = replace(config, dropout=dropout)
    examples = encode_pairs(tokenizer, load_corpus(corpus).split("train"))
    batches = partial(endless_batches, examples, batch_tokens)

    torch.manual_seed(0)
    updates: Iterator[Any]
    if built_in:
        model = BuiltIn(config).to(chosen)
        if compiled:
            model.compile(dynamic=True)
        updates = plain_steps(model, batches(), chosen, precision)
    else:
        tune_cpu()
        ours, losses = Transformer(config), (translation_loss, fused_translation_loss)
        updates = Trainer(
            ours.to(chosen),
            quickest_loss(*losses, ours, next(batches())),
            lambda skip: batches(skip=skip),
            lambda step: 1e-5,
            precision=precision,
        ).run(warmup + steps)
    list(islice(updates, warmup))
    began = clock(chosen)
    list(islice(updates, steps))
    seconds = clock(chosen) - began

    timed = list(islice(batches(skip=warmup), steps))
    result = {"rate": sum(batch.n_tokens for batch in timed) / seconds}
    if chosen.type == "cuda":
        result["card_gb"] = torch.cuda.max_memory_allocated() / 1e9
    limit = product_rate(chosen, precision)
    share = sum(useful_flops(config, batch) for batch in timed) / seconds / limit
    return result | {"product_gflops": limit / 1e9, "share": share}
