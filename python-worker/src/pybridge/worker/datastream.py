"""The Fn API's data stream."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import Any, Protocol

import grpc

from pybridge.errors import ConnectionLost
from pybridge.worker.fnapi import FN, MESSAGES, Connection


class DataStream(Protocol):
    """Each method raises ConnectionLost once Flink has gone."""

    def receive(self) -> Any: ...

    def send(self, elements: Any) -> None:
        """May wait for flow control."""

    def flush(self) -> None:
        """Returns when gRPC has taken all that was sent."""


def open_data_stream(connection: Connection) -> DataStream:
    try:
        return _DirectStream(connection)
    except (ImportError, AttributeError, TypeError):
        logging.getLogger(__name__).info("This grpcio has another call layer, so its public API is used.")
        return _PublicStream(connection)


class _PublicStream:
    """Passes every message through two more threads, which takes a third of the time of a cheap function."""

    def __init__(self, connection: Connection) -> None:
        self._stream = connection.stream("BeamFnData/Data", "Elements")

    def receive(self) -> Any:
        try:
            return next(iter(self._stream))
        except (grpc.RpcError, StopIteration):
            raise ConnectionLost from None

    def send(self, elements: Any) -> None:
        try:
            self._stream.send(elements)
        except ConnectionError:
            raise ConnectionLost from None

    def flush(self) -> None:
        """Sending has waited for that."""


class _DirectStream:
    """Drives grpcio's private call layer from the thread that runs the functions.

    It always has one receive posted and lets one send finish in the background, so it rarely has to wait.
    """

    def __init__(self, connection: Connection) -> None:
        from grpc._cython import cygrpc

        self._receiving, self._sending = cygrpc.ReceiveMessageOperation, cygrpc.SendMessageOperation
        self._pending = {"status", "headers", "send", "receive"}
        self._received: bytes | None = None
        self._broken = False
        batches = (
            ((cygrpc.SendInitialMetadataOperation(connection.headers, 0),), "send"),
            ((cygrpc.ReceiveInitialMetadataOperation(0),), "headers"),
            ((self._receiving(0),), "receive"),
            ((cygrpc.ReceiveStatusOnClientOperation(0),), "status"),
        )
        method = f"/{FN}BeamFnData/Data".encode()
        core = connection.channel._channel
        self._call = core.segregated_call(0, method, None, None, connection.headers, None, batches)

    def receive(self) -> Any:
        self._await("receive")
        data, self._received = self._received, None
        if data is None:
            raise ConnectionLost
        self._start("receive", (self._receiving(0),))
        return MESSAGES[FN + "Elements"].FromString(data)

    def send(self, elements: Any) -> None:
        data = elements.SerializeToString()
        self.flush()
        self._start("send", (self._sending(data, 0),))

    def flush(self) -> None:
        self._await("send")

    def _start(self, tag: str, operations: Sequence[Any]) -> None:
        if self._broken or not self._call.operate(operations, tag):
            raise ConnectionLost
        self._pending.add(tag)

    def _await(self, tag: str) -> None:
        while tag in self._pending:
            event = self._call.next_event()
            self._pending.remove(event.tag)
            self._broken |= event.tag == "status" or not event.success
            if event.tag == "receive":
                self._received = event.batch_operations[0].message()
