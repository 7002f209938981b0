"""Keep a CPU's cores from waiting, for memory or for Python."""

import ctypes
import os
import platform
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import torch


def keep_few_kernels() -> None:
    """Stop oneDNN, and PyTorch's layer above it, from hoarding compiled kernels."""
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "64")


def keep_freed_memory() -> None:
    """Stop glibc from returning memory that the next step will want again."""
    keep_few_kernels()
    if platform.libc_ver()[0] == "glibc" and not os.environ.get("AIAYN_KEEP_ALLOCATOR"):
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(-3, 2**30)  # M_MMAP_THRESHOLD: serve blocks up to 1 GB from the heap
        mallopt(-1, 2**31 - 1)  # M_TRIM_THRESHOLD: and do not shrink the heap
        mallopt(-2, 2**26)  # M_TOP_PAD: nor drop the 64 MB heaps of other threads


def two_at_a_time(work: Callable[[Any], Any], jobs: Sequence[Any]) -> list[Any]:
    """Return `[work(job) for job in jobs]`, giving each job half of the cores."""
    cores = torch.get_num_threads()
    if len(jobs) > 1:
        keep_freed_memory()
    if len(jobs) < 2 or cores < 2:
        return [work(job) for job in jobs]
    share = partial(torch.set_num_threads, cores // 2)
    try:
        with ThreadPoolExecutor(2, initializer=share) as pool:
            return list(pool.map(work, jobs))
    finally:
        torch.set_num_threads(cores)


def tune_cpu() -> None:
    """Set this process up for speed."""
    keep_freed_memory()
