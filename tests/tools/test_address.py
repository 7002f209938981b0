"""One command gives every notebook its Colab link and its set-up cell."""

import json
import shutil
import subprocess
import sys

import nbformat
import pytest
from address import SETTING, addressed

from helpers import ROOT

NAME = "08_attention.ipynb"


@pytest.fixture
def address(tmp_path):
    (tmp_path / "book").mkdir()
    (tmp_path / "_config.yml").write_text('repository:\n  url: ""\n')
    shutil.copy(ROOT / "book" / NAME, tmp_path / "book")
    command = [sys.executable, ROOT / "tools/address.py", "--root", tmp_path]

    def run(*words):
        error = subprocess.run([*command, *words], capture_output=True, text=True)
        return error.stderr, nbformat.read(tmp_path / "book" / NAME, 4).cells

    return run


def test_every_notebook_has_the_address_that_the_config_has():
    [(_, url)] = SETTING.findall((ROOT / "_config.yml").read_text())
    for path in ROOT.glob("book/*.ipynb"):
        assert addressed(path, url) == json.loads(path.read_bytes()), "make address"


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
    assert f"/github/a/b/blob/main/book/{NAME})" in title.source
    assert 'repository = "https://github.com/a/b"' in setup.source


def test_a_bare_name_is_no_address(address):
    assert "only GitHub" in address("aiayn")[0]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")
def test_every_notebook_runs_alone_in_an_imitation_of_colab():
    command = [sys.executable, ROOT / "tools/imitate_colab.py"]
    finished = subprocess.check_output(command, text=True).splitlines()
    assert {line.split()[0] for line in finished if line.endswith(" s")} == {
        path.stem for path in ROOT.glob("book/*.ipynb")
    }
