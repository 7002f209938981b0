"""A run that is given its tokenizer or its validation pairs, and its curves."""

import json

import pytest

import aiayn
from aiayn.cli import main
from aiayn.data.espancanese import make_pairs
from aiayn.runs.log import read_metrics
from helpers import SMALL_RUN, write_aligned

SHORT = {k: v for k, v in SMALL_RUN.items() if k != "vocab_size"} | {"steps": 2}
REAL = make_pairs("validation")[:7]


def record(folder):
    return json.loads((folder / "run.json").read_text())


def test_a_small_model_learns_from_a_large_one_and_is_judged_on_real_pairs(
    toy, pairs, tmp_path
):
    sources = [source for source, _ in pairs]
    taught = list(zip(sources, toy.translate(sources)))
    given = {"tokenizer": toy.tokenizer, "validation": REAL}
    small = aiayn.train(taught, tmp_path, **SHORT | {"average_last": 1}, **given)
    assert small.tokenizer.model_file == toy.tokenizer.model_file
    assert record(tmp_path)["pairs"]["train"] == len(pairs)
    total = sum(small.score(*pair).total for pair in REAL)
    n_tokens = sum(len(small.score(*pair).tokens) for pair in REAL)
    loss = read_metrics(tmp_path)[-1]["validation_loss"]
    assert loss == pytest.approx(-total / n_tokens, abs=1e-4)
    for other, message in [("tokenizer", "another tokenizer"), ("validation", "text")]:
        with pytest.raises(FileExistsError, match=message):
            aiayn.train(taught, tmp_path, **SHORT, **given | {other: None})


def test_a_corpus_with_splits_lends_its_validation_split(pairs, tmp_path):
    aiayn.train(pairs, tmp_path, **SHORT, validation="espancanese", length_ratio=0.01)
    assert record(tmp_path)["pairs"]["validation"] == len(make_pairs("validation"))


def test_scoring_what_was_trained_on_whole_is_refused(pairs, tmp_path, capsys):
    text, held_out = (
        write_aligned(tmp_path / n, p) for n, p in [("a", pairs), ("b", REAL)]
    )
    words = ["--validation", held_out, "--tokenizer", "toy", "--preset", "toy"]
    out = str(tmp_path / "run")
    assert main(["train", text, "--out", out, "--steps", "1", *words]) == 0
    assert main(["evaluate", text, "--model", out, "--beam", "1"]) == 2
    assert "trained on every one of these 120 pairs" in capsys.readouterr().err
    (tmp_path / "run/trained_on.npy").unlink()  # as an earlier release left it
    assert main(["evaluate", text, "--model", out, "--beam", "1"]) == 0
    assert "trained on every one of these pairs" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vocab_size": 300}, "vocab_size cannot change: the tokenizer has"),
        ({"init": "bundled"}, "needs its own tokenizer"),
        ({"tokenizer": "toy"}, "must be an aiayn.Tokenizer"),
        ({"validation": []}, "holds no pair"),
    ],
)
def test_a_conflict_is_named_before_anything_is_written(
    toy, pairs, tmp_path, options, message
):
    with pytest.raises((TypeError, ValueError), match=message):
        aiayn.train(pairs, tmp_path / "run", **{"tokenizer": toy.tokenizer} | options)
    assert not (tmp_path / "run").exists()


def test_runs_are_plotted_together_under_their_names(pairs, tmp_path):
    folders = [tmp_path / name for name in ("first", "_second")]
    for seed, folder in enumerate(folders):
        aiayn.train(pairs, folder, **SHORT, seed=seed)
    figure = aiayn.plot_runs(*folders)
    assert [text.get_text() for text in figure.legends[0].texts] == ["first", "_second"]
    losses = [line.get_ydata()[-1] for line in figure.axes[0].lines[1::2]]
    assert losses == [read_metrics(f)[-1]["validation_loss"] for f in folders]
    with pytest.raises(FileNotFoundError, match="not a run folder"):
        aiayn.plot_runs(tmp_path)
