"""Overlaps the calls of an async function, and hands their results to the row loop in input order."""

from __future__ import annotations

import asyncio
import inspect
import queue
import threading
from collections.abc import Awaitable, Iterator, Sequence
from typing import Any, NamedTuple

from pybridge.kernels.kernel import Call, Emit
from pybridge.kernels.rows import RowKernel, inputs_of
from pybridge.kernels.shapes import fields_of, rows_of

# How many rows a call may have ready before it waits for its turn.
_ROWS_AHEAD = 64


class _Piece(NamedTuple):
    results: list[Any]
    # Set by the consumer, when the call may go on. None at its end.
    resume: asyncio.Event | None = None


class AsyncKernel(RowKernel):
    """The event loop has its own thread, so that back pressure does not count against a time-out."""

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self._loop = self._compile(self._take_rows if call.is_table else self._take_value, 1, frozen=True)
        self._events = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._events.run_forever, name="async calls", daemon=True)
        self._thread.start()
        self._outlets: list[queue.SimpleQueue[_Piece | BaseException]] = []

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._events.call_soon_threadsafe(self._events.stop)
            self._thread.join()
            self._events.close()

    def _notify(self, event: str, *args: Any) -> Any:
        result = super()._notify(event, *args)
        if inspect.iscoroutine(result):
            outlet: queue.SimpleQueue[_Piece | BaseException] = queue.SimpleQueue()

            async def wait() -> None:
                try:
                    outlet.put(_Piece([await result]))
                except BaseException as error:
                    outlet.put(error)

            asyncio.run_coroutine_threadsafe(wait(), self._events)
            self._take_value(outlet)

    def _run(self, arguments: Sequence[Any], count: int, emit: Emit) -> None:
        self._outlets = [queue.SimpleQueue() for _ in range(count)]
        batch = asyncio.run_coroutine_threadsafe(self._batch(arguments, count), self._events)
        try:
            self._collect(self._loop, self._outlets, emit)
        finally:
            batch.cancel()

    def _take(self, outlet: queue.SimpleQueue[_Piece | BaseException]) -> _Piece:
        piece = outlet.get()
        if isinstance(piece, BaseException):
            raise piece
        return piece

    def _take_value(self, outlet: queue.SimpleQueue[_Piece | BaseException]) -> Any:
        return self._take(outlet).results[0]

    def _take_rows(self, outlet: queue.SimpleQueue[_Piece | BaseException]) -> Iterator[Any]:
        while True:
            piece = self._take(outlet)
            yield from piece.results
            if piece.resume is None:
                return
            self._events.call_soon_threadsafe(piece.resume.set)

    async def _batch(self, arguments: Sequence[Any], count: int) -> None:
        outlets = self._outlets
        calls = zip(inputs_of(arguments, count), outlets)
        failed = False

        async def lane() -> None:
            nonlocal failed
            for values, outlet in calls:
                try:
                    outlet.put(_Piece(await self._results(values, outlet)))
                except BaseException as error:  # SystemExit too, which would end the event loop.
                    if not failed:
                        failed = True
                        for waiting in outlets:
                            waiting.put(error)
                if failed:
                    return

        await asyncio.gather(*(lane() for _ in range(min(count, self.call.capacity))))

    async def _results(self, values: tuple[Any, ...], outlet: queue.SimpleQueue[Any]) -> list[Any]:
        if not self.call.is_table:
            return [self.result.freeze(await self._timed(self._retried(values)))]
        results: list[Any] = []
        async for row in self._rows(values):
            results.append(fields_of(self.row, row))
            if len(results) == _ROWS_AHEAD:
                resume = asyncio.Event()
                outlet.put(_Piece(results, resume))
                results = []
                await resume.wait()
        return results

    async def _rows(self, values: tuple[Any, ...]) -> Any:
        source = self.function(*values)
        if inspect.isawaitable(source):
            source = await self._timed(source)
        if not hasattr(source, "__anext__"):
            for row in rows_of(source):
                yield row
            return
        while True:
            try:
                row = await self._timed(source.__anext__())
            except StopAsyncIteration:
                return
            yield row

    async def _retried(self, values: tuple[Any, ...]) -> Any:
        for _ in range(self.call.retries):
            try:
                return await self.function(*values)
            except Exception:
                await asyncio.sleep(self.call.retry_delay)
        return await self.function(*values)

    async def _timed(self, step: Awaitable[Any]) -> Any:
        """Like asyncio.wait_for, but in the caller's task: a generator may hold a context that is tied to it."""
        task = asyncio.current_task()
        if not self.call.timeout or task is None:
            return await step
        expired = []
        alarm = self._events.call_later(self.call.timeout, lambda: expired.append(task.cancel()))
        try:
            result = await step
        except (asyncio.CancelledError, StopAsyncIteration) as error:
            if not expired:
                raise
            raise self._timeout().with_traceback(error.__traceback__) from None
        finally:
            alarm.cancel()
        if expired:
            raise self._timeout()
        return result

    def _timeout(self) -> TimeoutError:
        return TimeoutError(f"a call gave no result within its time-out of {self.call.timeout:g} s.")
