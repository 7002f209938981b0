"""The commands that make a model, check it, export it or look at its corpus."""

import argparse
import os
import sys
from pathlib import Path

from aiayn.cli.common import json_line, read_changes, write_lines


def run_train(args: argparse.Namespace) -> None:
    from aiayn.interop.opening import open_model
    from aiayn.runs.registering import TRAINING_WORDS
    from aiayn.runs.training import train

    changes = read_changes(args)
    flags = {"steps": args.steps, "seed": args.seed}
    changes |= {key: value for key, value in flags.items() if value is not None}
    names = (
        "preset",
        "init",
        "validation",
        "src",
        "tgt",
        "encoding",
        "device",
        "quiet",
    )
    options = {name: getattr(args, name) for name in names}
    for name in sorted(changes.keys() & TRAINING_WORDS):
        raise ValueError(f"unknown setting {name!r}: see `aiayn train --help`")
    if args.tokenizer:
        options["tokenizer"] = open_model(args.tokenizer)[1]
    train(args.corpus, args.out, **options, **changes)
    if "TORCHELASTIC_RUN_ID" not in os.environ or os.environ["RANK"] == "0":
        print(f"The model is in {args.out}")


def run_check(args: argparse.Namespace) -> None:
    from aiayn.hardware import pick_device
    from aiayn.runs.shapes import shape_check

    print(*shape_check(pick_device(args.device)), sep="\n")


def run_export(args: argparse.Namespace) -> None:
    from aiayn.interop.ctranslate2 import export_ctranslate2
    from aiayn.interop.opening import open_model

    model, tokenizer, _ = open_model(args.model)
    export_ctranslate2(model, tokenizer, Path(args.out).expanduser())
    print(f"The CTranslate2 model is in {args.out}")


def run_data(args: argparse.Namespace) -> None:
    from aiayn.corpora.loading import load_corpus
    from aiayn.runs.census import census, kept_pairs, length_test
    from aiayn.runs.presets import resolve_settings

    changes = read_changes(args)
    settings = resolve_settings(args.preset or "quick", changes)
    corpus = load_corpus(
        args.corpus, src=args.src, tgt=args.tgt, encoding=args.encoding
    )
    fits = length_test(corpus, settings, may_grow="vocab_size" not in changes)
    summary = census(corpus, fits, settings.max_length)
    if args.dump:
        print(summary, file=sys.stderr)
        pairs = ({"source": s, "target": t} for s, t in kept_pairs(corpus, fits))
        write_lines(map(json_line, pairs))
    else:
        if not sys.stdout.isatty():  # or the summary's first line has said it
            print(f"Reading {corpus.describe()}", file=sys.stderr)
        write_lines([summary])
