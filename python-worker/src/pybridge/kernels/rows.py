"""Calls a function once per input, from a loop that is generated for its signature."""

from __future__ import annotations

import functools
import inspect
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pyarrow as pa

import pybridge.kernels.loops as loops
from pybridge.convert.buffers import Budget
from pybridge.convert.codec import Misfit, inside
from pybridge.errors import ResultError
from pybridge.kernels.chunks import Emit, chunks_of
from pybridge.kernels.kernel import Argument, Call, Column, Constant, Kernel
from pybridge.kernels.shapes import fields_of, may_return_value, rows_of


class RowKernel(Kernel):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self._globals: dict[str, Any] = {"due": False, "rows_of": rows_of, "Row": call.settings.row_class}
        self._loops: dict[int, Callable[..., None]] = {}

    def request_flush(self) -> None:
        self._globals["due"] = True

    def _run(self, arguments: Sequence[Argument], count: int, emit: Emit) -> None:
        values = [values_of(each, count) for each in arguments]
        arity = len(values)
        if arity not in self._loops:
            self._loops[arity] = self._compile(self.function, arity, frozen=False)
        self._collect(self._loops[arity], values[0] if arity == 1 else inputs_of(values, count), values, emit)

    def _collect(self, loop: Callable[..., None], inputs: Iterable[Any], values: list[Any], emit: Emit) -> None:
        columns: list[list[Any]] = [[] for _ in self.codecs]
        ends: list[int] = []
        finished = 0

        def flush() -> None:
            nonlocal finished
            if columns[0] or ends:
                try:
                    for chunk in chunks_of(columns, ends[:] if self.call.is_table else None, self._converted):
                        emit(chunk)
                except (Misfit, ResultError) as error:
                    self._fail(error, [each[finished + self._first_misfit(columns, ends)] for each in values])
                finished += len(ends if self.call.is_table else columns[0])
                for each in (*columns, ends):
                    each.clear()
            self._globals["due"] = False

        self._globals["due"] = False
        self._flush = flush
        try:
            loop(inputs, flush, ends, *columns)
        except Exception as error:
            failed = finished + len(ends if self.call.is_table else columns[0])
            self._fail(error, [each[failed] for each in values])
        flush()

    def _converted(self, columns: Sequence[Any], budget: Budget) -> list[pa.Array]:
        if not self.call.is_table:
            return [self.result.from_frozen(columns[0], budget)]
        return self.row.from_columns(columns, lambda codec, column: codec.from_frozen(column, budget))

    def _first_misfit(self, columns: list[list[Any]], ends: list[int]) -> int:
        """The input that it belongs to."""
        start, stop = 0, len(columns[0])
        while stop - start > 1:
            middle = (start + stop) // 2
            try:
                for _ in chunks_of([column[start:middle] for column in columns], None, self._converted):
                    pass
                start = middle
            except (Misfit, ResultError):
                stop = middle
        return sum(end <= start for end in ends) if self.call.is_table else start

    def _compile(self, function: Callable[..., Any], arity: int, frozen: bool) -> Callable[..., None]:
        """Builds the loop. ``frozen`` says that the function's results are already shaped and frozen."""
        names = self._globals
        names["function"] = function
        for i, codec in enumerate(self.codecs):
            names[f"plain{i}"] = codec.plain
            names[f"quick{i}"] = codec.quick_classes
            names[f"freeze{i}"] = (
                functools.partial(inside, self.row.parts[i], codec.freeze) if self.call.is_table else codec.freeze
            )
        arguments = ", ".join(f"a{i}" for i in range(arity))
        call, width = f"function({arguments})", len(self.codecs)
        freeze = None if frozen else loops.freezing(self.codecs)
        if self.call.is_table:
            names.update(fields_of=functools.partial(fields_of, self.row), names=self.row.names)
            body = loops.table_body(call, width, freeze, gives_rows=frozen or _only_yields(function))
        else:
            body = loops.scalar_body(call, freeze or [])
        return loops.compiled(loops.loop_over_inputs(arguments, width, body), names)


def _only_yields(function: Any) -> bool:
    is_plain = inspect.isfunction(getattr(function, "__func__", function))
    return is_plain and inspect.isgeneratorfunction(function) and not may_return_value(function.__code__)


def values_of(argument: Argument, count: int) -> list[Any]:
    if isinstance(argument, Column):
        return argument.codec.to_python(argument.array)
    return [argument.value] * count if isinstance(argument, Constant) else argument.values


def inputs_of(values: Sequence[list[Any]], count: int) -> Iterable[tuple[Any, ...]]:
    return zip(*values) if values else itertools.repeat((), count)
