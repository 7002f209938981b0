"""The record recipes, whose scores are kept without their weights."""

import json
import re

import pytest
from keep_record import SPLITS, keep_record

import aiayn
from aiayn.runs.presets import PRESETS
from helpers import ROOT, SMALL_RUN, needs_multi30k

HEADINGS = {"record": "The `record` preset", "diversified": "Data diversification"}


def kept_record(name):
    return json.loads((ROOT / f"aiayn/results/{name}.json").read_bytes())


def results_section(name):
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8").replace("*", "")
    return page.partition(f"## {HEADINGS[name]}")[2].partition("\n## ")[0]


def test_the_run_was_the_preset_on_the_training_pairs_alone():
    record = kept_record("record")
    assert record["settings"].items() <= vars(PRESETS["record"]).items()
    assert record["finished"] and not record["init"] and not record["tokenizer"]
    assert (record["corpus"]["name"], record["pairs"]["train"]) == ("multi30k", 29_000)


def test_the_diversified_run_had_the_settings_that_are_given_for_it():
    record = kept_record("diversified")
    assert record["finished"] and record["init"] and record["preset"] == "record"
    assert record["parameters"] == kept_record("record")["parameters"]
    section = results_section("diversified")
    assert f"{record['pairs']['train']:,} distinct pairs" in section
    words = re.search(r"--out runs/diversified \\\s+--set (.*)", section)[1].split()
    given = dict(word.split("=") for word in words)
    assert {key: float(value) for key, value in given.items()} == record["changes"]


@pytest.mark.parametrize("name", HEADINGS)
@pytest.mark.parametrize("split", SPLITS)
def test_the_results_page_has_its_scores(name, split):
    record, section = kept_record(name), results_section(name)
    row = next(line for line in section.splitlines() if line.startswith(f"| `{split}`"))
    scores = record["scores"][split]
    cells = [
        "{:.1f} ({:.1f} to {:.1f})".format(scores[key], *scores[f"{key}_interval"])
        for key in ("bleu", "cased_bleu")
    ]
    assert row.endswith(f" | {' | '.join(cells)} | {scores['chrf']:.1f} |")


@pytest.mark.slow
@needs_multi30k
def test_keeping_a_record_scores_each_split_and_compares(tmp_path):
    aiayn.train("multi30k", tmp_path / "run", **SMALL_RUN, max_pairs=200, beam=1)
    keep_record(tmp_path / "run", tmp_path / "record.json")
    kept = json.loads((tmp_path / "record.json").read_bytes())
    sizes = [kept["scores"][split]["sentences"] for split in SPLITS]
    assert sizes == [1014, 1000, 1000, 461]
    bundled, ours = kept["against_bundled"]["bleu"]
    assert bundled > 41
    assert ours == pytest.approx(kept["scores"]["test"]["bleu"], abs=0.1)
