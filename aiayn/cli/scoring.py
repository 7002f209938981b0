"""The commands that score translations."""

import argparse
import json
import logging
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

MOSES_SIGNATURE = "nrefs:1|case:lc|tok:moses-{}|smooth:exp"


def measure(
    outputs: Sequence[str],
    references: Sequence[str],
    moses_language: str,
    tokenize: str | None = None,
) -> dict[str, Any]:
    from aiayn.scoring import bleu_by_hand, bleu_interval, moses_tokens, score

    report = score(outputs, references, tokenize=tokenize)._asdict()
    report["bleu_interval"] = bleu_interval(outputs, references, tokenize=tokenize)
    if moses_language:
        for key in ("bleu", "bleu_interval", "signature"):
            report[f"cased_{key}"] = report[key]
        cut = [moses_tokens(texts, moses_language) for texts in (outputs, references)]
        report["bleu"] = bleu_by_hand(
            *([text.split() for text in side] for side in cut)
        )
        report["bleu_interval"] = bleu_interval(*cut, tokenize="none")
        report["signature"] = MOSES_SIGNATURE.format(moses_language)
    return report


def as_table(report: dict[str, Any]) -> str:
    lines = ["{sentences} sentences of the split {split}, beam {beam}".format(**report)]
    for prefix in ("", "cased_") if "cased_bleu" in report else ("",):
        low, high = report[f"{prefix}bleu_interval"]
        figures = f"{report[f'{prefix}bleu']:6.2f} ({low:.1f} to {high:.1f})"
        lines.append(f"BLEU  {figures}  {report[f'{prefix}signature']}")
    wer = "does not apply to a script without spaces"
    wer = wer if report["wer"] is None else f"{report['wer']:6.3f}"
    rest = "chrF  {chrf:6.2f}\nWER   {}\nCER   {cer:6.3f}\nexact {exact:6.1%}"
    return "\n".join([*lines, rest.format(wer, **report)])


def corpus_to_score(args: argparse.Namespace, info: Any) -> Any:
    from aiayn.translator.held_out import load_for

    return load_for(args.corpus, info, args.src, args.tgt, args.encoding)


def trained_on(model: str | None) -> str:
    """Return the name of a run's corpus, or "" for a model that has no run folder."""
    from aiayn.interop.opening import weights_file
    from aiayn.storage.files import read_versioned

    path = weights_file(model).with_name("run.json")
    record = read_versioned(path) if path.is_file() else {}
    return record.get("corpus", {}).get("name", "")


def read_test_set(args: argparse.Namespace, infos: dict[Any, Any]) -> tuple[Any, ...]:
    """Return the corpus, the split's name, its sources and its references."""
    from aiayn.storage.model_folder import ModelInfo
    from aiayn.translator.held_out import usual_split

    corpus = corpus_to_score(args, next(iter(infos.values()), ModelInfo()))
    split = args.split or usual_split(corpus, list(infos.values()))
    sources, references = zip(*corpus.split(split))
    if (
        split == "all"
        and not args.split
        and Path(corpus.name).name in map(trained_on, infos)
    ):
        message = f"the model trained on a {Path(corpus.name).name} too"
        warnings.warn(f"{message}, and may have seen these pairs", stacklevel=1)
    if corpus.n_empty:
        warnings.warn(
            f"left out {corpus.n_empty} pairs with a blank side", stacklevel=1
        )
    return corpus, split, sources, references


def check_output(args: argparse.Namespace, languages: Sequence[str]) -> None:
    """Refuse an --output that cannot be written, or that is part of the corpus."""
    from aiayn.corpora.formats import find_aligned

    output, corpus = args.output.expanduser(), Path(args.corpus).expanduser()
    if output.is_dir() or not output.parent.is_dir():
        raise ValueError(f"--output takes a file in a folder that exists, not {output}")
    files = [corpus, *(find_aligned(corpus, language) for language in languages)]
    if output.resolve() in [path.resolve() for path in files if path]:
        raise ValueError(f"--output {output} would overwrite the corpus")


def run_evaluate(args: argparse.Namespace) -> None:
    from aiayn.interop.opening import to_score
    from aiayn.translator import Translator
    from aiayn.translator.lines import translate_lines

    translator = Translator.load(args.model, device=args.device)
    corpus, split, sources, references = read_test_set(
        args, {args.model: translator.info}
    )
    translator.info = to_score(translator.info, corpus.languages)
    if args.output:
        check_output(args, corpus.languages)
    print(f"Reading {corpus.describe()}", file=sys.stderr)
    outputs, _ = translate_lines(sources, *translator.parts(), args.beam)
    if args.output:
        text = "".join(f"{output}\n" for output in outputs)
        args.output.expanduser().write_bytes(text.encode())
    moses_language = corpus.languages[1] if args.tokenized else ""
    report = measure(outputs, references, moses_language, args.tokenize)
    report |= {"split": split, "beam": args.beam or translator.info.decoding.beam}
    print(json.dumps(report) if args.json else as_table(report))


def comparison_table(report: dict[str, Any], names: Sequence[str]) -> str:
    low, high = report["interval"]
    verdict = "This test set cannot tell them apart."
    if report["p_value"] < 0.05 and low * high > 0:
        verdict = f"{'B' if low > 0 else 'A'} scores higher, by more than luck."
    lines = [
        "{sentences} sentences of the split {split}  {signature}".format(**report),
        *map("{}      BLEU {:6.2f}  {}".format, "AB", report["bleu"], names),
        f"B - A  {report['difference']:+11.2f}  ({low:+.2f} to {high:+.2f}), "
        f"p = {report['p_value']:.3f}",
    ]
    return "\n".join([*lines, verdict])


def run_compare(args: argparse.Namespace) -> None:
    from aiayn.comparison import compare
    from aiayn.corpora.formats import read_lines
    from aiayn.interop.opening import to_score
    from aiayn.scoring import moses_tokens
    from aiayn.translator import Translator
    from aiayn.translator.lines import translate_lines

    names = [args.a, args.b]
    paths = {name: Path(name).expanduser() for name in names}
    outputs = {name: read_lines(path) for name, path in paths.items() if path.is_file()}
    models = {
        n: Translator.load(n, device=args.device) for n in paths if n not in outputs
    }
    infos = {name: model.info for name, model in models.items()}
    corpus, split, sources, references = read_test_set(args, infos)
    for model in models.values():
        model.info = to_score(model.info, corpus.languages)
    for name, lines in outputs.items():
        if len(lines) != len(sources):
            raise ValueError(
                f"{name} has {len(lines)} lines, but the split {split} has "
                f"{len(sources)} pairs: name the one that it translates with --split"
            )
    print(f"Reading {corpus.describe()}", file=sys.stderr)
    for name, model in models.items():
        outputs[name], _ = translate_lines(sources, *model.parts(), args.beam)
    texts = [outputs[args.a], outputs[args.b], references]
    if args.tokenized:
        logging.getLogger("sacrebleu").setLevel("ERROR")  # it warns of tokenised text
        cut = [moses_tokens(each, corpus.languages[1]) for each in texts]
        signature = MOSES_SIGNATURE.format(corpus.languages[1])
        result = compare(*cut, tokenize="none")._replace(signature=signature)
    else:
        result = compare(*texts, tokenize=args.tokenize)
    report = result._asdict() | {"split": split}
    print(json.dumps(report) if args.json else comparison_table(report, names))
