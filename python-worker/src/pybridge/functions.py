"""Base classes for functions that keep state between calls."""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pybridge.context import FunctionContext


class UserDefinedFunction(abc.ABC):  # noqa: B024
    """A function with a life cycle. Each call site in each worker has its own instance."""

    # To a type checker an attribute, so that a subclass can have any parameters.
    if TYPE_CHECKING:
        eval: Callable[..., Any]
    else:

        @abc.abstractmethod
        def eval(self, *args):
            """Computes the result for one input."""

    def open(self, function_context: FunctionContext) -> Any:
        """Runs once, before the first call. May be ``async``."""
        return None

    def close(self) -> Any:
        """Runs once, after the last call. May be ``async``."""
        return None

    def is_deterministic(self) -> bool:
        return True


class ScalarFunction(UserDefinedFunction):
    """Its ``eval`` returns one value."""


class AsyncScalarFunction(UserDefinedFunction):
    """Its ``async def eval`` returns one value."""


class TableFunction(UserDefinedFunction):
    """Its ``eval`` yields or returns any number of rows."""
