"""The `aiayn` command."""

import argparse
import os
import re
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from aiayn.cli.common import run_code
from aiayn.cli.scoring import run_compare, run_evaluate
from aiayn.cli.training import run_check, run_data, run_export, run_train
from aiayn.cli.translating import run_translate
from aiayn.cli.workbook import run_grade, run_workbook
from aiayn.data.scripts import BLEU_TOKENIZERS


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see `{self.prog} --help`)")


def make_parser() -> Parser:
    parser = Parser(prog="aiayn", description="Train and use a Transformer translator.")
    commands = parser.add_subparsers(dest="command", required=True)
    train = commands.add_parser("train", help="train a translator, or resume a run")
    translate = commands.add_parser("translate", help="translate text, line by line")
    evaluate = commands.add_parser("evaluate", help="score a model on a corpus")
    compare = commands.add_parser("compare", help="test which of two scores higher")
    data = commands.add_parser("data", help="say what a corpus holds")
    check = commands.add_parser("check", help="run a tiny model and print its shapes")
    export = commands.add_parser("export", help="write a model for another program")
    workbook = commands.add_parser("workbook", help="write a Transformer to fill in")
    grade = commands.add_parser("grade", help="mark a filled-in workbook")

    def add(parsers: list[Parser], name: str, help: str, **options: Any) -> None:
        for command in parsers:
            command.add_argument(name, help=help, **options)

    scorers = [evaluate, compare]
    corpora = "a table file, the prefix P of P.en and P.de, hf:ID[:CONFIG], "
    corpora += "espancanese, multi30k, opus_books or wmt14"
    add([train, *scorers, data], "corpus", corpora, metavar="CORPUS")
    add([compare], "a", "a model, or a file of its translations", metavar="A")
    add([compare], "b", "another", metavar="B")
    add([translate], "text", "default: standard input", nargs="*", metavar="TEXT")
    add([train], "--out", "the run's folder", required=True, metavar="DIR")
    presets = (
        "toy, quick, modern, tiny, best, record, everyday, gru, books, finetune, "
        "base, big"
    )
    add([train, data], "--preset", presets, metavar="NAME")
    add([train], "--init", "a model to fine-tune, as for --model", metavar="DIR")
    add([train], "--validation", "choose the weights on this", metavar="CORPUS")
    add([train], "--tokenizer", "use this model's tokenizer", metavar="DIR")
    add([data], "--dump", "print each kept pair as JSON", action="store_true")
    add([train], "--steps", "how many updates to make", type=int, metavar="N")
    add([train], "--seed", "the random seed", type=int, metavar="N")
    add(
        [train, data],
        "--set",
        "change settings",
        action="extend",
        nargs="+",
        default=[],
        metavar="KEY=VALUE",
    )
    add([train], "--quiet", "show no progress", action="store_true")
    add(
        [translate, evaluate, export],
        "--model",
        "a model or run folder, everyday, toy or hf:ID; default: bundled",
        metavar="DIR",
    )
    add(
        [translate], "--tgt", "for a model that has several, such as fr", metavar="LANG"
    )
    add([translate], "--input", "a text file to translate", metavar="FILE")
    add([translate], "--attention", "also write the viewer here", metavar="FILE.html")
    add([translate, *scorers], "--beam", "1 is greedy search", type=int, metavar="K")
    add([translate], "--n-best", "print the N best as JSON", type=int, metavar="N")
    add(scorers, "--split", "such as validation or test", metavar="NAME")
    add(
        scorers,
        "--tokenized",
        "BLEU as papers on Multi30k give it",
        action="store_true",
    )
    add(scorers, "--tokenize", "default: by the script", choices=BLEU_TOKENIZERS)
    add([evaluate], "--output", "save the translations", type=Path, metavar="FILE")
    add([export], "--to", "the format", choices=["ctranslate2"], required=True)
    add([export], "--out", "a new folder", required=True, metavar="DIR")
    add([workbook], "folder", "where to write it", metavar="DIR")
    add([grade], "file", "my_transformer.py or workbook.ipynb", metavar="FILE")
    add([workbook, grade], "--extra", "add the five harder parts", action="store_true")
    add([*scorers, grade], "--json", "print one JSON object", action="store_true")
    add([train, *scorers, data], "--src", "the source language or column, such as en")
    add([train, *scorers, data], "--tgt", "the target language or column, such as de")
    add(
        [train, translate, *scorers, data],
        "--encoding",
        "default: utf-8",
        default="utf-8",
    )
    add(
        [train, translate, *scorers, check],
        "--device",
        "auto, cpu, cuda, cuda:N or mps",
        default="auto",
    )
    add(
        list(commands.choices.values()),
        "--code",
        "run this file first, so that it can register a model",
        action="append",
        default=[],
        metavar="FILE.py",
    )
    return parser


COMMANDS = {
    "train": run_train,
    "translate": run_translate,
    "evaluate": run_evaluate,
    "compare": run_compare,
    "data": run_data,
    "check": run_check,
    "export": run_export,
    "workbook": run_workbook,
    "grade": run_grade,
}


NO_MEMORY = "can't allocate memory|out of memory|bad_alloc"  # as PyTorch says it


def complain(kind: str, message: object) -> None:
    if isinstance(message, OSError) and message.filename:
        message = f"{message.filename}: {message.strerror}"
    wipe = "\r\033[K" * sys.stderr.isatty()  # a progress bar may be on the line
    print(f"{wipe}aiayn: {kind}:", *str(message).splitlines(), file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    try:
        args = make_parser().parse_args(argv)
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_, **__: complain("warning", text)
            for name in args.code:
                run_code(name)
            return COMMANDS[args.command](args) or 0
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ValueError, OSError, FloatingPointError, OverflowError) as error:
        complain("error", error)
        return 1 if isinstance(error, FloatingPointError) else 2
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not re.search(NO_MEMORY, str(error)):
            raise
        complain("error", "out of memory: use a smaller model, batch or beam")
        return 2
    except KeyboardInterrupt:
        return 130
