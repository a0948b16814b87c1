"""Counts through Python functions from a savepoint, or from the start, up to a new savepoint: FOLDER [SAVEPOINT]."""

import sys
import time
from pathlib import Path

from pyflink.java_gateway import get_gateway
from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.table.udf import udf, udtf

folder = Path(sys.argv[1])
tables = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
tables.get_config().set("parallelism.default", "1").set("execution.checkpointing.interval", "200 ms")
tables.get_config().set("restart-strategy.type", "none")
if sys.argv[2:]:
    tables.get_config().set("execution.state-recovery.path", sys.argv[2])
tables.create_temporary_system_function("twice", udtf(lambda n: [n, n], result_types=["BIGINT"]))
tables.create_temporary_system_function("same", udf(lambda n: n, result_type="BIGINT"))
tables.execute_sql(
    "CREATE TABLE numbers (n BIGINT, t AS PROCTIME()) WITH ('connector' = 'datagen', 'rows-per-second' = '20', "
    "'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '10000')"
)
tables.execute_sql(
    "CREATE TABLE sink (n BIGINT, seen BIGINT) "
    f"WITH ('connector' = 'filesystem', 'path' = '{folder}/out', 'format' = 'csv')"
)
parts = len(list(folder.glob("out/part-*")))
job = tables.execute_sql(
    "INSERT INTO sink SELECT m, COUNT(m) OVER (ORDER BY t) "
    "FROM (SELECT same(i) AS m, t FROM numbers, LATERAL TABLE(twice(n)) x(i))"
).get_job_client()
while len(list(folder.glob("out/part-*"))) <= parts:
    job.get_job_status().result()  # Raises once a failed job has taken its cluster down.
    time.sleep(0.1)
# PyFlink's own stop_with_savepoint calls a method that Flink 2 no longer has.
canonical = get_gateway().jvm.org.apache.flink.core.execution.SavepointFormatType.CANONICAL
print(job._j_job_client.stopWithSavepoint(False, folder.as_uri(), canonical).get())
