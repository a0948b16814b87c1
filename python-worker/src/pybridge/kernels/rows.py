"""Calls a function once per input, from a loop that is generated for its signature."""

from __future__ import annotations

import functools
import inspect
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pybridge.convert.codec import Codec, Misfit
from pybridge.kernels.kernel import Call, Column, Emit, Kernel, Literal
from pybridge.kernels.shapes import fields_of, rows_of

LOOP_FILE = "<pybridge loop>"
_FREEZE = "if type(v{i}) is not plain{i}: v{i} = v{i}.copy() if type(v{i}) is copied{i} else freeze{i}(v{i})"


class RowKernel(Kernel):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self._globals: dict[str, Any] = {"due": False, "rows_of": rows_of, "Row": call.settings.row_class}
        self._loops: dict[int, Callable[..., None]] = {}

    def prepare(self, arguments: Sequence[Column | Literal]) -> list[Any]:
        return [each.codec.to_python(each.array) if isinstance(each, Column) else each for each in arguments]

    def hurry(self) -> None:
        self._globals["due"] = True

    def _run(self, arguments: Sequence[Any], count: int, emit: Emit) -> None:
        arity = len(arguments)
        if arity not in self._loops:
            self._loops[arity] = self._compile(self.function, arity, frozen=False)
        inputs = _columns(arguments, count)[0] if arity == 1 else inputs_of(arguments, count)
        self._collect(self._loops[arity], inputs, emit)

    def _collect(self, loop: Callable[..., None], inputs: Iterable[Any], emit: Emit) -> None:
        columns: list[list[Any]] = [[] for _ in self.codecs]
        ends: list[int] = []

        def flush() -> None:
            if columns[0] or ends:
                self._deliver(columns, ends[:] if self.call.is_table else None, Codec.from_frozen, emit)
                for values in (*columns, ends):
                    values.clear()
            self._globals["due"] = False

        self._globals["due"] = False
        loop(inputs, flush, ends, *columns)
        flush()

    def _compile(self, function: Callable[..., Any], arity: int, frozen: bool) -> Callable[..., None]:
        """Builds the loop. ``frozen`` says that the function's results are already shaped and frozen."""
        names = self._globals
        names["function"] = function
        for i, codec in enumerate(self.codecs):
            names[f"plain{i}"] = codec.plain
            names[f"copied{i}"] = codec.copied
            names[f"freeze{i}"] = functools.partial(self._freeze, i) if self.call.is_table else codec.freeze
        arguments = ", ".join(f"a{i}" for i in range(arity))
        call = f"function({arguments})"
        if self.call.is_table:
            names["fields_of"] = functools.partial(fields_of, self.row)
            body = self._table_body(call, inspect.isgeneratorfunction(function), frozen)
        else:
            body = [f"v0 = {call}", *([] if frozen else self._freezes()), "c0.append(v0)"]
        columns = ", ".join(f"c{i}" for i in range(len(self.codecs)))
        lines = [
            f"def loop(inputs, flush, ends, {columns}):",
            f" for {arguments or '_'} in inputs:",
            *_indented(_indented([*body, "if due: flush()"])),
        ]
        exec(compile("\n".join(lines), LOOP_FILE, "exec"), names)
        return names["loop"]  # type: ignore[no-any-return]

    def _table_body(self, call: str, is_generator: bool, frozen: bool) -> list[str]:
        values = "".join(f"v{i}, " for i in range(len(self.codecs)))
        if frozen:
            unpack = [f"{values} = row"]
        else:
            unpack = ["if type(row) is plain0: v0 = row"] if len(self.codecs) == 1 else []
            # Where a row has no names and the right width, there is nothing to work out.
            shortcuts = {"type(row) is tuple": "row", "type(row) is Row and '_fields' not in vars(row)": "row._values"}
            for condition, fields in shortcuts.items():
                unpack += [
                    f"{'el' if unpack else ''}if {condition}:",
                    f" try: {values} = {fields}",
                    f" except ValueError: {values} = fields_of(row)",
                    *([" else:", *_indented(_indented(self._freezes()))] if self._freezes() else []),
                ]
            unpack.append(f"else: {values} = fields_of(row)")
        source = ["rows = " + call]
        if not is_generator:
            source.append("if type(rows) is not list and type(rows) is not range: rows = rows_of(rows)")
        appends = [f"c{i}.append(v{i})" for i in range(len(self.codecs))]
        return [
            *source,
            "for row in rows:",
            *_indented([*unpack, *appends, "if due: flush()"]),
            "ends.append(len(c0))",
        ]

    def _freezes(self) -> list[str]:
        mutable = (i for i, codec in enumerate(self.codecs) if codec.mutable)
        return [_FREEZE.format(i=i) for i in mutable]

    def _freeze(self, column: int, value: Any) -> Any:
        try:
            return self.codecs[column].freeze(value)
        except Misfit as misfit:
            raise misfit.inside(self.row.parts[column]) from None


def inputs_of(arguments: Sequence[Any], count: int) -> Iterable[tuple[Any, ...]]:
    return zip(*_columns(arguments, count)) if arguments else itertools.repeat((), count)


def _columns(arguments: Sequence[Any], count: int) -> list[Iterable[Any]]:
    return [itertools.repeat(each.value, count) if isinstance(each, Literal) else each for each in arguments]


def _indented(lines: list[str]) -> list[str]:
    return [" " + line for line in lines]
