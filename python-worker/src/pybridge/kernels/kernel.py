"""What every way of calling a function has in common: its life cycle, and results in bounded chunks."""

from __future__ import annotations

import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pyarrow as pa

from pybridge.context import FunctionContext
from pybridge.convert import codec_for
from pybridge.convert.codec import Budget, Codec, Misfit, NDArray, Settings, TooLarge
from pybridge.convert.nested import RowCodec
from pybridge.datatypes import DataType
from pybridge.declaration import entry_point
from pybridge.errors import ResultError, shown

CHUNK_BYTES = 4 << 20
ROW_BYTES = 128 << 20


@dataclass(frozen=True)
class Call:
    """One place where a query calls a function."""

    name: str
    handler: Any
    is_table: bool
    # A ROW of the columns for a table function.
    result_type: DataType
    settings: Settings
    func_type: str = "general"
    capacity: int = 100
    timeout: float | None = None
    retries: int = 0
    retry_delay: float = 0.0


class Literal(NamedTuple):
    value: Any


class Column(NamedTuple):
    codec: Codec
    array: pa.Array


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


class Kernel:
    nan_is_null = False

    def __init__(self, call: Call) -> None:
        self.call = call
        self.function = entry_point(call.handler)
        self.result = codec_for(call.result_type, replace(call.settings, nan_is_null=self.nan_is_null))
        self.codecs = self.row.fields if call.is_table else [self.result]

    @property
    def row(self) -> RowCodec:
        """The result of a table function."""
        assert isinstance(self.result, RowCodec)
        return self.result

    def open(self, context: FunctionContext) -> None:
        self._notify("open", context)

    def close(self) -> None:
        self._notify("close")

    def prepare(self, arguments: Sequence[Column | Literal]) -> list[Any]:
        """Turns each Column into what the function iterates over or receives. Literals stay."""
        raise NotImplementedError

    def run(self, arguments: Sequence[Any], count: int, emit: Emit) -> None:
        """Calls the function for ``count`` inputs. Raises whatever it raises, or ResultError."""
        try:
            self._run(arguments, count, emit)
        except Misfit as misfit:
            raise self._explained(misfit) from None
        except TooLarge:
            raise ResultError("the results for one batch exceed 2 GB; lower the Arrow batch size.") from None

    def hurry(self) -> None:
        """Asks, from another thread, that the results so far be emitted soon."""

    def _run(self, arguments: Sequence[Any], count: int, emit: Emit) -> None:
        raise NotImplementedError

    def _notify(self, event: str, *args: Any) -> Any:
        if self.function is not self.call.handler and hasattr(self.call.handler, event):
            return getattr(self.call.handler, event)(*args)
        return None

    def _deliver(
        self,
        columns: Sequence[Any],
        ends: list[int] | NDArray | None,
        convert: Callable[[Codec, Any, Budget], pa.Array],
        emit: Emit,
    ) -> None:
        """Converts and emits the columns, in as many chunks as their size calls for."""
        total = step = len(columns[0])
        start = finished = 0
        while True:
            stop = min(total, start + step)
            part = columns if stop - start == total else [column[start:stop] for column in columns]
            budget = Budget(CHUNK_BYTES if stop - start > 1 else ROW_BYTES)
            try:
                arrays = self._converted(part, convert, budget)
            except TooLarge:
                if stop - start <= 1:
                    limit = ROW_BYTES >> 20
                    raise ResultError(f"a result row is larger than the limit of {limit} MB.") from None
                step = max(1, (stop - start) * budget.limit // budget.spent // 2)
                continue
            if ends is None or part is columns:
                emit(Chunk(arrays, ends))
            else:
                known = bisect.bisect_right(ends, stop, finished)
                emit(Chunk(arrays, [end - start for end in ends[finished:known]]))
                finished = known
            if stop == total:
                return
            start = stop
            step *= 2 if budget.spent < CHUNK_BYTES // 4 else 1

    def _converted(
        self, columns: Sequence[Any], convert: Callable[[Codec, Any, Budget], pa.Array], budget: Budget
    ) -> list[pa.Array]:
        if not self.call.is_table:
            return [convert(self.result, columns[0], budget)]
        return self.row.from_columns(columns, lambda codec, column: convert(codec, column, budget))

    def _explained(self, misfit: Misfit) -> ResultError:
        path = list(misfit.path)
        place, declared = "the result", self.result.type
        if self.call.is_table:
            place = "a result row"
            if path:
                column = self.row.parts.index(path.pop())
                place, declared = f"column {declared.names[column]!r}", declared.children[column]
        subject = " of ".join([*path, "it"]) if path else "the function gave"
        return ResultError(
            f"{place} is declared {declared}, but {subject}{' is' if path else ''} {shown(misfit.value)}: "
            f"{misfit.reason}."
        )
