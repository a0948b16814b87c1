"""The worker's side of the Fn API. A worker runs one bundle, for one operator, and then exits.

The bundle's data stream carries elements under these transform ids:

    rows    an Arrow record batch, in either direction
    ends    which input each row belongs to, as Chunk.ends, in int32
    work    the nanoseconds that these rows took (int64), and the inputs that they finish (int32)
    ready   the functions are open
    answer  JSON, for a bundle that only asks about functions
"""

from __future__ import annotations

import contextlib
import json
import logging
import os
import queue
import struct
import sys
import threading
import time
from typing import Any

import numpy as np
import pyarrow as pa

from pybridge.context import FunctionContext
from pybridge.convert.codec import packed
from pybridge.kernels.kernel import Chunk
from pybridge.metrics import MetricGroup
from pybridge.worker import loading, memory
from pybridge.worker.failures import ConnectionLost, described
from pybridge.worker.fnapi import FN, Connection, message
from pybridge.worker.logs import LogStream
from pybridge.worker.pipeline import Pipeline
from pybridge.worker.rowstream import RowStream
from pybridge.worker.watchdog import Watchdog


class Harness:
    def __init__(self, launch: dict[str, Any]) -> None:
        self._home = launch.get("home")
        self._connection = Connection(launch)
        self._logs = LogStream(self._connection)
        self._data = RowStream(self._connection)
        self._control = self._connection.stream("BeamFnControl/Control", "InstructionRequest")
        self._responding = threading.Lock()
        self._bundles: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._metrics = MetricGroup()
        self._instruction = ""
        self._started = 0
        self._done = False
        self._controller = threading.Thread(target=self._obey, name="control", daemon=True)

    def serve(self) -> None:
        self._controller.start()
        request = self._bundles.get()
        self._instruction = request.instruction_id
        plan = self._plan(request.process_bundle.process_bundle_descriptor_id)
        pipeline = Pipeline(plan)
        self._watchdog = Watchdog(pipeline.hurry, plan["stallSeconds"])
        try:
            self._enter(plan)
            if "calls" in plan:
                self._process(pipeline, plan)
            self._data.flush()
            self._respond(self._instruction, process_bundle=self._report())
        except ConnectionLost:
            pass
        except BaseException as error:
            self._respond(self._instruction, error=json.dumps(described(error)))
        try:
            pipeline.close()
        except Exception:
            logging.getLogger(__name__).warning("A function could not be closed.", exc_info=True)
        self._hang_up()

    def _obey(self) -> None:
        with contextlib.suppress(Exception):
            for request in self._control:
                if request.HasField("process_bundle"):
                    self._bundles.put(request)
                else:
                    self._respond(request.instruction_id, process_bundle_progress=self._report())
        if not self._done:
            os._exit(1)

    def _respond(self, instruction: str, **fields: Any) -> None:
        with self._responding, contextlib.suppress(ConnectionError):
            if not self._done:
                self._control.send(message("InstructionResponse", instruction_id=instruction, **fields))

    def _report(self) -> dict[str, Any]:
        report = {"memory": memory.resident_bytes(), "metrics": self._metrics.report()}
        return {"monitoring_data": {"report": json.dumps(report).encode()}}

    def _plan(self, descriptor_id: str) -> dict[str, Any]:
        request = message("GetProcessBundleDescriptorRequest", process_bundle_descriptor_id=descriptor_id)
        method = FN + "BeamFnControl/GetProcessBundleDescriptor"
        descriptor = self._connection.call("unary_unary", method, request, FN + "ProcessBundleDescriptor")
        return json.loads(descriptor.transforms["plan"].spec.payload)  # type: ignore[no-any-return]

    def _enter(self, plan: dict[str, Any]) -> None:
        logging.getLogger().addHandler(self._logs)
        for name, level in plan["logLevels"].items():
            logging.getLogger(name or None).setLevel(level)
        home = self._home or plan["environment"]["home"]
        loading.enter(plan["environment"], home)
        if "question" in plan:
            from pybridge.worker.describe import answer

            self._send(answer=json.dumps(answer(plan["question"], home)).encode())

    def _process(self, pipeline: Pipeline, plan: dict[str, Any]) -> None:
        schema = pipeline.open(FunctionContext(metric_group=self._metrics, **plan["context"]))
        with _profiled() if plan["profile"] else contextlib.nullcontext():
            self._send(ready=b"")
            while (rows := self._receive()) is not None:
                self._started = time.perf_counter_ns()
                batch = pa.ipc.read_record_batch(pa.py_buffer(rows), schema)
                if batch.num_rows >= memory.LARGE_BATCH:
                    memory.prepare_for_large_batches()
                pipeline.run(batch.columns, batch.num_rows, self._emit)
        pipeline.close()

    def _receive(self) -> bytes | None:
        self._watchdog.waiting()
        element = self._data.receive().data[0]
        self._watchdog.working()
        return None if element.is_last else element.data

    def _emit(self, chunk: Chunk) -> None:
        names = [str(i) for i in range(len(chunk.columns))]
        parts = {"rows": pa.RecordBatch.from_arrays(chunk.columns, names).serialize().to_pybytes()}
        if chunk.ends is not None:
            parts["ends"] = (chunk.ends if isinstance(chunk.ends, np.ndarray) else packed("i", chunk.ends)).tobytes()
        self._send(work=struct.pack("<qi", time.perf_counter_ns() - self._started, chunk.inputs), **parts)
        self._started = time.perf_counter_ns()

    def _send(self, **parts: bytes) -> None:
        elements = message("Elements")
        for name, data in parts.items():
            elements.data.add(instruction_id=self._instruction, transform_id=name, data=data)
        self._watchdog.waiting()
        self._data.send(elements)
        self._watchdog.working()

    def _hang_up(self) -> None:
        self._done = True
        self._watchdog.stop()
        logging.getLogger().removeHandler(self._logs)
        self._logs.finish()
        with self._responding:
            self._control.finish()
        self._controller.join()


@contextlib.contextmanager
def _profiled() -> Any:
    import cProfile
    import pstats

    profile = cProfile.Profile()
    try:
        with profile:
            yield
    finally:
        stats: Any = pstats.Stats(profile, stream=sys.stdout)
        # The worker's own frames are mostly waiting.
        noise = (
            os.path.dirname(os.path.dirname(__file__)),
            f"{os.sep}grpc{os.sep}",
            "threading.py",
            "_queue.",
            "_thread.",
        )
        stats.stats = {key: value for key, value in stats.stats.items() if not any(each in repr(key) for each in noise)}
        stats.sort_stats("cumulative").print_stats(40)
