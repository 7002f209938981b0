"""No output replaces an input or a model's file, and none is left half-written."""

import os
import shutil
import signal
import stat
import sys
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest

from aiayn.cli import main
from aiayn.data.espancanese import EXAMPLE
from aiayn.storage.files import write_output
from aiayn.storage.model_folder import PACKAGED
from helpers import snapshot, write_aligned

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix's links")
SOURCE, TARGET = EXAMPLE
SCORE, VIEW = "evaluate few --model r", "translate --model r --input p.html"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("r", "other"):
        shutil.copytree(PACKAGED / "toy", name)
    for folder in ("splits", "other/checkpoint"):
        Path(folder).mkdir()
    for prefix in ("few", "splits/dev", "splits/test"):
        write_aligned(prefix, [EXAMPLE] * 5, ("esp", "en"))
    for name in ("p.html", "other/checkpoint/state.pt"):
        Path(name).write_text(SOURCE)
    Path("code.py").write_text("x = 1")
    Path("pairs.tsv").write_text(f"{SOURCE}\t{TARGET}\n")
    return lambda words: (main(words.split()), *capsys.readouterr())


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize(
    ("words", "file"),
    [
        (f"{SCORE} --output", "r/model.safetensors"),
        (f"{SCORE} --output", "few.esp"),
        (f"{SCORE} --code code.py --output", "code.py"),
        (f"{SCORE} --report", "r/tokenizer.model"),
        (f"{SCORE} --report", "few.en"),
        ("evaluate pairs.tsv --model r --output", "splits/../pairs.tsv"),
        ("evaluate splits --model r --output", "splits/dev.en"),
        (f"{VIEW} --attention", "p.html"),
        (f"{VIEW} --attention", "r/config.json"),
    ],
)
def test_what_a_command_reads_is_never_its_output(run, words, file, link):
    if link:
        link(file, "link.html")
    before = snapshot(Path())
    status, out, err = run(f"{words} {'link.html' if link else file}")
    assert (status, out, err.count("\n")) == (2, "", 1) and snapshot(Path()) == before


@pytest.mark.parametrize(
    "name",
    ["other/config.json", "~/other/checkpoint/state.pt", "alias/run.json", "link.html"],
)
def test_no_file_of_any_model_is_an_output(run, toy, name):
    os.symlink("other", "alias")
    os.symlink("other/model.safetensors", "link.html")
    before = snapshot(Path())
    assert "one of a model's files" in run(f"{SCORE} --output {name}")[2]
    with pytest.raises(FileExistsError, match="one of a model's files"):
        toy.attention(SOURCE).save(name)
    assert snapshot(Path()) == before


def test_two_options_cannot_share_a_file(run):
    assert "the same file" in run(f"{SCORE} --output a.html --report ./a.html")[2]


def test_an_old_output_is_replaced_through_its_link_and_keeps_its_mode(run):
    Path("r/test.en").write_text("old")
    Path("r/test.en").chmod(0o600)
    os.symlink("r/test.en", "latest")
    assert run(f"{SCORE} --output latest")[0] == 0 and Path("latest").is_symlink()
    assert Path("r/test.en").read_text() == f"{TARGET}\n" * 5
    assert stat.S_IMODE(Path("r/test.en").stat().st_mode) == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_output(pipe, "text")
    assert os.read(reader, 10) == b"text" and pipe.is_fifo()
    os.close(reader)


@contextmanager
def full_disk(room):
    """Make any file fail at this size, as it would where the disk is full."""
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize(
    "words", [f"{SCORE} --output", f"{SCORE} --report", f"{VIEW} --attention"]
)
def test_a_full_disk_leaves_the_old_file_and_names_it(run, words):
    Path("old.html").write_text("old")
    before = sorted(os.listdir())
    with full_disk(100):
        status, _, err = run(f"{words} old.html")
    assert status == 2 and "error: old.html: " in err
    assert Path("old.html").read_text() == "old" and sorted(os.listdir()) == before


def test_a_full_disk_leaves_no_half_of_a_folder(run, toy):
    view, before = toy.attention(SOURCE), snapshot(Path())
    with full_disk(3000):
        assert run("workbook new")[0] == 2
        with pytest.raises(OSError, match="p.html"):
            view.save("p.html")
    with full_disk(len(toy.tokenizer.model_file)):  # so the first file fits
        if find_spec("ctranslate2"):
            assert run("export --model r --to ctranslate2 --out new")[0] == 2
        with pytest.raises(OSError, match="new"):
            toy.save("new")
    assert not Path("new").exists() and snapshot(Path()) == before
