"""What all codecs share: NULLs, size limits, and the way from a quick path to a careful one."""

from __future__ import annotations

import contextlib
import datetime
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pybridge.datatypes import DataType
from pybridge.row import Row

NDArray = Any
# What a quick path may raise at a value that it was not made for.
UNUSUAL = (TypeError, ValueError, ArithmeticError, AttributeError, struct.error)


@dataclass(frozen=True)
class Settings:
    zone: datetime.tzinfo = datetime.timezone.utc
    row_class: Any = Row
    nan_is_null: bool = False


class Misfit(Exception):
    """A value that its type cannot hold. The path grows as the error leaves each nested type."""

    def __init__(self, value: object, data_type: DataType, reason: str) -> None:
        self.value = value
        self.data_type = data_type
        self.reason = reason
        self.path: list[str] = []

    def inside(self, part: str) -> Misfit:
        self.path.append(part)
        return self


class TooLarge(Exception):
    """More bytes than the budget has left."""


class Budget:
    """Counts bytes before they are copied, since many results can refer to one large object."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.spent = 0

    def spend(self, size: int) -> None:
        self.spent += size
        if self.spent > self.limit:
            raise TooLarge


class Storage(NamedTuple):
    """The Arrow buffers of a column, but for its validity."""

    buffers: list[Any]
    children: list[pa.Array] | None = None


class Codec:
    """Converts columns of one SQL type. ``arrow`` is the type on the wire."""

    arrow: pa.DataType
    # A valid value to store in place of NULL.
    filler: Any
    # The Python class that functions usually return, where it is immutable.
    plain: type | None = None
    # Whether a function can change a result after handing it over, so that it must be frozen at once.
    mutable = False
    # A mutable class whose own ``copy`` is enough to freeze it.
    copied: type | None = None
    # Whether pyarrow converts ``plain`` objects exactly or not at all. It imports pandas, so row functions do without.
    pyarrow_is_exact = False

    def __init__(self, data_type: DataType, settings: Settings) -> None:
        self.type = data_type
        self.settings = settings

    def to_python(self, array: pa.Array) -> list[Any]:
        """The values as a row function sees them."""
        return with_nulls(self._values(array), array) if len(array) else []

    def to_objects(self, array: pa.Array, exact: bool) -> list[Any]:
        """The values as a pandas function sees them inside other values."""
        return self.to_python(array)

    def to_numpy(self, array: pa.Array, exact: bool) -> NDArray:
        """The column as a pandas function sees it. If ``exact``, integers may not become floats."""
        if self.pyarrow_is_exact:
            return array.to_numpy(zero_copy_only=False, writable=True)
        result = np.empty(len(array), object)
        # One by one, since NumPy would search each value of a list for dimensions.
        for i, value in enumerate(self.to_objects(array, exact)):
            result[i] = value
        return result

    def to_arrow(self, array: pa.Array) -> pa.Array:
        """The column as an Arrow function sees it."""
        return array

    def exceeds_floats(self, array: pa.Array) -> bool:
        """Whether the column holds an integer that a float cannot."""
        return False

    def freeze(self, value: Any) -> Any:
        """A copy of a result that later changes cannot reach, in the form that ``from_frozen`` takes."""
        return value

    def from_python(self, values: Sequence[Any], budget: Budget) -> pa.Array:
        return self.from_frozen(list(map(self.freeze, values)) if self.mutable else values, budget)

    def from_frozen(self, values: Sequence[Any], budget: Budget) -> pa.Array:
        spent = budget.spent
        try:
            return self._array(len(values), None, self._quick(values, budget))
        except UNUSUAL:
            budget.spent = spent
        filler = self.filler
        present = mask([value is not None for value in values])
        if not present.all():
            try:
                filled = [filler if value is None else value for value in values]
                return self._array(len(values), present, self._quick(filled, budget))
            except UNUSUAL:
                budget.spent = spent
        flags = [not self.is_missing(value) for value in values]
        filled = [value if flag else filler for value, flag in zip(values, flags)]
        return self._array(len(values), mask(flags), self._careful(filled, budget))

    def from_numpy(self, values: NDArray, present: NDArray | None, budget: Budget) -> pa.Array:
        """Checks a one-dimensional array. Codecs override this for the dtypes that they can take whole."""
        objects = objects_of(values)
        if present is not None:
            objects = [value if flag else None for value, flag in zip(objects, present.tolist())]
        classes = set(map(type, objects)) - {type(None)}
        if self.settings.nan_is_null and float in classes:
            objects = [None if type(value) is float and value != value else value for value in objects]
            classes = set(map(type, objects)) - {type(None)}
        return self._from_objects(objects, classes, budget)

    def from_arrow(self, array: pa.Array, budget: Budget) -> pa.Array:
        """Checks what an Arrow function returned, and gives it the type on the wire."""
        if pa.types.is_dictionary(array.type):
            array = array.dictionary_decode()
        converted = self._from_arrow(array, budget) if len(array) else None
        if converted is None:
            return self.from_python(array.to_pylist(), budget)
        self._check_nulls(converted)
        return converted

    def is_missing(self, value: Any) -> bool:
        if value is None or type(value).__name__ in ("NAType", "NaTType"):
            return True
        if isinstance(value, (np.datetime64, np.timedelta64)):
            return bool(np.isnat(value))
        return self.settings.nan_is_null and isinstance(value, (float, np.floating)) and bool(value != value)

    def misfit(self, value: object, reason: str) -> Misfit:
        return Misfit(value, self.type, reason)

    def _values(self, array: pa.Array) -> list[Any]:
        """Python values for a column that is not empty, with anything in the place of NULLs."""
        raise NotImplementedError

    def _quick(self, values: Sequence[Any], budget: Budget) -> Storage:
        """Stores the usual values without a Python loop, and raises one of UNUSUAL at any other, None too."""
        raise NotImplementedError

    def _careful(self, values: Sequence[Any], budget: Budget) -> Storage:
        """Stores values one by one, and raises Misfit at the first that does not fit."""
        raise NotImplementedError

    def _from_objects(self, objects: list[Any], classes: set[type], budget: Budget) -> pa.Array:
        """Checks the values of a NumPy array, which are None or of these classes."""
        if classes != {self.plain}:
            return self.from_python(objects, budget)
        if self.pyarrow_is_exact:
            with contextlib.suppress(*UNUSUAL):
                return self.from_arrow(pa.array(objects, self.arrow), budget)
        return self.from_frozen(objects, budget)

    def _from_arrow(self, array: pa.Array, budget: Budget) -> pa.Array | None:
        """The converted array, or None if the values have to go through Python."""
        return None

    def _array(self, length: int, present: NDArray | None, storage: Storage) -> pa.Array:
        array = build(self.arrow, length, present, storage)
        self._check_nulls(array)
        return array

    def _check_nulls(self, array: pa.Array) -> None:
        if not self.type.is_nullable and array.null_count:
            raise self.misfit(None, "return a value, or drop NOT NULL from the declaration")


def build(arrow_type: pa.DataType, length: int, present: NDArray | None, storage: Storage) -> pa.Array:
    # pa.array would do, but it imports pandas wherever that is installed.
    validity = None if present is None else pa.py_buffer(np.packbits(present, bitorder="little"))
    buffers = [validity, *map(pa.py_buffer, storage.buffers)]
    return pa.Array.from_buffers(arrow_type, length, buffers, children=storage.children)


def mask(flags: list[bool]) -> NDArray:
    return np.frombuffer(bytes(flags), bool)


def objects_of(values: NDArray) -> list[Any]:
    # tolist() turns nanosecond times into bare integers.
    return list(values) if values.dtype.kind in "Mm" else values.tolist()


def packed(code: str, values: Sequence[Any]) -> NDArray:
    """Refuses what the type code cannot hold, where NumPy and Arrow would truncate it."""
    return np.frombuffer(struct.Struct(f"<{len(values)}{code}").pack(*values), code)


def view(array: pa.Array, dtype: Any, extra: int = 0) -> NDArray:
    """The values, or with ``extra=1`` the offsets, of an array, without a copy."""
    if not len(array):
        return np.zeros(extra, dtype)
    return np.frombuffer(array.buffers()[1], dtype, len(array) + extra, array.offset * np.dtype(dtype).itemsize)


def bits(array: pa.Array, buffer: int) -> NDArray:
    unpacked = np.unpackbits(np.frombuffer(array.buffers()[buffer], np.uint8), bitorder="little")
    return unpacked[array.offset : array.offset + len(array)].view(bool)


def presence(array: pa.Array) -> NDArray | None:
    return bits(array, 0) if array.null_count else None


def with_nulls(values: list[Any], array: pa.Array) -> list[Any]:
    if array.null_count:
        for i in np.flatnonzero(~bits(array, 0)).tolist():
            values[i] = None
    return values


def lengths_of(values: Sequence[Any]) -> NDArray:
    return packed("q", list(map(len, values)))


def offsets_of(lengths: NDArray, budget: Budget) -> NDArray:
    budget.spend(int(lengths.sum()))
    offsets = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def whole(column: Any) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
