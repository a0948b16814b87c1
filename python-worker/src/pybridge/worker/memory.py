"""Keeps Python's memory management from working against batches."""

from __future__ import annotations

import functools
import gc
import resource
import sys

import numpy as np

LARGE_BATCH = 1000


@functools.cache
def prepare_for_large_batches() -> None:
    """A batch makes many objects that die together."""
    # They would set off one collection after another.
    gc.freeze()
    if threshold := gc.get_threshold()[0]:
        gc.set_threshold(max(threshold, 50_000))
    # Once it has freed a block this large, glibc stops handing each batch's buffers back to the kernel.
    np.empty(16 << 20, np.uint8)


def resident_bytes() -> int:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * resource.getpagesize()
