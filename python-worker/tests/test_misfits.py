import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from pybridge import ResultError, udf, udtf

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
