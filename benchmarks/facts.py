"""What the guarantees on facts and clauses cost: `python -m benchmarks.facts`.

Each model translates validation text twice, bare and as `aiayn translate` does. It
needs Tatoeba, newstest2013 and Multi30k under $AIAYN_DATA, and downloads T5.
"""

import os
import time
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path

from aiayn import Translator
from aiayn.corpora.loading import load_corpus
from aiayn.corpora.splits import Pair
from aiayn.scoring import score
from aiayn.speed.cpu import tune_cpu
from aiayn.translator.facts import find_facts, keeps_facts
from aiayn.translator.lines import trace_lines
from aiayn.translator.sentences import bare

T5 = "hf:google-t5/t5-small"


def read(prefix: str) -> list[Pair]:
    path = Path(os.environ.get("AIAYN_DATA", "."), prefix)
    return load_corpus(path, src="en", tgt="de").split("all")


def texts_for(model: str) -> dict[str, list[Pair]]:
    if model == "bundled":
        return {"Multi30k val": load_corpus("multi30k").split("validation")}
    news = read("newstest/newstest2013")
    if model == T5:
        return {"newstest2013, facts": [p for p in news if find_facts(p[0])][::2]}
    tatoeba = read("tatoeba/challenge-validation")
    return {"challenge-validation": tatoeba, "newstest2013, a third": news[::3]}


def compare(translator: Translator, pairs: list[Pair], beam: int | None) -> str:
    """Return the cells of a row: each measure bare and then guarded, and the ways."""
    model, tokenizer, info = translator.parts()
    sources, references = map(list, zip(*pairs))
    trace_lines(sources[:20], model, tokenizer, info, beam)  # fills the tables
    bleu, lost, seconds = [], [], []
    for record in (bare(info), info):
        start = time.process_time()
        traced = trace_lines(sources, model, tokenizer, record, beam)
        seconds.append(f"{time.process_time() - start:.1f}")
        outputs = [output for output, _ in traced]
        bleu.append(f"{score(outputs, references).bleu:.2f}")
        kept = [keeps_facts(s, t, info.languages) for s, t in zip(sources, outputs)]
        lost.append(str(kept.count(False)))
    ways = Counter(each.way for _, sentences in traced for each in sentences)
    cells = [" → ".join(measure) for measure in (bleu, lost, seconds)]
    counts = ", ".join(f"{way} {n}" for way, n in ways.most_common())
    return " | ".join([str(len(pairs)), *cells, counts])


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["everyday", "bundled", T5])
    tune_cpu()
    print(
        "| Model | Text | Lines | BLEU | Lines that lose a fact | CPU seconds | Ways |"
    )
    print("|---|---|---|---|---|---|---|")
    for model in parser.parse_args().models:
        translator = Translator.load(model, device="cpu")
        for name, pairs in texts_for(model).items():
            row = compare(translator, pairs, 1 if model == T5 else None)
            print(f"| `{model}` | {name} | {row} |", flush=True)


if __name__ == "__main__":
    main()
