"""Sends a pickled function to the interpreter in the first argument."""

import sys

from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.table.udf import udf

tables = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
tables.get_config().set_python_executable(sys.argv[1])
tables.create_temporary_system_function("f", udf(lambda n: n + 1, result_type="INT"))
tables.execute_sql("SELECT f(n) FROM (VALUES 1, 2) t(n)").print()
