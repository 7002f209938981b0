"""The real command, when things go wrong around it."""

import signal
import subprocess
import sys

import pytest

import aiayn
from aiayn.cli import main
from aiayn.runs.folder import load_checkpoint
from aiayn.training.trainer import Trainer
from helpers import assert_same_run, snapshot, train_words, wait_for_step

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix's signals")


def saved_step(folder):
    return load_checkpoint(folder / "checkpoint/state.pt")["trainer"]["step"]


def test_a_run_outlives_a_rival_each_signal_and_a_full_disk(pairs, tmp_path, capsys):
    import resource

    words = train_words(pairs, tmp_path, steps=240, validate_every=60, optimizer="adam")
    folder = tmp_path / "run"
    command = [sys.executable, "-m", "aiayn", *words]

    def hear_ctrl_c():  # a shell starts its background jobs with it ignored
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    stops = [
        (signal.SIGINT, 10, 130),
        (signal.SIGTERM, 70, -15),
        (signal.SIGKILL, 130, -9),
    ]
    for number, step, status in stops:
        process = subprocess.Popen([*command, folder], preexec_fn=hear_ctrl_c)
        wait_for_step(process, folder, step)
        process.send_signal(signal.SIGSTOP)
        assert main([*words, str(folder)]) == 2
        assert "another process is training" in capsys.readouterr().err
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
        assert process.wait() == status
        assert (120 if number == signal.SIGKILL else step) <= saved_step(folder) < 240

    def shrink_disk():  # room for the logs and the model, but not for a checkpoint
        size = (folder / "checkpoint/state.pt").stat().st_size // 2
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    before = saved_step(folder)
    full = subprocess.run(
        [*command, folder], preexec_fn=shrink_disk, capture_output=True
    )
    assert full.returncode == 2 and full.stderr.count(b"\n") == 1
    assert b"state.pt" in full.stderr and saved_step(folder) == before
    aiayn.Translator.load(folder)

    subprocess.run([*command, folder], check=True)
    subprocess.run([*command, tmp_path / "unbroken"], check=True)
    assert_same_run(folder, tmp_path / "unbroken")


def test_a_disk_that_fills_under_tensorboard_gives_one_line(pairs, tmp_path):
    import resource

    def shrink_disk():  # before any checkpoint, the events are the largest file
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    words = train_words(pairs, tmp_path, steps=500, validate_every=500, log_every=1)
    full = subprocess.run(
        [sys.executable, "-B", "-m", "aiayn", *words, tmp_path / "run"],
        preexec_fn=shrink_disk,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert full.returncode == 2
    assert full.stderr == f"aiayn: error: {tmp_path}/run/tensorboard: File too large\n"


def test_a_loss_that_stops_being_finite_keeps_the_last_good_weights(
    pairs, tmp_path, monkeypatch, capsys
):
    folder, steps, good = tmp_path / "run", Trainer.run, {}

    def poisoned(self, total):
        for step in steps(self, total):
            if step.number == 12:
                good.update(snapshot(folder))
                next(self.model.parameters()).data.fill_(float("nan"))
            yield step

    monkeypatch.setattr(Trainer, "run", poisoned)
    assert main([*train_words(pairs, tmp_path), str(folder)]) == 1
    assert "lower learning_rate" in capsys.readouterr().err
    for name in ("model.safetensors", "checkpoint/state.pt", "metrics.jsonl"):
        assert (folder / name).read_bytes() == good[folder / name]
