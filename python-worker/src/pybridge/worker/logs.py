"""Sends the records of Python's ``logging`` over the Fn API's logging stream."""

from __future__ import annotations

import contextlib
import functools
import logging
import queue
import threading
from collections.abc import Callable
from typing import Any

from pybridge.worker.fnapi import Connection, message

_SEVERITIES = ((logging.ERROR, "ERROR"), (logging.WARNING, "WARN"), (logging.INFO, "INFO"), (0, "DEBUG"))
_LONGEST_MESSAGE = 64 << 10


class LogStream(logging.Handler):
    def __init__(self, connection: Connection, on_end: Callable[[], None] | None = None) -> None:
        super().__init__()
        self._stream = connection.stream("BeamFnLogging/Logging", "LogControl")
        if on_end:
            self._stream.when_ended(on_end)
        self._entries: queue.Queue[dict[str, Any] | None] = queue.Queue(1000)
        self._sender = threading.Thread(target=self._send, name="log sender", daemon=True)
        self._sender.start()

    def attach(self, levels: dict[str, int]) -> None:
        """Takes the records of all loggers, without counting as a handler of the user's for basicConfig."""
        root, configure = logging.getLogger(), logging.basicConfig
        root.addHandler(self)
        for name, level in levels.items():
            logging.getLogger(name or None).setLevel(level)

        @functools.wraps(configure)
        def configure_beside(**options: Any) -> None:
            attached = self in root.handlers
            root.removeHandler(self)
            try:
                # With no place of its own, the user's log is Flink's, which would get each line twice.
                if options.keys() & {"filename", "handlers"} or not attached:
                    configure(**options)
                elif options.get("level") is not None:
                    root.setLevel(options["level"])
            finally:
                if attached:
                    root.addHandler(self)

        logging.basicConfig = configure_beside

    def emit(self, record: logging.LogRecord) -> None:
        try:
            severity = next(name for level, name in _SEVERITIES if record.levelno >= level)
            self.write(self.format(record), record.name, severity)
        except Exception:
            self.handleError(record)

    def write(self, text: str, location: str, severity: str = "INFO") -> None:
        # Nobody sends in a forked child, or after the end.
        if self._sender.is_alive():
            valid = text[:_LONGEST_MESSAGE].encode(errors="backslashreplace").decode()
            self._entries.put({"message": valid, "log_location": location, "severity": severity})

    def finish(self) -> None:
        """Returns when Flink has all that was written."""
        logging.getLogger().removeHandler(self)
        self._entries.put(None)
        self._sender.join()
        self._stream.finish()
        with contextlib.suppress(Exception):
            list(self._stream)

    def _send(self) -> None:
        while True:
            entries = [self._entries.get()]
            while entries[-1] is not None and not self._entries.empty() and len(entries) < 100:
                entries.append(self._entries.get())
            batch = type(message("LogEntry")).List(log_entries=[entry for entry in entries if entry])
            with contextlib.suppress(ConnectionError):
                self._stream.send(batch)
            if entries[-1] is None:
                return
