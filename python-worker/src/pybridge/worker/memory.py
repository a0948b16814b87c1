"""Keeps Python's memory management from working against batches."""

from __future__ import annotations

import functools
import gc
import resource
import sys

import numpy as np

_LARGE_BATCH = 1000
_POSTPONED_THRESHOLD = 50_000


class Collector:
    """A large batch makes many objects that die together, and would set off one collection after another.

    Between batches the usual threshold holds, since a few cycles can keep large buffers alive.
    """

    def __init__(self) -> None:
        self._usual = 0

    def postpone_for(self, rows: int) -> None:
        threshold = gc.get_threshold()[0]
        if rows >= _LARGE_BATCH and 0 < threshold < _POSTPONED_THRESHOLD:
            _prepare_for_large_batches()
            self._usual = threshold
            gc.set_threshold(_POSTPONED_THRESHOLD)

    def resume(self) -> None:
        if self._usual and gc.get_threshold()[0] == _POSTPONED_THRESHOLD:
            gc.set_threshold(self._usual)
        self._usual = 0


@functools.cache
def _prepare_for_large_batches() -> None:
    # What the functions have loaded need not be searched again, and does not put off full collections.
    gc.collect(1)
    gc.freeze()
    # Once it has freed a block this large, glibc stops handing each batch's buffers back to the kernel.
    np.empty(16 << 20, np.uint8)


def resident_bytes() -> int:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * resource.getpagesize()
