"""``pybridge-worker pool``: starts workers for TaskManagers that have no Python, as Beam's external worker pool."""

from __future__ import annotations

import argparse
import contextlib
import hmac
import json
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

SECRET_VARIABLE = "PYBRIDGE_POOL_SECRET"
_SHORTEST_SECRET = 16
_LONGEST_LINE = 64 << 10


class Pool:
    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()
        self._workers: dict[str, subprocess.Popen[bytes]] = {}

    def handler(self) -> Any:
        methods = {
            name: grpc.unary_unary_rpc_method_handler(method, MESSAGES[f"{FN}{name}Request"].FromString, serialize)
            for name, method in (("StartWorker", self._start), ("StopWorker", self._stop))
        }
        return grpc.method_handlers_generic_handler(FN + "BeamFnExternalWorkerPool", methods)

    def _authenticate(self, context: Any) -> None:
        offered = dict(context.invocation_metadata()).get(SECRET_HEADER, "")
        if not hmac.compare_digest(offered.encode(), self._secret):
            context.abort(grpc.StatusCode.UNAUTHENTICATED, "Wrong secret.")

    def _start(self, request: Any, context: Any) -> Any:
        self._authenticate(context)
        launch = json.loads(request.params["launch"])
        connection = Connection(launch)
        root = Path(tempfile.mkdtemp(prefix="pybridge-"))
        try:
            process = _spawn(connection, launch, root)
        except Exception as error:
            connection.close()
            shutil.rmtree(root)
            return message("StartWorkerResponse", error=f"{type(error).__name__}: {error}")
        self._workers[request.worker_id] = process
        threading.Thread(target=self._attend, args=(request.worker_id, connection, root), daemon=True).start()
        return message("StartWorkerResponse")

    def _stop(self, request: Any, context: Any) -> Any:
        self._authenticate(context)
        if process := self._workers.get(request.worker_id):
            process.kill()
        return message("StopWorkerResponse")

    def _attend(self, worker_id: str, connection: Connection, root: Path) -> None:
        """Passes on the worker's output and its exit status, as a TaskManager would see them of its own child."""
        process = self._workers[worker_id]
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
        del self._workers[worker_id]


def _spawn(connection: Connection, launch: dict[str, Any], root: Path) -> subprocess.Popen[bytes]:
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
    environment = {key: value for key, value in os.environ.items() if key != SECRET_VARIABLE}
    process = subprocess.Popen(
        [sys.executable, str(root / "worker/pybridge/worker/boot.py")],
        cwd=root,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    assert process.stdin is not None
    paths = [str(root / path) for path in launch["path"]]
    process.stdin.write(json.dumps({**launch, "home": str(root), "path": paths}).encode() + b"\n")
    process.stdin.flush()
    return process


def _pump(pipe: IO[bytes], location: str, logs: LogStream) -> None:
    with pipe:
        while line := pipe.readline(_LONGEST_LINE):
            logs.write(line.decode(errors="replace").rstrip("\n"), location)


def main() -> None:
    parser = argparse.ArgumentParser(prog="pybridge-worker")
    command = parser.add_subparsers(required=True, dest="command").add_parser(
        "pool",
        help="start workers for a TaskManager",
        description=f"Starts workers for whoever presents the secret in ${SECRET_VARIABLE}.",
    )
    command.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    command.add_argument("--port", type=int, default=50000, help="0 picks a free one (default: %(default)s)")
    arguments = parser.parse_args()
    secret = os.environ.get(SECRET_VARIABLE, "").strip()
    if len(secret) < _SHORTEST_SECRET:
        parser.error(
            f"the pool runs code for its callers: set {SECRET_VARIABLE} to {_SHORTEST_SECRET} or more characters"
        )

    server = grpc.server(ThreadPoolExecutor(8), [Pool(secret).handler()], options=[("grpc.so_reuseport", 0)])
    try:
        port = server.add_insecure_port(f"{arguments.host}:{arguments.port}")
    except RuntimeError:
        parser.exit(1, f"Cannot listen on {arguments.host}:{arguments.port}.\n")
    server.start()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: server.stop(0))
    print(f"Listening on {arguments.host}:{port}", flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    main()
