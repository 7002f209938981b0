import copy
import os
import threading
from unittest import mock

import pytest
import torch

import aiayn
from aiayn.data.espancanese import make_pairs
from aiayn.speed.cpu import keep_freed_memory, tune_cpu, two_at_a_time

LINES = [source for source, _ in make_pairs("validation")]


@pytest.fixture
def two_cores(monkeypatch):
    """Two threads, in a process that has not been tuned."""
    monkeypatch.setattr("aiayn.speed.cpu.TUNED", threading.Event())
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def test_each_job_gets_half_of_the_cores_and_they_come_back(two_cores, toy):
    tune_cpu()
    found = two_at_a_time(
        lambda _, job: (job, torch.get_num_threads()), toy.model, "abc"
    )
    assert found == [("a", 1), ("b", 1), ("c", 1)]
    with pytest.raises(ZeroDivisionError):
        two_at_a_time(lambda _, job: 1 / job, toy.model, [1, 0, 2])
    assert torch.get_num_threads() == 2


def test_translating_alone_changes_nothing_in_the_process(two_cores, toy, monkeypatch):
    monkeypatch.delenv("LRU_CACHE_CAPACITY", raising=False)
    before, threads = dict(os.environ), set()
    with (
        mock.patch("ctypes.CDLL") as library,
        toy.model.register_forward_hook(
            lambda *_: threads.add(torch.get_num_threads())
        ),
    ):
        toy.translate(LINES)
    assert threads == {2} and os.environ == before and not library.called


class Noting(aiayn.FeedForward):
    """Keeps a value on itself during a call, which two threads must not share."""

    def forward(self, x):
        self.thread, self.hidden = threading.get_ident(), self.widen(x).relu()
        result = self.narrow(self.hidden)
        assert self.thread == threading.get_ident()
        return result


@pytest.mark.parametrize("can_be_copied", [True, False])
def test_two_threads_give_the_same_lines_and_leave_the_model_training(
    two_cores, toy, can_be_copied
):
    in_turn, model = toy.translate(LINES), copy.deepcopy(toy.model).train()
    model.decoder.layers[0].feed_forward.__class__ = Noting
    model.lock = None if can_be_copied else threading.Lock()
    tune_cpu()
    assert aiayn.Translator(model, toy.tokenizer, toy.info).translate(LINES) == in_turn
    assert model.training


@pytest.mark.parametrize(
    ("libc", "switch", "changed"), [("glibc", "", 1), ("glibc", "1", 0), ("", "", 0)]
)
def test_only_glibc_is_changed_and_only_if_allowed(monkeypatch, libc, switch, changed):
    monkeypatch.setattr("platform.libc_ver", lambda: (libc, ""))
    monkeypatch.setenv("AIAYN_KEEP_ALLOCATOR", switch)
    with mock.patch("ctypes.CDLL") as library:
        keep_freed_memory()
    assert library.call_count == changed
