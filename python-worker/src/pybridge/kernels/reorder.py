"""Holds the results of overlapping calls until it is their turn, within a bound on their bytes."""

from __future__ import annotations

import asyncio
import queue
from typing import Any

from pybridge.kernels.eventloop import EventLoop

_HELD_BYTES = 16 << 20


def size_of(frozen: Any) -> int:
    """About how much memory a frozen value takes."""
    if isinstance(frozen, (str, bytes)):
        return 56 + len(frozen)
    if isinstance(frozen, (list, tuple)):
        return 56 + sum(map(size_of, frozen))
    return size_of(list(frozen.items())) if isinstance(frozen, dict) else 40


class ReorderBuffer:
    """The event loop's thread puts and waits for room, and the kernel's thread takes.

    Each field has one writer. The call whose turn it is can always go on, so a full buffer cannot stop all.
    """

    def __init__(self, inputs: int, loop: EventLoop) -> None:
        self._loop = loop
        self._queues: list[queue.SimpleQueue[tuple[Any, int, bool]]] = [queue.SimpleQueue() for _ in range(inputs)]
        self._put_bytes = 0
        self._waiters: list[asyncio.Future[None]] = []
        self._taken_bytes = 0
        self._turn = 0
        # Whether the kernel wants no more results.
        self.is_closed = False

    def put(self, position: int, results: object, size: int, is_last: bool) -> None:
        self._put_bytes += size
        self._queues[position].put((results, size, is_last))

    def fail_all(self, error: BaseException) -> None:
        for each in self._queues:
            each.put((error, 0, True))

    def is_awaited(self, position: int) -> bool:
        return position == self._turn and self._queues[position].empty()

    def is_passed(self, position: int) -> bool:
        """Whether the kernel has gone on without the rest of this input's rows."""
        return position < self._turn

    async def room_for(self, position: int) -> None:
        while not self._has_room(position):
            waiter = asyncio.get_running_loop().create_future()
            self._waiters.append(waiter)
            # The other thread may have made room before it could see the waiter.
            if not self._has_room(position):
                await waiter

    def take(self, position: int, seconds: float) -> tuple[Any, int, bool]:
        """Results or an error, their size, and whether they are the input's last. Raises queue.Empty."""
        self._turn = position
        if self._waiters:
            self._loop.call_soon(self._wake)
        piece = self._queues[position].get(timeout=seconds)
        self._taken_bytes += piece[1]
        return piece

    def _has_room(self, position: int) -> bool:
        return (
            self._put_bytes - self._taken_bytes < _HELD_BYTES or self.is_awaited(position) or self.is_passed(position)
        )

    def _wake(self) -> None:
        waiters, self._waiters = self._waiters, []
        for waiter in waiters:
            if not waiter.done():
                waiter.set_result(None)
