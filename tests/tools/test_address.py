"""One command gives every notebook its Colab link and its set-up cell."""

import shutil
import subprocess
import sys

import nbformat
import pytest
from address import SETTING, WORKBOOK, changes, notebooks

from helpers import ROOT

CHAPTER, APPENDIX = "book/08_attention.ipynb", "book/appendix/muon.ipynb"


@pytest.fixture
def address(tmp_path):
    (tmp_path / "_config.yml").write_text('repository:\n  url: ""\n')
    for name in (CHAPTER, APPENDIX, WORKBOOK):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    command = [sys.executable, ROOT / "tools/address.py", "--root", tmp_path]

    def run(*words, read=CHAPTER):
        error = subprocess.run([*command, *words], capture_output=True, text=True)
        return error.stderr, nbformat.read(tmp_path / read, 4).cells

    return run


def test_every_file_has_the_address_that_the_config_has():
    [(_, url)] = SETTING.findall((ROOT / "_config.yml").read_text())
    assert not [path for path, _ in changes(ROOT, url)], "make address"


def test_without_an_address_there_is_no_link_and_the_check_names_the_command(address):
    _, (title, setup, *_) = address()
    assert "Open in Colab" not in title.source and 'repository = ""' in setup.source
    assert "make address URL=" in address("--check")[0]


@pytest.mark.parametrize("url", ["https://github.com/a/b/", "git@github.com:a/b.git"])
def test_an_address_replaces_the_last_one_and_touches_nothing_else(address, url):
    _, (_, _, *before) = address("https://github.com/old/name")
    error, (title, setup, *after) = address(url)
    assert not error and after == before and not address("--check")[0]
    assert title.source.count("Open in Colab") == 1
    assert f"/github/a/b/blob/main/{CHAPTER})" in title.source
    assert 'repository = "https://github.com/a/b"' in setup.source


def test_an_appendix_links_to_its_own_folder(address):
    _, (title, *_) = address("https://github.com/a/b", read=APPENDIX)
    assert f"/github/a/b/blob/main/{APPENDIX})" in title.source


def test_the_workbook_gets_the_address_and_is_checked_for_it(address, tmp_path):
    address("https://github.com/a/b")
    assert 'REPOSITORY = "https://github.com/a/b"' in (tmp_path / WORKBOOK).read_text()
    shutil.copy(ROOT / WORKBOOK, tmp_path / WORKBOOK)
    assert f"{WORKBOOK} lacks the address" in address("--check")[0]


def test_a_bare_name_is_no_address(address):
    assert "only GitHub" in address("aiayn")[0]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")
def test_every_notebook_runs_alone_in_an_imitation_of_colab():
    command = [sys.executable, ROOT / "tools/imitate_colab.py"]
    finished = subprocess.check_output(command, text=True).splitlines()
    ran = {f"{line.split()[0]}.ipynb" for line in finished if line.endswith(" s")}
    book = {path.relative_to(ROOT / "book").as_posix() for path in notebooks(ROOT)}
    assert ran == book | {"workbook.ipynb"}
