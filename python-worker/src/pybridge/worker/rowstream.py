"""The data stream, driven by the thread that runs the functions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from grpc._cython import cygrpc

from pybridge.worker.failures import ConnectionLost
from pybridge.worker.fnapi import FN, MESSAGES, Connection


class RowStream:
    """Always has one receive posted and lets one send finish in the background, so it rarely has to wait.

    This uses the call layer under grpcio's public API. That API passes every message through two Python threads,
    and waiting for them to be scheduled takes a third of the time of a cheap function.
    """

    def __init__(self, connection: Connection) -> None:
        self._pending = {"status", "headers", "send", "receive"}
        self._received: bytes | None = None
        self._broken = False
        batches = (
            ((cygrpc.SendInitialMetadataOperation(connection.headers, 0),), "send"),
            ((cygrpc.ReceiveInitialMetadataOperation(0),), "headers"),
            ((cygrpc.ReceiveMessageOperation(0),), "receive"),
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
        self._start("receive", (cygrpc.ReceiveMessageOperation(0),))
        return MESSAGES[FN + "Elements"].FromString(data)

    def send(self, elements: Any) -> None:
        """Waits for the previous message to be taken, which flow control can delay."""
        data = elements.SerializeToString()
        self.flush()
        self._start("send", (cygrpc.SendMessageOperation(data, 0),))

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
