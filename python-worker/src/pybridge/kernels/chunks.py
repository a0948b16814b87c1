"""Results in pieces of a bounded size."""

from __future__ import annotations

import bisect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from pybridge.convert.buffers import Budget, NDArray, TooLarge
from pybridge.errors import ResultError

CHUNK_BYTES = 4 << 20
ROW_BYTES = 128 << 20


class Chunk(NamedTuple):
    """Consecutive results.

    For a table function, ``ends[i]`` counts the rows up to the end of the i-th input that this chunk finishes.
    Any rows after the last end belong to an input that goes on in the next chunk.
    """

    columns: list[pa.Array]
    ends: list[int] | NDArray | None

    @property
    def inputs(self) -> int:
        return len(self.columns[0] if self.ends is None else self.ends)


Emit = Callable[[Chunk], None]
Convert = Callable[[Sequence[Any], Budget], list[pa.Array]]


def chunks_of(columns: Sequence[Any], ends: list[int] | NDArray | None, convert: Convert) -> Iterator[Chunk]:
    """Converts the columns, in as many chunks as their size calls for."""
    total = step = len(columns[0])
    start = finished = 0
    while True:
        stop = min(total, start + step)
        part = columns if stop - start == total else [column[start:stop] for column in columns]
        budget = Budget(CHUNK_BYTES if stop - start > 1 else ROW_BYTES)
        try:
            arrays = convert(part, budget)
        except TooLarge:
            if stop - start <= 1:
                raise ResultError(f"a result row is larger than the limit of {ROW_BYTES >> 20} MB.") from None
            step = max(1, (stop - start) * budget.limit // budget.spent // 2)
            continue
        if ends is None or part is columns:
            yield Chunk(arrays, ends)
        else:
            known = bisect.bisect_right(ends, stop, finished)
            yield Chunk(arrays, [end - start for end in ends[finished:known]])
            finished = known
        if stop == total:
            return
        start = stop
        step *= 2 if budget.spent < CHUNK_BYTES // 4 else 1


def measured(arrays: Sequence[pa.Array], budget: Budget) -> list[pa.Array]:
    """The conversion of columns that are Arrow's already."""
    budget.spend(sum(array.nbytes for array in arrays))
    return list(arrays)
