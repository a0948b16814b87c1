"""Errors that the bridge itself raises about a function."""

from __future__ import annotations

import contextlib
import reprlib
import shlex
import sys
from collections.abc import Iterator

_repr = reprlib.Repr()
_repr.maxstring = _repr.maxother = _repr.maxlong = 120


class ResultError(ValueError):
    """A function's result does not fit its declaration."""


class DeclarationError(Exception):
    """A mistake in how a function is declared or shipped, whose message says all."""


class FunctionFailure(BaseException):
    """Its cause came from the named function. No ``except Exception`` of a calling function may stop it."""

    def __init__(self, function: str, arguments: str | None = None) -> None:
        self.function = function
        self.arguments = arguments


class ConnectionLost(BaseException):
    """Flink has gone, so there is nobody to tell."""


@contextlib.contextmanager
def blaming(function: str) -> Iterator[None]:
    try:
        yield
    except (FunctionFailure, ConnectionLost):
        raise
    except BaseException as error:
        raise FunctionFailure(function) from error


def shortened(value: object) -> str:
    if hasattr(value, "columns"):
        return f"a {type(value).__name__} of shape {getattr(value, 'shape', '?')}"
    return _repr.repr(value)


def shown(value: object) -> str:
    """A value and its type, short enough for a message."""
    if hasattr(value, "columns") or getattr(value, "ndim", 0) > 0:
        return f"a {type(value).__name__} of shape {getattr(value, 'shape', '?')}"
    return f"{_repr.repr(value)} ({type(value).__name__})"


def install_advice(*packages: str) -> str:
    return f"The interpreter {sys.executable} lacks {', '.join(packages)}. {how_to_install(' '.join(packages))}"


def how_to_install(what: str) -> str:
    return (
        f"Run: {shlex.quote(sys.executable)} -m pip install {what} "
        "(or list it in python.requirements, or set python.executable to another interpreter)."
    )
