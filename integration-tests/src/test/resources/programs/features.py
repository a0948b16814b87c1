"""An ordinary PyFlink program, which prints the result of each feature that it uses."""

import sys
from decimal import Decimal

import beside
import pandas as pd
import pyflink.table
from pyflink.common import Row, Types
from pyflink.datastream import StreamExecutionEnvironment
from pyflink.table import DataTypes, StreamTableEnvironment
from pyflink.table.expressions import col, if_then_else
from pyflink.table.udf import udf, udtf

environment = StreamExecutionEnvironment.get_execution_environment()
environment.set_parallelism(1)
tables = StreamTableEnvironment.create(environment)
numbers = tables.sql_query("SELECT CAST(n AS BIGINT) AS n, s FROM (VALUES (1, 'a b'), (2, 'c')) t(n, s)")


def show(label, table):
    print(label, [list(row) for row in table.execute().collect()], flush=True)


def adder(step):
    return udf(lambda n: beside.triple(n) + step, result_type=DataTypes.BIGINT())


on_bridge = udf(lambda n: "pybridge.worker.harness" in sys.modules, result_type="BOOLEAN")
tables.create_temporary_system_function("adder", adder(10))
tables.create_temporary_system_function("on_bridge", on_bridge)
tables.execute_sql("CREATE TEMPORARY FUNCTION negate AS 'beside.negate' LANGUAGE PYTHON")
show("closures", tables.sql_query(f"SELECT adder(n), negate(n), on_bridge(n) FROM {numbers}"))

pair = "ROW<n BIGINT, s STRING>"
shout = udf(lambda row: Row(n=row[0], s=row.s.upper()), result_type=pair)
frame = udf(lambda rows: pd.concat([rows.n * 2, rows.s], axis=1), result_type=pair, func_type="pandas")
words = udtf(lambda row: [(row[0], word) for word in row[1].split()], result_types=["BIGINT", "STRING"])
show("rows", numbers.map(shout).map(frame).flat_map(words))

share = udf(lambda n: 10 // (n - 1), result_type="BIGINT")
show("guarded", numbers.select(if_then_else(col("n") > 1, share(col("n")), -1)))

stream = environment.from_collection([2, 3, 4], Types.LONG()).map(lambda n: Row(n * 2), Types.ROW([Types.LONG()]))
tables.execute_sql("CREATE TEMPORARY FUNCTION distinct_count AS 'aggregates.distinct' LANGUAGE PYTHON")
tables.create_temporary_view("doubled", tables.from_data_stream(stream).select(adder(0)(col("f0")).alias("n")))
print(
    "mixed",
    list(tables.execute_sql("SELECT distinct_count(n / 20) FROM doubled").collect())[-1][0],
    flush=True,
)

nested = tables.sql_query("SELECT id, CAST(ROW(id, id) AS ROW<lat INT, lon INT>) AS place FROM (VALUES 1, 2) t(id)")
columns = udf(
    lambda rows: pd.DataFrame([" ".join(rows.columns)] * len(rows)), None, "ROW<s STRING>", func_type="pandas"
)
print("nested", list(next(nested.map(columns).execute().collect())), flush=True)
unbounded = udf(lambda n: "hello", result_type="VARCHAR")
print("unbounded", list(next(numbers.select(unbounded(col("n"))).execute().collect())), flush=True)

if hasattr(tables, "register_function"):
    tables.register_function("price", udf(lambda n: Decimal("12.34"), result_type=DataTypes.DECIMAL(10, 2)))
    print("legacy", [f"{next(tables.execute_sql(f'SELECT price(n) FROM {numbers}').collect())[0]:.6}"[:5]], flush=True)

if hasattr(pyflink.table, "AsyncScalarFunction"):

    async def later(n):
        return n + 100

    show("async", numbers.select(udf(later, result_type="BIGINT")(col("n"))))
