"""A PyFlink program that runs one statement after another: KEY=VALUE... -- STATEMENT..."""

import sys

from pyflink.table import EnvironmentSettings, TableEnvironment
from shared_functions import my_split


def main() -> None:
    divider = sys.argv.index("--")
    tables = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
    for option in sys.argv[1:divider]:
        tables.get_config().set(*option.split("=", 1))
    tables.create_temporary_system_function("my_split", my_split)
    for statement in sys.argv[divider + 1 :]:
        tables.execute_sql(statement).wait()


main()
