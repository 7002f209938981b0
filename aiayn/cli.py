# Do not edit: tools/export.py writes this file from book/appendix_command_line.ipynb.
"""The `aiayn` command."""

import argparse
import json
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

__all__ = [
    "COMMANDS",
    "Parser",
    "as_table",
    "complain",
    "input_lines",
    "main",
    "make_parser",
    "measure",
    "run_check",
    "run_evaluate",
    "run_export",
    "run_train",
    "run_translate",
    "write_viewers",
]


def run_train(args: argparse.Namespace) -> None:
    from aiayn.runs.settings import parse_changes
    from aiayn.runs.training import train

    changes = {}
    for change in args.set:
        key, equals, value = change.partition("=")
        if not equals:
            raise ValueError(f"--set takes KEY=VALUE, not {change!r}")
        changes[key.strip()] = value
    flags = {"steps": args.steps, "seed": args.seed}
    changes |= {key: value for key, value in flags.items() if value is not None}
    names = ("preset", "src", "tgt", "encoding", "device", "quiet")
    options = {name: getattr(args, name) for name in names}
    train(args.corpus, args.out, **options, **parse_changes(changes))
    print(f"The model is in {args.out}")


def run_check(args: argparse.Namespace) -> None:
    from aiayn.runs.shapes import shape_check
    from aiayn.training.hardware import pick_device

    print(*shape_check(pick_device(args.device)), sep="\n")


def run_export(args: argparse.Namespace) -> None:
    from aiayn.interop.ctranslate2 import export_ctranslate2
    from aiayn.storage.model_folder import load_model

    model, tokenizer, _ = load_model(args.model)
    export_ctranslate2(model, tokenizer, Path(args.out).expanduser())
    print(f"The CTranslate2 model is in {args.out}")


def input_lines(args: argparse.Namespace) -> list[str]:
    from aiayn.data.readers import decode_lines, read_lines

    if args.text and args.input:
        raise ValueError("give either TEXT or --input, not both")
    if args.text:
        return [line for text in args.text for line in text.rstrip("\n").split("\n")]
    if args.input:
        return read_lines(Path(args.input), args.encoding)
    if sys.stdin.isatty():
        print("Type lines to translate, then press Ctrl-D.", file=sys.stderr)
    return decode_lines(sys.stdin.buffer.read(), args.encoding, "standard input")


def write_viewers(translator: Any, lines: list[str], args: argparse.Namespace) -> None:
    from aiayn.viz.viewer import whole_page

    viewers = []
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                viewers.append(translator.attention(line, beam=args.beam)._repr_html_())
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
    Path(args.attention).write_text(whole_page(viewers), encoding="utf-8")


def run_translate(args: argparse.Namespace) -> None:
    from aiayn.translator import Translator

    if args.attention is not None and not args.attention.lower().endswith(".html"):
        raise ValueError(f"--attention takes a FILE.html, not {args.attention!r}")
    translator = Translator.load(args.model, device=args.device)
    lines = input_lines(args)
    outputs = translator.translate(lines, beam=args.beam)
    if args.attention:
        write_viewers(translator, lines, args)
    sys.stdout.buffer.write("".join(f"{line}\n" for line in outputs).encode())
    sys.stdout.flush()


def measure(
    outputs: Sequence[str], references: Sequence[str], moses_language: str
) -> dict[str, Any]:
    from aiayn.scoring import bleu_by_hand, bleu_interval, moses_tokens, score

    report = score(outputs, references)._asdict()
    report["bleu_interval"] = bleu_interval(outputs, references)
    if moses_language:
        for key in ("bleu", "bleu_interval", "signature"):
            report[f"cased_{key}"] = report[key]
        cut = [moses_tokens(texts, moses_language) for texts in (outputs, references)]
        report["bleu"] = bleu_by_hand(
            *([text.split() for text in side] for side in cut)
        )
        report["bleu_interval"] = bleu_interval(*cut, tokenize="none")
        report["signature"] = f"nrefs:1|case:lc|tok:moses-{moses_language}|smooth:exp"
    return report


def as_table(report: dict[str, Any]) -> str:
    lines = ["{sentences} sentences of the split {split}, beam {beam}".format(**report)]
    for prefix in ("", "cased_") if "cased_bleu" in report else ("",):
        low, high = report[f"{prefix}bleu_interval"]
        figures = f"{report[f'{prefix}bleu']:6.2f} ({low:.1f} to {high:.1f})"
        lines.append(f"BLEU  {figures}  {report[f'{prefix}signature']}")
    rest = "chrF  {chrf:6.2f}\nWER   {wer:6.3f}\nCER   {cer:6.3f}\nexact {exact:6.1%}"
    return "\n".join([*lines, rest.format(**report)])


def run_evaluate(args: argparse.Namespace) -> None:
    from aiayn.data.corpora import load_corpus
    from aiayn.translator import Translator, translate_lines

    translator = Translator.load(args.model, device=args.device)
    src, tgt = translator.info.languages
    corpus = load_corpus(
        args.corpus, src=args.src or src, tgt=args.tgt or tgt, encoding=args.encoding
    )
    unseen = (
        "all" in corpus.readers
        and corpus.fingerprint() != translator.info.corpus_sha256
    )
    split = args.split or ("all" if unseen else "test")
    if corpus.n_empty:
        warnings.warn(
            f"left out {corpus.n_empty} pairs with a blank side", stacklevel=1
        )
    sources, references = zip(*corpus.split(split))
    outputs, _ = translate_lines(sources, *translator.parts(), args.beam)
    report = measure(outputs, references, corpus.languages[1] if args.tokenized else "")
    report |= {"split": split, "beam": args.beam or translator.info.decoding.beam}
    print(json.dumps(report) if args.json else as_table(report))


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see `{self.prog} --help`)")


def make_parser() -> Parser:
    parser = Parser(prog="aiayn", description="Train and use a Transformer translator.")
    commands = parser.add_subparsers(dest="command", required=True)
    train = commands.add_parser("train", help="train a translator, or resume a run")
    translate = commands.add_parser("translate", help="translate text, line by line")
    evaluate = commands.add_parser("evaluate", help="score a model on a corpus")
    check = commands.add_parser("check", help="run a tiny model and print its shapes")
    export = commands.add_parser("export", help="write a model for another program")

    def add(parsers: list[Parser], name: str, help: str, **options: Any) -> None:
        for command in parsers:
            command.add_argument(name, help=help, **options)

    corpora = "espancanese, multi30k, opus_books, or the prefix P of P.en and P.de"
    add([train, evaluate], "corpus", corpora, metavar="CORPUS")
    add([translate], "text", "default: standard input", nargs="*", metavar="TEXT")
    add([train], "--out", "the run's folder", required=True, metavar="DIR")
    add([train], "--preset", "toy, quick, tiny, best, gru or books", metavar="NAME")
    add([train], "--steps", "how many updates to make", type=int, metavar="N")
    add([train], "--seed", "the random seed", type=int, metavar="N")
    add(
        [train],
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
        "a model or run folder, or toy; default: the bundled English-German model",
        metavar="DIR",
    )
    add([translate], "--input", "a text file to translate", metavar="FILE")
    add([translate], "--attention", "also write the viewer here", metavar="FILE.html")
    add([translate, evaluate], "--beam", "1 is greedy search", type=int, metavar="K")
    add([evaluate], "--split", "such as validation or test", metavar="NAME")
    add(
        [evaluate],
        "--tokenized",
        "BLEU as papers on Multi30k give it",
        action="store_true",
    )
    add([export], "--to", "the format", choices=["ctranslate2"], required=True)
    add([export], "--out", "a new folder", required=True, metavar="DIR")
    add([evaluate], "--json", "print one JSON object", action="store_true")
    add([train, evaluate], "--src", "the source language, such as en")
    add([train, evaluate], "--tgt", "the target language, such as de")
    add([train, translate, evaluate], "--encoding", "default: utf-8", default="utf-8")
    add(
        [train, translate, evaluate, check],
        "--device",
        "auto, cpu, cuda or mps",
        default="auto",
    )
    return parser


COMMANDS = {
    "train": run_train,
    "translate": run_translate,
    "evaluate": run_evaluate,
    "check": run_check,
    "export": run_export,
}


def complain(kind: str, message: object) -> None:
    if isinstance(message, OSError) and message.filename:
        message = f"{message.filename}: {message.strerror}"
    print(f"aiayn: {kind}:", *str(message).splitlines(), file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    try:
        args = make_parser().parse_args(argv)
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_, **__: complain("warning", text)
            COMMANDS[args.command](args)
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ValueError, OSError, FloatingPointError) as error:
        complain("error", error)
        return 1 if isinstance(error, FloatingPointError) else 2
    except KeyboardInterrupt:
        return 130
    return 0
