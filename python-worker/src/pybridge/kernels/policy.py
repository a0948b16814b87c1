"""What ``on_error`` and ``retries`` mean."""

from __future__ import annotations

import contextlib
import random
from collections.abc import Iterator
from dataclasses import replace

from pybridge.datatypes import DataType, DataTypes, Field
from pybridge.errors import DeclarationError, TooManyRows
from pybridge.metrics import MetricGroup
from pybridge.options import Options

_FIRST_WAIT_SECONDS = 0.1
_LONGEST_WAIT_SECONDS = 10.0
_LONGEST_TEXT = 2000
# Its own, so that a function's seeded numbers stay what they are.
_JITTER = random.Random()


class ErrorPolicy:
    """Decides what becomes of a failed call, and counts."""

    def __init__(self, function: str, options: Options, metrics: MetricGroup) -> None:
        self._retries = options.retries or 0
        self._goes_on = options.on_error in ("null", "column")
        group = metrics.add_group("python").add_group("function", function)
        self.inputs = group.counter("inputs")
        self.errors = group.counter("errors")
        self._retried = group.counter("retries")

    @property
    def holds_rows(self) -> bool:
        """Whether an input's rows must wait for its end, since they may be taken back."""
        return self._goes_on or self._retries > 0

    def survives(self, error: Exception) -> bool:
        return self._goes_on and is_recoverable(error)

    def waits(self) -> Iterator[float]:
        """The seconds before each further attempt. Taking one counts as a retry."""
        for attempt in range(self._retries):
            self._retried.inc()
            # Calls that have failed together do not come back together.
            yield min(_FIRST_WAIT_SECONDS * 2**attempt, _LONGEST_WAIT_SECONDS) * _JITTER.uniform(1, 1.25)


def is_recoverable(error: Exception) -> bool:
    return not isinstance(error, (MemoryError, TooManyRows))


def error_text(error: Exception) -> str:
    name, message = type(error).__name__, ""
    with contextlib.suppress(Exception):
        message = str(error)
    text = f"{name}: {message}" if message else name
    return (
        (text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 3] + "...")
        .encode(errors="backslashreplace")
        .decode()
    )


def output_type(declared: DataType, is_table: bool, options: Options) -> DataType:
    """The type that a query sees."""
    if options.on_error == "null" and not is_table:
        return declared.nullable()
    if options.on_error != "column":
        return declared
    row = declared if is_table else DataTypes.ROW([Field("ok", declared)])
    if "error" in row.names:
        raise DeclarationError("on_error='column' adds a column named error, so rename the one that is declared.")
    children = (*(each.nullable() for each in row.children), DataTypes.STRING())
    return replace(row, children=children, names=(*row.names, "error"))
