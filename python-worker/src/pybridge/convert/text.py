"""Strings and bytes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pybridge.convert.buffers import Budget, NDArray, Storage, build, lengths_of, offsets_of, presence, view
from pybridge.convert.codec import Codec
from pybridge.datatypes import UNLIMITED

# Older versions are twenty times slower at it than by way of NumPy, which imports pandas if it is installed.
# A first row should not wait for that.
_QUICK_PYLIST = int(pa.__version__.split(".")[0]) >= 25


class _SequenceCodec(Codec):
    # The names of the Arrow types that hold the same values.
    _layouts: tuple[str, ...]

    def to_python(self, array: pa.Array) -> list[Any]:
        direct = _QUICK_PYLIST or len(array) < 100
        values: list[Any] = self.to_arrow(array).to_pylist() if direct else self.to_numpy(array, False).tolist()
        return values

    def to_numpy(self, array: pa.Array, exact: bool) -> NDArray:
        return self.to_arrow(array).to_numpy(zero_copy_only=False, writable=True)

    def _lengths(self, values: Sequence[Any]) -> NDArray:
        lengths = lengths_of(values)
        if lengths.max(initial=0) > self.type.parameters[0]:
            raise ValueError
        return lengths

    def _within_length(self, value: Any) -> Any:
        if len(value) > self.type.parameters[0]:
            raise self.misfit(value, f"its length is {len(value)}; declare a longer type")
        return value

    def _from_arrow(self, array: pa.Array, budget: Budget) -> pa.Array | None:
        if self.type.parameters[0] != UNLIMITED or str(array.type) not in self._layouts or not _is_valid(array):
            return None
        array = array if array.type == self.arrow else array.cast(self.arrow)
        offsets = view(array, np.int32, 1)
        if not offsets[0]:
            return array
        # Before version 17, pyarrow serializes such an array without the end of its data.
        data = array.buffers()[2][int(offsets[0]) : int(offsets[-1])]
        return build(self.arrow, len(array), presence(array), Storage([offsets - offsets[0], data]))


def _is_valid(array: pa.Array) -> bool:
    try:
        array.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


class StringCodec(_SequenceCodec):
    arrow = pa.string()
    filler = ""
    plain = str
    _layouts = ("string", "large_string", "string_view")

    def to_arrow(self, array: pa.Array) -> pa.Array:
        """Flink passes bytes on unread, and its own functions take a stray one for U+FFFD."""
        if not len(array):
            return array
        offsets = view(array, np.int32, 1)
        data = np.frombuffer(array.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
        if data.max(initial=0) < 128 or _is_valid(array):
            return array
        encoded = array.view(pa.binary()).to_pylist()
        texts = [b"" if each is None else each.decode(errors="replace").encode() for each in encoded]
        storage = Storage([offsets_of(lengths_of(texts), Budget()), b"".join(texts)])
        return build(self.arrow, len(array), presence(array), storage)

    def _fit(self, value: Any) -> Any:
        if not isinstance(value, str):
            raise self.misfit(value, "return a str")
        text = self._within_length(str.__str__(value))
        try:
            text.encode()
        except UnicodeEncodeError:
            raise self.misfit(value, "it holds a lone surrogate, which UTF-8 cannot") from None
        return text

    def _quick(self, values: Sequence[Any], budget: Budget) -> Storage:
        offsets = offsets_of(self._lengths(values), budget)
        text = "".join(values)
        if text.isascii():
            return Storage([offsets, text.encode()])
        encoded = list(map(str.encode, values))
        budget.spent -= len(text)
        return Storage([offsets_of(lengths_of(encoded), budget), b"".join(encoded)])


class BytesCodec(_SequenceCodec):
    arrow = pa.binary()
    filler = b""
    plain = bytes
    _layouts = ("binary", "large_binary", "binary_view")

    def _fit(self, value: Any) -> Any:
        if not isinstance(value, (bytes, bytearray, memoryview)):
            raise self.misfit(value, "return bytes")
        return self._within_length(memoryview(value).tobytes())

    def _quick(self, values: Sequence[Any], budget: Budget) -> Storage:
        return Storage([offsets_of(self._lengths(values), budget), b"".join(values)])
