"""Runs the aggregates of a keyed operator over a batch of steps, against Flink's state."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pybridge.convert import codec_for
from pybridge.convert.buffers import Budget, bits, view
from pybridge.convert.codec import Misfit, Settings
from pybridge.convert.numbers import IntegerCodec
from pybridge.convert.text import BytesCodec
from pybridge.datatypes import DataTypes
from pybridge.errors import blaming
from pybridge.kernels.builtins import BuiltIn
from pybridge.kernels.chunks import chunks_of
from pybridge.kernels.groups import GroupKernel
from pybridge.kernels.kernel import Column, Kernel, row_of
from pybridge.kernels.rows import values_of
from pybridge.row import RowKind
from pybridge.state.accumulators import Accumulators, Aggregate, Scope
from pybridge.state.coders import coder_for
from pybridge.state.requests import StateRequests
from pybridge.typeparser import parse_type
from pybridge.worker.bundle import Bundle
from pybridge.worker.protocol import Calls

# Before the arguments: the step, its scope's slot, that scope's state if the slot is new, and a slot to forget.
_STEP_FIELDS = [("$step", pa.int8()), ("$slot", pa.int32()), ("$stored", pa.binary()), ("$forgotten", pa.int32())]
_MOST_ROWS = 8192
_INSERT, _UPDATE_BEFORE, _UPDATE_AFTER, _DELETE = (kind.value for kind in RowKind)
_NUMBERS = IntegerCodec(DataTypes.INT(), Settings())
_STORED = BytesCodec(DataTypes.BYTES(), Settings())


class Step(enum.IntEnum):
    ACCUMULATE = 0
    RETRACT = 1
    # Does nothing itself. The next step merges this scope into its own.
    SOURCE = 2
    MERGE = 3
    EMIT = 4
    CLEAR = 5


def with_steps(arguments: pa.Schema) -> pa.Schema:
    return pa.schema([*_STEP_FIELDS, *arguments])


class KeyedAggregator:
    """Flink's state is the truth, and has every change by the end of each batch. Flink says which scopes to hold.

    A result row has the position of a step with its key and window, its kind, and the functions' values.
    """

    def __init__(self, calls: Calls, kernels: Sequence[Kernel], bundle: Bundle) -> None:
        assert calls.aggregation is not None
        self._plan = plan = calls.aggregation
        self._kernels = kernels
        self._bundle = bundle
        self._requests = StateRequests(bundle.exchange)
        input_type = parse_type(calls.input_type)
        self._names, self._codecs = (
            input_type.names,
            [codec_for(each, kernels[0].call.settings) for each in input_type.children],
        )
        self._is_mutable = [bool(each.children) or each.root in ("VARIANT", "RAW") for each in input_type.children]
        self._width = len(self._codecs)
        # Behind the input's columns, the loop has these: the fields of a row for each function that takes one, and a
        # column again for each further function that could change its values.
        self._extras: list[int | list[int]] = []
        self._taken: set[int] = set()
        aggregates = [self._aggregate(calls, i) for i in range(len(calls.calls))]
        self._accumulators = Accumulators(
            aggregates, "window_state" if plan.is_windowed else "accumulators", self._requests
        )
        self._loop = self._accumulators.loop(self._width + len(self._extras), starts_with_retraction=plan.is_windowed)
        self._outputs = [(i, aggregates[i].kernel) for i in range(plan.values)]
        self._is_table = plan.is_table
        self._scopes: dict[int, Scope] = {}
        self._rows: list[tuple[Any, ...]] = []

    def _aggregate(self, calls: Calls, i: int) -> Aggregate:
        kernel, spec, condition = self._kernels[i], calls.calls[i], self._plan.conditions[i]
        assert isinstance(kernel, GroupKernel)
        if isinstance(kernel.call.handler, BuiltIn):
            kernel.call.handler.result_type = kernel.call.result_type
        views = {}
        for each in self._plan.views:
            if each.call == i:
                *keys, values = (coder_for(parse_type(text), kernel.call.settings) for text in each.types)
                views[each.field] = (each.name, keys[0] if keys else None, values)
        columns = [a.column or 0 for a in spec.arguments]
        arguments = [self._extra(columns)] if spec.options.takes_row else list(map(self._unshared, columns))
        return Aggregate(kernel, arguments, condition.filter, condition.is_distinct, views)

    def _extra(self, source: int | list[int]) -> int:
        self._extras.append(source)
        return self._width + len(self._extras) - 1

    def _unshared(self, column: int) -> int:
        if column in self._taken and self._is_mutable[column]:
            return self._extra(column)
        self._taken.add(column)
        return column

    def run(self, columns: list[pa.Array], count: int) -> None:
        step_numbers, slots = view(columns[0], np.int8), view(columns[1], np.int32).tolist()
        self._hold(slots, columns[2], columns[3])
        scopes = list(map(self._scopes.__getitem__, slots))
        firsts = dict(zip(reversed(scopes), range(count - 1, -1, -1)))
        for scope, position in firsts.items():
            scope.position = position
        steps = step_numbers.tolist()
        values = [scopes, steps, *self._arguments(columns[len(_STEP_FIELDS) :], count)]
        # What Flink has been told of each scope that is to change.
        emitted = {} if self._plan.is_windowed else {scope: self._value(scope) for scope in dict.fromkeys(scopes)}
        changed: dict[Scope, None] = {}
        start = 0
        for position in [*np.flatnonzero(step_numbers > Step.RETRACT).tolist(), count]:
            if position > start:
                self._loop(*(values if position - start == count else [each[start:position] for each in values]))
                changed.update(dict.fromkeys(scopes[start:position]))
            start = position + 1
            if position < count:
                self._take_step(steps[position], scopes, position, changed, emitted)
        for scope in changed:
            if not self._plan.is_windowed:
                self._emit_change(scope, emitted[scope])
            if scope.accumulators is not None:
                self._accumulators.store(scope)
        self._accumulators.store_views()
        self._send(count)

    def _hold(self, slots: list[int], stored: pa.Array, forgotten: pa.Array) -> None:
        if forgotten.null_count < len(forgotten):
            for slot in view(forgotten, np.int32)[bits(forgotten, 0) if forgotten.null_count else ...].tolist():
                for each in self._scopes.pop(slot).views:
                    each.forget()
        if stored.null_count < len(stored):
            for position, state in enumerate(_STORED.to_python(stored)):
                if state is not None:
                    self._scopes[slots[position]] = self._accumulators.load(state, position)

    def _arguments(self, columns: list[pa.Array], count: int) -> list[list[Any]]:
        plain = list(map(Column, self._codecs, columns, self._names))
        extras = (plain[e] if isinstance(e, int) else row_of([plain[i] for i in e], count) for e in self._extras)
        with blaming(self._kernels[0].call.name):
            return [values_of(each, count) for each in (*plain, *extras)]

    def _take_step(
        self, step: int, scopes: list[Scope], position: int, changed: dict[Scope, None], emitted: dict[Scope, Any]
    ) -> None:
        scope = scopes[position]
        if step == Step.MERGE:
            self._accumulators.merge(scope, scopes[position - 1])
            changed[scope] = None
        elif step == Step.EMIT and self._has_rows(scope):
            self._add(position, _INSERT, self._value(scope))
        elif step == Step.CLEAR:
            if scope in changed and not self._plan.is_windowed:
                self._emit_change(scope, emitted[scope])
            emitted[scope] = None
            self._accumulators.clear(scope)

    def _has_rows(self, scope: Scope) -> bool:
        return scope.accumulators is not None and (
            self._plan.row_count is None or scope.accumulators[self._plan.row_count][0] != 0
        )

    def _value(self, scope: Scope) -> Any:
        accumulators = scope.accumulators
        return accumulators and [kernel.value_of(accumulators[i]) for i, kernel in self._outputs]

    def _emit_change(self, scope: Scope, before: Any) -> None:
        """As Flink's own operators do."""
        position, plan = scope.position, self._plan
        if not self._has_rows(scope):
            self._accumulators.clear(scope)
        after = self._value(scope)
        if self._is_table:
            for kind, value in ((_DELETE, before if plan.emits_update_before else None), (_INSERT, after)):
                for row in value[0] if value else ():
                    self._add(position, kind, row)
        elif before is None or after is None:
            if before is not after:
                self._add(position, _INSERT if before is None else _DELETE, before or after)
        elif plan.emits_unchanged or before != after:
            if plan.emits_update_before:
                self._add(position, _UPDATE_BEFORE, before)
            self._add(position, _UPDATE_AFTER, after)

    def _add(self, position: int, kind: int, values: Sequence[Any]) -> None:
        self._rows.append((position, kind, *values))
        if len(self._rows) >= _MOST_ROWS:
            self._send(0)

    def _send(self, finished: int) -> None:
        rows, self._rows = self._rows, []
        chunks = [chunk.columns for chunk in chunks_of(list(zip(*rows)), None, self._converted)] if rows else [[]]
        for columns in chunks[:-1]:
            self._bundle.emit_keyed(columns, 0, b"")
        self._bundle.emit_keyed(chunks[-1], finished, self._requests.take())

    def _converted(self, columns: Sequence[Any], budget: Budget) -> list[pa.Array]:
        arrays = [_NUMBERS.from_frozen(each, budget) for each in columns[:2]]
        for _, kernel in self._outputs:
            try:
                arrays += kernel.converted(columns[len(arrays) :], budget)
            except Misfit as misfit:
                kernel.fail(misfit, "emit_value" if self._is_table else "get_value")
        return arrays
