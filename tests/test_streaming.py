"""`aiayn translate` answers as it goes, in a process of its own."""

import io
import os
import signal
import subprocess
import sys
import tracemalloc
from types import SimpleNamespace

import pytest

from aiayn.cli import main
from aiayn.cli.streams import input_bursts, pipe_bursts, portions
from aiayn.data.espancanese import EXAMPLE, make_pairs

SOURCE, TARGET = EXAMPLE
COMMAND = [sys.executable, "-m", "aiayn", "translate", "--model", "toy"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
unix = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix's terminals")


def hear_ctrl_c():  # a shell starts its background jobs with it ignored
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@unix
@pytest.mark.parametrize("make_ends", [os.pipe, lambda: os.openpty()[::-1]])
def test_each_line_is_answered_before_the_next_is_typed(make_ends):
    theirs, ours = make_ends()
    process = subprocess.Popen(COMMAND, stdin=theirs, preexec_fn=hear_ctrl_c, **PIPES)
    for source, target in [EXAMPLE, ("", ""), make_pairs("train")[0]]:
        os.write(ours, f"{source}\n".encode())
        assert process.stdout.readline() == f"{target}\n"
    process.send_signal(signal.SIGINT)
    assert "Error" not in process.communicate()[1] and process.returncode == 130
    os.close(ours), os.close(theirs)


@unix
def test_ctrl_c_keeps_the_lines_that_were_done_and_a_terminal_sees_progress(tmp_path):
    import termios

    sources, targets = zip(*make_pairs("train"))
    (tmp_path / "long.txt").write_text("\n".join(5 * sources), encoding="utf-8")
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    process = subprocess.Popen(
        [*COMMAND, "--input", tmp_path / "long.txt"],
        preexec_fn=hear_ctrl_c,
        **PIPES | {"stderr": terminal},
    )
    lines = [process.stdout.readline() for _ in range(100)]
    process.send_signal(signal.SIGINT)
    lines += process.stdout.readlines()
    assert process.wait() == 130 and 100 <= len(lines) < 5 * len(sources)
    right = sum(line == f"{target}\n" for line, target in zip(lines, targets))
    assert right >= 0.98 * len(lines) and lines[-1].endswith("\n")
    assert f"/{5 * len(sources)} ".encode() in os.read(screen, 10**5)
    os.close(screen), os.close(terminal)


def test_a_late_line_over_the_limit_stops_a_pipe_before_any_output():
    text = f"{SOURCE}\n" * 20_000 + "el " * 10**6
    result = subprocess.run(COMMAND, input=text, **PIPES)
    assert (result.returncode, result.stdout) == (2, "")
    assert "line 20001 has 3,000,000 characters" in result.stderr


def test_lines_keep_their_numbers_from_one_portion_to_the_next(capsys):
    assert main([*COMMAND[3:], "--beam", "1", *[SOURCE] * 150, "el perro 東"]) == 0
    out, err = capsys.readouterr()
    assert out.splitlines()[:150] == [TARGET] * 150
    assert err.startswith("aiayn: warning: line 151 ") and err.count("\n") == 1


def test_ten_times_the_lines_take_no_more_memory():
    def peak(n_lines):
        tracemalloc.start()
        lines = (f"{SOURCE} {number}" for number in range(n_lines))
        n_seen = sum(len(some) for some, _ in portions([lines], lambda *_: None))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert n_seen == n_lines
        return most

    assert peak(50_000) < 1.2 * peak(5000)


def test_an_error_in_the_pipe_reaches_the_command():
    def lines():
        yield "one"
        raise ValueError("not text")

    with pytest.raises(ValueError, match="not text"):
        [list(burst) for burst in pipe_bursts(lines())]


def test_a_pipe_that_claims_to_be_seekable_is_answered_line_by_line(monkeypatch):
    class WindowsPipe(io.BufferedReader):
        def seekable(self):
            return True

    theirs, ours = os.pipe()
    with io.TextIOWrapper(WindowsPipe(io.FileIO(theirs))) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        os.write(ours, b"one\n")
        bursts = input_bursts([], None, "utf-8")
        assert list(next(bursts)) == ["one"]
        os.close(ours)
        assert [list(burst) for burst in bursts] == [[]]


@pytest.mark.parametrize(("system", "key"), [("win32", "Ctrl-Z"), ("linux", "Ctrl-D")])
def test_the_hint_names_the_key_that_ends_typing(monkeypatch, capsys, system, key):
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(isatty=lambda: True, buffer=None))
    monkeypatch.setattr(sys, "platform", system)
    input_bursts([], None, "utf-8")
    assert key in capsys.readouterr().err
