"""The command `aiayn translate`."""

import argparse
import html
import sys
import warnings
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from aiayn.checks import require_positive
from aiayn.cli.common import json_line, write_lines
from aiayn.cli.streaming import pipe_bursts, portions


def input_bursts(args: argparse.Namespace) -> Iterable[Iterable[str]]:
    from aiayn.corpora.formats import each_line, stream_lines

    if args.text and args.input:
        raise ValueError("give either TEXT or --input, not both")
    if args.text:
        return [[line for text in args.text for line in text.rstrip("\n").split("\n")]]
    if args.input:
        return [stream_lines(Path(args.input), args.encoding)]
    if sys.stdin.isatty():
        print("Type a line to translate it. Ctrl-D ends.", file=sys.stderr)
        return zip(each_line(sys.stdin.buffer, args.encoding, "standard input"))
    if sys.stdin.buffer.seekable():
        return [each_line(sys.stdin.buffer, args.encoding, "standard input")]
    # Python closes sys.stdin on exit, and must not find our thread waiting in it.
    pipe = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
    return pipe_bursts(each_line(pipe, args.encoding, "standard input"))


def input_lines(args: argparse.Namespace) -> list[str]:
    return list(chain.from_iterable(input_bursts(args)))


def write_viewers(translator: Any, lines: list[str], args: argparse.Namespace) -> None:
    from aiayn.translator.typography import is_copied
    from aiayn.viz.attention_view import whole_page

    viewers = []
    for number, line in enumerate(lines, start=1):
        try:
            if not is_copied(line, translator.tokenizer):
                view = translator.attention(line, beam=args.beam)
                heading = "<br>".join(map(html.escape, [line, view.translation]))
                viewers.append(f"<p>{heading}</p>{view._repr_html_()}")
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
    Path(args.attention).write_text(whole_page(viewers), encoding="utf-8")


def answers(
    translator: Any, lines: list[str], first: int, args: argparse.Namespace
) -> list[str]:
    """Return the output for some lines, of which the first has the number `first`."""
    from aiayn.translator.lines import translate_lines

    if args.n_best:
        found = (translator.hypotheses(s, args.n_best, beam=args.beam) for s in lines)
        return [
            json_line({"line": number, "hypotheses": [each._asdict() for each in best]})
            for number, best in enumerate(found, start=first)
        ]
    model, tokenizer, info = translator.parts()
    outputs, doubts = translate_lines(lines, model, tokenizer, info, args.beam, first)
    for doubt in doubts:  # `warn` would remember every one of them
        warnings.warn_explicit(doubt, UserWarning, "aiayn", 0)
    return outputs


WHICH_MODEL = (
    "Using the bundled model, which knows picture captions. "
    "For ordinary sentences, add --model everyday."
)


def run_translate(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from aiayn.translator import Translator
    from aiayn.translator.batches import search_options
    from aiayn.translator.lines import check_lines

    if args.attention is not None and not args.attention.lower().endswith(".html"):
        raise ValueError(f"--attention takes a FILE.html, not {args.attention!r}")
    if args.n_best is not None:
        require_positive(**{"--n-best": args.n_best})
    translator = Translator.load(args.model, device=args.device, tgt=args.tgt)
    search_options(translator.info, args.beam)  # refuses a bad beam before any input
    if args.model is None and sys.stderr.isatty():
        print(WHICH_MODEL, file=sys.stderr)
    if args.attention:
        write_viewers(translator, lines := input_lines(args), args)
    bursts = [lines] if args.attention else input_bursts(args)

    def check(line: str, number: int) -> None:
        check_lines([line], translator.model, translator.tokenizer, number)

    typed = not (args.text or args.input) and sys.stdin.isatty()
    hidden, n_done = typed or not sys.stderr.isatty(), 0
    with tqdm(unit="line", leave=False, smoothing=0, disable=hidden) as bar:
        for lines, bar.total in portions(bursts, check):
            bar.refresh()
            outputs = answers(translator, lines, n_done + 1, args)
            bar.clear()
            write_lines(outputs)
            bar.update(len(lines))
            n_done += len(lines)
