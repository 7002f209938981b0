"""Folders in format version 1, which every release must open. Never remake them."""

import json
import shutil

import pytest

import aiayn
from aiayn.cli import main
from aiayn.runs.log import read_metrics
from helpers import ROOT

FIXTURES = ROOT / "tests/storage/version_1"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", ["model", "run"])
def test_it_translates_as_it_did(name, capsys):
    sources, outputs = zip(*EXPECTED[name].items())
    assert main(["translate", "--model", str(FIXTURES / name), *sources]) == 0
    assert capsys.readouterr().out.splitlines() == list(outputs)


def test_the_stopped_run_resumes_where_it_was(tmp_path, capsys):
    folder = shutil.copytree(FIXTURES / "run", tmp_path / "run")
    before = read_metrics(folder)
    words = [
        "train",
        str(FIXTURES / "text"),
        *EXPECTED["options"],
        "--out",
        str(folder),
    ]
    assert main(words) == 0
    assert f"Resuming at step {EXPECTED['stopped_at']}" in capsys.readouterr().err
    after = read_metrics(folder)
    assert after[: len(before)] == before
    losses = [entry["loss"] for entry in after]
    assert losses == pytest.approx(EXPECTED["losses"], rel=0.01)
    assert main(["evaluate", str(FIXTURES / "text"), "--model", str(folder)]) == 0
    assert "split test" in capsys.readouterr().out


def test_it_can_be_fine_tuned(tmp_path):
    tuned = aiayn.train(
        FIXTURES / "text", tmp_path, init=FIXTURES / "model", steps=1, quiet=True
    )
    assert tuned.model.config.d_model == 16


def test_a_newer_format_is_refused_by_name(tmp_path, capsys):
    folder = shutil.copytree(FIXTURES / "model", tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    assert main(["translate", "--model", str(folder), "el perro"]) == 2
    assert "config.json has format_version 99" in capsys.readouterr().err
