"""How a worker's process starts and ends."""

from __future__ import annotations

import atexit
import contextlib
import fcntl
import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from typing import NoReturn

_THREAD_SECONDS = 10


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


def die_with_launcher() -> None:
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


def flush_files() -> None:
    """Python finalizes the layers of a file in any order if a cycle holds it, and then loses what is buffered."""
    for each in gc.get_objects():
        if type(each) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(ValueError):  # It is closed.
                each.flush()


def prepare_orderly_exit() -> None:
    """Python will wait for threads, run exit handlers and flush files. Only the first has a limit of ours."""

    def stop_waiting(*_: object) -> None:
        names = [each.name for each in threading.enumerate() if not each.daemon and each is not threading.main_thread()]
        raise TimeoutError(f"After {_THREAD_SECONDS} s, these threads still run: {names}. End them in close.")

    gc.unfreeze()
    signal.signal(signal.SIGALRM, stop_waiting)
    signal.alarm(_THREAD_SECONDS)
    # The last handler to be registered is the first to run.
    atexit.register(signal.alarm, 0)


def exit_at_once() -> NoReturn:
    """For a worker that only described functions. Tearing down the interpreter would hold up planning."""
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    os._exit(0)
