"""Beam's Fn API messages, and streams that carry them."""

from __future__ import annotations

import gc
import inspect
import pkgutil
import queue
from collections.abc import Callable, Iterator
from typing import Any

import grpc
from google.protobuf import descriptor_pb2, message_factory

FN = "org.apache.beam.model.fn_execution.v1."
JOB = "org.apache.beam.model.job_management.v1."
SECRET_HEADER = "pybridge-secret"


def _load_messages() -> dict[str, Any]:
    """Generated classes would tie users to one version of protobuf."""
    files = descriptor_pb2.FileDescriptorSet.FromString(pkgutil.get_data(__package__, "beam.pb")).file
    # protobuf 4.23 keeps no reference to the classes of nested messages, and crashes once they are collected.
    gc.disable()
    messages: dict[str, Any] = message_factory.GetMessages(list(files))
    gc.freeze()
    gc.enable()
    return messages


MESSAGES = _load_messages()


def message(name: str, **fields: Any) -> Any:
    return MESSAGES[FN + name](**fields)


def serialize(value: Any) -> bytes:
    return value.SerializeToString()  # type: ignore[no-any-return]


class Connection:
    """A channel to the endpoint of one launch."""

    def __init__(self, endpoint: str, secret: str) -> None:
        options = {
            "grpc.max_receive_message_length": -1,
            "grpc.max_send_message_length": -1,
            "grpc.enable_http_proxy": 0,
            "grpc.enable_retries": 0,
            "grpc.http2.lookahead_bytes": 4 << 20,
        }
        # A tracing library may have wrapped the function. Its interceptors are for the user's own calls.
        self.channel = inspect.unwrap(grpc.insecure_channel)(f"ipv4:{endpoint}", list(options.items()))
        self.headers = (("worker_id", "worker"), (SECRET_HEADER, secret))

    def call(self, shape: str, method: str, request: Any, response: str) -> Any:
        """Calls a method by its full name. The shape is gRPC's, such as ``unary_stream``."""
        stub = getattr(self.channel, shape)(f"/{method}", serialize, MESSAGES[response].FromString)
        return stub(request, metadata=self.headers)

    def stream(self, method: str, response: str) -> Stream:
        return Stream(self, FN + method, FN + response)

    def close(self) -> None:
        self.channel.close()


class Stream:
    """A two-way stream. Iterate over it to receive."""

    def __init__(self, connection: Connection, method: str, response: str) -> None:
        self._outbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._receipts: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._call = connection.call("stream_stream", method, self._outgoing(), response)
        self.when_ended(self._ended)

    def when_ended(self, action: Callable[[], None]) -> None:
        if not self._call.add_callback(action):
            action()

    def __iter__(self) -> Iterator[Any]:
        return self._call  # type: ignore[no-any-return]

    def send(self, value: Any) -> None:
        """Returns when gRPC has taken the message, which flow control can delay. For one thread at a time.

        Waiting also hands gRPC's threads the interpreter's lock, which they would otherwise get only by forcing
        it from the function, 5 ms at a time.
        """
        self._outbox.put(value)
        if not self._receipts.get():
            self._ended()
            raise ConnectionError("Flink closed the connection.")

    def finish(self) -> None:
        self._outbox.put(None)

    def _ended(self) -> None:
        self._receipts.put(False)

    def _outgoing(self) -> Iterator[Any]:
        while (value := self._outbox.get()) is not None:
            yield value
            self._receipts.put(True)
