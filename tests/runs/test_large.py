"""A corpus that is too large to hold in memory."""

import json
import subprocess
import sys

import pytest

import aiayn
from aiayn.cli import main
from aiayn.corpora.loading import load_corpus
from helpers import ROOT, SMALL_RUN, assert_same_run, crash, train_until, write_aligned


@pytest.fixture
def everything_is_large(monkeypatch, tmp_path):
    for module in ("corpora.splits", "runs.preparation"):
        monkeypatch.setattr(f"aiayn.{module}.LARGE", 50)
    monkeypatch.setattr("aiayn.runs.preparation.user_cache_path", lambda _: tmp_path)


def test_a_streamed_corpus_has_the_same_splits(pairs, tmp_path, request):
    prefix = write_aligned(tmp_path / "text", [("", "blank"), *pairs])
    in_memory = load_corpus(prefix).fingerprint()
    request.getfixturevalue("everything_is_large")
    assert load_corpus(prefix).fingerprint() == in_memory


@pytest.mark.usefixtures("everything_is_large")
def test_it_is_tokenised_once_and_resumes_exactly(pairs, tmp_path):
    aiayn.train(pairs, tmp_path / "unbroken", **SMALL_RUN)
    [ids] = tmp_path.glob("tokens/*/ids.uint16")
    written = ids.stat().st_mtime_ns
    train_until(crash, 19, pairs, tmp_path / "run")
    aiayn.train(pairs, tmp_path / "run", **SMALL_RUN)
    assert_same_run(tmp_path / "run", tmp_path / "unbroken")
    assert [path.stat().st_mtime_ns for path in tmp_path.glob("tokens/*/ids.*")] == [
        written
    ]


@pytest.mark.usefixtures("everything_is_large")
def test_the_command_counts_what_was_too_long(pairs, tmp_path, capsys):
    prefix = write_aligned(tmp_path / "text", [*pairs, ("el " * 300, "the")])
    words = ["train", prefix, "--preset", "toy", "--steps", "1", "--out"]
    assert main([*words, str(tmp_path / "run")]) == 0
    assert "1 too long" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.skipif(
    sys.platform != "linux", reason="the benchmark reads Linux's counters"
)
def test_a_corpus_of_wmt14s_size_trains_in_under_4_gb():
    command = [sys.executable, "-m", "benchmarks.large_corpus", "4500000"]
    result = json.loads(subprocess.check_output(command, cwd=ROOT))
    assert result["pairs"] > 4_490_000 and result["peak_gb"] < 4
