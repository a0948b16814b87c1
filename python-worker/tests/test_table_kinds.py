import asyncio

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from pybridge import ResultError, TableFunction, udf, udtf


def test_arrow_lists_are_rows_and_null_or_empty_is_none():
    words = udtf(pc.utf8_split_whitespace, ["STRING"], ["STRING"], func_type="arrow")
    assert words(["a b", None, "c"]) == [[("a",), ("b",)], [], [("c",)]]


@pytest.mark.parametrize("list_type", [pa.list_, pa.large_list])
def test_arrow_structs_are_matched_by_name(list_type):
    struct = pa.struct([("label", pa.string()), ("num", pa.int64())])
    lists = pa.array([[("skipped", 0)], [("a", 1), None], [], None], list_type(struct))[1:]
    pairs = udtf(lambda _: pa.chunked_array([lists]), result_types="ROW<num INT, label STRING>", func_type="arrow")
    assert pairs([0, 0, 0]) == [[(1, "a"), (None, None)], [], []]


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (pa.array([1, 2]), "an array of int64; return a list array"),
        (pa.array([[1]]), "1 results for 2 inputs"),
        ([[1], [2]], "return a pyarrow array"),
        (pa.array([[1], [2]]), "return lists of structs"),
    ],
)
def test_arrow_results_of_another_shape(result, message):
    with pytest.raises(ResultError, match=message):
        udtf(lambda _: result, result_types=["INT", "INT"], func_type="arrow")([0, 0])


def test_the_pandas_index_says_whose_row_it_is():
    frame = pd.DataFrame({"label": ["c", "a", "b"], "num": [3, 1, 2]}, index=[2, 0, 0])
    pairs = udtf(lambda _: frame, result_types="ROW<num INT, label STRING>", func_type="pandas")
    assert pairs([0, 0, 0]) == [[(1, "a"), (2, "b")], [], [(3, "c")]]

    digits = udtf(lambda texts: texts.str.extractall(r"(\d)"), ["STRING"], ["STRING"], func_type="pandas")
    assert digits(["1a2", "b"]) == [[("1",), ("2",)], []]
    assert digits(["b"]) == [[]]


@pytest.mark.parametrize("index", [[0, 2], [-1, 0], ["a", "b"], [0.5, 1], [True, False]])
def test_an_index_that_names_no_input(index):
    with pytest.raises(ResultError, match="names no input row"):
        udtf(lambda _: pd.Series([1, 2], index=index), result_types=["INT"], func_type="pandas")([0, 0])


def test_async_generators_and_coroutines():
    async def growing(n):
        seen = []
        for i in range(n):
            await asyncio.sleep(0)
            seen.append(i)
            yield i, seen

    async def returning(n):
        return range(n)

    assert udtf(growing, result_types=["INT", "ARRAY<INT>"])(200) == [(i, list(range(i + 1))) for i in range(200)]
    assert udtf(returning, result_types="INT")(2) == [(0,), (1,)]


def test_async_open_and_close_run_on_the_loop_of_the_calls():
    loops = []

    class Client(TableFunction):
        async def open(self, context):
            loops.append(asyncio.get_running_loop())

        async def eval(self):
            loops.append(asyncio.get_running_loop())

        async def close(self):
            loops.append(asyncio.get_running_loop())

    assert udtf(Client, result_types="INT")() == []
    assert loops == [loops[0]] * 3


def test_a_time_out_and_an_exit_reach_the_caller():
    async def leave():
        raise SystemExit(3)

    with pytest.raises(TimeoutError, match=r"time-out of 0\.05 s"):
        udf(asyncio.sleep, result_type="INT", timeout=0.05)(60)
    with pytest.raises(SystemExit):
        udf(leave, result_type="INT")()
