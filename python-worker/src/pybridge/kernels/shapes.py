"""Makes rows of what a table function returns or yields."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from pybridge.convert.codec import Misfit
from pybridge.convert.nested import RowCodec

_VALUES = (tuple, str, bytes, bytearray, memoryview, Mapping)


def rows_of(result: Any) -> Iterable[Any]:
    if result is None:
        return ()
    if isinstance(result, _VALUES) or hasattr(type(result), "get_row_kind") or not isinstance(result, Iterable):
        return (result,)
    if hasattr(result, "itertuples"):  # Iterating over a DataFrame would give its column names.
        return result.itertuples(index=False)  # type: ignore[no-any-return]
    return result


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
        return root in ("MAP", "MULTISET") or list(row) != codec.names
    if isinstance(row, tuple) or hasattr(type(row), "get_row_kind"):
        return root == "ROW" and len(row) != 1
    return True
