"""Columns as pandas Series and DataFrames. The only module that needs pandas at import."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pybridge.convert.codec import Budget, Codec, Storage, bits, build, view, whole
from pybridge.convert.nested import RowCodec
from pybridge.convert.numbers import IntegerCodec
from pybridge.convert.temporal import InstantCodec, TimestampCodec

_NANOSECONDS_ONLY = int(pd.__version__.split(".")[0]) < 2
_MASKED = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)


def to_pandas(codec: Codec, array: pa.Array, exact: bool) -> Any:
    if isinstance(codec, RowCodec):
        fields = zip(codec.names, codec.fields, array.flatten())
        return pd.DataFrame({name: _series(field, column, exact) for name, field, column in fields})
    return _series(codec, array, exact)


def _series(codec: Codec, array: pa.Array, exact: bool) -> Any:
    if exact and array.null_count and isinstance(codec, IntegerCodec):
        return pd.Series(pd.arrays.IntegerArray(view(array, codec.code).astype(np.int64), ~bits(array, 0)))
    if _NANOSECONDS_ONLY and isinstance(codec, TimestampCodec) and not _fits_nanoseconds(codec, array):
        return pd.Series(codec.to_python(array), dtype=object)
    if isinstance(codec, InstantCodec):
        return pd.Series(codec.to_utc(array)).dt.tz_localize("UTC").dt.tz_convert(codec.arrow.tz)
    values = codec.to_numpy(array, exact)
    # Naming the dtype keeps pandas from guessing another for objects.
    return pd.Series(values, dtype=object if values.dtype.kind == "O" else None, copy=False)


def _fits_nanoseconds(codec: TimestampCodec, array: pa.Array) -> bool:
    nanos_per_tick = {"ms": 10**6, "us": 10**3, "ns": 1}[codec.unit]
    return int(np.abs(view(array, "q")).max(initial=0)) * nanos_per_tick < 2**63


def from_pandas(codec: Codec, column: Any, budget: Budget) -> pa.Array:
    """Checks a Series, DataFrame, NumPy array or list."""
    if isinstance(column, pd.DataFrame):
        return _from_frame(codec, column, budget)
    if isinstance(column, list) or column.ndim > 1:
        return codec.from_python(list(column), budget)
    if isinstance(column.dtype, np.dtype):
        return codec.from_numpy(np.asarray(column), None, budget)
    values = getattr(column, "array", column)
    if isinstance(values, _MASKED):
        return codec.from_numpy(values.to_numpy(values.dtype.numpy_dtype, na_value=False), ~values.isna(), budget)
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        if isinstance(codec, InstantCodec):
            return codec.from_utc(np.asarray(values.tz_convert(None)), budget)
        return codec.from_numpy(np.asarray(values.tz_localize(None)), None, budget)
    if getattr(values.dtype, "storage", None) == "pyarrow":
        return codec.from_arrow(whole(pa.array(values)), budget)
    return codec.from_python(list(values), budget)


def _from_frame(codec: Codec, frame: Any, budget: Budget) -> pa.Array:
    if not isinstance(codec, RowCodec):
        if frame.shape[1] == 1:
            return from_pandas(codec, frame.iloc[:, 0], budget)
        raise codec.misfit(frame, "return a Series")
    columns = (frame.iloc[:, i] for i in codec.ordered(list(frame.columns), frame))
    children = codec.from_columns(columns, lambda field, column: from_pandas(field, column, budget))
    return build(codec.arrow, len(frame), None, Storage([], children))
