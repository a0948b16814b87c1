"""Makes rows of what a table function returns or yields."""

from __future__ import annotations

import dis
import functools
from collections.abc import Generator, Iterable, Iterator, Mapping, Sized
from types import CodeType, GeneratorType
from typing import Any

import numpy as np
import pyarrow as pa

from pybridge.convert.codec import Misfit
from pybridge.convert.foreign import elements_of
from pybridge.convert.rows import RowCodec, is_row
from pybridge.errors import ResultError, shown
from pybridge.row import rebuild_row

_VALUES = (tuple, str, bytes, bytearray, memoryview, Mapping, np.generic, pa.Scalar)


def rows_of(result: Any) -> Iterable[Any]:
    if result is None:
        return ()
    if type(result) is GeneratorType:
        return _without_return(result) if may_return_value(result.gi_code) else result
    if isinstance(result, _VALUES) or is_row(result) or not isinstance(result, Iterable):
        return (result,)
    if getattr(result, "ndim", None) == 0:
        return (result,)
    if hasattr(result, "itertuples"):  # Iterating over a DataFrame would give its column names.
        names = list(result.columns)  # type: ignore[attr-defined]
        return (rebuild_row(names, values) for values in result.itertuples(index=False, name=None))
    return elements_of(result) if isinstance(result, (pa.Array, pa.ChunkedArray)) else result


@functools.lru_cache(256)
def may_return_value(generator: CodeType) -> bool:
    """Most cannot, and are spared the cost of a wrapper."""
    previous = None
    for step in dis.get_instructions(generator):
        if step.opname == "RETURN_CONST" and step.argval is not None:
            return True
        loaded_none = previous is not None and previous.opname == "LOAD_CONST" and previous.argval is None
        if step.opname == "RETURN_VALUE" and (step.is_jump_target or not loaded_none):
            return True
        previous = step
    return False


def _without_return(generator: Generator[Any, None, Any]) -> Iterator[Any]:
    value = yield from generator
    if value is not None and not (isinstance(value, Sized) and not len(value)):
        raise ResultError(
            f"it is a generator, so what it gives with return, {shown(value)}, would be lost; "
            "use yield or yield from, and then a bare return."
        )


def fields_of(codec: RowCodec, row: Any) -> tuple[Any, ...]:
    """One value per column, frozen."""
    if len(codec.fields) == 1 and _is_bare_value(codec, row):
        row = (row,)
    values = codec.freeze(row)
    if values is None:
        raise Misfit(row, codec.type, "yield a tuple with a value for each column")
    return values  # type: ignore[no-any-return]


def _is_bare_value(codec: RowCodec, row: Any) -> bool:
    root = codec.fields[0].type.root
    if isinstance(row, list):
        return root in ("ARRAY", "MAP", "MULTISET")
    if isinstance(row, Mapping):
        return root in ("MAP", "MULTISET") or (root == "ROW" and list(row) != codec.names)
    if isinstance(row, tuple) or is_row(row):
        return root == "ROW" and len(row) != 1
    return True
