"""Hands declared functions to the PyFlink program that this process runs. PyFlink is imported only then."""

from __future__ import annotations

from base64 import b64encode
from importlib import import_module
from typing import Any

from pybridge.worker.protocol import Description, Source, encode

_EXPRESSIONS = "pyflink.table.expressions"


def is_expression(value: object) -> bool:
    return type(value).__module__ == "pyflink.table.expression"


def call(function: Any, *arguments: Any) -> Any:
    return import_module(_EXPRESSIONS).call(function, *arguments)


def all_columns() -> Any:
    expressions = import_module(_EXPRESSIONS)
    return expressions.with_columns(expressions.col("*"))


def pickled(handler: Any) -> Source:
    return Source(pickle=b64encode(import_module("cloudpickle").dumps(handler)).decode())


def java_function(description: Description, takes_row: bool) -> Any:
    declared = import_module("pyflink.java_gateway").get_gateway().jvm.dev.pybridge.function.DeclaredFunction
    # To py4j, any name that is no class is a package.
    if type(declared).__name__ == "JavaPackage":
        raise RuntimeError(
            f"{description.name} is declared with pybridge, so flink-pybridge.jar must be in PyFlink's lib folder."
        )
    return declared.ofProgram(encode(description).decode(), takes_row)
