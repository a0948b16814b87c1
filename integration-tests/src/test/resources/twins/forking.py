"""Stands in for python.executable where a test starts hundreds of workers, and spares each the import of its libraries.

Without arguments it is a server that has imported them. As a worker, it has that server fork and run the worker's
script on this process's standard streams. Anything else is left to the real Python.
"""

import _socket
import os
import sys

ADDRESS = os.environ["TWINS_SOCKET"]


def serve():
    import atexit
    import gc
    import importlib
    import runpy
    import select
    import signal
    import site
    import socket

    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    site.main()
    os.environ.update(GRPC_ENABLE_FORK_SUPPORT="0", GRPC_VERBOSITY="NONE")
    sys.dont_write_bytecode = True
    sys.path[0] = os.path.join(os.path.dirname(__file__), "../../../../../python-worker/src")
    for module in ("worker.harness", "kernels.coroutines", "kernels.series"):
        importlib.import_module("pybridge." + module)
    importlib.import_module("pyarrow").array([0]).take([0])
    # For good, since a worker that walks these objects has to copy them.
    gc.freeze()
    gc.unfreeze = lambda: None
    server = socket.socket(socket.AF_UNIX)
    server.bind(ADDRESS)
    server.listen(1000)
    while server in select.select([server, sys.stdin], [], [])[0]:
        client = server.accept()[0]
        script, streams = socket.recv_fds(client, 4096, 3)[:2]
        if os.fork() == 0:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            # The last handler to run. Taking the libraries down would cost more than the test.
            atexit.register(os._exit, 0)
            # The launcher ends when this descriptor is closed, with the process.
            client.detach()
            runpy.run_path(script.decode(), run_name="__main__")
            return
        client.close()
        for stream in streams:
            os.close(stream)


if len(sys.argv) == 1:
    serve()
elif sys.argv[-1].endswith("boot.py"):
    # Even the import of socket would double this process's time.
    connection = _socket.socket(_socket.AF_UNIX)
    connection.connect(ADDRESS)
    standard = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
    connection.sendmsg([sys.argv[-1].encode()], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, standard)])
    connection.recv(1)
else:
    os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
