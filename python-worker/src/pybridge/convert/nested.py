"""Arrays, maps, multisets and rows. Each flattens its values and leaves them to the codecs of its parts."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from pybridge.convert.codec import (
    UNUSUAL,
    Budget,
    Codec,
    Misfit,
    NDArray,
    Settings,
    Storage,
    build,
    lengths_of,
    mask,
    objects_of,
    offsets_of,
    presence,
    view,
    with_nulls,
)
from pybridge.datatypes import DataType, DataTypes, Field

T = TypeVar("T")


def _inside(part: str, convert: Callable[..., T], *args: Any) -> T:
    try:
        return convert(*args)
    except Misfit as misfit:
        raise misfit.inside(part) from None


def _split(flat: Any, array: pa.Array) -> list[Any]:
    offsets = view(array, np.int32, 1)
    bounds = (offsets - offsets[0]).tolist()
    return [flat[start:stop] for start, stop in zip(bounds, islice(bounds, 1, None))]


def _elements(array: pa.Array) -> pa.Array:
    offsets = view(array, np.int32, 1)
    return array.values[int(offsets[0]) : int(offsets[-1])]


def _with_elements(array: pa.Array, arrow_type: pa.DataType, elements: pa.Array) -> pa.Array:
    offsets = view(array, np.int32, 1)
    return build(arrow_type, len(array), presence(array), Storage([offsets - offsets[0]], [elements]))


def flattened(array: pa.Array) -> tuple[NDArray, pa.Array] | None:
    """The lengths and the elements of any kind of Arrow list, or None for another type."""
    if pa.types.is_map(array.type):
        entries = pa.list_(array.values.type)
        array = pa.Array.from_buffers(
            entries, len(array), array.buffers()[:2], offset=array.offset, children=[array.values]
        )
    if not hasattr(array, "value_lengths"):
        return None
    lengths = array.value_lengths()
    counts = view(lengths, lengths.type.to_pandas_dtype())
    present = presence(array)
    return counts if present is None else np.where(present, counts, 0), array.flatten()


def field_order(names: Sequence[Any], declared: Sequence[str]) -> Sequence[int]:
    """Where each declared field is: by name if the names are the declared ones, or else by position."""
    if len(names) == len(declared) and set(names) == set(declared):
        return [names.index(name) for name in declared]
    return range(len(names))


class _NestedCodec(Codec):
    mutable = True

    def _careful(self, values: Sequence[Any], budget: Budget) -> Storage:
        return self._quick(values, budget)

    def _null_or_misfit(self, value: Any, reason: str) -> Any:
        if not self.is_missing(value):
            raise self.misfit(value, reason)


class ArrayCodec(_NestedCodec):
    filler: Any = ()
    _part = "an element"

    def __init__(self, data_type: DataType, settings: Settings, element: Codec) -> None:
        super().__init__(data_type, settings)
        self.element = element
        self.arrow = pa.list_(element.arrow)
        self.copied = None if element.mutable else list

    def _values(self, array: pa.Array) -> list[Any]:
        return _split(self.element.to_python(_elements(array)), array)

    def to_objects(self, array: pa.Array, exact: bool) -> list[Any]:
        return with_nulls(_split(self.element.to_numpy(_elements(array), exact), array), array)

    def to_arrow(self, array: pa.Array) -> pa.Array:
        elements = self.element.to_arrow(_elements(array))
        return _with_elements(array, pa.list_(elements.type), elements)

    def exceeds_floats(self, array: pa.Array) -> bool:
        return self.element.exceeds_floats(_elements(array))

    def freeze(self, value: Any) -> Any:
        if type(value) is not list:
            if isinstance(value, np.ndarray) and value.ndim:
                value = objects_of(value)
            elif isinstance(value, (str, bytes)) or not isinstance(value, (Sequence, Set)):
                return self._null_or_misfit(value, "return a list")
        if self.element.mutable:
            return _inside(self._part, tuple, map(self.element.freeze, value))
        return tuple(value)

    def _quick(self, values: Sequence[Any], budget: Budget) -> Storage:
        offsets = offsets_of(lengths_of(values), budget)
        flat = list(chain.from_iterable(values))
        return Storage([offsets], [_inside(self._part, self.element.from_frozen, flat, budget)])

    def _from_objects(self, objects: list[Any], classes: set[type], budget: Budget) -> pa.Array:
        if classes == {np.ndarray}:
            arrays = [each for each in objects if each is not None]
            with contextlib.suppress(*UNUSUAL):
                present = mask([each is not None for each in objects])
                lengths = np.zeros(len(objects), np.int64)
                lengths[present] = lengths_of(arrays)
                offsets = offsets_of(lengths, budget)
                flat = np.concatenate(arrays, dtype=arrays[0].dtype, casting="no")
                if flat.ndim == 1:
                    elements = _inside(self._part, self.element.from_numpy, flat, None, budget)
                    return self._array(len(objects), present, Storage([offsets], [elements]))
        return self.from_python(objects, budget)

    def _from_arrow(self, array: pa.Array, budget: Budget) -> pa.Array | None:
        parts = flattened(array)
        if parts is None:
            return None
        elements = _inside(self._part, self.element.from_arrow, parts[1], budget)
        return build(self.arrow, len(array), presence(array), Storage([offsets_of(parts[0], budget)], [elements]))


class MapCodec(ArrayCodec):
    """On the wire a list of entries, since a Flink map may have a NULL key and an Arrow map may not."""

    _part = "an entry"

    def __init__(self, data_type: DataType, settings: Settings, key: Codec, value: Codec) -> None:
        entry = DataTypes.ROW([Field("key", key.type), Field("value", value.type)]).not_null()
        self._entry = RowCodec(entry, settings, [key, value])
        super().__init__(data_type, settings, self._entry)
        self.filler = {}
        self._key = key
        self._value = value
        self.copied = None if key.mutable or value.mutable else dict

    def _values(self, array: pa.Array) -> list[Any]:
        entries = _elements(array)
        keys = self._key.to_python(entries.field(0))
        if self._key.type.children:
            keys = list(map(_hashable, keys))
        maps: list[dict[Any, Any]] = [{} for _ in range(len(array))]
        owners = np.arange(len(array)).repeat(np.diff(view(array, np.int32, 1))).tolist()
        for owner, key, value in zip(owners, keys, self._value.to_python(entries.field(1))):
            maps[owner][key] = value
        return maps

    def to_objects(self, array: pa.Array, exact: bool) -> list[Any]:
        entries = _elements(array)
        pairs = zip(self._key.to_objects(entries.field(0), exact), self._value.to_objects(entries.field(1), exact))
        return with_nulls(_split(list(pairs), array), array)

    def to_arrow(self, array: pa.Array) -> pa.Array:
        entries = _elements(array)
        keys, values = self._key.to_arrow(entries.field(0)), self._value.to_arrow(entries.field(1))
        if keys.null_count:
            raise ValueError(f"An argument of type {self.type} has a NULL key, which an Arrow map cannot hold.")
        fields = [pa.field("key", keys.type, nullable=False), pa.field("value", values.type)]
        entries = pa.StructArray.from_arrays([keys, values], fields=fields)
        return _with_elements(array, pa.map_(keys.type, values.type), entries)

    def freeze(self, value: Any) -> Any:
        pairs: Iterable[Any]
        if type(value) is dict or isinstance(value, Mapping):
            if self.copied:
                return dict(value.items())
            pairs = value.items()
        elif isinstance(value, (list, tuple)):
            pairs = value
        else:
            return self._null_or_misfit(value, "return a dict")
        return _inside(self._part, tuple, map(self.element.freeze, pairs))

    def _quick(self, values: Sequence[Any], budget: Budget) -> Storage:
        """A frozen map is a dict, or a tuple of pairs."""
        lengths = lengths_of(values)
        if set(map(type, values)) != {dict}:
            return super()._quick([each.items() if type(each) is dict else each for each in values], budget)
        offsets = offsets_of(lengths, budget)
        columns = [list(chain.from_iterable(values)), list(chain.from_iterable(map(dict.values, values)))]
        fields = _inside(self._part, self._entry.from_frozen_columns, columns, budget)
        return Storage([offsets], [build(self._entry.arrow, len(columns[0]), None, Storage([], fields))])


def _hashable(key: Any) -> Any:
    if isinstance(key, dict):
        return tuple(map(_hashable, key.items()))
    if isinstance(key, (list, tuple)):
        return tuple(map(_hashable, key))
    if hasattr(key, "_values"):
        key._values = list(map(_hashable, key._values))
    return key


class RowCodec(_NestedCodec):
    def __init__(self, data_type: DataType, settings: Settings, fields: list[Codec]) -> None:
        super().__init__(data_type, settings)
        self.fields = fields
        self.names = list(data_type.names)
        self.arrow = pa.struct([(name, field.arrow) for name, field in zip(self.names, fields)])
        self.filler = tuple(None if field.type.is_nullable else field.filler for field in fields)
        self.parts = [f"field {name!r}" for name in self.names]
        self._flat = not any(field.mutable for field in fields)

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

    def to_objects(self, array: pa.Array, exact: bool) -> list[Any]:
        rows = self._zipped(array, lambda field, column: field.to_objects(column, exact))
        return with_nulls([dict(zip(self.names, values)) for values in rows], array)

    def to_arrow(self, array: pa.Array) -> pa.Array:
        children = [field.to_arrow(array.field(i)) for i, field in enumerate(self.fields)]
        struct = pa.struct([(name, child.type) for name, child in zip(self.names, children)])
        return build(struct, len(array), presence(array), Storage([], children))

    def exceeds_floats(self, array: pa.Array) -> bool:
        return any(field.exceeds_floats(array.field(i)) for i, field in enumerate(self.fields))

    def values_of(self, value: Any) -> Sequence[Any] | None:
        """The fields of a tuple, list, Row or dict in their declared order, or None for another value."""
        names = None
        if type(value) is tuple or isinstance(value, list):
            values = value
        elif hasattr(type(value), "get_row_kind"):
            values, names = value._values, value.__dict__.get("_fields")
        elif isinstance(value, tuple):
            values, names = value, getattr(value, "_fields", None)
        elif isinstance(value, Mapping):
            values, names = list(value.values()), list(value)
            if names != self.names and set(names) != set(self.names):
                raise self.misfit(value, f"its keys must be {', '.join(map(repr, self.names))}")
        else:
            return None
        if len(values) != len(self.names):
            raise self.misfit(value, f"it has {len(values)} fields instead of {len(self.names)}")
        if not names or names == self.names or names[0] not in self.names:
            return values
        return [values[i] for i in field_order(names, self.names)]

    def freeze(self, value: Any) -> Any:
        values = self.values_of(value)
        if values is None:
            return self._null_or_misfit(value, "return a Row, a tuple or a dict")
        if self._flat:
            return tuple(values)
        return tuple([_inside(part, field.freeze, v) for part, field, v in zip(self.parts, self.fields, values)])

    def _quick(self, values: Sequence[Any], budget: Budget) -> Storage:
        if None in values:
            raise TypeError
        columns = ([row[i] for row in values] for i in range(len(self.fields)))
        return Storage([], self.from_frozen_columns(columns, budget))

    def from_frozen_columns(self, columns: Iterable[Any], budget: Budget) -> list[pa.Array]:
        return self.from_columns(columns, lambda field, column: field.from_frozen(column, budget))

    def from_columns(self, columns: Iterable[Any], convert: Callable[[Codec, Any], pa.Array]) -> list[pa.Array]:
        return [_inside(part, convert, f, column) for part, f, column in zip(self.parts, self.fields, columns)]

    def ordered(self, names: Sequence[Any], whole: object) -> Sequence[int]:
        if len(names) != len(self.names):
            raise self.misfit(whole, f"it has {len(names)} fields instead of {len(self.names)}")
        return field_order(names, self.names)

    def _from_arrow(self, array: pa.Array, budget: Budget) -> pa.Array | None:
        if not pa.types.is_struct(array.type):
            return None
        present = presence(array)
        if present is not None:
            # What lies under a NULL row is neither checked nor kept.
            rows = self.from_arrow(array.drop_null(), budget)
            return rows.take(pa.array(np.cumsum(present) - 1, mask=~present))
        columns = map(array.field, self.ordered([field.name for field in array.type], array.type))
        children = self.from_columns(columns, lambda field, column: field.from_arrow(column, budget))
        return build(self.arrow, len(array), None, Storage([], children))
