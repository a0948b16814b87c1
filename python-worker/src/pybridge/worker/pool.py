"""Starts workers for TaskManagers that have no Python, as Beam's external worker pool."""

from __future__ import annotations

import contextlib
import fcntl
import hmac
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

import grpc

from pybridge.worker.fnapi import FN, JOB, MESSAGES, SECRET_HEADER, Connection, message, serialize
from pybridge.worker.logs import LogStream
from pybridge.worker.protocol import Launch, decode, encode

_LONGEST_LINE = 64 << 10


class Pool:
    """Serves StartWorker alone: a worker ends when the endpoint that it works for closes."""

    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()
        _remove_abandoned_folders()
        self._lock, lock_file = tempfile.mkstemp(prefix="pybridge-pool-", suffix=".lock")
        fcntl.lockf(self._lock, fcntl.LOCK_EX)
        self._folder = Path(lock_file).with_suffix("")
        self._folder.mkdir(mode=0o700)
        start = grpc.unary_unary_rpc_method_handler(
            self._start, MESSAGES[FN + "StartWorkerRequest"].FromString, serialize
        )
        service = grpc.method_handlers_generic_handler(FN + "BeamFnExternalWorkerPool", {"StartWorker": start})
        self.server = grpc.server(ThreadPoolExecutor(8), [service], options=[("grpc.so_reuseport", 0)])

    def close(self) -> None:
        _remove(self._folder)

    def _start(self, request: Any, context: Any) -> Any:
        offered = dict(context.invocation_metadata()).get(SECRET_HEADER, "")
        if not hmac.compare_digest(offered.encode(), self._secret):
            context.abort(grpc.StatusCode.UNAUTHENTICATED, "Wrong secret.")
        launch = decode(Launch, request.params["launch"].encode())
        connection = Connection(launch.endpoint, launch.secret)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        root = Path(tempfile.mkdtemp(prefix="pybridge-", dir=self._folder))
        try:
            process = _spawn(connection, launch, root)
        except Exception as error:
            connection.close()
            shutil.rmtree(root)
            return message("StartWorkerResponse", error=f"{type(error).__name__}: {error}")
        threading.Thread(target=_relay, args=(process, connection, root), daemon=True).start()
        return message("StartWorkerResponse")


def _remove_abandoned_folders() -> None:
    """A pool that was killed has let go of its lock."""
    for lock in Path(tempfile.gettempdir()).glob("pybridge-pool-*.lock"):
        with contextlib.suppress(OSError), lock.open("r+") as file:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if lock.with_suffix("").exists():
                _remove(lock.with_suffix(""))


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.with_suffix(".lock").unlink(missing_ok=True)


def _relay(process: subprocess.Popen[bytes], connection: Connection, root: Path) -> None:
    """Passes on the worker's output and its exit status, as a TaskManager would see them of its own child."""
    logs = LogStream(connection, on_end=process.kill)
    pumps = [
        threading.Thread(target=_pump, args=(pipe, location, logs), daemon=True)
        for pipe, location in ((process.stdout, "<stdout>"), (process.stderr, "<stderr>"))
    ]
    for pump in pumps:
        pump.start()
    status = process.wait()
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    for pump in pumps:
        pump.join(1)
    logs.write(str(status if status >= 0 else 128 - status), "<exit>")
    logs.finish()
    connection.close()
    shutil.rmtree(root, ignore_errors=True)


def _spawn(connection: Connection, launch: Launch, root: Path) -> subprocess.Popen[bytes]:
    """Fetches the worker's source and the job's files, so that neither needs a shared disk, and starts it."""
    method = JOB + "ArtifactRetrievalService/GetArtifact"
    with tempfile.TemporaryFile() as download:
        request = MESSAGES[JOB + "GetArtifactRequest"]()
        for piece in connection.call("unary_stream", method, request, JOB + "GetArtifactResponse"):
            download.write(piece.data)
        with zipfile.ZipFile(download) as archive:
            for entry in archive.infolist():
                os.chmod(archive.extract(entry, root), entry.external_attr >> 16 & 0o100 | 0o600)
    (root / "work").mkdir(exist_ok=True)
    process = subprocess.Popen(
        [sys.executable, str(root / "worker/pybridge/worker/boot.py")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    assert process.stdin is not None
    process.stdin.write(encode(launch._replace(home=str(root))) + b"\n")
    process.stdin.flush()
    return process


def _pump(pipe: IO[bytes], location: str, logs: LogStream) -> None:
    with pipe:
        while line := pipe.readline(_LONGEST_LINE):
            logs.write(line.decode(errors="replace").rstrip("\n"), location)
