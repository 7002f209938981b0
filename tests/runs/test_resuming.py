"""However a run is stopped, repeating it gives the run that was never stopped."""

import signal
from dataclasses import replace

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import aiayn
from aiayn.runs import supervisor
from aiayn.runs.folder import load_checkpoint
from aiayn.runs.presets import PRESETS
from helpers import SMALL_RUN, assert_same_run, crash, train_until


@pytest.fixture(scope="module")
def unbroken(pairs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    aiayn.train(pairs, folder, **SMALL_RUN)
    return folder


@pytest.fixture(autouse=True)
def ctrl_c_is_heard():
    """A shell starts its background jobs with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("stop", [crash, ctrl_c])
@pytest.mark.parametrize("stops", [[3], [11, 19], [24]], ids=str)
def test_resuming_equals_an_unbroken_run(pairs, unbroken, tmp_path, stop, stops):
    for last_step in stops:
        train_until(stop, last_step, pairs, tmp_path)
        with (tmp_path / "metrics.jsonl").open("a") as file:
            file.write('{"step": 9')  # a line that was being written
    aiayn.train(pairs, tmp_path, **SMALL_RUN)
    assert_same_run(tmp_path, unbroken)


def test_tensorboard_forgets_the_steps_that_are_taken_again(pairs, tmp_path):
    train_until(crash, 12, pairs, tmp_path)  # it logs step 10, and saved at step 8
    aiayn.train(pairs, tmp_path, **SMALL_RUN)
    board = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [event.step for event in board.Scalars("loss")] == [5, 8, 10, 15, 16, 20, 24]


def test_checkpoints_by_the_clock_change_nothing(
    pairs, unbroken, tmp_path, monkeypatch
):
    monkeypatch.setattr(supervisor, "CHECKPOINT_SECONDS", -1e9)
    train_until(crash, 14, pairs, tmp_path)
    assert load_checkpoint(tmp_path / "checkpoint/state.pt")["trainer"]["step"] == 13
    aiayn.train(pairs, tmp_path, **SMALL_RUN)
    assert_same_run(tmp_path, unbroken)


def test_a_run_survives_its_preset_being_retuned(
    pairs, unbroken, tmp_path, monkeypatch
):
    train_until(ctrl_c, 11, pairs, tmp_path)
    monkeypatch.setitem(PRESETS, "toy", replace(PRESETS["toy"], learning_rate=1.0))
    aiayn.train(pairs, tmp_path, **SMALL_RUN)
    assert_same_run(tmp_path, unbroken)


@pytest.mark.parametrize("name", ["checkpoint/state.pt", "tokenizer.model", "run.json"])
def test_a_damaged_run_is_named_and_not_restarted(pairs, tmp_path, name):
    train_until(ctrl_c, 3, pairs, tmp_path)
    (tmp_path / name).write_bytes(b"junk")
    with pytest.raises(ValueError, match=f"{name} is damaged"):
        aiayn.train(pairs, tmp_path, **SMALL_RUN)
