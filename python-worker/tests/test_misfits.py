import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from pybridge import ResultError, Row, udf, udtf

MISFITS = [
    ("BIGINT", 2.7, "not a whole number"),
    ("INT", float("inf"), "not a whole number"),
    ("INT", Decimal("1.5"), "not a whole number"),
    ("TINYINT", 128, "outside -128 to 127"),
    ("BIGINT", 2**63, "outside"),
    ("BIGINT", "1", "return an int"),
    ("BOOLEAN", 2, "return a bool"),
    ("FLOAT", 1e300, "out of range"),
    ("DOUBLE", "1.5", "return a float"),
    ("DECIMAL(4, 2)", Decimal("99.995"), "out of range"),
    ("DECIMAL(4, 2)", 1.5, "return a decimal.Decimal"),
    ("STRING", 7, "return a str"),
    ("STRING", b"a", "return a str"),
    ("VARCHAR(2)", "abc", "its length is 3"),
    ("BYTES", "a", "return bytes"),
    ("DATE", dt.datetime(2024, 1, 1, 12), "time of day would be lost"),
    ("TIME", 1, "return a datetime.time"),
    ("TIMESTAMP(3)", dt.date(2024, 1, 1), "return a datetime.datetime"),
    ("TIMESTAMP(3)", 1700000000, "return a datetime.datetime"),
    ("INTERVAL DAY TO SECOND", 5, "return a datetime.timedelta"),
    ("ARRAY<STRING>", "abc", "return a list"),
    ("ARRAY<INT NOT NULL>", [1, None], "an element of it is None"),
    ("MAP<STRING, INT>", 3, "return a dict"),
    ("ROW<a INT, b INT>", {"a": 1}, "keys must be 'a', 'b'|1 fields instead of 2"),
    ("INT NOT NULL", None, "drop NOT NULL"),
]


def returning(func_type, data_type, value):
    if func_type == "general":
        return udf(lambda: value, result_type=data_type)()
    column = pd.Series([value]) if func_type == "pandas" else pa.array([value], pa.uint64() if value == 2**63 else None)
    return udf(lambda _: column, result_type=data_type, func_type=func_type)([0])[0]


@pytest.mark.parametrize("func_type", ["general", "pandas", "arrow"])
@pytest.mark.parametrize(("data_type", "value", "reason"), MISFITS)
def test_a_misfit_is_refused(func_type, data_type, value, reason):
    with pytest.raises(ResultError, match=reason):
        returning(func_type, data_type, value)


@pytest.mark.parametrize("func_type", ["general", "pandas", "arrow"])
@pytest.mark.parametrize(
    ("data_type", "value", "expected"),
    [
        ("DECIMAL(10, 2)", Decimal("2.345"), Decimal("2.34")),
        ("DECIMAL(10, 2)", Decimal("-2.355"), Decimal("-2.36")),
        ("DECIMAL(10, 2)", 3, Decimal("3.00")),
        ("INT", 2.0, 2),
        ("DOUBLE", 2, 2.0),
        ("DATE", dt.datetime(2024, 1, 1), dt.date(2024, 1, 1)),
        ("TIMESTAMP(3)", dt.datetime(1969, 12, 31, 0, 0, 0, 999), dt.datetime(1969, 12, 31)),
    ],
)
def test_a_related_value_is_converted(func_type, data_type, value, expected):
    assert repr(returning(func_type, data_type, value)) == repr(expected)


@pytest.mark.parametrize("value", [{"a": 300}, [("a", 300)]])
def test_a_misfit_in_a_map_is_located(value):
    with pytest.raises(ResultError, match="field 'value' of an entry of it is 300"):
        returning("general", "MAP<STRING, TINYINT>", value)


def test_a_lone_surrogate_is_refused():
    with pytest.raises(ResultError, match="lone surrogate"):
        returning("general", "STRING", "\ud800")


def test_a_float_that_may_have_lost_digits_is_no_bigint_in_pandas():
    nanos = udf(lambda millis: millis * 1_000_001, ["BIGINT"], "BIGINT", func_type="pandas")
    with pytest.raises(ResultError, match="may have lost digits"):
        nanos([1_700_000_000_001, None])


def test_a_naive_result_is_in_the_session_zone():
    noon = np.array(["2024-07-01T12:00"], "M8[s]")
    for func_type, result in [("pandas", pd.Series(noon)), ("arrow", pa.array(noon))]:
        function = udf(lambda _, column=result: column, result_type="TIMESTAMP_LTZ(3)", func_type=func_type)
        with function.opened(zone="Europe/Berlin") as call:
            assert call([0])[0].isoformat() == "2024-07-01T12:00:00+02:00"


def test_large_results_are_cut_into_chunks_and_a_huge_row_is_refused():
    large = "x" * 3_000_000
    rows = udtf(lambda: [(i, large if i % 2 else "") for i in range(7)], result_types=["INT", "STRING"])()
    assert [(i, len(text)) for i, text in rows] == [(i, i % 2 * 3_000_000) for i in range(7)]
    with pytest.raises(ResultError, match="larger than the limit of 128 MB"):
        udf(lambda: [large] * 1000, result_type="ARRAY<STRING>")()


def test_a_decimal_beyond_128_bits_is_rounded_in_pandas():
    digits = str(2**128 + 500)
    assert returning("pandas", "DECIMAL(38, 38)", Decimal(f"0.{digits}")) == Decimal(f"0.{int(digits[:38]) + 1}")


@pytest.mark.parametrize(
    ("data_type", "values", "expected"),
    [
        ("DATE", [dt.date.max, float("nan"), None, pd.NaT], [dt.date.max, None, None, None]),
        ("TIME(3)", [dt.time(1, 2, 3, 999_999), float("nan")], [dt.time(1, 2, 3, 999_000), None]),
        ("ARRAY<INT>", [np.array([1.0, np.nan]), None, np.array([])], [[1, None], None, []]),
        ("ARRAY<BIGINT>", [np.array([2**60 + 1]), np.array([2.0])], [[2**60 + 1], [2]]),
        ("ARRAY<ARRAY<INT>>", [np.eye(2, dtype=int), np.ones((1, 2), int)], [[[1, 0], [0, 1]], [[1, 1]]]),
    ],
)
def test_a_pandas_column_of_objects(data_type, values, expected):
    function = udf(lambda _: pd.Series(values, dtype=object), result_type=data_type, func_type="pandas")
    assert repr(function([0] * len(values))) == repr(expected)


def test_an_element_of_a_numpy_array_is_checked_in_pandas():
    with pytest.raises(ResultError, match=r"an element of it is 2\.5"):
        returning("pandas", "ARRAY<INT>", np.array([1, 2.5]))


@pytest.mark.parametrize("shape", [tuple, lambda values: Row(*values)])
def test_a_result_is_taken_as_it_was_when_yielded(shape):
    def growing():
        counts, seen = {}, []
        for word in "ab":
            counts[word] = 1
            seen.append(word)
            yield shape([counts, seen])
        yield shape([[("c", 2)], None])

    rows = udtf(growing, result_types=["MAP<STRING, INT>", "ARRAY<STRING>"])()
    assert rows == [({"a": 1}, ["a"]), ({"a": 1, "b": 1}, ["a", "b"]), ({"c": 2}, None)]
