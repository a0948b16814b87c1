"""Runs a function over a whole batch, and reads its results as Flink gets them: serialized."""

import contextlib

import pyarrow as pa

from pybridge import DataTypes, FunctionContext
from pybridge.convert.codec import Settings
from pybridge.errors import FunctionFailure
from pybridge.kernels import kernel_for
from pybridge.kernels.eventloop import EventLoop
from pybridge.kernels.kernel import Call, Values
from pybridge.options import Options


@contextlib.contextmanager
def opened_kernel(handler, result_type, is_table=False, zone="UTC", **options):
    if is_table:
        result_type = DataTypes.ROW([DataTypes.FIELD("only", result_type)])
    with contextlib.closing(EventLoop()) as loop:
        kernel = kernel_for(Call("f", handler, is_table, result_type, Settings(zone), Options(**options), loop))
        kernel.open(FunctionContext())
        yield kernel


def results_of(kernel, inputs):
    """The values of the only column."""
    chunks, values = [], []
    try:
        kernel.run([Values(list(inputs))], len(inputs), chunks.append)
    except FunctionFailure as failure:
        raise failure.__cause__ from None
    for chunk in chunks:
        batch = pa.RecordBatch.from_arrays(chunk.columns, ["only"])
        received = pa.ipc.read_record_batch(batch.serialize(), batch.schema)
        received.validate(full=True)
        values += kernel.codecs[0].to_python(received.column(0))
    return values
