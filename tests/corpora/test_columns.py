"""The header and the cells choose the columns, or the table is refused."""

import csv
import json
import random

import pytest

from aiayn.corpora.headings import meaning
from aiayn.corpora.loading import load_corpus

PAIRS = [
    ("The dog runs.", "Der Hund rennt."),
    ("Yes, gladly; thank you very much.", "Ja, gern; vielen herzlichen Dank."),
    ("Go!", "Geh!"),
    ('She said "no" to the baker again.', 'Sie sagte wieder "nein" zum Bäcker.'),
    ("Is it raining?", "Regnet es?"),
    ("I speak English.", "Ich spreche Englisch."),
    ("The children paint the old fence.", "Die Kinder streichen den alten Zaun."),
    ("No", "Nein"),
]
BACKWARDS = [pair[::-1] for pair in PAIRS]
WORDS = [("no", "non"), ("cat", "chat"), ("text", "texte"), ("back", "dos")]


@pytest.fixture
def read(tmp_path):
    def read(rows, separator="\t", quoting=csv.QUOTE_MINIMAL, **options):
        with open(tmp_path / "a.txt", "w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=separator, quoting=quoting).writerows(rows)
        return load_corpus(tmp_path / "a.txt", **options).split("all")

    return read


def laid_out(header, row, pairs=PAIRS):
    """Fill the template `row` with each pair, under a header if there is one."""
    rows = [
        [cell.format(n=n, en=en, de=de) for cell in row.split(",")]
        for n, (en, de) in enumerate(pairs, start=1)
    ]
    return [header.split(","), *rows] if header else rows


@pytest.mark.parametrize(
    ("names", "code"),
    [
        ("de,DEU,ger,de-AT,deu_Latn,German,Deutsch,allemand", "de"),
        ("German sentence,text_de,deText,Text in German,German (formal)", "de"),
        ("cmn,zh_Hant,Chinese (Simplified),中文", "zh"),
        ("src,source_text,sourceString,input", "source"),
        ("it is,Do you speak German?,English to German,notes", ""),
    ],
)
def test_a_heading_names_a_language_or_a_role(names, code):
    assert {meaning(name) for name in names.split(",")} == {code}


@pytest.mark.parametrize("size", [1, len(PAIRS)])
@pytest.mark.parametrize("options", [{}, {"src": "en", "tgt": "de"}])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("deu,en", "{de},{en}"),
        ("Deutsch,Englisch", "{de},{en}"),
        ("German sentence,English sentence", "{de},{en}"),
        ("input,output", "{en},{de}"),
        ("target_text,source_text", "{de},{en}"),
        ("No,English,Translation", "{n},{en},{de}"),
        ("id,sourceLang,targetLang,sourceString,targetString", "{n},en,de,{en},{de}"),
        ("source,en,de,de notes", "wiki,{en},{de},Seen by {n}."),
        ("", "S00{n},{en},{de}"),
        ("", "{n},{en},7{n},{de}"),
        ("", "{en},{de},CC-BY 2.0 Attribution: a list #{n}"),
    ],
)
def test_the_pair_is_found_among_the_columns(read, header, row, options, size):
    assert read(laid_out(header, row, PAIRS[:size]), **options) == PAIRS[:size]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{n},en,de,{en},{de}"),
        ("", "news,{en},0.{n},{de}"),
        ("", "{en},{de},A much longer note on where sentence {n} was first found."),
        ("Nr,Satz,Übersetzung", "{n},{en},{de}"),
        ("question,answer", "{en},{de}"),
        ("English,Espançanese", "{en},{de}"),
    ],
)
def test_the_cells_speak_where_the_header_does_not(read, header, row):
    assert read(laid_out(header, row)) == PAIRS


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("en,deu", "{en},{de}"),
        ("English,Translation", "{en},{de}"),
        ("sourceLang,targetLang,sourceString,targetString", "en,de,{en},{de}"),
    ],
)
def test_languages_choose_the_direction(read, header, row):
    assert read(laid_out(header, row), src="de", tgt="en") == BACKWARDS


@pytest.mark.parametrize(
    "pairs",
    [
        WORDS,
        [("German", "Deutsch"), ("French", "Französisch")],
        [("12", "twelve"), ("3", "three"), ("40", "forty"), ("7", "seven")],
        [(f"{n}+{n}", f"{2 * n}") for n in range(9)],
        [(f"source {n}", f"target {n}") for n in range(9)],
    ],
)
def test_two_columns_of_words_or_numbers_lose_no_row(read, pairs):
    assert read(pairs) == read([("source", "target"), *pairs]) == pairs


def test_a_word_list_may_have_tags_and_repeats(read):
    assert read([(*pair, "noun") for pair in WORDS * 5]) == WORDS * 5


def test_a_named_column_of_numbers_is_read_with_a_warning(read):
    rows = laid_out("", "{n},{en},71,{de}")
    with pytest.warns(match="column 3 holds numbers.* --src en:2 --tgt de:4"):
        assert read(rows, src="en:2", tgt="de:3")[0] == ("The dog runs.", "71")


@pytest.mark.parametrize(
    ("header", "row", "options"),
    [
        ("", "Note {n} is by me,{en},{de}", {}),
        ("", "{en},{de},{de} {n}", {}),
        ("id,text,label", "{n},{en},good", {}),
        ("Nr,Satz,Übersetzung", "{n},{en},{de}", {"src": "de", "tgt": "en"}),
        ("sentence1,sentence2", "{en},{de}", {"src": "de", "tgt": "en"}),
    ],
)
def test_a_doubt_is_refused_with_samples_and_options(read, header, row, options):
    with pytest.raises(ValueError, match=r"\d: 'The dog runs.'.* --src \w+:\d --tgt"):
        read(laid_out(header, row), **options)


def test_decimal_commas_do_not_hide_a_header(read):
    rows = [(n, *pair, f"0,{n}") for n, pair in enumerate(PAIRS)]
    assert read([("No", "English", "Translation", "score"), *rows], ";") == PAIRS


def test_ids_beside_one_column_of_sentences_are_no_pairs(read):
    with pytest.raises(ValueError, match="column 1 holds numbers"):
        read(laid_out("", "S0{n},{de}"))


def test_records_are_judged_by_their_cells_too(tmp_path):
    records = [
        {"No": n, "seen": [n], "English": en, "Translation": de}
        for n, (en, de) in enumerate(PAIRS)
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert load_corpus(tmp_path / "a.jsonl").split("all") == PAIRS


HEADINGS = [
    ("en", "de"),
    ("eng", "deu"),
    ("English sentence", "German sentence"),
    ("text_en", "text_de"),
    ("Englisch", "Deutsch"),
    ("source", "target"),
    ("input", "output"),
    ("English", "Translation"),
]
EXTRAS = {
    "No": lambda n, rng: n,
    "id": lambda n, rng: f"S{n:03}",
    "score": lambda n, rng: f"{rng.random():.2f}",
    "date": lambda n, rng: f"2020-01-{n + 1:02} 10:00",
    "url": lambda n, rng: f"https://example.org/en/{n}",
    "source_name": lambda n, rng: rng.choice(["news", "web"]),
    "lang": lambda n, rng: "de",
    "comment": lambda n, rng: rng.choice(["", f"Seen {n} times.", "Odd, but right."]),
    "": lambda n, rng: "",
}


def test_a_random_table_gives_the_true_pairs_or_a_refusal(read):
    n_read = 0
    for seed in range(300):
        rng = random.Random(seed)
        pairs = rng.sample(PAIRS, len(PAIRS))
        columns = list(zip(rng.choice(HEADINGS), *pairs))
        if headed := rng.random() < 0.7:
            rng.shuffle(columns)
        for name in rng.sample(list(EXTRAS), rng.randrange(4)):
            cells = [EXTRAS[name](n, rng) for n in range(len(pairs))]
            columns.insert(rng.randint(0, len(columns)), (name, *cells))
        rows = list(zip(*columns))[0 if headed else 1 :]
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        try:
            found = read(rows, rng.choice("\t,;|"), quoting, src="en", tgt="de")
        except ValueError:
            continue
        assert found == pairs, f"seed {seed}"
        n_read += 1
    assert n_read > 270
