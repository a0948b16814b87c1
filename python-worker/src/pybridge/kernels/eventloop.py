"""The event loop that all async functions of a worker share."""

from __future__ import annotations

import asyncio
import contextlib
import sys
import threading
from collections.abc import Awaitable, Coroutine
from concurrent.futures import Future
from typing import Any


class EventLoop:
    """Runs on its own thread, from its first use, so that back pressure does not count against a time-out."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._thread: threading.Thread | None = None
        if sys.version_info < (3, 10):
            # A lock or a queue belongs to the loop of the thread that makes it, as in a module or a plain open().
            self._loop = asyncio.new_event_loop()
            asyncio.set_event_loop(self._loop)

    def submit(self, coroutine: Coroutine[Any, Any, Any]) -> Future[Any]:
        return asyncio.run_coroutine_threadsafe(coroutine, self._running())

    def call_soon(self, action: Any) -> None:
        self._running().call_soon_threadsafe(action)

    def wait_for(self, awaitable: Awaitable[Any]) -> None:
        async def outcome() -> BaseException | None:
            try:
                await awaitable
            except BaseException as error:  # SystemExit too, which would end the loop.
                return error
            return None

        if error := self.submit(outcome()).result():
            raise error

    def leave_this_thread(self) -> None:
        """Once all functions are open, a plain one may want a loop of its own to run."""
        if sys.version_info < (3, 10) and self._thread:
            asyncio.set_event_loop(asyncio.new_event_loop())

    def close(self) -> None:
        if self._loop and self._thread:
            with contextlib.suppress(Exception):
                self.wait_for(self._loop.shutdown_asyncgens())
            self.leave_this_thread()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()
            self._thread = None

    def _running(self) -> asyncio.AbstractEventLoop:
        if self._loop is None or self._loop.is_closed():
            self._loop = asyncio.new_event_loop()
        if self._thread is None:
            self._thread = threading.Thread(target=self._loop.run_forever, name="async calls", daemon=True)
            self._thread.start()
        return self._loop
