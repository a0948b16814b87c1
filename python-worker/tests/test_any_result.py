"""What a function returns is the true value or an error: alone and in a batch, on the quick and the careful path."""

import asyncio
import contextlib
import datetime as dt
import struct
from decimal import Decimal
from fractions import Fraction
from unittest import mock

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from batches import opened_kernel, results_of
from hypothesis import given, settings
from hypothesis import strategies as st
from spellings import arrow_columns, object_array, pandas_columns, spelled
from strategies import ATOMS, columns, types, values

from pybridge import DataTypes as T
from pybridge import ResultError
from pybridge.convert import codec_for
from pybridge.convert.buffers import Budget
from pybridge.convert.codec import Codec, Settings

REFUSED = "refused"


def as_lists(column):
    return pa.ListArray.from_arrays(list(range(len(column) + 1)), column)


def handler_for(kind, column):
    async def later(i):
        await asyncio.sleep(0)
        return column[i]

    async def rows_later(i):
        yield (column[i],)

    def rows(i):
        yield (column[i],)

    return {
        "scalar": (lambda i: column[i], {}),
        "table": (rows, {"is_table": True}),
        "async": (later, {}),
        "async table": (rows_later, {"is_table": True}),
        "pandas": (lambda _: column, {"func_type": "pandas"}),
        "pandas table": (lambda _: column.to_frame("only"), {"func_type": "pandas", "is_table": True}),
        "arrow": (lambda _: column, {"func_type": "arrow"}),
        "arrow table": (
            lambda _: as_lists(pa.StructArray.from_arrays([column], ["only"])),
            {"func_type": "arrow", "is_table": True},
        ),
    }[kind]


def outcome(kind, data_type, column):
    handler, options = handler_for(kind, column)
    with opened_kernel(handler, data_type, **options) as kernel:
        try:
            return list(map(repr, results_of(kernel, range(len(column)))))
        except ResultError:
            return REFUSED


@contextlib.contextmanager
def only_the_careful_path():
    initialize = Codec.__init__

    def without_quick_paths(codec, *args):
        codec.plain, codec.related, codec.pyarrow_is_exact = None, (), False
        if not args[0].children:
            codec._from_numpy = codec._from_arrow = lambda *_: None
        initialize(codec, *args)

    with mock.patch.object(Codec, "__init__", without_quick_paths):
        yield


def check(kind, data_type, column, expected):
    """``expected`` has the true value for each row, or REFUSED."""
    alone = [REFUSED if each is REFUSED else [repr(each)] for each in expected]
    together = REFUSED if REFUSED in alone else list(map(repr, expected))
    rows = column.iloc if hasattr(column, "iloc") else column
    assert outcome(kind, data_type, column) == together
    for i in range(len(column)):
        single = rows[i : i + 1]
        assert (
            outcome(kind, data_type, single if rows is column else pd.Series(single.array, dtype=single.dtype))
            == alone[i]
        )
    with only_the_careful_path():
        assert outcome(kind, data_type, column) == together


def of_objects(kind, objects):
    return pd.Series(object_array(objects), dtype=object) if kind.startswith("pandas") else objects


OBJECT_KINDS = st.sampled_from(["scalar", "table", "async", "async table", "pandas", "pandas table"])


def holding(atom):
    """Columns of the type itself, and of types that hold it."""
    nested = [
        atom,
        atom,
        atom.not_null(),
        T.ARRAY(atom),
        T.MAP(T.STRING().not_null(), atom),
        T.ROW([T.FIELD("a", atom), T.FIELD("b", T.INT())]),
    ]
    return st.sampled_from(nested).flatmap(
        lambda each: st.tuples(st.just(each), st.lists(values(each), min_size=1, max_size=4))
    )


EVERY_TYPE = pytest.mark.parametrize("typed", [columns, *map(holding, ATOMS)], ids=["nested", *map(str, ATOMS)])


@EVERY_TYPE
@pytest.mark.parametrize("kind", ["scalar", "table", "async", "async table", "pandas", "pandas table"])
@settings(max_examples=15)
@given(data=st.data())
def test_every_spelling_gives_the_true_value(kind, typed, data):
    data_type, expected = data.draw(typed)
    check(kind, data_type, of_objects(kind, [data.draw(spelled(data_type, each)) for each in expected]), expected)


@EVERY_TYPE
@pytest.mark.parametrize("kind", ["pandas", "arrow", "arrow table"])
@settings(max_examples=15)
@given(data=st.data())
def test_every_kind_of_column_gives_the_true_values(kind, typed, data):
    data_type, expected = data.draw(typed)
    codec = codec_for(data_type, Settings())
    array = codec.to_arrow(codec.from_python(expected, Budget()))
    for each in pandas_columns(array) if kind == "pandas" else arrow_columns(array):
        if kind != "arrow table" or isinstance(each, pa.Array):
            check(kind, data_type, each, expected)


def family(data_type):
    root = data_type.root
    if root in ("VARCHAR", "VARBINARY", "TIME", "INTERVAL DAY TO SECOND"):
        return root
    return "moment" if root in ("DATE", "TIMESTAMP", "TIMESTAMP_LTZ") else "number"


WRAPPERS = {
    "bare": (lambda t: t, lambda v: v),
    "array": (T.ARRAY, lambda v: [v]),
    "map": (lambda t: T.MAP(T.STRING(), t), lambda v: {"k": v}),
    "row": (lambda t: T.ROW([T.FIELD("a", t)]), lambda v: (v,)),
}


@settings(max_examples=600)
@given(OBJECT_KINDS, st.sampled_from(list(WRAPPERS)), st.sampled_from(list(ATOMS)), st.data())
def test_a_value_of_another_family_is_refused_beside_any_other(kind, wrapper, declared, data):
    other = data.draw(st.sampled_from([each for each in ATOMS if family(each) != family(declared)]))
    objects = [data.draw(spelled(other, data.draw(ATOMS[other])))]
    objects.insert(data.draw(st.integers(0, 1)), data.draw(spelled(declared, data.draw(values(declared)))))
    of_type, of_value = WRAPPERS[wrapper]
    assert outcome(kind, of_type(declared), of_objects(kind, list(map(of_value, objects)))) is REFUSED


@given(st.sampled_from(["pandas", "arrow"]), st.sampled_from(list(ATOMS)), st.data())
def test_a_column_of_another_family_is_refused(kind, declared, data):
    other = data.draw(st.sampled_from([each for each in ATOMS if family(each) != family(declared)]))
    codec = codec_for(other, Settings())
    array = codec.to_arrow(codec.from_python([data.draw(ATOMS[other]), None], Budget()))
    for column in (pandas_columns if kind == "pandas" else arrow_columns)(array):
        assert outcome(kind, declared, column) is REFUSED


def number_as(data_type, number, is_float, in_pandas):
    """By arithmetic on fractions."""
    exact, root = Fraction(number), data_type.root
    if root == "BOOLEAN":
        return bool(exact) if exact in (0, 1) else REFUSED
    if root == "DOUBLE":
        return float(number)
    if root == "FLOAT":
        return struct.unpack("f", struct.pack("f", float(number)))[0] if abs(exact) < 2**128 - 2**103 else REFUSED
    if root == "DECIMAL":
        precision, scale = data_type.parameters
        unscaled = round(exact * 10**scale)
        return Decimal(f"{unscaled}E-{scale}") if abs(unscaled) < 10**precision and not is_float else REFUSED
    bits = {"TINYINT": 8, "SMALLINT": 16, "BIGINT": 64}.get(root, 32)
    is_doubtful = in_pandas and is_float and abs(exact) >= 2**53
    return (
        int(exact)
        if exact.denominator == 1 and -(2 ** (bits - 1)) <= exact < 2 ** (bits - 1) and not is_doubtful
        else REFUSED
    )


EDGES = [sign * (2**bits + step) for sign in (1, -1) for bits in (0, 7, 15, 24, 31, 53, 63) for step in (-1, 0, 1)]


@settings(max_examples=600)
@given(
    st.sampled_from(["scalar", "table", "pandas", "arrow"]),
    st.sampled_from([each for each in ATOMS if family(each) == "number"]),
    st.sampled_from(["i1", "u1", "i4", "i8", "u8", "f2", "f4", "f8", "g", "?"]),
    st.lists(st.sampled_from([*EDGES, 0.5, -2.5, 1e30, 1e39, 1e300]), min_size=1, max_size=3),
)
def test_a_number_of_any_dtype(kind, data_type, dtype, wanted):
    with np.errstate(all="ignore"):
        if dtype[0] in "iu":
            wanted = [int(each) % 2**64 for each in wanted]
        column = np.array(wanted, "u8" if dtype[0] in "iu" else "f8").astype(dtype)
    column[~np.isfinite(column)] = 1
    is_float = column.dtype.kind == "f"
    numbers = [float(each) if is_float else int(each) for each in column]
    check(kind, data_type, column, [number_as(data_type, each, is_float, kind == "pandas") for each in numbers])


@pytest.mark.parametrize("kind", ["scalar", "table", "async", "pandas"])
@pytest.mark.parametrize(
    "value",
    [
        np.complex128(3 + 4j),
        1j,
        np.array([1]),
        np.array([[1.0]]),
        object(),
        pd.Period("2024-01"),
        np.timedelta64(1, "M"),
        Decimal("sNaN"),
    ],
    ids=repr,
)
@settings(max_examples=25)
@given(data_type=st.sampled_from(list(ATOMS)))
def test_what_no_type_knows_is_refused(kind, value, data_type):
    is_null_in_pandas = kind == "pandas" and isinstance(value, Decimal)
    assert outcome(kind, data_type, of_objects(kind, [value])) == (["None"] if is_null_in_pandas else REFUSED)


@given(types.map(lambda each: each.nullable()), st.sampled_from([float("nan"), np.float32("nan"), Decimal("NaN")]))
def test_nan_is_null_in_pandas(data_type, nan):
    check("pandas", data_type, of_objects("pandas", [nan, None]), [None, None])


def test_nan_in_an_arrow_backed_series_is_null():
    series = pd.Series(pd.arrays.ArrowExtensionArray(pa.array([float("nan"), 1.0])))
    check("pandas", T.DOUBLE(), series, [None, 1.0])
    check("arrow", T.DOUBLE(), pa.array([float("nan"), 1.0]), [float("nan"), 1.0])


def raw(arrow_type, numbers, dtype):
    return pa.Array.from_buffers(arrow_type, 1, [None, pa.py_buffer(np.array(numbers, dtype))])


@pytest.mark.parametrize(
    ("data_type", "array"),
    [
        (T.DECIMAL(4, 2), raw(pa.decimal128(4, 2), [123456, 0], "i8")),
        (T.DATE(), raw(pa.date32(), [2**31 - 1], "i4")),
        (T.DATE(), raw(pa.date64(), [1], "i8")),
        (T.TIME(3), raw(pa.time32("ms"), [86_400_000], "i4")),
        (T.TIME(3), raw(pa.time32("ms"), [-1], "i4")),
        (T.TIMESTAMP(3), raw(pa.timestamp("ms"), [2**62], "i8")),
        (T.TIMESTAMP(3), raw(pa.timestamp("ms"), [-(2**63)], "i8")),
        (T.TIMESTAMP_LTZ(6), raw(pa.timestamp("s", "UTC"), [2**62], "i8")),
        (T.STRING(), pa.array([b"\xe9"]).view(pa.string())),
        (T.BIGINT(), pa.array(pd.Series(pd.period_range("2024-01", periods=1, freq="D")))),
        (T.MAP(T.STRING(), T.INT()), pa.array([[("a", 1), ("a", 2)]], pa.map_(pa.string(), pa.int32()))),
    ],
    ids=lambda each: str(getattr(each, "type", each)),
)
def test_an_arrow_array_is_checked_even_if_it_has_the_declared_type(data_type, array):
    check("arrow", data_type, array, [REFUSED])
    check("arrow", T.ARRAY(data_type), as_lists(array), [REFUSED])


@pytest.mark.parametrize("kind", ["scalar", "pandas", "arrow"])
@pytest.mark.parametrize(
    ("unit", "count", "expected"),
    [
        ("10s", 6, dt.datetime(1970, 1, 1, 0, 1)),
        ("M", 13, dt.datetime(1971, 2, 1)),
        ("Y", 2**60, REFUSED),
        ("ps", -1, dt.datetime(1969, 12, 31, 23, 59, 59, 999999)),
    ],
)
def test_numpys_odd_units(kind, unit, count, expected):
    check(kind, T.TIMESTAMP(6), np.array([count], f"M8[{unit}]"), [expected])
