"""Runs a function in this process, through the same kernels as a job."""

from __future__ import annotations

import contextlib
import decimal
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from pybridge.context import FunctionContext
from pybridge.convert import codec_for
from pybridge.convert.buffers import Budget, whole
from pybridge.convert.codec import Misfit, Settings
from pybridge.convert.rows import RowCodec
from pybridge.datatypes import DataType, DataTypes, Field
from pybridge.errors import FunctionFailure, shown
from pybridge.handlers import instantiated
from pybridge.kernels import kernel_for
from pybridge.kernels.chunks import Chunk
from pybridge.kernels.decimals import widen_context
from pybridge.kernels.eventloop import EventLoop
from pybridge.kernels.groups import GroupKernel
from pybridge.kernels.kernel import Argument, Call, Column, Constant, Kernel, Values
from pybridge.options import Options
from pybridge.typeparser import Signature, resolved


@contextlib.contextmanager
def opened(
    name: str, handler: Any, signature: Signature, options: Options, context: FunctionContext, zone: str
) -> Iterator[Callable[..., Any]]:
    input_types = list(map(resolved, signature.input_types or ()))
    result_type = resolved(signature.result_type)
    if signature.is_table and result_type.root != "ROW":
        result_type = DataTypes.ROW([Field("f0", result_type)])
    with decimal.localcontext() as arithmetic, contextlib.closing(EventLoop()) as loop:
        widen_context(arithmetic, [*input_types, result_type])
        call = Call(name, instantiated(handler), signature.is_table, result_type, Settings(zone), options, loop)
        kernel = kernel_for(call)
        kernel.open(context)
        try:
            yield _DirectCall(kernel, input_types)
        finally:
            kernel.close()


def _is_column(value: Any) -> bool:
    return isinstance(value, (list, pa.Array, pa.ChunkedArray)) or np.ndim(value) > 0


class _DirectCall:
    """A row function takes values and gives a value, or a list of tuples if it is a table function.

    A vectorized function takes a Series, array or list for each column, and gives a list with one such result
    per input.
    """

    def __init__(self, kernel: Kernel, input_types: list[DataType]) -> None:
        self._kernel = kernel
        self._input_types = input_types

    def __call__(self, *args: Any) -> Any:
        if isinstance(self._kernel, GroupKernel):
            lengths = set(map(len, args)) if all(map(_is_column, args)) else set()
            if len(lengths) != 1:
                raise TypeError("Give an aggregate function a list for each argument, all of one length.")
            columns = [self._column(i, each) for i, each in enumerate(args)]
            return self._results([self._kernel.group_of(columns, lengths.pop())], 1)[0]
        if not self._kernel.call.options.is_vectorized:
            return self._results([self._column(i, [value]) for i, value in enumerate(args)], 1)[0]
        is_column = list(map(_is_column, args))
        lengths = {len(each) for each, flag in zip(args, is_column) if flag}
        if len(lengths) != 1:
            raise TypeError("Give a vectorized function at least one column, and columns of one length.")
        arguments = [self._column(i, each) if is_column[i] else Constant(each) for i, each in enumerate(args)]
        return self._results(arguments, lengths.pop())

    def _column(self, position: int, values: Any) -> Argument:
        """Converted as in a job if its type is declared."""
        if position >= len(self._input_types):
            return Values(values)
        codec = codec_for(self._input_types[position], self._kernel.call.settings)
        try:
            if isinstance(values, list):
                return Column(codec, codec.from_python(values, Budget()))
            return Column(codec, codec.from_arrow(whole(pa.array(values)), Budget()), getattr(values, "name", None))
        except Misfit as misfit:
            message = f"Argument {position + 1} is declared {codec.type}, which cannot hold {shown(misfit.value)}."
            raise TypeError(message) from None

    def _results(self, arguments: list[Argument], count: int) -> list[Any]:
        results: list[Any] = []
        pending: list[Any] = []
        output = self._kernel.output
        codecs = output.fields if isinstance(output, RowCodec) and self._kernel.call.is_table else [output]
        for chunk in self._chunks(arguments, count):
            columns = [codec.to_python(column) for codec, column in zip(codecs, chunk.columns)]
            if chunk.ends is None:
                results += columns[0]
                continue
            rows, start = list(zip(*columns)), 0
            for end in chunk.ends:
                results.append(pending + rows[start:end])
                pending, start = [], end
            pending += rows[start:]
        return results

    def _chunks(self, arguments: list[Argument], count: int) -> list[Chunk]:
        chunks: list[Chunk] = []
        try:
            self._kernel.run(arguments, count, chunks.append)
            return chunks
        except FunctionFailure as failure:
            error, call = failure.__cause__, failure.call
        assert error is not None
        if call:
            # What add_note does, from Python 3.11 on. pytest shows notes on older versions too.
            vars(error).setdefault("__notes__", []).append(call)
        raise error
