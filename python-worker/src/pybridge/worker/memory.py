"""Keeps Python's memory management from working against batches."""

from __future__ import annotations

import functools
import gc
import resource
import sys

import numpy as np

LARGE_BATCH = 1000


@functools.cache
def prepare_for_large_batches() -> object:
    """A batch makes many objects that die together. Costs about 8 MB, which a quiet worker is spared."""
    # They would set off one collection after another.
    gc.freeze()
    if threshold := gc.get_threshold()[0]:
        gc.set_threshold(max(threshold, 50_000))
    # Their memory would go back to the kernel after each batch, and be faulted in again by the next. glibc stops
    # that once it has freed a block this large, and Python's allocator keeps an arena that has one live object.
    np.empty(16 << 20, np.uint8)
    return [bytes(400) for _ in range(16_000)][::100]


def resident_bytes() -> int:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * resource.getpagesize()
