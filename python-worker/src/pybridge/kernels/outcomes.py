"""What has become of each input of a batch, on its way out in input order."""

from __future__ import annotations

import time
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from pybridge.convert.buffers import Budget, NDArray, Storage, build, spread
from pybridge.convert.codec import Codec
from pybridge.convert.rows import RowCodec
from pybridge.errors import TooManyRows
from pybridge.kernels.chunks import CHUNK_BYTES, Chunk, Emit, chunks_of, measured

HELD_BYTES = 64 << 20
_HELD_SECONDS = 0.02


class Outcomes:
    """For a function whose first failure ends the job. Its results leave at once."""

    def __init__(self, count: int, emit: Emit) -> None:
        self.count = count
        # How many inputs have given their results, or have failed.
        self.settled = 0
        self._emit = emit

    @property
    def next_input(self) -> int:
        """The first that is not settled."""
        return self.settled

    def add(self, chunk: Chunk) -> None:
        """Results for the next inputs that have not failed."""
        self.settled += chunk.inputs
        self._emit(chunk)

    def fail(self, position: int, error: str) -> None:
        """It may be told before the results of earlier inputs."""
        raise NotImplementedError

    def take_back(self) -> None:
        """Drops the rows that the next input has given so far."""

    def release(self) -> None:
        """Emits all up to the next input."""


class HeldOutcomes(Outcomes):
    """Holds an input's rows until it ends, and puts the failed inputs in their places among the results.

    ``output`` is the type that the query sees, which has an error column if ``shows_errors``.
    """

    def __init__(self, count: int, emit: Emit, output: Codec, is_table: bool, shows_errors: bool) -> None:
        super().__init__(count, emit)
        self._output = output
        self._is_table = is_table
        self._shows_errors = shows_errors
        self._has_failed = bytearray(count)
        self._errors: dict[int, str] = {}
        self._released = 0
        self._released_at = time.monotonic()
        # The position behind the last input that has given its results.
        self._filled = 0
        self._finished: list[Chunk] = []
        self._finished_bytes = 0
        self._unfinished: list[Chunk] = []
        self._unfinished_bytes = 0

    @property
    def next_input(self) -> int:
        position = self._has_failed.find(0, self._filled)
        return self.count if position < 0 else position

    def add(self, chunk: Chunk) -> None:
        rows = len(chunk.columns[0])
        cut = rows if chunk.ends is None else int(chunk.ends[-1]) if chunk.inputs else 0
        if chunk.inputs:
            self._finish(chunk if cut == rows else Chunk([each.slice(0, cut) for each in chunk.columns], chunk.ends))
        if cut < rows:
            self._hold(Chunk([each.slice(cut) for each in chunk.columns], []))
        if self._finished_bytes > CHUNK_BYTES or time.monotonic() - self._released_at > _HELD_SECONDS:
            self.release()

    def fail(self, position: int, error: str) -> None:
        self.settled += 1
        self._has_failed[position] = True
        self._errors[position] = error
        if time.monotonic() - self._released_at > _HELD_SECONDS:
            self.release()

    def take_back(self) -> None:
        self._unfinished, self._unfinished_bytes = [], 0

    def release(self) -> None:
        start, stop = self._released, self.next_input
        if start == stop:
            return
        chunks, self._finished, self._finished_bytes = self._finished, [], 0
        self._released = self._filled = stop
        has_failed = np.frombuffer(self._has_failed, bool)[start:stop]
        if len(chunks) == 1 and not has_failed.any():
            self._emit(Chunk(self._laid_out(chunks[0].columns, None, []), chunks[0].ends))
        else:
            errors = [self._errors.pop(start + each) for each in np.flatnonzero(has_failed).tolist()]
            for chunk in chunks_of(*self._merged(chunks, ~has_failed, errors), measured):
                self._emit(chunk)
        self._released_at = time.monotonic()

    def _finish(self, chunk: Chunk) -> None:
        self._finished += [*self._unfinished, chunk]
        self._finished_bytes += self._unfinished_bytes + _size(chunk)
        self.take_back()
        self.settled += chunk.inputs
        missing = chunk.inputs
        while missing:
            start, self._filled = self._filled, self._filled + missing
            missing = self._has_failed.count(1, start, self._filled)

    def _hold(self, chunk: Chunk) -> None:
        self._unfinished.append(chunk)
        self._unfinished_bytes += _size(chunk)
        if self._unfinished_bytes > HELD_BYTES:
            raise TooManyRows(
                f"one input has given more than {HELD_BYTES >> 20} MB of rows. With on_error or retries, they are held "
                "until the call ends. Split such inputs, or declare the function without those options."
            )

    def _merged(self, chunks: list[Chunk], is_good: NDArray, errors: list[str]) -> Chunk:
        if chunks:
            columns = [pa.concat_arrays(parts) for parts in zip(*(chunk.columns for chunk in chunks))]
        else:
            columns = [pa.nulls(0, codec.arrow) for codec in self._result_codecs()]
        if not self._is_table:
            return Chunk(self._laid_out(columns, is_good, errors), None)
        lengths = np.full(len(is_good), int(self._shows_errors))
        lengths[is_good] = _lengths(chunks)
        present = np.repeat(is_good, lengths) if self._shows_errors else None
        return Chunk(self._laid_out(columns, present, errors), np.cumsum(lengths, dtype=np.int32))

    def _laid_out(self, columns: list[pa.Array], present: NDArray | None, errors: list[str]) -> list[pa.Array]:
        """The output's columns. A row that is not ``present`` stands for a failed input."""
        if present is not None and errors:
            columns = [spread(each, present) for each in columns]
        if not self._shows_errors:
            return columns
        assert isinstance(self._output, RowCodec)
        count, text = len(columns[0]), self._output.fields[-1]
        if present is not None and errors:
            columns = [*columns, spread(text.from_frozen(errors, Budget()), ~present)]
        else:
            columns = [*columns, pa.nulls(count, text.arrow)]
        return columns if self._is_table else [build(self._output.arrow, count, None, Storage([], columns))]

    def _result_codecs(self) -> Sequence[Codec]:
        if not (self._is_table or self._shows_errors):
            return [self._output]
        assert isinstance(self._output, RowCodec)
        return self._output.fields[: -1 if self._shows_errors else None]


def _size(chunk: Chunk) -> int:
    return sum(each.nbytes for each in chunk.columns)


def _lengths(chunks: list[Chunk]) -> NDArray:
    """The number of rows for each input that the chunks finish."""
    ends: list[NDArray] = [np.zeros(1, np.int64)]
    before = 0
    for chunk in chunks:
        ends.append(np.asarray(chunk.ends, np.int64) + before)
        before += len(chunk.columns[0])
    return np.diff(np.concatenate(ends))
