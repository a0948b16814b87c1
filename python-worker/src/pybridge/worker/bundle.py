"""The elements of a worker's one bundle, in both directions."""

from __future__ import annotations

import time

import numpy as np
import pyarrow as pa

import pybridge.worker.memory as memory
from pybridge.convert.buffers import packed
from pybridge.kernels.chunks import Chunk
from pybridge.worker.datastream import DataStream
from pybridge.worker.fnapi import message
from pybridge.worker.protocol import Results
from pybridge.worker.watchdog import Watchdog

# Rows beyond this size go in several messages.
_PIECE_BYTES = 3 << 20


class Bundle:
    """Each part of a message travels under its name as the transform id."""

    def __init__(self, instruction: str, stream: DataStream, watchdog: Watchdog) -> None:
        self._instruction = instruction
        self._stream = stream
        self._watchdog = watchdog
        self._collector = memory.Collector()
        self._busy_since = 0

    def receive(self, schema: pa.Schema) -> pa.RecordBatch | None:
        """The next inputs, or None after the last."""
        self._collector.resume()
        self._watchdog.waiting()
        element = self._stream.receive().data[0]
        self._watchdog.working()
        if element.is_last:
            return None
        self._busy_since = time.perf_counter_ns()
        batch = pa.ipc.read_record_batch(pa.py_buffer(element.data), schema)
        self._collector.postpone_for(batch.num_rows)
        return batch

    def emit(self, chunk: Chunk) -> None:
        names = [str(i) for i in range(len(chunk.columns))]
        rows = pa.RecordBatch.from_arrays(chunk.columns, names).serialize().to_pybytes()
        ends = None
        if chunk.ends is not None:
            ends = (chunk.ends if isinstance(chunk.ends, np.ndarray) else packed("i", chunk.ends)).tobytes()
        self.send(Results(rows, ends, chunk.inputs, time.perf_counter_ns() - self._busy_since).parts())
        self._busy_since = time.perf_counter_ns()

    def send(self, parts: dict[str, bytes]) -> None:
        rows = parts.get("rows", b"")
        last_piece = max(0, len(rows) - 1) // _PIECE_BYTES * _PIECE_BYTES
        for start in range(0, last_piece, _PIECE_BYTES):
            self._send({"continued": b"", "rows": rows[start : start + _PIECE_BYTES]})
        self._send({**parts, "rows": rows[last_piece:]} if last_piece else parts)

    def _send(self, parts: dict[str, bytes]) -> None:
        elements = message("Elements")
        for name, data in parts.items():
            elements.data.add(instruction_id=self._instruction, transform_id=name, data=data)
        self._watchdog.waiting()
        self._stream.send(elements)
        self._watchdog.working()
