import os
import subprocess
import sys

import grpc
import pytest
from test_requirements import SOURCE

from pybridge.worker.fnapi import FN, Connection, message

COMMAND = [sys.executable, "-m", "pybridge.worker", "pool", "--port", "0"]


def test_the_pool_does_not_start_without_a_secret():
    environment = {**os.environ, "PYBRIDGE_POOL_SECRET": ""}
    done = subprocess.run(COMMAND, cwd=SOURCE, env=environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert "set PYBRIDGE_POOL_SECRET" in done.stderr


def test_the_pool_listens_on_loopback_and_refuses_another_secret():
    environment = {**os.environ, "PYBRIDGE_POOL_SECRET": "the secret of this test"}
    with subprocess.Popen(COMMAND, cwd=SOURCE, env=environment, stdout=subprocess.PIPE, text=True) as pool:
        try:
            address = pool.stdout.readline().split()[-1]
            assert address.startswith("127.0.0.1:")
            connection = Connection(address, "another")
            method = FN + "BeamFnExternalWorkerPool/StartWorker"
            with pytest.raises(grpc.RpcError) as error:
                connection.call("unary_unary", method, message("StartWorkerRequest"), FN + "StartWorkerResponse")
            assert error.value.code() == grpc.StatusCode.UNAUTHENTICATED
        finally:
            pool.terminate()
