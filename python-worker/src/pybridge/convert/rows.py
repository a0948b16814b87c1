"""Rows, and the rule that matches a result's names to the declared ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pybridge.convert.buffers import Budget, Storage, build, presence, spread, with_nulls
from pybridge.convert.codec import Codec, Settings, inside
from pybridge.datatypes import DataType

_MOST_REMEMBERED_ORDERS = 64


def is_row(value: object) -> bool:
    """Whether it is our Row, or PyFlink's."""
    return hasattr(type(value), "get_row_kind")


class RowCodec(Codec):
    """A frozen row is a tuple."""

    def __init__(self, data_type: DataType, settings: Settings, fields: list[Codec]) -> None:
        super().__init__(data_type, settings)
        self.fields = fields
        self.names = list(data_type.names)
        self.arrow = pa.struct([(name, field.arrow) for name, field in zip(self.names, fields)])
        self.filler = tuple(None if field.type.is_nullable else field.filler for field in fields)
        self.parts = [f"field {name!r}" for name in self.names]
        self._orders: dict[tuple[Any, ...], Sequence[int]] = {}
        self._quick_shapes: set[tuple[type, ...]] = set()

    def to_objects(self, array: pa.Array, exact: bool) -> list[Any]:
        rows = self._zipped(array, lambda field, column: field.to_objects(column, exact))
        return with_nulls([dict(zip(self.names, values)) for values in rows], array)

    def to_arrow(self, array: pa.Array) -> pa.Array:
        children = [field.to_arrow(array.field(i)) for i, field in enumerate(self.fields)]
        struct = pa.struct([(name, child.type) for name, child in zip(self.names, children)])
        return build(struct, len(array), presence(array), Storage([], children))

    def exceeds_floats(self, array: pa.Array) -> bool:
        return any(field.exceeds_floats(array.field(i)) for i, field in enumerate(self.fields))

    def freeze(self, value: Any) -> Any:
        kind = type(value)
        if kind is self.settings.row_class and value.__dict__.get("_fields", self.names) == self.names:
            value, kind = tuple(value._values), tuple
        if kind is tuple and tuple(map(type, value)) in self._quick_shapes:
            return value
        return self.fit(value)

    def order(self, names: Sequence[Any], whole: object) -> Sequence[int]:
        """Where each declared field is: by name if all names match, and by position if none does."""
        key = tuple(names)
        if key not in self._orders:
            if len(self._orders) == _MOST_REMEMBERED_ORDERS:
                self._orders.clear()
            self._orders[key] = self._order(names, whole)
        return self._orders[key]

    def from_columns(self, columns: Iterable[Any], convert: Callable[[Codec, Any], pa.Array]) -> list[pa.Array]:
        return [inside(part, convert, f, column) for part, f, column in zip(self.parts, self.fields, columns)]

    def _order(self, names: Sequence[Any], whole: object) -> Sequence[int]:
        self._require_width(names, whole)
        for spelling in (str, str.casefold):
            given = [spelling(name) if isinstance(name, str) else None for name in names]
            declared = list(map(spelling, self.names))
            if len(set(given)) == len(given) and set(given) == set(declared):
                return list(map(given.index, declared))
        # pandas numbers a column that has no name, and repeats the name of one that it derives from another.
        in_place = (name in (None, wanted, *given[:i]) for i, (name, wanted) in enumerate(zip(given, declared)))
        if set(given).isdisjoint(declared) or all(in_place):
            return range(len(names))
        raise self.misfit(
            whole,
            f"its names {', '.join(map(repr, names))} match only some of the declared ones; "
            f"name its fields {', '.join(map(repr, self.names))}",
        )

    def _require_width(self, values: Sequence[Any], whole: object) -> None:
        if len(values) != len(self.names):
            raise self.misfit(whole, f"it has {len(values)} fields instead of {len(self.names)}")

    def _zipped(self, array: pa.Array, convert: Callable[[Codec, pa.Array], list[Any]]) -> Iterable[Any]:
        columns = [convert(field, array.field(i)) for i, field in enumerate(self.fields)]
        return zip(*columns) if columns else [()] * len(array)

    def _values(self, array: pa.Array) -> list[Any]:
        row_class, names = self.settings.row_class, self.names
        new, kind = row_class.__new__, row_class().get_row_kind()
        rows = []
        for values in map(list, self._zipped(array, lambda field, column: field.to_python(column))):
            row = new(row_class)
            state = row.__dict__
            state["_values"] = values
            state["_fields"] = names
            state["_row_kind"] = kind
            rows.append(row)
        return rows

    def _fit(self, value: Any) -> Any:
        values, names = _fields_of(value)
        if values is None:
            raise self.misfit(value, "return a Row, a tuple or a dict")
        self._require_width(values, value)
        if names and names != self.names:
            values = [values[i] for i in self.order(names, value)]
        shape = tuple(map(type, values))
        if shape not in self._quick_shapes:
            if not all(kind in field.quick_classes for kind, field in zip(shape, self.fields)):
                return tuple([inside(part, f.freeze, v) for part, f, v in zip(self.parts, self.fields, values)])
            if len(self._quick_shapes) < _MOST_REMEMBERED_ORDERS:
                self._quick_shapes.add(shape)
        return tuple(values)

    def _quick(self, values: Sequence[Any], budget: Budget) -> Storage:
        if None in values:
            raise TypeError
        columns = ([row[i] for row in values] for i in range(len(self.fields)))
        return Storage([], self.from_columns(columns, lambda field, column: field.from_frozen(column, budget)))

    def _from_arrow(self, array: pa.Array, budget: Budget) -> pa.Array | None:
        if not pa.types.is_struct(array.type):
            return None
        present = presence(array)
        if present is not None:
            # What lies under a NULL row is neither checked nor kept.
            return spread(self.from_arrow(array.drop_null(), budget), present) if present.any() else None
        columns = map(array.field, self.order([field.name for field in array.type], array.type))
        children = self.from_columns(columns, lambda field, column: field.from_arrow(column, budget))
        return build(self.arrow, len(array), None, Storage([], children))


def _fields_of(value: Any) -> tuple[Sequence[Any] | None, Sequence[Any] | None]:
    """The values of anything that can be a row, and their names if they have any."""
    if isinstance(value, (tuple, list)):
        return value, getattr(value, "_fields", None)
    if is_row(value):
        return value._values, value.__dict__.get("_fields")
    if isinstance(value, Mapping):
        return list(value.values()), list(value)
    if isinstance(value, np.void) and value.dtype.names:
        return [value[name] for name in value.dtype.names], value.dtype.names
    if hasattr(value, "iloc") and value.ndim == 1:
        return list(value), list(value.index)
    return None, None
