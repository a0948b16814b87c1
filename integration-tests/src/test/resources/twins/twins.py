"""Functions of every kind that note their calls. Twins has each of them in Java."""

import os

from pybridge import Row, udaf, udf, udtf


def note(name, tag, *arguments):
    line = " ".join([str(tag), name, *("null" if each is None else str(each) for each in arguments)])
    with open(os.path.join(os.path.dirname(os.environ["TWINS_SOCKET"]), "calls"), "a") as calls:
        calls.write(line + "\n")


def mixed(name, tag, x, factor):
    note(name, tag, x)
    return 1 if x is None else None if x % 5 == factor % 5 else (x * factor + 1) % 7


@udf(result_type="INT")
def py_plain(tag, x):
    return mixed("plain", tag, x, 2)


@udf(result_type="INT")
async def py_later(tag, x):
    return mixed("later", tag, x, 3)


@udf(result_type="INT", func_type="pandas")
def py_series(tag, xs):
    import pandas as pd

    if not isinstance(xs, pd.Series):  # Flink has found it to be constant, which makes the tag a column.
        tag, xs = tag[0], [xs] * len(tag)
    return pd.Series([mixed("series", tag, None if pd.isna(x) else int(x), 4) for x in xs], dtype=object)


@udf(result_type="INT", func_type="arrow")
def py_arrow(xs, tag):
    import pyarrow as pa

    return pa.array([mixed("arrow", tag, x, 5) for x in xs.to_pylist()], pa.int32())


@udf(result_type="INT NOT NULL")
def py_filled(tag, x):
    return mixed("filled", tag, x, 6) or 0


@udf(result_type="INT")
def py_both(tag, x, y):
    note("both", tag, x, y)
    return y if x is None else x + (y or 0)


@udf(result_type="BOOLEAN")
def py_odd(tag, x):
    note("odd", tag, x)
    return None if x is None else x % 2 != 0


@udf(result_type="ARRAY<INT>")
def py_array(tag, x):
    return [mixed("array", tag, x, 2), x]


@udf(result_type="ROW<a INT, b INT>")
def py_pair(tag, x):
    return Row(a=mixed("pair", tag, x, 3), b=x)


@udtf(result_types="ROW<i INT>")
def py_upto(tag, x):
    note("upto", tag, x)
    return range((x or 0) % 4)


@udtf(result_types="ROW<i INT>")
async def py_stream(tag, x):
    note("stream", tag, x)
    for i in range((x or 0) % 4):
        yield i


@udaf(result_type="INT")
class py_total:
    def create_accumulator(self):
        return [0, 0]

    def accumulate(self, sums, x, sign=1):
        if x is not None:
            sums[:] = sums[0] + sign * x, sums[1] + sign

    def retract(self, sums, x):
        self.accumulate(sums, x, -1)

    def get_value(self, sums):
        return sums[0] if sums[1] else None


py_series_total = udaf(lambda xs: xs.sum(min_count=1), result_type="INT", func_type="pandas")
