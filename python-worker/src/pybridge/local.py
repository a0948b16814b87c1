"""Runs a function in this process, through the same kernels as a job."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from pybridge.context import FunctionContext
from pybridge.convert import codec_for
from pybridge.convert.codec import Budget, Misfit, Settings, whole
from pybridge.convert.temporal import session_zone
from pybridge.datatypes import DataType, DataTypes, Field
from pybridge.declaration import DeclaredFunction, TypeLike, instantiated
from pybridge.errors import shown
from pybridge.kernels import kernel_for
from pybridge.kernels.kernel import Call, Chunk, Column, Kernel, Literal
from pybridge.typeparser import parse_type


def resolved(data_type: TypeLike) -> DataType:
    return parse_type(data_type) if isinstance(data_type, str) else data_type


class LocalCall:
    """A row function takes values and gives a value, or a list of tuples if it is a table function.

    A vectorized function takes a Series, array or list for each column, and gives a list with one such result
    per input.
    """

    def __init__(self, function: DeclaredFunction, zone: str) -> None:
        self._function = function
        self._settings = Settings(session_zone(zone))
        result_type = resolved(function.result_type)
        if function.is_table and result_type.root != "ROW":
            result_type = DataTypes.ROW([Field("f0", result_type)])
        self._kernel: Kernel = kernel_for(
            Call(
                function.name,
                instantiated(function.handler),
                function.is_table,
                result_type,
                self._settings,
                function.func_type,
                timeout=function.timeout,
            )
        )

    def open(self, context: FunctionContext) -> None:
        self._kernel.open(context)

    def close(self) -> None:
        self._kernel.close()

    def __call__(self, *args: Any) -> Any:
        if self._function.func_type == "general":
            return self._results([self._column(i, [value]) for i, value in enumerate(args)], 1)[0]
        is_column = [isinstance(each, (list, pa.Array, pa.ChunkedArray)) or np.ndim(each) > 0 for each in args]
        lengths = {len(each) for each, flag in zip(args, is_column) if flag}
        if len(lengths) != 1:
            raise TypeError("Give a vectorized function at least one column, and columns of one length.")
        arguments = [self._column(i, each) if is_column[i] else Literal(each) for i, each in enumerate(args)]
        return self._results(arguments, lengths.pop())

    def _column(self, position: int, values: Any) -> Any:
        """A Column, to be passed as a job would, if its type is declared. Otherwise the values as they are."""
        declared, func_type = self._function.input_types, self._function.func_type
        if declared is None or position >= len(declared):
            if func_type == "pandas":
                import pandas as pd

                return (values if isinstance(values, pd.DataFrame) else pd.Series(values)).reset_index(drop=True)
            return whole(pa.array(values) if isinstance(values, list) else values) if func_type == "arrow" else values
        codec = codec_for(resolved(declared[position]), self._settings)
        budget = Budget(2**31 - 1)
        try:
            if isinstance(values, list):
                array = codec.from_python(values, budget)
            else:
                array = codec.from_arrow(whole(pa.array(values)), budget)
        except Misfit as misfit:
            message = f"Argument {position + 1} is declared {codec.type}, which cannot hold {shown(misfit.value)}."
            raise TypeError(message) from None
        return Column(codec, array)

    def _results(self, arguments: list[Any], count: int) -> list[Any]:
        prepared = iter(self._kernel.prepare([each for each in arguments if isinstance(each, Column)]))
        arguments = [next(prepared) if isinstance(each, Column) else each for each in arguments]
        chunks: list[Chunk] = []
        self._kernel.run(arguments, count, chunks.append)
        results: list[Any] = []
        pending: list[Any] = []
        for chunk in chunks:
            columns = [codec.to_python(column) for codec, column in zip(self._kernel.codecs, chunk.columns)]
            if chunk.ends is None:
                results += columns[0]
                continue
            rows, start = list(zip(*columns)), 0
            for end in chunk.ends:
                results.append(pending + rows[start:end])
                pending, start = [], end
            pending += rows[start:]
        return results
