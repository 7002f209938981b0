"""The `books` preset, on a small copy of the layout of its corpus's repository."""

import json
from itertools import islice

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import aiayn
from aiayn.data.corpora import load_corpus
from aiayn.data.examples import Example
from aiayn.runs.preparation import sentence_batches

CARD = """---
configs:
- config_name: en-it
  data_files:
  - split: train
    path: en-it/train-*
---
"""
PAIRS = [(f"It is page {n // 2}.", f"È pagina {n}.") for n in range(200)]


@pytest.fixture(autouse=True)
def local_copy(tmp_path, monkeypatch):
    folder = tmp_path / "opus_books/en-it"
    folder.mkdir(parents=True)
    (folder.parent / "README.md").write_text(CARD)
    rows = [
        {"id": str(number), "translation": {"en": english, "it": italian}}
        for number, (english, italian) in enumerate(PAIRS)
    ]
    pq.write_table(pa.Table.from_pylist(rows), folder / "train-00000-of-00001.parquet")
    monkeypatch.setenv("AIAYN_DATA", str(tmp_path))
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)


def test_every_pair_is_in_one_split_and_no_source_in_two():
    corpus = load_corpus("opus_books")
    splits = [corpus.split(name) for name in ("train", "validation", "test")]
    assert sorted(pair for split in splits for pair in split) == sorted(PAIRS)
    assert sum(len({source for source, _ in split}) for split in splits) == 100


def test_the_direction_can_be_reversed():
    corpus = load_corpus("opus_books", src="it")
    assert corpus.languages == ("it", "en")
    assert corpus.split("train")[0][::-1] in PAIRS


def test_a_missing_language_is_named():
    with pytest.raises(OSError, match="cannot read en-ko"):
        load_corpus("opus_books", tgt="ko")


def test_the_preset_takes_the_first_pairs_in_batches_of_32(tmp_path):
    small = {"d_model": 16, "d_ff": 16, "max_pairs": 70, "max_epochs": 2, "warmup": 2}
    aiayn.train("opus_books", tmp_path / "run", preset="books", quiet=True, **small)
    record = json.loads((tmp_path / "run/run.json").read_text())
    assert (record["pairs"]["train"], record["steps"]) == (70, 6)


def test_batches_by_sentences_cover_each_epoch_and_can_be_resumed():
    examples = [Example([n, 3], [5] * (n % 4) + [3]) for n in range(4, 14)]
    batches = list(islice(sentence_batches(examples, 4, seed=0, skip=0), 6))
    for epoch in (batches[:3], batches[3:]):
        firsts = [n for batch in epoch for n in batch.source_ids[:, 0].tolist()]
        assert sorted(firsts) == list(range(4, 14))
    resumed = next(sentence_batches(examples, 4, seed=0, skip=4))
    assert resumed.source_ids.equal(batches[4].source_ids)
