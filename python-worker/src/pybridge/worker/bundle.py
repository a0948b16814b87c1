"""The elements of a worker's one bundle, in both directions."""

from __future__ import annotations

import collections
import time
from typing import Any

import numpy as np
import pyarrow as pa

import pybridge.worker.memory as memory
from pybridge.convert.buffers import packed
from pybridge.errors import ConnectionLost
from pybridge.kernels.chunks import Chunk
from pybridge.worker.datastream import DataStream
from pybridge.worker.fnapi import message
from pybridge.worker.protocol import Results
from pybridge.worker.watchdog import Watchdog

# A part beyond this size goes in several messages.
_PIECE_BYTES = 3 << 20


class Bundle:
    """Each part of a message travels under its name as the transform id."""

    def __init__(self, instruction: str, stream: DataStream, watchdog: Watchdog) -> None:
        self._instruction = instruction
        self._stream = stream
        self._watchdog = watchdog
        self._collector = memory.Collector()
        self._busy_since = 0
        # Inputs that have arrived ahead of a reply.
        self._ahead: collections.deque[Any] = collections.deque()

    def receive(self, schema: pa.Schema) -> pa.RecordBatch | None:
        """The next inputs, or None after the last."""
        self._collector.resume()
        element = self._ahead.popleft() if self._ahead else self._receive()
        if element.is_last:
            return None
        self._busy_since = time.perf_counter_ns()
        batch = pa.ipc.read_record_batch(pa.py_buffer(element.data), schema)
        self._collector.postpone_for(batch.num_rows)
        return batch

    def emit(self, chunk: Chunk) -> None:
        ends = None
        if chunk.ends is not None:
            ends = (chunk.ends if isinstance(chunk.ends, np.ndarray) else packed("i", chunk.ends)).tobytes()
        self._send_results(chunk.columns, ends, chunk.inputs, None)

    def emit_keyed(self, columns: list[pa.Array], inputs: int, state: bytes) -> None:
        self._send_results(columns, None, inputs, state)

    def exchange(self, state: bytes) -> bytes:
        """Sends requests for state, and waits for the reply to the last."""
        self._send_results([], None, 0, state)
        while (element := self._receive()).transform_id != "state":
            if element.is_last:
                raise ConnectionLost
            self._ahead.append(element)
        return bytes(element.data)

    def send(self, parts: dict[str, bytes]) -> None:
        last_pieces = {}
        for name, data in parts.items():
            last = max(0, len(data) - 1) // _PIECE_BYTES * _PIECE_BYTES if name in ("rows", "state") else 0
            for start in range(0, last, _PIECE_BYTES):
                self._send({"continued": b"", name: data[start : start + _PIECE_BYTES]})
            last_pieces[name] = data[last:]
        self._send(last_pieces)

    def _send_results(self, columns: list[pa.Array], ends: bytes | None, inputs: int, state: bytes | None) -> None:
        names = [str(i) for i in range(len(columns))]
        rows = pa.RecordBatch.from_arrays(columns, names).serialize().to_pybytes() if columns else None
        self.send(Results(rows, ends, inputs, time.perf_counter_ns() - self._busy_since, state).parts())
        self._busy_since = time.perf_counter_ns()

    def _receive(self) -> Any:
        self._watchdog.waiting()
        element = self._stream.receive().data[0]
        self._watchdog.working()
        return element

    def _send(self, parts: dict[str, bytes]) -> None:
        elements = message("Elements")
        for name, data in parts.items():
            elements.data.add(instruction_id=self._instruction, transform_id=name, data=data)
        self._watchdog.waiting()
        self._stream.send(elements)
        self._watchdog.working()
