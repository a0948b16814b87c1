"""Keeps results moving through a long batch, and shows where a call is stuck."""

from __future__ import annotations

import faulthandler
import os
import threading
import time
from collections.abc import Callable

_TICK = 0.02


class Watchdog:
    """``busy`` is true while the worker owes Flink a message and is not waiting for Flink to take one."""

    def __init__(self, request_flush: Callable[[], None], stall_seconds: float) -> None:
        self._request_flush = request_flush
        self._stall = stall_seconds
        self._busy = True
        self._step = 0
        self._woken = threading.Event()
        self._stopped = False
        self._stderr = os.dup(2)
        self._thread = threading.Thread(target=self._watch, name="watchdog", daemon=True)
        self._thread.start()

    def working(self) -> None:
        self._step += 1
        self._busy = True
        if not self._woken.is_set():
            self._woken.set()

    def waiting(self) -> None:
        self._busy = False

    def stop(self) -> None:
        self._stopped = True
        self._woken.set()

    def _watch(self) -> None:
        period = min(1.0, self._stall / 4)
        seen, since, armed = -1, 0.0, 0.0
        while not self._stopped:
            now = time.monotonic()
            if now - armed >= period / 2:
                # Fires only if this thread cannot run, because a call holds the interpreter's lock.
                faulthandler.dump_traceback_later(self._stall + period, file=self._stderr)
                armed = now
            if self._step != seen:
                seen, since = self._step, now
            elif self._busy:
                self._request_flush()
                if now - since >= self._stall:
                    os.write(self._stderr, b"\nTimeout (stalled)!\n")
                    faulthandler.dump_traceback(self._stderr)
                    since = float("inf")
            else:
                self._woken.clear()
                if not self._busy:
                    self._woken.wait(period / 2)
                continue
            time.sleep(_TICK)
        faulthandler.cancel_dump_traceback_later()
