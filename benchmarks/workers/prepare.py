"""Write the text and the weights that every contender reads."""

import json
from pathlib import Path
from typing import Any

from aiayn import Translator
from aiayn.corpora.loading import load_corpus
from aiayn.hardware import pick_device
from aiayn.interop.ctranslate2 import export_ctranslate2
from aiayn.storage.architectures import blueprint
from aiayn.translator.sentences import bare
from benchmarks.workers.machine import describe
from benchmarks.workers.pieces import write_lines, write_pieces


def main(
    folder: str, device: str, corpus: str, model: str, for_peers: bool = True
) -> dict[str, Any]:
    out, chosen, text = Path(folder), pick_device(device), load_corpus(corpus)
    write_pieces(out, text, "tiny")
    for split in ("train", "test"):
        write_lines(out / f"{split}.txt", [source for source, _ in text.split(split)])
    if not for_peers:
        return describe(chosen)

    ours = Translator.load(model, device=device)
    export_ctranslate2(ours.model, ours.tokenizer, out / "ctranslate2")
    sources = [source for source, _ in text.split("test")]
    ours.info = bare(ours.info)  # the peers run the model alone
    write_lines(out / "greedy.txt", ours.translate(sources, beam=1))
    encode, outputs = ours.tokenizer.encode, ours.translate(sources, beam=5)
    work = {
        "config": blueprint(ours.model)[1],
        "sources": [encode(source) for source in sources],
        "lengths": [len(encode(output)) + 1 for output in outputs],
    }
    (out / "work.json").write_text(json.dumps(work))
    return describe(chosen)
