"""The exporter, on a small book of its own."""

import json
import subprocess
import sys

import pytest
from export import ExportError, export

from helpers import ROOT, snapshot

OPENING = '#| export one\n"""One."""'


@pytest.fixture
def write(tmp_path):
    def write(name, *sources):
        path = tmp_path / f"book/{name}.ipynb"
        path.parent.mkdir(parents=True, exist_ok=True)
        cells = [{"cell_type": "code", "source": source} for source in sources]
        path.write_text(json.dumps({"cells": cells}))

    return write


def command(root, *words):
    """Run it as `make` does, but with the standard library alone."""
    script = [sys.executable, "-S", ROOT / "tools/export.py", "--root", root]
    return subprocess.run([*script, *words], capture_output=True, text=True)


def test_the_exported_modules_run_and_a_second_export_changes_nothing(write, tmp_path):
    write(
        "01_one",
        '#| default_exp parts.low\n#| export\n"""Low."""\n\nimport math',
        "#| export\nROOT = math.sqrt(4)  # kept as it is",
        "secret = 1",
        '# | export parts.high\n"""High."""',
        "#| export parts.high\ndef double(x):\n    return ROOT * x",
    )
    write("02_half_written", "#| export broken\nimport no_such_module")
    assert export(tmp_path, check=False) == []
    first = snapshot(tmp_path)
    assert export(tmp_path, check=True) == export(tmp_path, check=False) == []
    assert snapshot(tmp_path) == first
    low = (tmp_path / "aiayn/parts/low.py").read_text()
    assert low.startswith("# Do not edit") and "book/01_one.ipynb" in low
    assert "# kept as it is" in low and "secret" not in low
    program = "from aiayn.parts.high import double; print(double(3))"
    python = [sys.executable, "-S", "-E", "-c", program]
    assert subprocess.check_output(python, cwd=tmp_path, text=True) == "6.0\n"


def test_an_appendix_is_exported_and_jupyters_backup_is_not(write, tmp_path):
    write("appendix/extra", OPENING)
    write(".ipynb_checkpoints/01_one-checkpoint", OPENING)
    assert export(tmp_path, check=False) == []
    assert "book/appendix/extra.ipynb" in (tmp_path / "aiayn/one.py").read_text()


@pytest.mark.parametrize("drift", ["edited cell", "edited module", "missing module"])
def test_the_check_names_the_cell_that_drifted_and_an_export_repairs_it(
    write, tmp_path, drift
):
    module = tmp_path / "aiayn/one.py"
    write("01_one", OPENING, "#| export one\nA = 1")
    export(tmp_path, check=False)
    if drift == "edited cell":
        write("01_one", OPENING, "#| export one\nA = 2")
    elif drift == "edited module":
        module.write_text(module.read_text().replace("A = 1", "A = 10"))
    else:
        module.unlink()
    before = snapshot(tmp_path)
    result = command(tmp_path, "--check")
    assert result.returncode == 1 and snapshot(tmp_path) == before
    assert "01_one.ipynb, cell 2: aiayn/one.py is out of date" in result.stderr
    assert command(tmp_path).returncode == 0
    assert export(tmp_path, check=True) == []


def test_the_check_notices_code_that_was_added_to_a_module(write, tmp_path):
    write("01_one", OPENING, "#| export one\nA = 1")
    export(tmp_path, check=False)
    with (tmp_path / "aiayn/one.py").open("a") as module:
        module.write("B = 2\n")
    [problem] = export(tmp_path, check=True)
    assert "aiayn/one.py is out of date" in problem


def test_an_orphan_fails_the_check_and_is_deleted_by_an_export(write, tmp_path):
    write("01_one", OPENING)
    export(tmp_path, check=False)
    (tmp_path / "book/01_one.ipynb").unlink()
    [problem] = export(tmp_path, check=True)
    assert "one.py is an orphan" in problem and (tmp_path / "aiayn/one.py").exists()
    assert export(tmp_path, check=False) == []
    assert not (tmp_path / "aiayn/one.py").exists()


def test_hand_written_files_are_left_alone(write, tmp_path):
    write("01_one", '#| export parts.one\n"""One."""')
    (tmp_path / "aiayn/parts").mkdir(parents=True)
    mine = {"__init__.py": "", "parts/mine.py": "B = 2", "parts/page.js": "let c;"}
    for name, text in mine.items():
        (tmp_path / "aiayn" / name).write_text(text)
    assert export(tmp_path, check=False) == export(tmp_path, check=True) == []
    assert {name: (tmp_path / "aiayn" / name).read_text() for name in mine} == mine


@pytest.mark.parametrize("words", [[], ["--check"]])
@pytest.mark.parametrize("text", ["B = 2\n", ""])
def test_a_hand_written_file_is_never_overwritten(write, tmp_path, text, words):
    write("01_one", OPENING)
    (tmp_path / "aiayn").mkdir()
    (tmp_path / "aiayn/one.py").write_text(text)
    result = command(tmp_path, *words)
    assert result.returncode == 1
    assert "01_one.ipynb, cell 1: aiayn/one.py is a hand-written file" in result.stderr
    assert (tmp_path / "aiayn/one.py").read_text() == text


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("#| export one\nA = 1", "01_one.ipynb already exports aiayn.one"),
        ("#| exprot\nA = 1", "unknown directive 'exprot'"),
        ("#| export\nA = 1", "default_exp"),
        ("#| export ../out\nA = 1", "no module"),
        ("#| export mine\ndef (", "invalid syntax"),
    ],
)
def test_a_broken_rule_names_the_cell_and_nothing_is_written(
    write, tmp_path, cell, message
):
    write("01_one", OPENING)
    write("02_mine", "unexported = 1", cell)
    with pytest.raises(ExportError, match=f"02_mine.ipynb, cell 2: .*{message}"):
        export(tmp_path, check=False)
    assert not (tmp_path / "aiayn").exists()
