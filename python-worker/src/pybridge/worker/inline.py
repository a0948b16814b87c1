"""Runs the body of an inline function as a module. Tracebacks show the script's own file and line numbers."""

from __future__ import annotations

import ast
import inspect
import linecache
import os
import re
import sys
import tempfile
import types
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pybridge.errors import DeclarationError
from pybridge.handlers import has_life_cycle
from pybridge.worker.importing import INLINE, require_unambiguous_imports
from pybridge.worker.protocol import InlineSource


def inline_handler(function: str, source: InlineSource, home: str) -> Any:
    lines = source.body.split("\n")
    if _is_indented(lines):
        lines = _without_margin(lines)
        lines[0] = lines[0].lstrip()
    remember_lines(source.file, source.line, lines)
    # A line inside a string literal can start left of the margin, so that the margin stays in place.
    head = ["if True:"] if _is_indented(lines) else []
    text = "\n" * max(0, source.line - 1 - len(head)) + "\n".join(head + lines)
    module = _new_module(function, text, home)
    exec(compile(_parse(text, source.file), source.file, "exec", dont_inherit=True), vars(module))
    if source.handler not in vars(module):
        kinds = (type, types.FunctionType)
        known = [k for k, v in vars(module).items() if isinstance(v, kinds) and v.__module__ == module.__name__]
        raise DeclarationError(
            f"the body does not define the handler {source.handler!r}. It defines: {', '.join(known) or 'nothing'}."
        )
    handler = vars(module)[source.handler]
    if inspect.isclass(handler) and not has_life_cycle(handler):
        raise DeclarationError(
            f"the handler class {source.handler} has no method 'eval'. An aggregate's has 'accumulate'."
        )
    return handler


def remember_lines(filename: str, first_line: int, lines: Sequence[str]) -> None:
    known = list(linecache.cache[filename][2]) if filename in linecache.cache else []  # type: ignore[misc]
    known += ["\n"] * (first_line - 1 + len(lines) - len(known))
    known[first_line - 1 : first_line - 1 + len(lines)] = [line + "\n" for line in lines]
    linecache.cache[filename] = (0, None, known, filename)


def _is_indented(lines: list[str]) -> bool:
    return next((line[0].isspace() for line in lines if line.strip() and line.lstrip()[0] != "#"), False)


def _without_margin(lines: list[str]) -> list[str]:
    """Unlike textwrap.dedent, it keeps what a blank line has beyond the margin, since that may be in a string."""
    indents = [line[: len(line) - len(line.lstrip(" \t"))] for line in lines if line.strip(" \t")]
    margin = os.path.commonprefix(indents)  # noqa: RUF071 (They are no paths.)
    return [line[len(margin) :] for line in lines]


def _new_module(function: str, text: str, home: str) -> types.ModuleType:
    """Its name depends on the function's alone, since pickles hold it. A child process imports it from a file."""
    name = "inline_" + re.sub(r"[^a-z0-9]", "_", function.lower())[:100]
    while name in sys.modules:
        name += "_"
    folder = tempfile.mkdtemp(prefix="inline-", dir=home)
    Path(folder, f"{name}.py").write_text(text, encoding="utf-8")
    sys.path.append(folder)
    os.environ["PYTHONPATH"] += os.pathsep + folder
    module = sys.modules[name] = types.ModuleType(name)
    return module


def _parse(text: str, filename: str) -> ast.Module:
    try:
        tree = ast.parse(text, f"<{filename}>")
    except SyntaxError as error:
        error.filename = filename
        raise
    require_unambiguous_imports(tree, filename, INLINE)
    return tree
