"""Booleans, integers, floats and decimals."""

from __future__ import annotations

import decimal
import math
from collections.abc import Sequence
from decimal import Decimal
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa

from pybridge.convert.codec import (
    UNUSUAL,
    Budget,
    Codec,
    NDArray,
    Settings,
    Storage,
    bits,
    packed,
    presence,
    view,
)
from pybridge.datatypes import YEAR_MONTH, DataType

_NUMBERS = (int, float, Decimal, np.integer, np.floating, np.bool_)
_LARGEST_EXACT_FLOAT = 2**53


class NumberCodec(Codec):
    """A type that is stored as one number."""

    code: str

    def _number(self, value: Any) -> Any:
        """The number to store for one value."""
        raise NotImplementedError

    def _numbers(self, values: Sequence[Any]) -> NDArray:
        """The quick path."""
        return packed(self.code, values)

    def _accepted(self, values: NDArray) -> NDArray | None:
        """The numbers to store for a NumPy array, or None unless all of it plainly fits."""
        return None

    def _storage(self, numbers: NDArray, budget: Budget) -> Storage:
        budget.spend(numbers.nbytes)
        return Storage([np.ascontiguousarray(numbers)])

    def _values(self, array: pa.Array) -> list[Any]:
        return view(array, self.code).tolist()  # type: ignore[no-any-return]

    def _quick(self, values: Sequence[Any], budget: Budget) -> Storage:
        return self._storage(self._numbers(values), budget)

    def _careful(self, values: Sequence[Any], budget: Budget) -> Storage:
        return self._storage(np.array(list(map(self._number, values)), self.code), budget)

    def from_numpy(self, values: NDArray, present: NDArray | None, budget: Budget) -> pa.Array:
        kind = values.dtype.kind
        if kind in "Mm" or (kind == "f" and self.settings.nan_is_null):
            known = values == values
            present = known if present is None else present & known
        if present is not None and kind in "biufMm":
            values = np.where(present, values, np.zeros(1, values.dtype))
        numbers = self._accepted(values) if len(values) else None
        if numbers is None:
            return super().from_numpy(values, present, budget)
        return self._array(len(values), present, self._storage(numbers, budget))

    def _from_arrow(self, array: pa.Array, budget: Budget) -> pa.Array | None:
        if array.type == self.arrow:
            return array
        if pa.types.is_integer(array.type) or pa.types.is_floating(array.type):
            return self.from_numpy(view(array, array.type.to_pandas_dtype()), presence(array), budget)
        return None


class BooleanCodec(NumberCodec):
    arrow = pa.bool_()
    code = "B"
    filler = False
    plain = bool
    pyarrow_is_exact = True

    def to_numpy(self, array: pa.Array, exact: bool) -> NDArray:
        return super().to_numpy(array, exact) if array.null_count or not len(array) else bits(array, 1)

    def _values(self, array: pa.Array) -> list[Any]:
        return bits(array, 1).tolist()  # type: ignore[no-any-return]

    def _numbers(self, values: Sequence[Any]) -> NDArray:
        numbers = np.frombuffer(bytes(values), np.uint8)
        if numbers.max(initial=0) > 1:
            raise ValueError
        return numbers

    def _number(self, value: Any) -> Any:
        if isinstance(value, _NUMBERS) and value in (0, 1):
            return bool(value)
        raise self.misfit(value, "return a bool")

    def _accepted(self, values: NDArray) -> NDArray | None:
        return values if values.dtype.kind == "b" else None

    def _storage(self, numbers: NDArray, budget: Budget) -> Storage:
        return super()._storage(np.packbits(numbers, bitorder="little"), budget)


class NullCodec(BooleanCodec):
    """The type of an untyped NULL, which travels as a column of NULL booleans."""

    def _array(self, length: int, present: NDArray | None, storage: Storage) -> pa.Array:
        if length and (present is None or present.any()):
            raise self.misfit(True, "return None")
        return super()._array(length, present, storage)


class IntegerCodec(NumberCodec):
    filler = 0
    plain = int

    def __init__(self, data_type: DataType, settings: Settings) -> None:
        super().__init__(data_type, settings)
        self.code = {"TINYINT": "b", "SMALLINT": "h", "INT": "i", "BIGINT": "q", YEAR_MONTH: "i"}[data_type.root]
        self._max = 2 ** (8 * np.dtype(self.code).itemsize - 1) - 1
        self._min = -self._max - 1
        self.arrow = {"b": pa.int8(), "h": pa.int16(), "i": pa.int32(), "q": pa.int64()}[self.code]

    def to_numpy(self, array: pa.Array, exact: bool) -> NDArray:
        if not array.null_count:
            return view(array, self.code).astype(f"i{self.arrow.bit_width // 8}")
        if exact:
            return super().to_numpy(array, exact)
        return np.where(bits(array, 0), view(array, self.code), np.float64("nan"))

    def exceeds_floats(self, array: pa.Array) -> bool:
        values = view(array, self.code)
        return max(int(values.max(initial=0)), -int(values.min(initial=0))) >= _LARGEST_EXACT_FLOAT

    def _number(self, value: Any) -> Any:
        if not isinstance(value, _NUMBERS):
            raise self.misfit(value, "return an int")
        if not isinstance(value, int) and not (math.isfinite(value) and value == int(value)):
            raise self.misfit(value, "it is not a whole number; round it, or declare DOUBLE or DECIMAL")
        if not self._min <= int(value) <= self._max:
            raise self.misfit(value, f"it is outside {self._min} to {self._max}; declare a wider type")
        if self.settings.nan_is_null and isinstance(value, float) and abs(value) >= _LARGEST_EXACT_FLOAT:
            reason = "a float this large may have lost digits; compute with .astype('Int64') to keep them"
            raise self.misfit(value, reason)
        return int(value)

    def _accepted(self, values: NDArray) -> NDArray | None:
        if values.dtype.kind not in "biuf":
            return None
        low, high = values.min().item(), values.max().item()
        if not self._min <= low <= high <= self._max:
            return None
        numbers = values.astype(self.code, copy=False)
        if values.dtype.kind == "f" and (max(high, -low) >= _LARGEST_EXACT_FLOAT or (numbers != values).any()):
            return None
        return numbers


class FloatCodec(NumberCodec):
    filler = 0.0
    plain = float

    def __init__(self, data_type: DataType, settings: Settings) -> None:
        super().__init__(data_type, settings)
        self.code, self.arrow = ("f", pa.float32()) if data_type.root == "FLOAT" else ("d", pa.float64())

    def to_numpy(self, array: pa.Array, exact: bool) -> NDArray:
        values = view(array, self.code).copy()
        if array.null_count:
            values[~bits(array, 0)] = np.nan
        return values

    def _numbers(self, values: Sequence[Any]) -> NDArray:
        numbers = packed(self.code, values)
        if self.settings.nan_is_null and np.isnan(numbers).any():
            raise ValueError
        return numbers

    def _number(self, value: Any) -> Any:
        try:
            return packed(self.code, [value])[0]
        except UNUSUAL:
            reason = "it is out of range" if isinstance(value, _NUMBERS) else "return a float"
            raise self.misfit(value, reason) from None

    def _accepted(self, values: NDArray) -> NDArray | None:
        if values.dtype.kind not in "biuf":
            return None
        with np.errstate(over="ignore"):
            numbers = values.astype(self.code, copy=False)
        return numbers if numbers is values or (np.isinf(numbers) == np.isinf(values)).all() else None


class DecimalCodec(Codec):
    filler = Decimal(0)
    plain = Decimal
    # Our own, since a function may change the thread's context. No result is rounded twice.
    _context = decimal.Context(prec=decimal.MAX_PREC, rounding=decimal.ROUND_HALF_EVEN, Emax=1000)

    def __init__(self, data_type: DataType, settings: Settings) -> None:
        super().__init__(data_type, settings)
        precision, scale = data_type.parameters
        self.arrow = pa.decimal128(precision, scale)
        self._bound = 10**precision
        self._unit = Decimal((0, (1,), -scale))
        self._factor = Decimal(10**scale)

    def to_numpy(self, array: pa.Array, exact: bool) -> NDArray:
        # Only this way: pyarrow wraps a result of more than 38 digits around.
        return array.to_numpy(zero_copy_only=False, writable=True)

    def _values(self, array: pa.Array) -> list[Any]:
        words = view(array, "2q")
        low, high = words[:, 0], words[:, 1]
        if (high == low >> 63).all():
            unscaled = low.tolist()
        else:
            unscaled = [h << 64 | lo for lo, h in zip(low.view(np.uint64).tolist(), high.tolist())]
        return list(map(self._context.multiply, unscaled, repeat(self._unit)))

    def _quick(self, values: Sequence[Any], budget: Budget) -> Storage:
        # round() of a Decimal is half to even, whatever the context.
        unscaled = list(map(round, map(self._context.multiply, values, repeat(self._factor))))
        largest = max(max(unscaled, default=0), -min(unscaled, default=0))
        if largest >= self._bound:
            raise OverflowError
        budget.spend(16 * len(values))
        if largest >= 2**63:
            return Storage([b"".join([n.to_bytes(16, "little", signed=True) for n in unscaled])])
        low = packed("q", unscaled)
        return Storage([np.stack([low, low >> 63], axis=1)])

    def _careful(self, values: Sequence[Any], budget: Budget) -> Storage:
        return self._quick(list(map(self._checked, values)), budget)

    def _checked(self, value: Any) -> Any:
        if not isinstance(value, (Decimal, int, np.integer)):
            raise self.misfit(value, "return a decimal.Decimal or an int")
        exact = value if isinstance(value, Decimal) else int(value)
        try:
            if abs(round(self._context.multiply(exact, self._factor))) < self._bound:
                return exact
        except UNUSUAL:
            pass
        raise self.misfit(value, "it is out of range; declare a higher precision")

    def _from_arrow(self, array: pa.Array, budget: Budget) -> pa.Array | None:
        return array if array.type == self.arrow else None
