"""Write Python functions for Apache Flink, and test them without a JVM."""

from pybridge.context import FunctionContext
from pybridge.datatypes import DataType, DataTypes
from pybridge.declaration import DeclaredFunction, udf, udtf
from pybridge.errors import ResultError
from pybridge.functions import AsyncScalarFunction, ScalarFunction, TableFunction, UserDefinedFunction
from pybridge.metrics import Counter, Distribution, Meter, MetricGroup
from pybridge.row import Row, RowKind

__all__ = [
    "AsyncScalarFunction",
    "Counter",
    "DataType",
    "DataTypes",
    "DeclaredFunction",
    "Distribution",
    "FunctionContext",
    "Meter",
    "MetricGroup",
    "ResultError",
    "Row",
    "RowKind",
    "ScalarFunction",
    "TableFunction",
    "UserDefinedFunction",
    "udf",
    "udtf",
]
