"""Overlaps the calls of an async function, and hands their results to the row loop in input order."""

from __future__ import annotations

import asyncio
import functools
import inspect
import queue
from collections.abc import AsyncIterator, Awaitable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

from pybridge.convert.buffers import Budget
from pybridge.errors import FunctionFailure
from pybridge.handlers import is_async
from pybridge.kernels.chunks import CHUNK_BYTES
from pybridge.kernels.kernel import Argument, Call, sliced
from pybridge.kernels.outcomes import Outcomes
from pybridge.kernels.policy import is_recoverable
from pybridge.kernels.reorder import ReorderBuffer, size_of
from pybridge.kernels.rows import RowKernel, inputs_of
from pybridge.kernels.shapes import fields_of, rows_of

_DEFAULT_CAPACITY = 100
# A call hands its rows over in pieces of at most so many.
_PIECE_ROWS = 64
_PIECE_BYTES = 64 << 10
_FLUSH_SECONDS = 0.02
# In the place of a piece: the call is made again, so its rows up to here do not count.
_STARTS_AGAIN = object()


class AsyncKernel(RowKernel):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self._loop = self._compile(self._take_rows if call.is_table else self._take_value, 1, frozen=True)
        # A plain wrapper may start a loop of its own, so it is kept off ours until it has passed a coroutine on.
        self._off_loop = None if is_async(self.function) else ThreadPoolExecutor(1)
        self._is_async = self._off_loop is None
        self._unflushed_bytes = 0

    def close(self) -> None:
        if self._off_loop:
            self._off_loop.shutdown(wait=False, cancel_futures=True)
        super().close()

    def _run(self, values: list[Any], arguments: Sequence[Argument], count: int, outcomes: Outcomes) -> None:
        first = outcomes.next_input

        def recover(position: int, error: Exception) -> None:
            self._give_up(error, [each[position - first] for each in values], position, outcomes)

        self._buffer = ReorderBuffer(count, self.call.loop)
        self._results = self._pending(outcomes, recover)
        calls = self.call.loop.submit(self._call_all(inputs_of(values, count), arguments, count, self._buffer))
        try:
            self._collect(self._loop, range(count), self._results, recover)
        finally:
            self._buffer.is_closed = True
            calls.cancel()
            del self._results

    def _take(self, position: int) -> tuple[list[Any], bool]:
        while True:
            try:
                rows, size, is_last = self._buffer.take(position, _FLUSH_SECONDS)
            except queue.Empty:
                self._results.flush()
                continue
            self._unflushed_bytes += size
            if self._unflushed_bytes > CHUNK_BYTES:
                self._unflushed_bytes = 0
                self.request_flush()
            if isinstance(rows, BaseException):
                raise rows
            if rows is not _STARTS_AGAIN:
                return rows, is_last
            self._results.take_back()

    def _take_value(self, position: int) -> Any:
        return self._take(position)[0][0]

    def _take_rows(self, position: int) -> Iterator[Any]:
        is_last = False
        while not is_last:
            rows, is_last = self._take(position)
            yield from rows

    async def _call_all(self, inputs: Any, arguments: Sequence[Argument], count: int, buffer: ReorderBuffer) -> None:
        numbered = enumerate(inputs)
        failed = False

        async def call_in_turn() -> None:
            nonlocal failed
            for position, values in numbered:
                try:
                    await buffer.room_for(position)
                    await self._settle(values, arguments, position, buffer)
                except BaseException as error:  # SystemExit too, which would end the event loop.
                    if not failed:
                        failed = True
                        failure = FunctionFailure(self.call.name, values)
                        failure.__cause__ = self._explained(error) if isinstance(error, Exception) else error
                        buffer.fail_all(failure)
                if failed:
                    return

        await asyncio.gather(
            *(call_in_turn() for _ in range(min(count, self.call.options.capacity or _DEFAULT_CAPACITY)))
        )

    async def _settle(
        self, values: tuple[Any, ...], arguments: Sequence[Argument], position: int, buffer: ReorderBuffer
    ) -> None:
        """Retries here, so that the waits of all calls overlap. Raises an error that ends the job."""
        waits = self.policy.waits()
        while True:
            try:
                return await self._call(values, position, buffer)
            except Exception as failure:
                error = failure
            except asyncio.CancelledError as cancelled:
                if buffer.is_closed:
                    raise
                # It was something that the call waited for.
                error = CancelledError(*cancelled.args).with_traceback(cancelled.__traceback__)
            if not (is_recoverable(error) and (seconds := next(waits, None))):
                break
            buffer.put(position, _STARTS_AGAIN, 0, is_last=False)
            await asyncio.sleep(seconds)
            values = tuple(each[0] for each in self._prepared(sliced(arguments, position, position + 1), 1))
        if not self.policy.survives(error):
            raise error
        buffer.put(position, error, 0, is_last=True)

    async def _call(self, values: tuple[Any, ...], position: int, buffer: ReorderBuffer) -> None:
        if not self.call.is_table:
            result = self.result.freeze(await self._timed(self._retried(values)))
            buffer.put(position, self._checked([result]), size_of(result), is_last=True)
            return
        rows: list[Any] = []
        size = 0
        async for row in self._rows(values):
            rows.append(fields_of(self.row, row))
            size += size_of(rows[-1])
            if len(rows) == _PIECE_ROWS or size > _PIECE_BYTES or buffer.is_awaited(position):
                buffer.put(position, self._checked(rows), size, is_last=False)
                rows, size = [], 0
                await buffer.room_for(position)
                if buffer.is_passed(position):
                    return
        buffer.put(position, self._checked(rows), size, is_last=True)

    def _checked(self, results: list[Any]) -> list[Any]:
        """A result that does not fit must show while its call can still be made again."""
        if self.call.options.retries and results:
            self.converted(list(zip(*results)) if self.call.is_table else [results], Budget())
        return results

    async def _result(self, values: tuple[Any, ...]) -> Any:
        if self._is_async:
            result = self.function(*values)
        else:
            call = functools.partial(self.function, *values)
            result = await asyncio.get_running_loop().run_in_executor(self._off_loop, call)
            self._is_async = self._is_async or inspect.isawaitable(result) or hasattr(result, "__anext__")
        return await result if inspect.isawaitable(result) else result

    async def _rows(self, values: tuple[Any, ...]) -> AsyncIterator[Any]:
        source = await self._timed(self._result(values))
        if not hasattr(source, "__aiter__"):
            for row in rows_of(source):
                yield row
            return
        source = source.__aiter__()
        while True:
            try:
                row = await self._timed(source.__anext__())
            except StopAsyncIteration:
                return
            yield row

    async def _retried(self, values: tuple[Any, ...]) -> Any:
        for _ in range(self.call.async_retries.times if self.call.options.retries is None else 0):
            try:
                return await self._result(values)
            except Exception:
                await asyncio.sleep(self.call.async_retries.delay_seconds)
        return await self._result(values)

    async def _timed(self, step: Awaitable[Any]) -> Any:
        """Like asyncio.wait_for, but in the caller's task: a generator may hold a context that is tied to it."""
        task, seconds = asyncio.current_task(), self.call.options.timeout
        if not seconds or task is None:
            return await step
        expired = []
        alarm = asyncio.get_running_loop().call_later(seconds, lambda: expired.append(task.cancel()))
        timeout = TimeoutError(f"a call gave no result within its time-out of {seconds:g} s.")
        try:
            result = await step
        except (asyncio.CancelledError, StopAsyncIteration) as error:
            if not expired:
                raise
            raise timeout.with_traceback(error.__traceback__) from None
        finally:
            alarm.cancel()
            if expired and hasattr(task, "uncancel"):
                task.uncancel()
        if expired:
            raise timeout
        return result
