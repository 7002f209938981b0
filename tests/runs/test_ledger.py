"""Long experiments are saved as they come, and never run twice."""

import json

import pytest

from aiayn.runs.ledger import Ledger


def recording(calls):
    def double(x, fail=False):
        calls.append(x)
        if fail:
            raise KeyboardInterrupt
        return {"twice": x * 2}

    return double


def test_an_interrupted_grid_keeps_what_it_had_and_runs_only_the_rest(tmp_path):
    path, calls = tmp_path / "new" / "results.json", []
    double, first = recording(calls), Ledger(path, may_run=True)
    first.result(double, x=(1,))
    with pytest.raises(KeyboardInterrupt):
        first.result(double, x=2, fail=True)
    second = Ledger(path, may_run=True)
    assert second.result(double, x=(1,)) == {"twice": [1, 1]}
    assert second.result(double, x=2) == {"twice": 4}
    assert calls == [(1,), 2, 2]


def test_a_result_is_stored_with_its_settings_and_circumstances(tmp_path):
    Ledger(tmp_path / "r.json", may_run=True).result(recording([]), x=3)
    (entry,) = json.loads((tmp_path / "r.json").read_text())["entries"]
    assert (entry["experiment"], entry["settings"]) == ("double", {"x": 3})
    assert {"commit", "processor", "threads", "device", "torch"} <= entry.keys()


def test_a_ledger_that_may_not_run_says_what_is_missing_and_writes_nothing(tmp_path):
    calls = []
    with pytest.raises(LookupError, match=r"no double with \{'x': 3\}.*full"):
        Ledger(tmp_path / "r.json", may_run=False).result(recording(calls), x=3)
    assert not calls and not list(tmp_path.iterdir())


def test_a_damaged_file_is_named_and_left_alone(tmp_path):
    (tmp_path / "r.json").write_text("{")
    with pytest.raises(ValueError, match=r"r\.json is damaged"):
        Ledger(tmp_path / "r.json", may_run=True)
    assert (tmp_path / "r.json").read_text() == "{"
