"""Calls a function once per batch, on Arrow arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pybridge.convert.codec import Budget, Codec, NDArray, whole
from pybridge.convert.nested import RowCodec, flattened
from pybridge.errors import ResultError, shown
from pybridge.kernels.kernel import Column, Emit, Kernel, Literal


class VectorizedKernel(Kernel):
    def _run(self, arguments: Sequence[Any], count: int, emit: Emit) -> None:
        values = [each.value if isinstance(each, Literal) else each for each in arguments]
        if values and all(isinstance(each, Literal) for each in arguments):
            # The function needs one column to tell it the number of rows.
            values[0] = self._column([values[0]] * count)
        result = self.function(*values)
        # What Arrow's offsets can address.
        budget = Budget(2**31 - 1)
        if self.call.is_table:
            lengths, columns = self._table(result, count, budget)
            self._deliver(columns, np.cumsum(lengths, dtype=np.int32), _measured, emit)
        else:
            self._deliver([self._scalar(result, count, budget)], None, _measured, emit)

    def _column(self, values: list[Any]) -> Any:
        raise NotImplementedError

    def _scalar(self, result: Any, count: int, budget: Budget) -> pa.Array:
        raise NotImplementedError

    def _table(self, result: Any, count: int, budget: Budget) -> tuple[NDArray, list[pa.Array]]:
        """The number of rows for each input, and the columns."""
        raise NotImplementedError

    def _require_length(self, result: Any, count: int) -> None:
        if len(result) != count:
            raise ResultError(f"it returned {len(result)} results for {count} inputs; return one per input.")


def _measured(codec: Codec, array: pa.Array, budget: Budget) -> pa.Array:
    budget.spend(array.nbytes)
    return array


class ArrowKernel(VectorizedKernel):
    def prepare(self, arguments: Sequence[Column | Literal]) -> list[Any]:
        return [each.codec.to_arrow(each.array) if isinstance(each, Column) else each for each in arguments]

    def _column(self, values: list[Any]) -> Any:
        return pa.array(values)

    def _scalar(self, result: Any, count: int, budget: Budget) -> pa.Array:
        if isinstance(result, np.ndarray) and result.ndim == 1:
            self._require_length(result, count)
            return self.result.from_numpy(result, None, budget)
        return self.result.from_arrow(self._array(result, count), budget)

    def _table(self, result: Any, count: int, budget: Budget) -> tuple[NDArray, list[pa.Array]]:
        array = self._array(result, count)
        if pa.types.is_null(array.type):
            array = pa.nulls(count, pa.list_(pa.null()))
        parts = flattened(array)
        if parts is None:
            raise ResultError(f"it returned an array of {array.type}; return a list array, one list per input.")
        lengths, rows = parts
        row = self.row
        columns = [rows] * len(row.fields)
        is_struct = pa.types.is_struct(rows.type)
        if len(row.fields) > 1 or (is_struct and not _is_value(rows.type, row)):
            if is_struct:
                fields = rows.flatten()
                columns = [fields[i] for i in row.ordered([field.name for field in rows.type], rows.type)]
            elif len(rows):
                raise row.misfit(rows.type, "return lists of structs, with a field for each column")
        return lengths, row.from_columns(columns, lambda codec, column: codec.from_arrow(column, budget))

    def _array(self, result: Any, count: int) -> pa.Array:
        if isinstance(result, (pa.Table, pa.RecordBatch)):
            result = pa.StructArray.from_arrays(list(map(whole, result.columns)), result.schema.names)
        if not isinstance(result, (pa.Array, pa.ChunkedArray)):
            raise ResultError(f"it returned {shown(result)}; return a pyarrow array.")
        self._require_length(result, count)
        return whole(result)


def _is_value(struct: pa.DataType, row: RowCodec) -> bool:
    """Whether structs are the values of the only column, rather than rows around it."""
    return row.fields[0].type.root == "ROW" and [field.name for field in struct] != row.names
