"""Tells which modules of a package may declare functions, without running any."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from pathlib import Path

_NOT_LIBRARY = ("setup", "conftest", "noxfile", "__main__", "__MACOSX", "__pycache__", "test", "tests", "build")
_DECORATOR = re.compile(rb"\b(udf|udtf|udaf|udtaf|udptf|udpf)\b")


def declaring_modules(root: Path) -> list[str]:
    """Those that name a decorator, and those that define something by way of one that does."""
    entries = list(root.iterdir())
    if len(entries) == 1 and entries[0].suffix == ".py":
        return [entries[0].stem]
    sources = {name: file.read_bytes() for name, file in _modules(root)}
    declaring = {name for name, source in sources.items() if _DECORATOR.search(source)}
    sources_of_callees = {
        name: _sources_of_callees(source) for name, source in sources.items() if name not in declaring
    }
    while True:
        known = {part for name in declaring for part in name.split(".")}
        more = {name for name, parts in sources_of_callees.items() if parts & known} - declaring
        if not more:
            return [name for name in sources if name in declaring]
        declaring |= more


def _modules(folder: Path, prefix: str = "") -> Iterator[tuple[str, Path]]:
    for path in sorted(folder.iterdir()):
        name = path.name if path.is_dir() else path.stem
        if name in _NOT_LIBRARY or name.startswith("test_") or "." in name or not name:
            continue
        if path.is_dir():
            if not (path / "pyvenv.cfg").exists():
                yield from _modules(path, f"{prefix}{name}.")
        elif path.suffix == ".py" and (prefix or name != "__init__"):
            yield prefix[:-1] if name == "__init__" else prefix + name, path


def _sources_of_callees(source: bytes) -> set[str]:
    """The words of the imports behind what the top level decorates with, or assigns the result of."""
    try:
        body = ast.parse(source).body
    except (SyntaxError, ValueError):
        return set()
    callees: list[ast.expr] = []
    imports: dict[str, list[str]] = {}
    for statement in body:
        callees += getattr(statement, "decorator_list", [])
        if isinstance(statement, (ast.Assign, ast.AnnAssign)) and isinstance(statement.value, ast.Call):
            callees.append(statement.value.func)
        elif isinstance(statement, (ast.Import, ast.ImportFrom)):
            for alias in statement.names:
                words = f"{getattr(statement, 'module', None) or ''}.{alias.name}".split(".")
                imports.setdefault(alias.asname or alias.name.partition(".")[0], []).extend(words)
    names = {node.id for callee in callees for node in ast.walk(callee) if isinstance(node, ast.Name)}
    return {word for name in names for word in imports.get(name, imports.get("*", []))}
