"""Errors that the bridge itself raises about a function."""

from __future__ import annotations

import reprlib
import shlex
import sys

_repr = reprlib.Repr()
_repr.maxstring = _repr.maxother = _repr.maxlong = 120


class ResultError(ValueError):
    """A function's result does not fit its declaration."""


def shown(value: object) -> str:
    """A value and its type, short enough for a message."""
    if hasattr(value, "columns") or getattr(value, "ndim", 0) > 0:
        return f"a {type(value).__name__} of shape {getattr(value, 'shape', '?')}"
    return f"{_repr.repr(value)} ({type(value).__name__})"


def install_advice(*packages: str) -> str:
    return (
        f"The interpreter {sys.executable} lacks {', '.join(packages)}. "
        f"Run: {shlex.quote(sys.executable)} -m pip install {' '.join(packages)} "
        "(or list it in python.requirements, or set python.executable to another interpreter)."
    )
