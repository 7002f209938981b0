from unittest import mock

import pytest
import torch

from aiayn.data.espancanese import make_pairs
from aiayn.speed.cpu import keep_freed_memory, two_at_a_time


@pytest.fixture
def two_cores():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def test_each_job_gets_half_of_the_cores_and_they_come_back(two_cores):
    found = two_at_a_time(lambda job: (job, torch.get_num_threads()), "abc")
    assert found == [("a", 1), ("b", 1), ("c", 1)]
    with pytest.raises(ZeroDivisionError):
        two_at_a_time(lambda job: 1 / job, [1, 0, 2])
    assert torch.get_num_threads() == 2


def test_many_batches_give_the_same_lines_and_leave_the_model_training(two_cores, toy):
    lines = [source for source, _ in make_pairs("validation")]
    with mock.patch("aiayn.translator.batches.two_at_a_time", map):
        in_turn = toy.translate(lines)
    toy.model.train()
    try:
        assert toy.translate(lines) == in_turn and toy.model.training
    finally:
        toy.model.eval()


@pytest.mark.parametrize(
    ("libc", "switch", "changed"), [("glibc", "", 1), ("glibc", "1", 0), ("", "", 0)]
)
def test_only_glibc_is_changed_and_only_if_allowed(monkeypatch, libc, switch, changed):
    monkeypatch.setattr("platform.libc_ver", lambda: (libc, ""))
    monkeypatch.setenv("AIAYN_KEEP_ALLOCATOR", switch)
    with mock.patch("ctypes.CDLL") as library:
        keep_freed_memory()
    assert library.call_count == changed
