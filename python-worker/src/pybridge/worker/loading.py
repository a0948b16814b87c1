"""Finds the user's code: in a module, in the text of a SQL statement, or in a PyFlink pickle."""

from __future__ import annotations

import ast
import copy
import importlib
import importlib.machinery as machinery
import importlib.util
import inspect
import json
import linecache
import os
import pickle
import platform
import sys
import textwrap
import types
from collections.abc import Sequence
from typing import Any

from pybridge.declaration import DeclaredFunction, instantiated
from pybridge.worker import pyflink_names
from pybridge.worker.failures import Refusal


class _UncachedLoader(machinery.SourceFileLoader):
    """Neither reads nor writes bytecode, which would hide an edit made within one second."""

    def path_stats(self, path: str) -> Any:
        raise OSError


def enter(environment: dict[str, Any], home: str) -> None:
    """Gives this process to one job, whose files are in ``home``."""
    paths = [os.path.join(home, path) for path in environment["path"]]
    uncached = tuple(os.path.join(path, "") for path in paths + environment["uncached"])
    finder = machinery.FileFinder.path_hook(
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (_UncachedLoader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )

    def find_in_user_code(path: str) -> Any:
        if not os.path.join(path, "").startswith(uncached) or "-packages" in path:
            raise ImportError
        return finder(path)

    sys.path_hooks.insert(0, find_in_user_code)
    sys.path[1:1] = paths
    sys.path_importer_cache.clear()
    os.chdir(os.path.join(home, environment["directory"]))
    os.environ.update(environment["variables"], PYFLINK_GATEWAY_DISABLED="true")
    pyflink_names.provide()


def import_function(module_name: str, attribute: str) -> Any:
    module = import_module(module_name)
    if not hasattr(module, attribute):
        known = [name for name, value in vars(module).items() if isinstance(value, DeclaredFunction)]
        raise Refusal(f"the module {module_name} has no {attribute!r}. It declares: {', '.join(known) or 'nothing'}.")
    return getattr(module, attribute)


def import_module(name: str) -> types.ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name and f"{name}.".startswith(f"{error.name}."):
            raise Refusal(f"there is no module named {error.name!r}. Add its file or folder to python.files.") from None
        raise


def inline_handler(inline: dict[str, Any]) -> Any:
    """Runs the body of an inline function. Tracebacks show the script's own file and line numbers."""
    filename, name = inline["file"], inline["handler"]
    lines = inline["source"].split("\n")
    code_lines = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    if code_lines and code_lines[0][0].isspace():
        lines = textwrap.dedent(inline["source"]).split("\n")
        lines[0] = lines[0].lstrip()
    _remember(filename, inline["line"], lines)
    module = types.ModuleType(f"inline_{len(sys.modules)}")
    sys.modules[module.__name__] = module
    exec(compile(_parse(lines, filename, inline["line"]), filename, "exec", dont_inherit=True), vars(module))
    if name not in vars(module):
        kinds = (type, types.FunctionType)
        known = [k for k, v in vars(module).items() if isinstance(v, kinds) and v.__module__ == module.__name__]
        raise Refusal(f"the body does not define the handler {name!r}. It defines: {', '.join(known) or 'nothing'}.")
    handler = vars(module)[name]
    if inspect.isclass(handler) and not hasattr(handler, "eval"):
        raise Refusal(f"the handler class {name} has no method 'eval'.")
    return handler.handler if isinstance(handler, DeclaredFunction) else handler


def _parse(lines: list[str], filename: str, first_line: int) -> ast.Module:
    # A line inside a string literal can start left of the margin, so that dedent leaves the margin in place.
    indented = next((line[0].isspace() for line in lines if line.strip() and line.lstrip()[0] != "#"), False)
    head = ["if True:"] if indented else []
    text = "\n" * max(0, first_line - 1 - len(head)) + "\n".join(head + lines)
    try:
        return ast.parse(text, f"<{filename}>")
    except SyntaxError as error:
        error.filename = filename
        raise


def _remember(filename: str, first_line: int, lines: Sequence[str]) -> None:
    known = list(linecache.cache[filename][2]) if filename in linecache.cache else []  # type: ignore[misc]
    known += ["\n"] * (first_line - 1 + len(lines) - len(known))
    known[first_line - 1 : first_line - 1 + len(lines)] = [line + "\n" for line in lines]
    linecache.cache[filename] = (0, None, known, filename)


class Loader:
    """Gives each call its own instance of a function object, as PyFlink's pickling does."""

    def __init__(self, pickled_by: str | None) -> None:
        self._pickled_by = pickled_by
        self._used: set[int] = set()

    def load(self, payload: bytes) -> tuple[Any, Any]:
        """The handler, and the result type that its declaration gives, if there is one."""
        if not payload.startswith(b"{"):
            return self._unpickle(payload), None
        spec = json.loads(payload)
        if "inline" in spec:
            return instantiated(inline_handler(spec["inline"])), None
        if "moduleSource" in spec:
            _define_if_missing(spec["module"], spec["moduleSource"])
        function = import_function(spec["module"], spec["attribute"])
        if not isinstance(function, DeclaredFunction):
            raise Refusal(f"{spec['module']}.{spec['attribute']} is not declared with udf or udtf on this machine.")
        handler = instantiated(function.handler)
        if handler is function.handler and hasattr(handler, "eval"):
            handler = copy.deepcopy(handler) if id(handler) in self._used else handler
            self._used.add(id(function.handler))
        return handler, function.result_type

    def _unpickle(self, payload: bytes) -> Any:
        ours = platform.python_version()
        if self._pickled_by and self._pickled_by.split(".")[:2] != ours.split(".")[:2]:
            raise Refusal(
                f"it was pickled by Python {self._pickled_by}, but the worker {sys.executable} is Python {ours}. "
                "Set python.executable or python.bridge.version to the program's version."
            )
        function = pickle.loads(payload)
        is_shell = type(function).__module__ == "pyflink.table.udf" and type(function).__name__.startswith("Delegat")
        return function.func if is_shell else function


def _define_if_missing(name: str, source: str) -> None:
    """For a module that only the client could import. PyFlink would have pickled its functions."""
    if name not in sys.modules and importlib.util.find_spec(name) is None:
        filename = f"{name}.py"
        _remember(filename, 1, source.split("\n"))
        module = sys.modules[name] = types.ModuleType(name)
        exec(compile(source, filename, "exec", dont_inherit=True), vars(module))
