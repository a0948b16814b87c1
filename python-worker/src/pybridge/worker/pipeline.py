"""Runs all the calls of one operator over a batch."""

from __future__ import annotations

import datetime
import pickle
from base64 import b64decode
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from pybridge.context import FunctionContext
from pybridge.convert import codec_for
from pybridge.convert.codec import Codec, Settings, Storage, build
from pybridge.convert.nested import RowCodec
from pybridge.convert.temporal import session_zone
from pybridge.datatypes import DataType, DataTypes, Field
from pybridge.kernels import kernel_for
from pybridge.kernels.kernel import Call, Chunk, Column, Emit, Kernel, Literal
from pybridge.typeparser import parse_type
from pybridge.worker.failures import blaming
from pybridge.worker.loading import Loader
from pybridge.worker.pyflink_names import row_class

_EPOCH = datetime.datetime(1970, 1, 1)


class Pipeline:
    """The calls come in order of evaluation, and each adds a column that later ones can use.

    So the result of an inner call is checked and converted like any other, and calls of any kind can nest.
    """

    def __init__(self, plan: dict[str, Any]) -> None:
        self._plan = plan
        self._kernels: list[Kernel] = []
        self._opened: list[Kernel] = []
        self._codecs: list[Codec] = []
        self._arguments: list[list[int | Literal]] = []

    def open(self, context: FunctionContext) -> pa.Schema:
        """Loads and opens the functions. Returns the schema of the input."""
        loader = Loader(self._plan.get("pickledBy"))
        loaded = []
        for spec in self._plan["calls"]:
            with blaming(spec["name"]):
                loaded.append(loader.load(b64decode(spec["function"])))
        settings = Settings(session_zone(self._plan["zone"]), row_class())
        inputs = codec_for(parse_type(self._plan["input"]), settings)
        assert isinstance(inputs, RowCodec)
        self._codecs = list(inputs.fields)
        self._names = inputs.names
        for spec, (handler, declared) in zip(self._plan["calls"], loaded):
            with blaming(spec["name"]):
                result_type = parse_type(spec["result"])
                if spec["table"] and isinstance(declared, DataType) and declared.root == "ROW":
                    result_type = replace(result_type, names=declared.names)
                call = Call(spec["name"], handler, spec["table"], result_type, settings, **spec["options"])
                kernel = kernel_for(call)
                kernel.open(context)
            self._opened.append(kernel)
            self._kernels.append(kernel)
            self._codecs.append(codec_for(result_type, settings))
            self._arguments.append([each if isinstance(each, int) else _literal(each) for each in spec["arguments"]])
        return pa.schema(list(inputs.arrow))

    def close(self) -> None:
        """Closes every open function, and raises the first error."""
        if self._opened:
            kernel = self._opened.pop()
            try:
                self.close()
            finally:
                with blaming(kernel.call.name):
                    kernel.close()

    def hurry(self) -> None:
        for kernel in self._kernels:
            kernel.hurry()

    def run(self, columns: list[pa.Array], count: int, emit: Emit, stage: int = 0) -> None:
        kernel = self._kernels[stage]
        done = 0

        def pass_on(chunk: Chunk) -> None:
            nonlocal done
            if chunk.ends is not None:
                emit(chunk)
                return
            known = columns if chunk.inputs == count else [each.slice(done, chunk.inputs) for each in columns]
            known = known + chunk.columns
            done += chunk.inputs
            if stage + 1 < len(self._kernels):
                self.run(known, chunk.inputs, emit, stage + 1)
            else:
                emit(Chunk([known[i] for i in self._plan["outputs"]], None))

        with blaming(kernel.call.name):
            kernel.run(kernel.prepare(self._inputs(stage, columns, count)), count, pass_on)

    def _inputs(self, stage: int, columns: list[pa.Array], count: int) -> Sequence[Column | Literal]:
        arguments = self._arguments[stage]
        offsets = [each for each in arguments if isinstance(each, int) and each < len(self._names)]
        if self._plan["calls"][stage]["takesRow"] and len(offsets) == len(arguments):
            codecs = [self._codecs[i] for i in offsets]
            fields = [Field(self._names[i], self._codecs[i].type) for i in offsets]
            row = RowCodec(DataTypes.ROW(fields), self._codecs[-1].settings, codecs)
            return [Column(row, build(row.arrow, count, None, Storage([], [columns[i] for i in offsets])))]
        return [Column(self._codecs[each], columns[each]) if isinstance(each, int) else each for each in arguments]


def _literal(encoded: str) -> Literal:
    """The planner pickles a literal behind one byte: 1 for DATE, 2 for TIME, 3 for TIMESTAMP, else 0."""
    data = b64decode(encoded)
    value = pickle.loads(data[1:])
    if data[0] == 1:
        value = _EPOCH.date() + datetime.timedelta(days=value)
    elif data[0]:
        moment = _EPOCH + datetime.timedelta(milliseconds=value)
        value = moment.time() if data[0] == 2 else moment
    return Literal(value)
