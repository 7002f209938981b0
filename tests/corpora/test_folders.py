"""A folder of splits is read as its owner divided it, or refused."""

import csv
import gzip
import io
import json

import pytest

import aiayn
from aiayn.cli import main
from aiayn.corpora.loading import load_corpus
from helpers import SMALL_RUN

PAIRS = [(f"Dog {n} runs.", f"Hund {n} läuft.") for n in range(50)]
TRAIN, DEV, TEST = PAIRS[:40], PAIRS[40:45], PAIRS[45:]


def table(pairs, header=("en", "de")):
    csv.writer(text := io.StringIO()).writerows([header, *pairs])
    return text.getvalue()


def aligned(name, pairs):
    sides = zip(("en", "de"), zip(*pairs))
    return {name.format(language): "\n".join(lines) for language, lines in sides}


def backwards(pairs):
    return [pair[::-1] for pair in pairs]


@pytest.fixture
def folder(tmp_path):
    def folder(files):
        (tmp_path / "corpus").mkdir()
        for name, text in files.items():
            pack = gzip.compress if name.endswith(".gz") else bytes
            (tmp_path / "corpus" / name).write_bytes(pack(text.encode()))
        return tmp_path / "corpus"

    return folder


def splits(path, **options):
    corpus = load_corpus(path, **options)
    return {name: corpus.split(name) for name in corpus.readers}


@pytest.mark.parametrize(
    "files",
    [
        aligned("train.{}", TRAIN) | aligned("dev.{}", DEV),
        aligned("Train.en-de.{}.gz", TRAIN) | aligned("news_val.{}", DEV),
        {"train.csv": table(TRAIN), "valid.csv": table(DEV)},
        {"train.csv": table(TRAIN), "valid.csv": table(backwards(DEV), ("de", "en"))},
        {"training.csv": table(TRAIN, ()), "validation.json": json.dumps(DEV)},
    ],
)
def test_the_owners_splits_are_kept_whole(folder, files):
    others = ["README.txt", "train.py", "test.py", "._train.csv", "contest.csv"]
    path = folder(files | dict.fromkeys(others, "not a corpus"))
    assert splits(path) == {"train": TRAIN, "validation": DEV}


def test_only_a_missing_validation_split_is_cut_from_train(folder):
    found = splits(folder({"train.csv": table(TRAIN), "test.csv": table(TEST)}))
    assert found["test"] == TEST and len(found["validation"]) == 2
    assert sorted(found["train"] + found["validation"]) == sorted(TRAIN)


def test_aligned_files_come_before_a_folder_of_their_name(folder):
    files = {"train.csv": table(TRAIN)} | aligned("../corpus.{}", TEST)
    assert splits(folder(files))["all"] == TEST


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"dev.en": "A dog."}, "dev.de are needed, but there is dev.en"),
        ({"dev.fr": "Un chien."}, "but there is dev.fr"),
        ({"dev.xlsx": "PK"}, "dev.xlsx: aiayn does not read .xlsx"),
        ({"dev.csv": table([])}, "dev.csv holds no pair"),
        ({"train2.csv": table(DEV)}, "train.csv and train2.csv could both be"),
        ({"dev_test.csv": table(DEV)}, "could be validation or test"),
        ({"dev.csv": table(DEV, ("en", "fr"))}, "dev.csv as en to fr"),
        ({"dev.csv": table(backwards(DEV), ())}, "give both the same header"),
        ({"dev.json": json.dumps(backwards(DEV))}, "give both the same header"),
    ],
)
def test_a_split_in_doubt_is_refused(folder, files, cause):
    train = {"train.csv": table(backwards(TRAIN), ("de", "en"))}
    with pytest.raises((ValueError, OSError), match=cause):
        load_corpus(folder(train | files))


def test_a_folder_without_splits_says_what_it_needs(folder):
    with pytest.raises(FileNotFoundError, match="named after their splits"):
        load_corpus(folder({"pairs.csv": table(PAIRS)}))


def test_a_folder_trains_and_is_scored_on_pairs_that_are_new(folder, tmp_path, capsys):
    pairs = {"train.csv": TRAIN, "dev.csv": DEV}
    path = folder({name: table(backwards(rows), ()) for name, rows in pairs.items()})
    run = tmp_path / "run"
    aiayn.train(path, run, src="en:2", tgt="de:1", **SMALL_RUN | {"steps": 1})
    assert json.loads((run / "run.json").read_text())["pairs"]["train"] == 40
    assert main(["evaluate", str(path), "--model", str(run), "--json"]) == 0
    out, err = capsys.readouterr()
    scores = json.loads(out)
    assert (scores["split"], scores["sentences"]) == ("validation", 5)
    assert "column 2 to column 1" in err
