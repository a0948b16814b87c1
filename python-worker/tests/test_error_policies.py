"""on_error and retries, for every kind of function, against a model of what each input must give."""

import asyncio
import collections
import datetime
import logging
import random

import pandas as pd
import pyarrow as pa
import pytest
from batches import opened_kernel

from pybridge import DataTypes as T
from pybridge import FunctionContext, ResultError, udf, udtf
from pybridge.errors import DeclarationError, FunctionFailure
from pybridge.kernels import outcomes, policy
from pybridge.kernels.kernel import Column, Values
from pybridge.worker.survived import FailureLog

KINDS = ["general", "async", "arrow", "pandas"]
POLICIES = ["null", "column"]


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(policy, "_FIRST_WAIT_SECONDS", 1e-6)


def as_kind(kind, is_table, function):
    """A function of one value, written in that way, and its options."""

    async def later(n):
        await asyncio.sleep(0)
        return function(n)

    async def rows_later(n):
        for row in function(n):
            await asyncio.sleep(0)
            yield row

    def whole(n):
        return list(function(n)) if is_table else function(n)

    def in_pandas(ns):
        results = pd.Series([whole(n) for n in ns.tolist()], dtype=object)
        return results[results.map(len) > 0].explode() if is_table else results

    if kind == "arrow":
        return lambda ns: pa.array([whole(n) for n in ns.to_pylist()]), {"func_type": kind}
    if kind == "pandas":
        return in_pandas, {"func_type": kind}
    return function if kind == "general" else rows_later if is_table else later, {}


def outputs(kernel, arguments, count):
    """What each input has given, as Flink reads it."""
    chunks, results, pending = [], [], []
    kernel.run(arguments, count, chunks.append)
    codecs = kernel.output.fields if kernel.call.is_table else [kernel.output]
    for chunk in chunks:
        batch = pa.RecordBatch.from_arrays(chunk.columns, [str(i) for i in range(len(codecs))])
        received = pa.ipc.read_record_batch(
            batch.serialize(), pa.schema(zip(batch.schema.names, (c.arrow for c in codecs)))
        )
        received.validate(full=True)
        columns = [codec.to_python(column) for codec, column in zip(codecs, received.columns)]
        if chunk.ends is None:
            results += [tuple(each) if hasattr(each, "error") else each for each in columns[0]]
            continue
        rows, start = list(zip(*columns)), 0
        for end in chunk.ends:
            results.append(pending + rows[start:end])
            pending, start = [], end
        pending += rows[start:]
    assert not pending
    return results


@pytest.mark.parametrize("retries", [0, 2])
@pytest.mark.parametrize("on_error", POLICIES)
@pytest.mark.parametrize("is_table", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_each_input_gives_all_its_results_or_its_error(kind, is_table, on_error, retries):
    for seed in range(12):
        chance = random.Random(seed)
        count, share = chance.choice([1, 2, 40]), chance.choice([0, 0.1, 0.6, 1])
        # How it fails, at which row, and how often before it works.
        faults = {
            n: (chance.choice(["raises", "too long", "null"]), chance.choice([0, 2, 70]), chance.choice([1, 2, 999]))
            for n in range(count)
            if chance.random() < share
        }
        if kind in ("arrow", "pandas"):
            faults = {n: (how, min(row, 2), 999) for n, (how, row, _) in faults.items() if how != "null"}
        calls = collections.Counter()

        def rows(n, calls=calls, faults=faults, chance=chance):
            calls[n] += 1
            how, row, times = faults.get(n, ("", n % 4 - 1, 0))
            fails = calls[n] <= times
            for i in range(row + 1) if is_table else [row]:
                if chance.random() < 0.2:
                    kernel.request_flush()
                if fails and i == row and how == "raises":
                    raise ValueError(f"no {n}")
                yield {"too long": "x" * 9, "null": None}[how] if fails and i == row else f"{n} {i}"

        function, options = as_kind(kind, is_table, rows if is_table else lambda n, rows=rows: next(rows(n)))
        declared = T.VARCHAR(8).not_null()
        with opened_kernel(function, declared, is_table, on_error=on_error, retries=retries, **options) as kernel:
            found = outputs(kernel, [Values(list(range(count)))], count)
        assert len(found) == count
        failed = 0
        for n, result in enumerate(found):
            how, row, times = faults.get(n, ("", n % 4 - 1, 0))
            if kind in ("general", "async"):
                assert calls[n] == min(times, retries) + 1
            if times <= retries:
                good = [(f"{n} {i}", None)[: 1 + (on_error == "column")] for i in range(row + 1)]
                one = (f"{n} {row}", None) if on_error == "column" else f"{n} {row}"
                assert result == (good if is_table else one), (seed, n)
                continue
            failed += 1
            if on_error == "null":
                assert result == ([] if is_table else None)
            else:
                ((value, error),) = result if is_table else [result]
                assert value is None
                assert error == f"ValueError: no {n}" if how == "raises" else error.startswith("ResultError: ")
        assert (kernel.policy.errors.get_count(), kernel.policy.inputs.get_count()) == (failed, count)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("is_table", [False, True])
def test_retries_get_past_an_outage_and_then_fail_the_job(kind, is_table):
    calls = collections.Counter()

    def rows(n):
        calls[n] += 1
        yield n
        if n == 3 and calls[n] <= 2:
            raise OSError("away")

    function, options = as_kind(kind, is_table, rows if is_table else lambda n: sum(rows(n)))
    with opened_kernel(function, T.INT(), is_table, retries=2, **options) as kernel:
        assert outputs(kernel, [Values([1, 3, 5])], 3) == ([[(1,)], [(3,)], [(5,)]] if is_table else [1, 3, 5])
    calls.clear()
    with opened_kernel(function, T.INT(), is_table, retries=1, **options) as kernel, pytest.raises(FunctionFailure):
        outputs(kernel, [Values([1, 3, 5])], 3)
    assert calls[3] == 2


def test_waits_grow_up_to_a_limit(monkeypatch):
    monkeypatch.undo()
    with opened_kernel(abs, T.INT(), retries=9) as kernel:
        waits = list(kernel.policy.waits())
    assert waits[:7] == sorted(waits[:7])
    assert 0.1 <= waits[0] <= 0.125
    assert 10 <= waits[8] <= 12.5


def test_a_retry_gets_its_arguments_as_they_were():
    seen = []

    @udf(input_types=["ARRAY<INT>"], result_type="INT", retries=1, on_error="null")
    def drains(items):
        seen.append(items[:])
        items.clear()
        raise ValueError

    assert drains([1, 2]) is None
    assert seen == [[1, 2], [1, 2]]


@pytest.mark.parametrize("kind", ["general", "async", "pandas"])
def test_an_argument_that_cannot_be_converted(kind):
    function, options = as_kind(kind, False, lambda day: day.year)
    with (
        opened_kernel(function, T.INT(), on_error="column", **options) as kernel,
        opened_kernel(abs, T.DATE()) as dates,
    ):
        days = pa.array([0, -800_000, 400], pa.int32()).cast(pa.date32())
        first, (value, error), last = outputs(kernel, [Column(dates.result, days)], 3)
    assert (first, value, last) == ((1970, None), None, (1971, None))
    assert "Error: " in error


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("error", [MemoryError, SystemExit, KeyboardInterrupt])
def test_what_always_fails_the_job(kind, error):
    calls = []

    def ends(n):
        calls.append(n)
        raise error

    function, options = as_kind(kind, False, ends)
    with opened_kernel(function, T.INT(), on_error="null", retries=3, **options) as kernel:
        with pytest.raises(FunctionFailure) as failure:
            outputs(kernel, [Values([1])], 1)
        assert isinstance(failure.value.__cause__, error)
    assert calls == [1]


def test_a_time_out_is_one_inputs_failure():
    async def slow(n):
        await asyncio.sleep(600 * n)
        return n

    with opened_kernel(slow, T.INT(), on_error="column", timeout=0.05) as kernel:
        assert outputs(kernel, [Values([1, 0])], 2) == [
            (None, "TimeoutError: a call gave no result within its time-out of 0.05 s."),
            (0, None),
        ]


@pytest.mark.parametrize("kind", KINDS)
def test_the_rows_of_one_input_are_held_up_to_a_limit(kind, monkeypatch):
    monkeypatch.setattr(outcomes, "HELD_BYTES", 8 << 20)
    function, options = as_kind(kind, True, lambda n: ["x" * (1 << 20)] * n)
    with opened_kernel(function, T.STRING(), True, on_error="null", **options) as kernel:
        assert list(map(len, outputs(kernel, [Values([7, 7])], 2))) == [7, 7]
        with pytest.raises(FunctionFailure) as failure:
            outputs(kernel, [Values([1, 20])], 2)
    assert "more than 8 MB of rows" in str(failure.value.__cause__)


@pytest.mark.parametrize("result_type", ["ARRAY<INT>", "MAP<STRING, INT>", "ROW<a INT NOT NULL, b ARRAY<STRING>>"])
def test_a_nested_result_when_every_input_fails(result_type):
    assert udf(lambda n: 1 / n, result_type=result_type, on_error="column")(0).ok is None


def test_direct_calls_follow_the_policy():
    def day_of(text):
        return datetime.date.fromisoformat(text)

    assert udf(day_of, result_type="DATE", on_error="null")("soon") is None
    result = udf(day_of, result_type="DATE", on_error="column")("soon")
    assert (result.ok, result.error) == (None, "ValueError: Invalid isoformat string: 'soon'")
    assert udtf(lambda n: [1 // n], result_types="INT", on_error="column")(1) == [(1, None)]
    halves = udf(lambda ns: ns / 2, result_type="INT", func_type="pandas", on_error="null")
    assert halves(pd.Series([2, 3, 4], index=[7, 8, 9])) == [1, None, 2]
    with pytest.raises(ValueError) as error:
        udf(day_of, result_type="DATE")("soon" * 1000)
    (note,) = error.value.__notes__
    assert note.startswith("The call was day_of('soonsoon") and len(note) < 200


def test_open_and_close_fail_under_any_policy():
    class Closes:
        def eval(self):
            return 1

        def close(self):
            raise OSError("full")

    with pytest.raises(OSError):
        udf(Closes, result_type="INT", on_error="null")()


def test_the_metrics_of_a_function():
    context = FunctionContext()
    with udf(lambda n: 1 // n, result_type="INT", name="f", on_error="null", retries=2).opened(context) as call:
        assert [call(0), call(1)] == [None, 1]
    counts = {name: reading.value for (_, name), reading in context.metric_group.report().items()}
    assert counts == {"inputs": 2, "errors": 1, "retries": 2}


def test_any_message_becomes_a_short_valid_text():
    def fails(text):
        raise ValueError(text)

    error_of = udf(fails, result_type="INT", on_error="column")
    assert error_of("").error == "ValueError"
    assert error_of("\ud800").error == "ValueError: \\ud800"
    assert len(error_of("x" * 10**6).error) == 2000


def test_mistakes_in_the_declaration():
    with pytest.raises(ValueError, match="on_error must be one of fail, null, column"):
        udf(abs, result_type="INT", on_error="skip")
    with pytest.raises(ValueError, match="retries must be a whole number from 0 to 100"):
        udf(abs, result_type="INT", retries=-1)
    with pytest.raises(DeclarationError, match="rename"):
        udtf(range, result_types="ROW<error INT>", on_error="column")(1)
    with pytest.raises(ResultError):
        udf(str, result_type="INT", on_error="fail")(1)


@pytest.mark.parametrize("shows_arguments", [False, True])
def test_the_log_has_the_first_failures_and_then_their_number(caplog, shows_arguments):
    log = FailureLog("parse", shows_arguments)
    with caplog.at_level(logging.WARNING):
        for _ in range(1500):
            log.report(KeyError("sku"), ["secret"])
        log.tell_count()
        log.tell_count()
    assert len(caplog.messages) == 4
    assert caplog.messages[-1] == "This worker has had 1,500 failed inputs of parse. The latest: KeyError: 'sku'"
    assert ("parse('secret')" in caplog.text) == shows_arguments
    assert ("python.bridge.errors.show-arguments" in caplog.text) != shows_arguments


def test_a_cancelled_wait_and_an_error_without_a_text_are_failures_like_others():
    async def waits():
        shared = asyncio.get_running_loop().create_future()
        shared.cancel()
        await shared

    class Mute(Exception):
        def __str__(self):
            raise OSError

    def fails():
        raise Mute

    assert udf(waits, result_type="INT", on_error="column")().error == "CancelledError"
    assert udf(fails, result_type="INT", on_error="column")().error == "Mute"
