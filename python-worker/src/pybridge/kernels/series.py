"""Calls a function once per batch, on pandas Series."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pybridge.convert.codec import Budget, NDArray
from pybridge.convert.frames import from_pandas, to_pandas
from pybridge.errors import ResultError, shown
from pybridge.kernels.kernel import Column, Literal
from pybridge.kernels.shapes import fields_of
from pybridge.kernels.vectorized import VectorizedKernel

_COLUMNS = (pd.Series, pd.DataFrame, pd.Index, pd.api.extensions.ExtensionArray, np.ndarray, list)


class PandasKernel(VectorizedKernel):
    nan_is_null = True

    def prepare(self, arguments: Sequence[Column | Literal]) -> list[Any]:
        # Integers with a NULL among them are floats, as in PyFlink, unless that would change a value.
        columns = [each for each in arguments if isinstance(each, Column)]
        risky = any(each.array.null_count or each.codec.type.children for each in columns)
        exact = risky and any(each.codec.exceeds_floats(each.array) for each in columns)
        return [to_pandas(each.codec, each.array, exact) if isinstance(each, Column) else each for each in arguments]

    def _column(self, values: list[Any]) -> Any:
        return pd.Series(values, dtype=object if isinstance(values[0], str) else None)

    def _scalar(self, result: Any, count: int, budget: Budget) -> pa.Array:
        if not isinstance(result, _COLUMNS) or getattr(result, "ndim", 1) == 0:
            raise ResultError(f"it returned {shown(result)}; return a Series with one result per input.")
        self._require_length(result, count)
        return from_pandas(self.result, result, budget)

    def _table(self, result: Any, count: int, budget: Budget) -> tuple[NDArray, list[pa.Array]]:
        if not isinstance(result, (pd.Series, pd.DataFrame)):
            raise ResultError(f"it returned {shown(result)}; return a Series or a DataFrame.")
        row = self.row
        owners = _owners(result.index.get_level_values(0), count)
        if (owners[1:] < owners[:-1]).any():
            result = result.iloc[np.argsort(owners, kind="stable")]
        columns: list[Any]
        if not len(result):
            columns = [[]] * len(row.fields)
        elif isinstance(result, pd.DataFrame):
            if len(row.fields) == 1 and row.fields[0].type.root == "ROW" and list(result.columns) != row.names:
                columns = [result]
            else:
                columns = [result.iloc[:, i] for i in row.ordered(list(result.columns), result)]
        elif len(row.fields) == 1:
            columns = [result]
        else:
            nulls = (None,) * len(row.fields)
            rows = [nulls if row.is_missing(each) else fields_of(row, each) for each in result.tolist()]
            columns = list(map(list, zip(*rows)))
        arrays = row.from_columns(columns, lambda codec, column: from_pandas(codec, column, budget))
        return np.bincount(owners, minlength=count), arrays


def _owners(index: Any, count: int) -> NDArray:
    """The input that each result belongs to."""
    labels = index.to_numpy()
    if labels.dtype.kind in "iu":
        strays = labels[(labels < 0) | (labels >= count)][:1].tolist()
    else:
        strays = [label for label in labels.tolist() if type(label) is not int or not 0 <= label < count]
    if strays:
        raise ResultError(
            f"its result has the index {shown(strays[0])}, which names no input row. "
            f"Keep the index of the arguments, which runs from 0 to {count - 1}."
        )
    return labels.astype(np.intp, copy=False)
