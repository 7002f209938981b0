import gzip
import hashlib
import io
import json

import pandas as pd
import pytest

from aiayn.corpora.formats import each_line
from aiayn.corpora.loading import load_corpus
from helpers import write_aligned

PAIRS = [("A dog.", "Ein Hündchen."), ("None", "42"), ('"Stop', "Halt\tjetzt")]


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        ("", []),
        ("a\n\nb", ["a", "", "b"]),
        ("\ufeffa\r\n\r\nb\r\n", ["a", "", "b"]),
        ("a\rb\r", ["a", "b"]),
        ("a\r\rb\n", ["a", "", "b"]),
        ("a\rb\x0cc\u2028d\x85e\nf\n", ["a\rb\x0cc\u2028d\x85e", "f"]),
    ],
)
def test_only_line_ends_end_lines(data, lines):
    assert list(each_line(io.BytesIO(data.encode()), "utf-8", "text")) == lines


def test_files_as_people_save_them_give_the_same_pairs(tmp_path):
    sources, targets = zip(*PAIRS)
    (tmp_path / "a.b.EN").write_bytes("\r\n".join([*sources, "", ""]).encode("utf-16"))
    packed = gzip.compress("\n".join(targets).encode("utf-16"))
    (tmp_path / "a.b.de.gz").write_bytes(packed)
    assert load_corpus(tmp_path / "a.b", encoding="utf-16").split("all") == PAIRS
    with pytest.raises(ValueError, match="a.b.EN is not utf-8 .* --encoding"):
        load_corpus(tmp_path / "a.b")


def test_unequal_files_are_refused_with_both_counts(tmp_path):
    prefix = write_aligned(tmp_path / "text", PAIRS)
    (tmp_path / "text.de").write_text("eins\nzwei\n")
    with pytest.raises(ValueError, match="has 3 lines but .* has 2"):
        load_corpus(prefix)


def test_blank_sides_are_counted_and_keep_the_rest_aligned(tmp_path):
    prefix = write_aligned(tmp_path / "text", [("", "allein"), ("", " "), *PAIRS])
    corpus = load_corpus(prefix)
    assert (corpus.split("all"), corpus.n_empty) == (PAIRS, 2)


def test_splits_share_no_source_and_ignore_the_order_of_the_file():
    pairs = [(f"{w} {n}", f"{w}{n}") for n in range(200) for w in ("go", "Go ", "GO")]
    corpus, backwards = load_corpus(pairs), load_corpus(pairs[::-1])
    numbers = []
    for name in ("train", "validation", "test"):
        assert corpus.split(name) == backwards.split(name)[::-1]
        numbers += {source.split()[1] for source, _ in corpus.split(name)}
    assert len(numbers) == len(set(numbers)) == 200
    assert len(corpus.split("test")) == 30


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        ([], {}, "no pair"),
        (["ab"], {}, "pair 1 is not two strings"),
        ([("a", "b"), ("c", None)], {}, "pair 2 is not two strings"),
        ([("a", "b"), ("c", "d")], {}, "too small"),
        ("multi30k", {"tgt": "it"}, "language 'it'"),
        ("multi30k", {"src": "de", "tgt": "de"}, "both 'de'"),
        ("espancanese", {"src": "en"}, "esp to en"),
    ],
)
def test_unusable_corpora_are_named(corpus, options, message):
    with pytest.raises(ValueError, match=message):
        load_corpus(corpus, **options).split("train")


def test_a_missing_language_lists_the_files_that_are_there(tmp_path):
    prefix = write_aligned(tmp_path / "text", PAIRS, ("en", "it"))
    with pytest.raises(FileNotFoundError, match="text.en, text.it; see --src"):
        load_corpus(prefix)


def test_a_data_frame_gives_its_rows():
    assert load_corpus(pd.DataFrame(PAIRS)).split("all") == PAIRS
    frame = pd.DataFrame(PAIRS, columns=["English", "German"]).reset_index()
    assert load_corpus(frame).split("all") == PAIRS
    assert load_corpus(frame, src="de").split("all") == [pair[::-1] for pair in PAIRS]


def test_the_fingerprint_is_the_hash_of_the_three_splits_as_json():
    corpus = load_corpus([(f"Größe {n}", f"size {n}") for n in range(13_000)])
    splits = [corpus.split(name) for name in ("train", "validation", "test")]
    expected = hashlib.sha256(json.dumps(splits).encode()).hexdigest()
    assert corpus.fingerprint() == expected
