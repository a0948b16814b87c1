"""Puts a job's code on the import path, and refuses an import that would get other code than the user means."""

from __future__ import annotations

import ast
import filecmp
import importlib.machinery as machinery
import os
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pybridge.errors import DeclarationError
from pybridge.worker.discovery import declaring_modules
from pybridge.worker.protocol import PathEntry

# The worker cannot do without the copies that it has loaded.
_IN_USE = ("pybridge", "grpc", "google", "numpy", "pyarrow")
# What each name would wrongly give: to all of the job's code (under ""), or to the code under one folder.
_clashes: dict[str, dict[str, str]] = {}
# Stands there for the folder of inline functions, which have none.
INLINE = "<inline>"


class _UserCodeLoader(machinery.SourceFileLoader):
    def path_stats(self, path: str) -> Any:
        """Keeps bytecode from being read or written, which would hide an edit made within one second."""
        raise OSError

    def source_to_code(self, data: Any, path: Any, *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        if any(_clashes.values()):
            require_unambiguous_imports(ast.parse(data, path), path, path)
        return super().source_to_code(data, path, *args, **kwargs)


def extend_path(entries: Sequence[PathEntry], first: Sequence[str], declared: Sequence[str]) -> list[str]:
    """Returns the job's part of the path, which starts with ``first``. Of that, functions have declared some."""
    roots = [each.path for each in entries]
    own = list(dict.fromkeys([*first, *roots]))
    inner = [folder for root in roots for folder in _inner_roots(root)]
    sys.path[1:] = [*own, *(each for each in sys.path[1:] if each not in own), *inner]
    _use_own_loader(tuple(os.path.join(root, "") for root in roots))
    _clashes[""] = {}
    providers: dict[str, tuple[PathEntry, Path]] = {}
    libraries = {name: file for folder in declared for name, file in _modules_in(folder)}
    for entry in entries:
        for name, file in _modules_in(entry.path):
            if entry.package_name and name in libraries and not _same_code(file, libraries[name]):
                clash = f"both {entry.package_name} and a library that a function declares have a module of that name"
                _clashes.setdefault(os.path.join(entry.path, ""), {})[name] = clash
            winner, winning_file = providers.setdefault(name, (entry, file))
            if winner is entry:
                _give_way(name, entry, file)
            elif (entry.package_name or winner.package_name) and not _same_code(file, winning_file):
                owners = " and ".join(each.package_name or "python.files" for each in (entry, winner))
                for root in (os.path.join(entry.path, ""), INLINE):
                    _clashes.setdefault(root, {})[name] = f"both {owners} have a module of that name"
    return [*own, *inner]


def require_unambiguous_imports(module: ast.AST, filename: str, place: str) -> None:
    for root, clashes in _clashes.items():
        for name in imported_names(module) if place.startswith(root) else ():
            require_unambiguous(name.partition(".")[0], clashes, f"{os.path.basename(filename)} imports")


def require_unambiguous(name: str, clashes: dict[str, str], subject: str) -> None:
    if name in clashes:
        raise DeclarationError(f"{subject} {name}, but {clashes[name]}. Python can import only one. Rename it.")


def require_own_module(name: str, root: str = "") -> None:
    """For a module that holds functions."""
    for clashes in (_clashes.get("", {}), _clashes.get(root, {})):
        require_unambiguous(name.partition(".")[0], clashes, "it is in the module")


def require_one_provider(name: str) -> None:
    """Packages that were registered one by one may each declare functions in a module of this name."""
    for root, clashes in _clashes.items():
        if os.path.isdir(root) and name.partition(".")[0] in clashes and name in declaring_modules(Path(root)):
            require_own_module(name, root)


def imported_names(module: ast.AST) -> Iterator[str]:
    """Those of its absolute imports, wherever they stand."""
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module


def _use_own_loader(roots: tuple[str, ...]) -> None:
    finder = machinery.FileFinder.path_hook(
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (_UserCodeLoader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )

    def find_in_user_code(path: str) -> Any:
        if not os.path.join(path, "").startswith(roots) or "-packages" in path:
            raise ImportError
        return finder(path)

    sys.path_hooks.insert(0, find_in_user_code)
    sys.path_importer_cache.clear()


def _inner_roots(root: str) -> list[str]:
    """A project may keep its importable code under src."""
    only = _only_folder(root)
    source = os.path.join(only or root, "src")
    return [each for each in (only, source) if each and os.path.isdir(each)]


def _only_folder(root: str) -> str | None:
    """What a zip holds if it was made of a folder, whose modules import each other by their bare names."""
    names = [name for name in _listed(root) if not name.startswith((".", "__MACOSX"))]
    return os.path.join(root, names[0]) if len(names) == 1 and os.path.isdir(os.path.join(root, names[0])) else None


def _listed(folder: str) -> list[str]:
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


def _modules_in(root: str) -> Iterator[tuple[str, Path]]:
    for name in _listed(root):
        file = Path(root, name)
        if file.suffix == ".py":
            yield file.stem, file
        elif (file / "__init__.py").is_file():
            yield name, file


def _give_way(name: str, entry: PathEntry, file: Path) -> None:
    """Deals with a module of this name that the worker loaded before it had the job."""
    origin = getattr(getattr(sys.modules.get(name), "__spec__", None), "origin", None) or ""
    if not os.path.isabs(origin) or origin.startswith(os.path.join(entry.path, "")) or name in _IN_USE:
        return
    if origin.startswith(sysconfig.get_path("stdlib")) and "-packages" not in origin:
        _clashes[""][name] = f"that is the name of both a module of Python's own and the job's {file.name}"
    else:
        for loaded in [each for each in sys.modules if each.partition(".")[0] == name]:
            del sys.modules[loaded]


def _same_code(one: Path, other: Path) -> bool:
    files = [sorted(each.rglob("*.py")) if each.is_dir() else [each] for each in (one, other)]
    return len(files[0]) == len(files[1]) and all(filecmp.cmp(a, b, shallow=False) for a, b in zip(*files))
