"""Ways in which a value could change, or be lost, between a function and Flink."""

import asyncio
import collections
import copy
import datetime as dt
import decimal
import functools
import gc
import pickle
import traceback
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from batches import opened_kernel, results_of

from pybridge import DataTypes as T
from pybridge import MetricGroup, ResultError, Row, udf, udtf
from pybridge.convert import codec_for
from pybridge.convert.buffers import Budget
from pybridge.convert.codec import Settings
from pybridge.errors import FunctionFailure
from pybridge.kernels.kernel import Column, Values
from pybridge.nanoseconds import with_nanoseconds
from pybridge.typeparser import parse_type

BOUNDS = "ROW<lo INT, hi INT>"
NAMED = {
    "Row": lambda names: udf(lambda: Row(*names)(9, 1), result_type=BOUNDS)(),
    "named tuple": lambda names: udtf(lambda: collections.namedtuple("N", names)(9, 1), result_types=BOUNDS)()[0],
    "dict": lambda names: udtf(lambda: dict(zip(names, (9, 1))), result_types=BOUNDS)()[0],
    "Series": lambda names: udf(lambda: pd.Series([9, 1], names), result_type=BOUNDS)(),
    "returned DataFrame": lambda names: udtf(lambda: pd.DataFrame([(9, 1)], columns=names), result_types=BOUNDS)()[0],
    "DataFrame": lambda names: udf(lambda _: pd.DataFrame([(9, 1)], columns=names), None, BOUNDS, func_type="pandas")(
        [0]
    )[0],
    "record": lambda names: udf(
        lambda _: np.array([(9, 1)], [(n, "i4") for n in names]), None, BOUNDS, func_type="pandas"
    )([0])[0],
    "struct": lambda names: udf(lambda _: pa.table([[9], [1]], names), None, BOUNDS, func_type="arrow")([0])[0],
}


@pytest.mark.parametrize("thing", NAMED)
def test_one_rule_for_every_named_thing(thing):
    assert tuple(NAMED[thing](["hi", "lo"])) == (1, 9)
    assert tuple(NAMED[thing](["HI", "Lo"])) == (1, 9)
    assert tuple(NAMED[thing](["x", "y"])) == (9, 1)
    for names in (["hi", "low"], ["lo", "high"]):
        with pytest.raises(ResultError, match=f"its names {names[0]!r}, {names[1]!r} match only some"):
            NAMED[thing](names)


@pytest.mark.parametrize("names", [["lo", 0], ["lo", "lo"]])
def test_labels_that_pandas_made_up_are_no_names(names):
    assert tuple(NAMED["DataFrame"](names)) == (9, 1)


@pytest.mark.parametrize(
    ("data_type", "wrap", "expected"),
    [
        ("DOUBLE", lambda v: v, [1.0, 2.0]),
        ("ARRAY<DOUBLE>", lambda v: [v], [[1.0], [2.0]]),
        ("MAP<STRING, DOUBLE>", lambda v: {"k": v}, [{"k": 1.0}, {"k": 2.0}]),
        ("ROW<a DOUBLE, b INT>", lambda v: (v, 0), [Row(a=1.0, b=0), Row(a=2.0, b=0)]),
    ],
)
def test_an_array_of_no_dimensions_is_taken_as_it_was(data_type, wrap, expected):
    total = np.zeros(())

    def step(_):
        total[()] += 1
        return wrap(total)

    with opened_kernel(step, parse_type(data_type)) as kernel:
        assert results_of(kernel, [0, 0]) == expected


def test_a_buffer_that_a_vectorized_function_reuses_is_copied():
    buffer, chunks = np.zeros(1, np.int64), []
    with opened_kernel(lambda n: np.add(n.to_numpy(), 1, out=buffer), T.BIGINT(), func_type="pandas") as kernel:
        for n in (1, 5):
            kernel.run([Values([n])], 1, chunks.append)
    assert [chunk.columns[0][0].as_py() for chunk in chunks] == [2, 6]


def test_what_a_generator_returns_is_not_dropped():
    def mixed(n):
        if n:
            return [10] if n == 1 else []
        yield n

    for function in (mixed, lambda n: mixed(n), functools.partial(mixed)):
        assert udtf(function, result_types="INT")(0) == [(0,)]
        assert udtf(function, result_types="INT")(2) == []
        with pytest.raises(ResultError, match=r"what it gives with return, \[10\] \(list\), would be lost"):
            udtf(function, result_types="INT")(1)


@pytest.mark.parametrize(
    ("data_type", "value"),
    [("MAP<STRING, INT>", [("a", 1), ("a", 2)]), ("MAP<DECIMAL(3, 1), INT>", {Decimal("1.01"): 1, Decimal("1.02"): 2})],
)
def test_a_map_does_not_lose_an_entry(data_type, value):
    with pytest.raises(ResultError, match="has that key twice"):
        udf(lambda: value, result_type=data_type)()


def test_a_field_of_a_row_can_be_set_and_nothing_else():
    row = Row(name="Ada", email="ada@example.org")
    twin = copy.copy(row)
    row.email = None
    assert (list(row), twin.email) == (["Ada", None], "ada@example.org")
    assert pickle.loads(pickle.dumps(row)) == copy.deepcopy(row) == row
    with pytest.raises(AttributeError, match="no field 'mail'"):
        row.mail = None


def test_a_series_in_another_order_is_aligned_but_a_look_up_is_not():
    table = pd.Series([100, 101, 102])
    for function, expected in [
        (lambda n: n.sort_values() * 10, [20, 10, 0]),
        (lambda n: table.loc[n], [102, 101, 100]),
    ]:
        with udf(function, ["INT"], "INT", func_type="pandas").opened() as call:
            assert [call([2, 1, 0]), call([2, 1, 0])] == [expected] * 2
    pairs = udf(lambda n: pd.DataFrame({"lo": n, "hi": -n}).sort_values("lo"), ["INT"], BOUNDS, func_type="pandas")
    assert list(map(tuple, pairs([5, 3]))) == [(5, -5), (3, -3)]


def test_a_null_row_stays_null_through_a_data_frame():
    rows = [None, Row(lo=None, hi=None), Row(lo=1, hi=2)]
    assert udf(lambda frame: frame, [BOUNDS], BOUNDS, func_type="pandas")(rows) == rows


def test_wide_decimals_keep_their_digits_in_arithmetic():
    async def later(x):
        return x + 1

    wide, x = "DECIMAL(38, 18)", Decimal("12345678901234567890.123456789012345678")
    for function in (lambda x: x + 1, later):
        assert str(udf(function, [wide], wide)(x)) == "12345678901234567891.123456789012345678"
    assert udf(lambda: str(Decimal(1) / 3), result_type="STRING")() == "0." + "3" * 28
    assert decimal.getcontext().prec == 28


@pytest.mark.parametrize("data_type", ["STRING", "ARRAY<STRING>", "MAP<STRING, STRING>", "ROW<a STRING>"])
def test_a_stray_byte_is_the_replacement_character(data_type):
    value = {"S": b"caf\xe9", "A": [b"caf\xe9"], "M": {b"caf\xe9": b""}, "R": (b"caf\xe9",)}[data_type[0]]
    binary, codec = (
        codec_for(parse_type(each), Settings()) for each in (data_type.replace("STRING", "BYTES"), data_type)
    )
    array = binary.from_python([value, None], Budget()).view(codec.arrow)
    for seen in (codec.to_python(array), codec.to_numpy(array, False), codec.to_arrow(array).to_pylist()):
        assert "caf\ufffd" in repr(seen[0])


def test_nanoseconds_survive_a_row_function():
    moment = with_nanoseconds(dt.datetime(9000, 1, 2, 3, 4, 5, 123456), 789)
    later = udf(lambda t: (t + dt.timedelta(days=1)).replace(hour=0), ["TIMESTAMP(9)"], "TIMESTAMP(9)")(moment)
    assert later.isoformat() == "9000-01-03T00:04:05.123456789"
    assert pickle.loads(pickle.dumps(moment)) == moment > moment.replace(microsecond=123456)
    keys = {moment: 1, with_nanoseconds(moment, 788): 2}
    assert udf(lambda m: m, ["MAP<TIMESTAMP(9), INT>"], "MAP<TIMESTAMP(9), INT>")(keys) == keys


@pytest.mark.parametrize("func_type", ["pandas", "arrow"])
def test_summer_time_goes_on_after_2037(func_type):
    noon = dt.datetime(2045, 7, 1, 10, tzinfo=dt.timezone.utc)
    with udf(lambda t: t, ["TIMESTAMP_LTZ(3)"], "TIMESTAMP(3)", func_type=func_type).opened(
        zone="Europe/Berlin"
    ) as call:
        assert call([noon]) == [dt.datetime(2045, 7, 1, 12)]


def test_the_dtype_of_whole_seconds_does_not_depend_on_the_batch():
    dtype = udf(lambda t: [str(t.dtype)] * len(t), ["TIMESTAMP(0)"], "STRING", func_type="pandas")
    assert dtype([dt.datetime(2024, 1, 1)]) == dtype([dt.datetime(2024, 1, 1, 0, 0, 0, 5000)])


def test_a_zone_is_only_looked_up_for_a_type_that_has_one():
    with udf(lambda n: n, ["INT"], "INT").opened(zone="Nowhere/Land") as call:
        assert call(1) == 1
    with (
        pytest.raises(LookupError, match="pip install tzdata"),
        udf(lambda: None, [], "TIMESTAMP_LTZ(3)").opened(zone="Nowhere/Land"),
    ):
        pass


def test_the_input_row_of_a_pandas_map_has_the_fields_of_a_nested_row_as_columns():
    codec, chunks = codec_for(parse_type("ROW<id INT, place ROW<lat INT, lon INT>>"), Settings()), []
    with opened_kernel(lambda frame: [" ".join(frame.columns)], T.STRING(), func_type="pandas") as kernel:
        kernel.run([Column(codec, codec.from_python([(1, (2, 3))], Budget()), is_input_row=True)], 1, chunks.append)
    assert chunks[0].columns[0].to_pylist() == ["id lat lon"]


def test_a_metric_refuses_what_is_not_a_number():
    group = MetricGroup()
    for update in (group.counter("c").inc, group.meter("m").mark_event, group.distribution("d").update):
        with pytest.raises(ValueError, match="finite numbers, not nan"):
            update(float("nan"))


def test_a_plain_decorator_may_pass_a_coroutine_on_or_run_it():
    async def next_one(n):
        await asyncio.sleep(0)
        return n + 1

    for wrapper in (lambda n: next_one(n), lambda n: asyncio.run(next_one(n))):
        with opened_kernel(functools.wraps(next_one)(wrapper), T.INT()) as kernel:
            assert results_of(kernel, range(5)) == [1, 2, 3, 4, 5]


def test_a_semaphore_made_in_a_plain_open_belongs_to_the_loop_of_the_calls():
    class Limited:
        def open(self, context):
            self.places = asyncio.Semaphore(1)

        async def eval(self, n):
            async with self.places:
                await asyncio.sleep(0)
            return n

    with opened_kernel(Limited(), T.INT()) as kernel:
        assert results_of(kernel, range(5)) == list(range(5))


def test_async_calls_hold_a_bounded_number_of_bytes():
    async def pages(n):
        for _ in range(40):
            yield "x" * 200_000 + str(n)

    rows = 0

    def count(chunk):
        nonlocal rows
        rows += len(chunk.columns[0])

    gc.collect()
    tracemalloc.start()
    with opened_kernel(pages, T.STRING(), is_table=True) as kernel:
        kernel.run([Values(list(range(100)))], 100, count)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows == 4000
    assert peak < 80 << 20


@pytest.mark.parametrize("is_table", [False, True])
@pytest.mark.parametrize(
    "result", [lambda n: 1 // (n - 70), lambda n: 2 ** (n == 70 and 99), lambda n: "x" if n == 70 else n]
)
def test_a_failure_names_its_input(is_table, result):
    async def later(n):
        return result(n)

    for function in (result, later):
        with opened_kernel(function, T.INT(), is_table) as kernel, pytest.raises(FunctionFailure) as failure:
            kernel.run([Values(list(range(100)))], 100, lambda chunk: None)
        assert failure.value.arguments == "70"


def test_a_traceback_shows_the_line_of_a_generated_loop():
    with pytest.raises(TypeError) as error:
        udf(lambda: 1, result_type="INT")(1)
    assert "v0 = function(a0)" in "".join(traceback.format_tb(error.value.__traceback__))


def test_a_result_that_is_sorted_on_an_index_of_its_own_making_is_aligned():
    ordered = udf(lambda ns: pd.Series(ns.tolist()).sort_values(), result_type="INT", func_type="pandas")
    assert ordered([30, 10, 20]) == [30, 10, 20]


def test_rows_that_are_numbered_anew_are_refused():
    def rows(function):
        return udtf(function, result_types="INT", func_type="pandas")

    with pytest.raises(ResultError, match="numbered anew"):
        rows(lambda ns: ns[ns > 1].reset_index(drop=True))([1, 2, 3])
    for function in (lambda ns: ns[ns < 3], lambda ns: ns.head(2), lambda ns: pd.Series([n for n in ns if n < 3])):
        assert rows(function)([1, 2, 3]) == [[(1,)], [(2,)], []]


def test_a_list_of_series_is_not_taken_for_rows():
    with pytest.raises(ResultError, match="return a DataFrame"):
        udf(lambda ns: [ns, ns * 10], result_type="ROW<a INT, b INT>", func_type="pandas")([1, 2])
