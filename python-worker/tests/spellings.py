"""The many objects that can stand for one value, and the many columns that can hold them."""

import collections
import datetime as dt
import enum
import types
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
from hypothesis import strategies as st

from pybridge import Row

NULLS = [
    None,
    pd.NA,
    pd.NaT,
    np.ma.masked,
    np.datetime64("NaT", "s"),
    np.timedelta64("NaT", "s"),
    pa.scalar(None, pa.int8()),
]
NULLS += [np.ma.array(7, mask=True), np.array(None)]
TOKYO = dt.timezone(dt.timedelta(hours=9))
Subclass = {kind: type("Sub", (kind,), {}) for kind in (int, float, Decimal, str, bytes, dt.date, dt.time, list, dict)}
Subclass.update({kind: type("Sub", (kind,), {}) for kind in (dt.datetime, dt.timedelta)})


def _boxed(value):
    box = np.empty((), object)
    box[()] = value
    return box


def _numbers(n):
    """Those that are exactly n, a bool, int or float."""
    found = [Decimal(n), np.longdouble(n) if isinstance(n, float) else n]
    if isinstance(n, float):
        found += [Subclass[float](n), np.float64(n), np.array(n), pa.scalar(n)]
        return found + ([Fraction(n)] if n and abs(n) < float("inf") else [])
    found += [Subclass[int](n), enum.IntEnum("E", {"member": n}).member, np.int64(n), np.array(n), pa.scalar(n)]
    found += [kind(n) for kind in (np.int8, np.uint16, np.uint64) if np.iinfo(kind).min <= n <= np.iinfo(kind).max]
    return found + ([float(n), np.float16(n)] if abs(n) < 2000 else []) + [np.bool_(n)] * (n in (0, 1))


def _times(ticks, kind):
    """NumPy's, for a count of microseconds."""
    units = {"us": 1, "5us": 5, "ms": 10**3, "s": 10**6, "10s": 10**7, "D": 86_400 * 10**6}
    found = [np.array([ticks // size], f"{kind}8[{unit}]")[0] for unit, size in units.items() if not ticks % size]
    return found + ([np.array([ticks * 1000], f"{kind}8[ns]")[0]] if abs(ticks) < 2**63 // 1000 else [])


def _moments(moment):
    found = [Subclass[dt.datetime].combine(moment.date(), moment.timetz()), pa.scalar(moment)]
    clock = moment.replace(tzinfo=None)
    found += _times((clock - dt.datetime(1970, 1, 1)) // dt.timedelta(microseconds=1), "M")
    other = moment.astimezone(TOKYO) if moment.tzinfo else moment.replace(tzinfo=TOKYO)
    return [*found, clock, other] + ([pd.Timestamp(moment), pd.Timestamp(other)] if 1700 < moment.year < 2250 else [])


def _atoms(value):
    if isinstance(value, (int, float)):
        return _numbers(value)
    if isinstance(value, Decimal):
        return [Subclass[Decimal](value), pa.scalar(value), Decimal(f"{value:f}000")]
    if isinstance(value, str):
        return [Subclass[str](value), enum.Enum("E", {"member": value}, type=str).member, pa.scalar(value)]
    if isinstance(value, bytes):
        return [Subclass[bytes](value), bytearray(value), memoryview(value), pa.scalar(value)]
    if isinstance(value, dt.datetime):
        return _moments(value)
    if isinstance(value, dt.date):
        midnight = dt.datetime.combine(value, dt.time())
        return [Subclass[dt.date].fromordinal(value.toordinal()), pa.scalar(value), midnight, np.datetime64(value)]
    if isinstance(value, dt.time):
        return [Subclass[dt.time](value.hour, value.minute, value.second, value.microsecond), pa.scalar(value)]
    micros = value // dt.timedelta(microseconds=1)
    return [Subclass[dt.timedelta](microseconds=micros), pd.Timedelta(value), pa.scalar(value), *_times(micros, "m")]


def object_array(values):
    array = np.empty(len(values), object)
    for i, value in enumerate(values):
        array[i] = value
    return array


@st.composite
def spelled(draw, data_type, value):
    """An object that means the value, and must be taken."""
    if value is None:
        return draw(st.sampled_from(NULLS))
    if data_type.root == "ARRAY":
        elements = [draw(spelled(data_type.children[0], each)) for each in value]
        shapes = [
            list,
            tuple,
            Subclass[list],
            collections.deque,
            object_array,
            lambda v: pd.Series(object_array(v), dtype=object),
        ]
        return draw(st.sampled_from(shapes))(elements)
    if data_type.root == "ROW":
        fields = [draw(spelled(child, each)) for child, each in zip(data_type.children, value)]
        backwards = dict(reversed(list(zip(data_type.names, fields))))
        strangers = {f"x{i}": field for i, field in enumerate(fields)}
        return draw(st.sampled_from([tuple(fields), fields, Row(*fields), backwards, Row(**backwards), strangers]))
    if data_type.children:
        value_type = data_type.children[-1] if data_type.root == "MAP" else None
        items = {key: draw(spelled(value_type, each)) if value_type else each for key, each in value.items()}
        return draw(st.sampled_from([items, Subclass[dict](items), types.MappingProxyType(items), list(items.items())]))
    chosen = draw(st.sampled_from([value, value, *_atoms(value)]))
    return _boxed(chosen) if draw(st.integers(0, 9)) == 0 else chosen


def _with_bytes_before(array):
    """A string array that starts at offset 0, with data that does not."""
    longer = pa.concat_arrays([pa.array(["before"], array.type), array])
    offsets = np.frombuffer(longer.buffers()[1], np.int32)[1 : len(array) + 2].copy()
    return pa.Array.from_buffers(
        array.type, len(array), [array.buffers()[0], pa.py_buffer(offsets), longer.buffers()[2]]
    )


def _retyped(array):
    """The same values in another of Arrow's types."""
    kind = array.type
    if pa.types.is_list(kind):
        return pa.array(array.to_pylist(), pa.large_list(kind.value_type))
    wider = {pa.string(): pa.large_string(), pa.binary(): pa.large_binary(), pa.float32(): pa.float64()}
    wider.update({pa.date32(): pa.date64(), pa.time32("ms"): pa.time64("ns"), pa.duration("ms"): pa.duration("us")})
    return array.cast(pa.int64() if pa.types.is_integer(kind) else wider.get(kind, kind))


def _plain_numpy(array):
    kind = array.type
    is_plain = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)
    return is_plain or pa.types.is_duration(kind) or pa.types.is_timestamp(kind)


def _masked(array):
    """With a value under the mask."""
    if hasattr(array.type, "unit"):
        dtype = f"{'M' if pa.types.is_timestamp(array.type) else 'm'}8[{array.type.unit}]"
        filled = array.view(pa.int64()).fill_null(2**62).to_numpy().view(dtype)
    else:
        filled = array.fill_null(pa.scalar(1).cast(array.type)).to_numpy(zero_copy_only=False)
    return np.ma.array(filled, mask=array.is_null().to_numpy(zero_copy_only=False))


def _swapped(array):
    values = _masked(array)
    return values.astype(values.dtype.newbyteorder())


def _odd_unit(array):
    values = _masked(array)
    fits = values.dtype.kind in "Mm" and not (values.compressed().astype(np.int64) % 4).any()
    return values.astype(values.dtype.str.replace("[", "[4")) if fits else values


def arrow_columns(array):
    """Columns that hold the values of the array, which an Arrow function may return."""
    padded = pa.concat_arrays([array[:1], array, array])
    found = [array, padded[1 : len(array) + 1], pa.chunked_array([array[:1], array[1:]]), _retyped(array)]
    if not array.type.num_fields:
        found.append(array.dictionary_encode() if not pa.types.is_duration(array.type) else array)
    if pa.types.is_string(array.type):
        found.append(_with_bytes_before(array))
    if _plain_numpy(array):
        found += [_masked(array), _swapped(array), _odd_unit(array), _masked(array).repeat(2)[::2]]
    return found


def pandas_columns(array):
    """The same for a pandas function."""
    found = [each for each in arrow_columns(array) if isinstance(each, np.ndarray)]
    found += [pd.Series(pd.arrays.ArrowExtensionArray(each)) for each in (array, _retyped(array))]
    values = array.to_pylist()
    if pa.types.is_integer(array.type):
        found += [
            pd.Series(pd.array(values, dtype="Int64")),
            pd.Series(pd.array(values, dtype="Int64"), dtype="category"),
        ]
    if pa.types.is_string(array.type):
        found += [pd.Series(values, dtype=dtype) for dtype in ("string", "string[pyarrow]", "category", None)]
    return found
