"""A PyFlink program with each kind of aggregate, none of which any other process can import."""

import importlib
import sys

from pyflink.common import Row
from pyflink.table import (
    AggregateFunction,
    DataTypes,
    EnvironmentSettings,
    MapView,
    TableAggregateFunction,
    TableEnvironment,
)
from pyflink.table.expressions import col, lit
from pyflink.table.udf import udaf, udtaf
from pyflink.table.window import Tumble

sys.path.append(sys.argv[1])
pybridge = importlib.import_module("pybridge")

tables = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
tables.get_config().set("parallelism.default", "1")
tables.execute_sql(
    """CREATE TABLE ids (n INT, k AS MOD(n, 2), t AS TO_TIMESTAMP_LTZ(n * 1000, 3), WATERMARK FOR t AS t)
    WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '5')"""
)
ids = tables.from_path("ids")


def show(name, table):
    rows = []
    for row in table.execute().collect():
        (rows.append if str(row.get_row_kind()).startswith("+") else rows.remove)(list(row))
    print(name, sorted(rows), flush=True)


class Span(AggregateFunction):
    def create_accumulator(self):
        return Row(MapView())

    def accumulate(self, seen, row):
        seen[0][row.n] = True

    def get_value(self, seen):
        return Row(min(seen[0].keys(), default=None), max(seen[0].keys(), default=None))

    def get_accumulator_type(self):
        return DataTypes.ROW([DataTypes.FIELD("seen", DataTypes.MAP_VIEW(DataTypes.INT(), DataTypes.BOOLEAN()))])

    def get_result_type(self):
        return DataTypes.ROW([DataTypes.FIELD("low", DataTypes.INT()), DataTypes.FIELD("high", DataTypes.INT())])


class Best(TableAggregateFunction):
    def create_accumulator(self):
        return []

    def accumulate(self, best, row):
        best[:] = sorted([*best, row[1]])[-2:]

    def emit_value(self, best):
        yield from best


keyed = ids.select(col("k"), col("n")).group_by(col("k"))
show("aggregate", keyed.aggregate(udaf(Span()).alias("low", "high")).select(col("k"), col("low"), col("high")))
best = udtaf(Best(), result_type="INT", accumulator_type="ARRAY<INT>")
show("flat_aggregate", keyed.flat_aggregate(best.alias("n")).select(col("k"), col("n")))

mean = udaf(lambda values: values.mean(), result_type="DOUBLE", func_type="pandas")
windows = ids.select(col("n"), col("t")).window(Tumble.over(lit(4).seconds).on(col("t")).alias("w")).group_by(col("w"))
count = udaf(lambda rows: Row(len(rows), int(rows.n.sum())), result_type="ROW<a INT, b INT>", func_type="pandas")
show("window", windows.aggregate(count.alias("a", "b")).select(col("a"), col("b")))
tables.create_temporary_function("mean", mean)
tables.create_temporary_function("own", pybridge.udaf(len, result_type="INT", func_type="arrow"))
source = "TABLE(TUMBLE(TABLE ids, DESCRIPTOR(t), INTERVAL '4' SECOND))"
show("table function", tables.sql_query(f"SELECT mean(n), own(n) FROM {source} GROUP BY window_start, window_end"))
