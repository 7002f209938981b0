"""The model of picture captions that comes with the package."""

import json

import pytest
import safetensors.torch
import torch
from bundle import bundle

import aiayn
from aiayn.cli import main
from aiayn.corpora.loading import load_corpus
from aiayn.storage.model_folder import find_model
from aiayn.translator.sentences import bare
from helpers import SMALL_RUN, needs_multi30k


def test_a_folder_of_its_name_comes_first(tmp_path, monkeypatch, toy):
    monkeypatch.chdir(tmp_path)
    assert aiayn.Translator.load("bundled").info.languages == ("en", "de")
    toy.save("bundled")
    assert aiayn.Translator.load("bundled").info == toy.info


def test_it_is_under_10_mb_and_runs_in_full_precision():
    assert sum(path.stat().st_size for path in find_model("bundled").iterdir()) < 10e6
    weights = aiayn.Translator.load("bundled").model.parameters()
    assert {weight.dtype for weight in weights} == {torch.float32}


@needs_multi30k
def test_it_scores_what_its_card_says(capsys):
    options = ["--model", "bundled", "--tokenized", "--json"]
    assert main(["evaluate", "multi30k", *options]) == 0
    scores = json.loads(capsys.readouterr().out)
    card = (find_model("bundled") / "model-card.md").read_text(encoding="utf-8")
    [row] = [line for line in card.splitlines() if line.startswith("| `test` ")]
    tokenised, cased = (
        float(cell.split()[0].strip("*")) for cell in row.split("|")[2:4]
    )
    assert scores["bleu"] == pytest.approx(tokenised, abs=0.1)
    assert scores["cased_bleu"] == pytest.approx(cased, abs=0.1)
    assert scores["bleu"] > 41.02 and scores["sentences"] == 1000


@needs_multi30k
def test_ctranslate2_writes_the_same_greedy_translations(tmp_path):
    ctranslate2 = pytest.importorskip("ctranslate2")
    options = ["--model", "bundled", "--to", "ctranslate2", "--out", str(tmp_path)]
    assert main(["export", *options]) == 0
    translator = aiayn.Translator.load("bundled")
    words, translator.info = translator.tokenizer, bare(translator.info)
    lines = [source for source, _ in load_corpus("multi30k").split("test")]
    found = ctranslate2.Translator(str(tmp_path)).translate_batch(
        [words.pieces(words.encode(line)) for line in lines],
        beam_size=1,
        max_batch_size=64,
    )
    theirs = ["".join(f.hypotheses[0]).replace("▁", " ").strip() for f in found]
    ours = translator.translate(lines, beam=1)
    assert sum(a == b for a, b in zip(ours, theirs)) >= 0.99 * len(lines)


def test_bundling_stores_a_finished_run_in_half_precision(tmp_path, pairs):
    trained = aiayn.train(pairs, tmp_path / "run", **SMALL_RUN)
    bundle(tmp_path / "run", tmp_path)
    folder = tmp_path / "pretrained/bundled"
    stored = safetensors.torch.load_file(folder / "model.safetensors")
    assert {weight.dtype for weight in stored.values()} == {torch.float16}
    again = aiayn.Translator.load(folder).model.state_dict()
    torch.testing.assert_close(again, trained.model.state_dict(), atol=2e-3, rtol=0)
    record = json.loads((tmp_path / "results/best.json").read_text())
    assert [entry["step"] for entry in record["validations"]] == [8, 16, 24]
