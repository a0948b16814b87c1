"""What every way of calling a function has in common: its life cycle, its arguments, and how it fails."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, NoReturn, Union

import pyarrow as pa

from pybridge.context import FunctionContext
from pybridge.convert import codec_for
from pybridge.convert.buffers import TooLarge
from pybridge.convert.codec import Codec, Misfit, Settings
from pybridge.convert.rows import RowCodec
from pybridge.datatypes import DataType
from pybridge.errors import FunctionFailure, ResultError, blaming, shortened, shown
from pybridge.handlers import entry_point
from pybridge.kernels.chunks import Emit
from pybridge.kernels.eventloop import EventLoop
from pybridge.options import Options


class AsyncRetries(NamedTuple):
    """Flink's own setting for async scalar functions. All attempts share one time-out."""

    times: int = 0
    delay_seconds: float = 0.0


@dataclass(frozen=True)
class Call:
    """One place where a query calls a function."""

    name: str
    handler: Any
    is_table: bool
    # A ROW of the columns for a table function.
    result_type: DataType
    settings: Settings
    options: Options
    loop: EventLoop
    async_retries: AsyncRetries = AsyncRetries()  # noqa: RUF009


class Constant(NamedTuple):
    value: Any


class Column(NamedTuple):
    codec: Codec
    array: pa.Array
    name: str | None = None
    # Whether it is the whole input of a row-based operation, and not a column of the type ROW.
    is_input_row: bool = False


class Values(NamedTuple):
    """A column of no declared type, from a direct call."""

    values: Any


Argument = Union[Column, Constant, Values]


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

    def run(self, arguments: Sequence[Argument], count: int, emit: Emit) -> None:
        """Calls the function for ``count`` inputs. Raises FunctionFailure."""
        with blaming(self.call.name):
            self._run(arguments, count, emit)

    def request_flush(self) -> None:
        """Asks, from another thread, that the results so far be emitted soon."""

    def _run(self, arguments: Sequence[Argument], count: int, emit: Emit) -> None:
        raise NotImplementedError

    def _notify(self, event: str, *args: Any) -> None:
        if self.function is not self.call.handler and hasattr(self.call.handler, event):
            result = getattr(self.call.handler, event)(*args)
            if inspect.isawaitable(result):
                self.call.loop.wait_for(result)

    def _fail(self, error: Exception, arguments: Sequence[Any]) -> NoReturn:
        raise FunctionFailure(self.call.name, ", ".join(map(shortened, arguments))) from self._explained(error)

    def _explained(self, error: Exception) -> Exception:
        if isinstance(error, TooLarge):
            return ResultError("the results for one batch exceed 2 GB; lower the Arrow batch size.")
        if not isinstance(error, Misfit):
            return error
        path = list(error.path)
        place, declared = "the result", self.result.type
        if self.call.is_table:
            place = "a result row"
            if path:
                column = self.row.parts.index(path.pop())
                place, declared = f"column {declared.names[column]!r}", declared.children[column]
        subject = " of ".join([*path, "it"]) + " is" if path else "the function gave"
        reason = "declare the function with async def" if inspect.isawaitable(error.value) else error.reason
        return ResultError(f"{place} is declared {declared}, but {subject} {shown(error.value)}: {reason}.")
