"""The benchmark that compares rates for fine-tuning."""

from argparse import Namespace

from benchmarks.fine_tuning import sweep


def test_it_marks_a_run_that_kept_its_start_and_repeats_no_work(
    tmp_path, capsys, monkeypatch
):
    corpora = {"corpus": "espancanese", "validation": "espancanese"}
    args = Namespace(**corpora, models=["toy"], sizes=[10], rates=[0.1], out=tmp_path)
    sweep(args)
    table = capsys.readouterr().out
    _, model, size, untuned, _, harmful, _ = table.splitlines()[2].split("|")
    assert (model, size, harmful) == (" toy ", " 10 ", f"{untuned.rstrip()}* ")
    monkeypatch.setattr("aiayn.train", None)
    sweep(args)
    assert capsys.readouterr().out == table
