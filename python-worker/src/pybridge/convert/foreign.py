"""What the scalars and arrays of NumPy, pandas, Arrow and their kin stand for, as single values."""

from __future__ import annotations

from datetime import datetime, timezone
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from pybridge.convert.buffers import NDArray, flattened, numpy_view, view, whole, with_nulls
from pybridge.nanoseconds import with_nanoseconds
from pybridge.zones import zone_named

_NULLS = ("NoneType", "NAType", "NaTType", "MaskedConstant")
# Extension types that mean what their storage does. A pandas Period, stored as an integer, does not.
_TRANSPARENT = ("arrow.json", "arrow.fixed_shape_tensor")


class Opaque:
    """Stands for a value that has no meaning in SQL, so that every codec refuses it."""

    def __init__(self, description: object) -> None:
        self._description = description

    def __repr__(self) -> str:
        return f"a value of {self._description}"


def scalar_of(value: Any, nan_is_null: bool) -> Any:
    """The value without its wrapping, and None for every spelling of NULL."""
    if type(value).__name__ in _NULLS:
        return None
    if isinstance(value, (float, np.floating)):
        return None if nan_is_null and value != value else value
    if isinstance(value, (np.datetime64, np.timedelta64)):
        return None if np.isnat(value) else value
    if isinstance(value, Decimal):
        return None if nan_is_null and value.is_nan() else value
    if isinstance(value, pa.Scalar):
        return scalar_of(arrow_values(pa.repeat(value, 1))[0], nan_is_null) if value.is_valid else None
    if getattr(value, "ndim", None) == 0 and hasattr(value, "__array__") and not isinstance(value, np.generic):
        return scalar_of(np.asanyarray(value)[()], nan_is_null)
    return value


def numpy_values(values: NDArray) -> list[Any]:
    # tolist() makes bare integers of some times, and drops the names of a record's fields.
    return list(values) if values.dtype.kind in "MmV" else values.tolist()


def elements_of(collection: Any) -> list[Any]:
    if isinstance(collection, (pa.Array, pa.ChunkedArray)):
        return arrow_values(whole(collection))
    if hasattr(collection, "__array__") and not hasattr(collection, "isna"):
        return numpy_values(np.asanyarray(collection))
    return list(collection)


def decoded(array: pa.Array) -> pa.Array:
    """The same values without a dictionary, run ends or a transparent extension type."""
    if pa.types.is_dictionary(array.type):
        return decoded(array.dictionary_decode())
    if getattr(array.type, "extension_name", None) in _TRANSPARENT:
        return decoded(array.storage)
    if hasattr(array, "run_ends"):
        import pyarrow.compute as pc

        return decoded(pc.run_end_decode(array))
    return array


def arrow_values(array: pa.Array) -> list[Any]:
    """Like to_pylist, which drops nanoseconds and has zones of its own, depending on what else is installed."""
    array = decoded(array)
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return with_nulls([Opaque(kind)] * len(array), array)
    if pa.types.is_struct(kind):
        names, columns = [field.name for field in kind], map(arrow_values, array.flatten())
        return with_nulls([dict(zip(names, row)) for row in zip(*columns)] or [{}] * len(array), array)
    if parts := flattened(array):
        elements, ends = arrow_values(parts[1]), np.cumsum(parts[0]).tolist()
        return with_nulls([elements[start:end] for start, end in zip([0, *ends], ends)], array)
    if pa.types.is_time(kind):
        ticks = view(array, f"i{kind.bit_width // 8}").astype(f"M8[{kind.unit}]").astype("M8[us]").tolist()
        in_day = [isinstance(each, datetime) and each.toordinal() == 719_163 for each in ticks]
        return with_nulls([each.time() if ok else Opaque(kind) for each, ok in zip(ticks, in_day)], array)
    values = numpy_view(array)
    if values is None:
        return _valid_values(array)
    if values.dtype.kind not in "Mm":
        return with_nulls(values.tolist(), array)
    zone = getattr(kind, "tz", None)
    # Arrow has no NaT: that number is a time out of range.
    times = [Opaque(kind) if np.isnat(each) else _zoned(each, zone) if zone else each for each in values]
    return with_nulls(times, array)


def _valid_values(array: pa.Array) -> list[Any]:
    try:
        return array.to_pylist()  # type: ignore[no-any-return]
    except UnicodeDecodeError:
        return [Opaque(f"{array.type} that is not UTF-8")] * len(array)


def _zoned(utc: Any, zone: str) -> Any:
    ticks = int(utc.astype(np.int64))
    micros, nanos = divmod(ticks * 10 ** {"s": 9, "ms": 6, "us": 3, "ns": 0}[np.datetime_data(utc.dtype)[0]], 1000)
    try:
        moment: Any = np.datetime64(micros, "us").item()
        return with_nanoseconds(moment.replace(tzinfo=timezone.utc).astimezone(zone_named(zone)), nanos)
    except (OverflowError, AttributeError):
        return Opaque(f"{utc} in {zone}, which is out of range")
