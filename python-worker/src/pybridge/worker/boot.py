"""Starts a worker. Run as a script, with one line of JSON on standard input that says where to connect.

Until the import path is settled, only the standard library may be imported.
"""

from __future__ import annotations

import atexit
import contextlib
import faulthandler
import fcntl
import gc
import importlib.util
import json
import os
import platform
import sys
from collections.abc import Iterator
from typing import Any

# Tells the launcher that standard error holds a complete explanation.
EXIT_UNUSABLE = 78


def main() -> None:
    launch = json.loads(sys.stdin.buffer.readline())
    faulthandler.enable(os.dup(2), all_threads=False)
    _die_with_launcher()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]

    # Our own source comes first, whatever version of it the environment has installed.
    sys.path[0] = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    problem = _wrong_version(launch.get("version")) or _extend_path(launch) or _missing(launch["packages"])
    if problem:
        print(problem, file=sys.stderr)
        sys.exit(EXIT_UNUSABLE)

    with starting_grpc():
        gc.disable()  # Imports leave little garbage.
        from pybridge.worker.harness import Harness

        gc.enable()
        harness = Harness(launch)
    harness.serve()
    # Tearing down the interpreter can take longer than a small job.
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    os._exit(0)


@contextlib.contextmanager
def starting_grpc() -> Iterator[None]:
    """Holds the settings that gRPC reads up to its first channel or server, and then keeps them from children.

    Its fork handlers now and then kill a child before that has run its program.
    """
    settings = {"GRPC_ENABLE_FORK_SUPPORT": "0", "GRPC_VERBOSITY": "NONE"}
    added = {key: os.environ.setdefault(key, settings[key]) for key in settings.keys() - os.environ.keys()}
    yield
    for key in added:
        del os.environ[key]


def _die_with_launcher() -> None:
    """Has the kernel end this process and its children once the launcher's end of standard input closes.

    A watching thread would not do: it cannot run while the function holds the interpreter's lock.
    """
    with contextlib.suppress(PermissionError):
        os.setsid()
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    with contextlib.suppress(BlockingIOError):
        if not os.read(lifeline, 1):
            sys.exit(0)


def _wrong_version(pinned: str | None) -> str | None:
    version = platform.python_version()
    if tuple(sys.version_info) < (3, 9):
        return f"{sys.executable} is Python {version}, but 3.9 or later is needed. Set python.executable."
    if pinned and not f"{version}.".startswith(f"{pinned}."):
        return f"python.bridge.version is {pinned}, but {sys.executable} is Python {version}."
    return None


def _extend_path(launch: dict[str, Any]) -> str | None:
    paths = list(launch.get("path", []))
    if launch.get("requirements"):
        from pybridge.worker.requirements import InstallError, installed

        try:
            paths += installed(launch["requirements"], launch.get("wheels"), launch.get("cache"))
        except InstallError as error:
            return str(error)
    sys.path[1:1] = paths
    return None


def _missing(packages: dict[str, str]) -> str | None:
    def is_present(module: str) -> bool:
        try:
            return importlib.util.find_spec(module) is not None
        except ImportError:
            return False

    from pybridge.errors import install_advice

    missing = [package for module, package in packages.items() if not is_present(module)]
    return install_advice(*missing) if missing else None


if __name__ == "__main__":
    main()
