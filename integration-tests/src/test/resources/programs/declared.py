"""Arguments: a file with an inline function, and a query."""

import sys
from pathlib import Path

from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import col

from pybridge import DataTypes, TableFunction, udf, udtf

tables = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
tables.execute_sql(Path(sys.argv[1]).read_text(encoding="utf-8"))
print("inline", next(tables.execute_sql(sys.argv[2]).collect())[0])
STEP = 10


@udf(result_type="BIGINT", func_type="arrow")
def stepped(numbers):
    import pyarrow.compute

    return pyarrow.compute.add(numbers, STEP)


@udf(result_type=DataTypes.BIGINT(), capacity=2)
async def negated(n):
    return -n


@udtf(result_types="ROW<i BIGINT>")
class Upto(TableFunction):
    def eval(self, n):
        return range(n)


swapped = udf(lambda row: (row.b, row.a), result_type="ROW<x BIGINT, y BIGINT>")
both = udtf(lambda row: [row[0], row[1]], result_types="BIGINT")
tables.create_temporary_function("upto", Upto)
tables.create_temporary_system_function("negated", negated)
numbers = tables.sql_query("SELECT negated(i) AS n FROM (VALUES 2) t(most), LATERAL TABLE(upto(most))")
print("calls", sorted(list(row) for row in numbers.select(col("n"), stepped(col("n"))).execute().collect()))
rows = tables.from_elements([(1, 2), (3, 4)], ["a", "b"]).map(swapped).join_lateral(both.alias("z"))
print("rows", sorted(list(row) for row in rows.execute().collect()))
