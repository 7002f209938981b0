"""A run of an earlier release keeps the pairs that it read from its tables."""

import json

import pytest

import aiayn
from aiayn.corpora.loading import load_corpus
from helpers import SMALL_RUN, crash, train_until

REST = [(f"Dog {n} runs.", f"Hund {n} läuft.") for n in range(60)]
WORDS = [("I", "Ich"), ("You", "Du"), ("It", "Es"), ("We", "Wir")]
MARKS = [('"We are late."', '"Wir sind spät dran."'), ('"Go," I said.', "Los.")]
# The top of each file, and what commit e763736 read from it.
TOPS = [
    (WORDS, WORDS[3:]),
    (WORDS[2:], WORDS[3:]),
    (MARKS, [("We are late.", "Wir sind spät dran."), MARKS[1]]),
]


@pytest.mark.parametrize(("rows", "pairs"), TOPS)
def test_it_resumes_and_knows_its_own_corpus(tmp_path, monkeypatch, rows, pairs):
    path, run = tmp_path / "a.tsv", tmp_path / "run"
    path.write_bytes("".join(f"{s}\t{t}\n" for s, t in rows + REST).encode())
    assert load_corpus(path, old_rules=True).split("all") == pairs + REST
    with monkeypatch.context() as patch:
        patch.setattr("aiayn.runs.launch.has_old_rules", lambda _: True)
        train_until(crash, 10, path, run)
    record = json.loads((run / "run.json").read_text())
    del record["corpus"]["old_rules"]
    (run / "run.json").write_text(json.dumps(record))
    train_until(crash, 18, path, run)
    aiayn.train(path, run, **SMALL_RUN)
    (run / "trained_on.npy").unlink(missing_ok=True)
    assert aiayn.Translator.load(run).evaluate(path, beam=1).sentences == 3
