"""The ``pybridge-worker`` command."""

from __future__ import annotations

import argparse
import atexit
import os
import signal

from pybridge.worker.process import starting_grpc

_SECRET_VARIABLE = "PYBRIDGE_POOL_SECRET"
_SHORTEST_SECRET = 16


def main() -> None:
    parser = argparse.ArgumentParser(prog="pybridge-worker")
    command = parser.add_subparsers(required=True, dest="command").add_parser(
        "pool",
        help="start workers for a TaskManager",
        description=f"Starts workers for whoever presents the secret in ${_SECRET_VARIABLE}.",
    )
    command.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    command.add_argument("--port", type=int, default=50000, help="0 picks a free one (default: %(default)s)")
    arguments = parser.parse_args()
    # Taken out, so that workers do not inherit it.
    secret = os.environ.pop(_SECRET_VARIABLE, "").strip()
    if len(secret) < _SHORTEST_SECRET:
        parser.error(
            f"the pool runs code for its callers: set {_SECRET_VARIABLE} to {_SHORTEST_SECRET} or more characters"
        )

    with starting_grpc():
        from pybridge.worker.pool import Pool

        pool = Pool(secret)
    atexit.register(pool.close)
    server = pool.server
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
