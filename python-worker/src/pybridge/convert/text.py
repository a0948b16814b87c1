"""Strings and bytes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from pybridge.convert.codec import Budget, Codec, NDArray, Storage, lengths_of, offsets_of
from pybridge.datatypes import UNLIMITED

# Older versions are twenty times slower at it than by way of NumPy, which imports pandas if it is installed.
# A first row should not wait for that.
_QUICK_PYLIST = int(pa.__version__.split(".")[0]) >= 25


class _SequenceCodec(Codec):
    # The names of the Arrow types that hold the same values.
    _layouts: tuple[str, ...]

    def to_python(self, array: pa.Array) -> list[Any]:
        direct = _QUICK_PYLIST or len(array) < 100
        values: list[Any] = array.to_pylist() if direct else self.to_numpy(array, False).tolist()
        return values

    def to_numpy(self, array: pa.Array, exact: bool) -> NDArray:
        return array.to_numpy(zero_copy_only=False, writable=True)

    def _lengths(self, values: Sequence[Any]) -> NDArray:
        lengths = lengths_of(values)
        if lengths.max(initial=0) > self.type.parameters[0]:
            raise ValueError
        return lengths

    def _check_length(self, value: Any) -> None:
        if len(value) > self.type.parameters[0]:
            raise self.misfit(value, f"its length is {len(value)}; declare a longer type")

    def _from_arrow(self, array: pa.Array, budget: Budget) -> pa.Array | None:
        if self.type.parameters[0] != UNLIMITED or str(array.type) not in self._layouts:
            return None
        return array if array.type == self.arrow else array.cast(self.arrow)


class StringCodec(_SequenceCodec):
    arrow = pa.string()
    filler = ""
    plain = str
    _layouts = ("string", "large_string", "string_view")

    def _quick(self, values: Sequence[Any], budget: Budget) -> Storage:
        offsets = offsets_of(self._lengths(values), budget)
        text = "".join(values)
        if text.isascii():
            return Storage([offsets, text.encode()])
        encoded = list(map(str.encode, values))
        budget.spent -= len(text)
        return Storage([offsets_of(lengths_of(encoded), budget), b"".join(encoded)])

    def _careful(self, values: Sequence[Any], budget: Budget) -> Storage:
        for value in values:
            if not isinstance(value, str):
                raise self.misfit(value, "return a str")
            self._check_length(value)
            try:
                value.encode()
            except UnicodeEncodeError:
                raise self.misfit(value, "it holds a lone surrogate, which UTF-8 cannot") from None
        return self._quick(values, budget)


class BytesCodec(_SequenceCodec):
    arrow = pa.binary()
    filler = b""
    plain = bytes
    mutable = True
    _layouts = ("binary", "large_binary", "binary_view")

    def freeze(self, value: Any) -> Any:
        if isinstance(value, (bytes, bytearray, memoryview)):
            return bytes(value)
        if self.is_missing(value):
            return None
        raise self.misfit(value, "return bytes")

    def _quick(self, values: Sequence[Any], budget: Budget) -> Storage:
        return Storage([offsets_of(self._lengths(values), budget), b"".join(values)])

    def _careful(self, values: Sequence[Any], budget: Budget) -> Storage:
        for value in values:
            self._check_length(value)
        return self._quick(values, budget)
