"""The job of add.sql as a PyFlink program: add.py BROKER CONNECTOR_JAR. Nothing in it names PyBridge."""

import sys
from pathlib import Path

import pandas as pd
from pyflink.table import (
    DataTypes,
    EnvironmentSettings,
    ScalarFunction,
    Schema,
    TableDescriptor,
    TableEnvironment,
)
from pyflink.table.udf import udf


class AddColumns(ScalarFunction):
    def eval(self, a: pd.Series, b: pd.Series) -> pd.Series:
        return pd.DataFrame({"a": a, "b": b}).sum(axis="columns")


def main(broker: str, connector: str) -> None:
    tables = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
    tables.get_config().set("parallelism.default", "1")
    tables.get_config().set("pipeline.jars", Path(connector).resolve().as_uri())
    tables.get_config().set("python.fn-execution.arrow.batch.size", "2")
    add_columns = udf(AddColumns(), [DataTypes.BIGINT()] * 2, DataTypes.BIGINT(), func_type="pandas")

    pairs = tables.from_descriptor(
        TableDescriptor.for_connector("kafka")
        .schema(Schema.new_builder().column("a", "BIGINT").column("b", "BIGINT").build())
        .option("topic", "pairs")
        .option("properties.bootstrap.servers", broker)
        .option("scan.startup.mode", "earliest-offset")
        .format("json")
        .build()
    )
    sums = pairs.select(pairs.a, add_columns(pairs.a, pairs.b))
    sums.execute_insert(TableDescriptor.for_connector("print").build()).wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
