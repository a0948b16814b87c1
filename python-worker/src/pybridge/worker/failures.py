"""Describes an error for the user: its last line, and the part of its traceback that is theirs."""

from __future__ import annotations

import contextlib
import os
import re
import traceback
from collections.abc import Iterator

import pybridge
from pybridge.errors import install_advice
from pybridge.kernels.rows import LOOP_FILE

_OURS = (os.path.dirname(pybridge.__file__) + os.sep, LOOP_FILE, "<frozen importlib")
_SHIPPED = re.compile(r'(?<=File ")[^"]*/pybridge-[^/"]*/files/\d+/')
_LONGEST = 20_000


class Refusal(Exception):
    """A mistake in a declaration, whose message says all."""


class FunctionFailure(Exception):
    """Its cause came from the named function."""


@contextlib.contextmanager
def blaming(name: str) -> Iterator[None]:
    try:
        yield
    except (FunctionFailure, ConnectionLost):
        raise
    except BaseException as error:
        raise FunctionFailure(name) from error


class ConnectionLost(BaseException):
    """Flink has gone, so there is nobody to tell."""


def described(error: BaseException) -> dict[str, str | None]:
    function = None
    if isinstance(error, FunctionFailure) and error.__cause__:
        function, error = str(error), error.__cause__
    report = traceback.TracebackException.from_exception(error)
    _keep_user_frames(report, set())
    if isinstance(error, (Refusal, pybridge.ResultError)):
        summary = str(error)
    elif isinstance(error, SyntaxError) and error.filename:
        summary = f"{type(error).__name__}: {error.msg} ({_short(error.filename)}, line {error.lineno})"
    else:
        summary = "".join(report.format_exception_only()).strip()
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        summary += ". " + install_advice(error.name)
    has_detail = report.stack or isinstance(error, SyntaxError)
    detail = _SHIPPED.sub("", "".join(report.format())).rstrip() if has_detail else ""
    return {"function": function, "summary": summary[:_LONGEST], "traceback": detail[-_LONGEST:]}


def _short(filename: str) -> str:
    return _SHIPPED.sub("", f'File "{filename}').removeprefix('File "')


def _keep_user_frames(report: traceback.TracebackException, seen: set[int]) -> None:
    seen.add(id(report))
    machinery = (f"importlib{os.sep}__init__.py", "contextlib.py")
    report.stack[:] = [
        frame
        for frame in report.stack
        if not frame.filename.startswith(_OURS) and not frame.filename.endswith(machinery)
    ]
    for linked in (report.__cause__, report.__context__):
        if linked is not None and id(linked) not in seen:
            _keep_user_frames(linked, seen)
