"""The Python value of SQL's ROW type."""

from __future__ import annotations

import enum
from collections.abc import Iterator, Sequence
from typing import Any


class RowKind(enum.Enum):
    """The kind of change that a row stands for. A result always takes the kind of its input."""

    INSERT = 0
    UPDATE_BEFORE = 1
    UPDATE_AFTER = 2
    DELETE = 3

    def __str__(self) -> str:
        return ("+I", "-U", "+U", "-D")[self.value]


class Row:
    """Values by position, ``Row(1, "a")``, or by name, ``Row(num=1, label="a")``."""

    # The attribute names are PyFlink's, so that one piece of code reads and builds either class.
    _values: list[Any]
    _fields: list[str] | None = None
    _row_kind = RowKind.INSERT

    def __init__(self, /, *values: Any, **named: Any) -> None:
        if not named:
            self.__dict__["_values"] = [*values]
        elif values:
            raise ValueError("Give a Row its values by position or by name, not both.")
        else:
            self.__dict__.update(_values=[*named.values()], _fields=[*named])

    @staticmethod
    def of_kind(row_kind: RowKind, *values: Any, **named: Any) -> Row:
        row = Row(*values, **named)
        row.set_row_kind(row_kind)
        return row

    def get_row_kind(self) -> RowKind:
        return self._row_kind

    def set_row_kind(self, row_kind: RowKind) -> None:
        self._row_kind = row_kind

    def set_field_names(self, field_names: Sequence[str]) -> None:
        self._fields = list(field_names)

    def get_fields_by_names(self, names: Sequence[str]) -> list[Any]:
        return self._values if self._fields is None else [self[name] for name in names]

    def as_dict(self, recursive: bool = False) -> dict[str, Any]:
        if self._fields is None:
            raise TypeError("This Row has no field names.")
        return dict(zip(self._fields, map(_plain, self._values) if recursive else self._values))

    def _position(self, key: Any) -> Any:
        if not isinstance(key, str):
            return key
        if self._fields is None or key not in self._fields:
            raise ValueError(f"{self!r} has no field {key!r}")
        return self._fields.index(key)

    def __getitem__(self, key: int | slice | str) -> Any:
        return self._values[self._position(key)]

    def __setitem__(self, key: int | slice | str, value: Any) -> None:
        self._values[self._position(key)] = value

    def __getattr__(self, name: str) -> Any:
        fields = self._fields
        if fields is None or name not in fields:
            raise AttributeError(f"The Row has no field {name!r}")
        return self._values[fields.index(name)]

    def __setattr__(self, name: str, value: Any) -> None:
        if self._fields is not None and name in self._fields:
            self[name] = value
        elif name.startswith("_") or type(self) is not Row:
            super().__setattr__(name, value)
        else:
            raise AttributeError(f"The Row has no field {name!r}")

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"A Row cannot lose the field {name!r}. Set it to None.")

    def __copy__(self) -> Row:
        return rebuild_row(self._fields, self._values, self._row_kind)

    def __call__(self, *values: Any) -> Row:
        """Uses this row's values as field names: ``Row("num", "label")(1, "a")``."""
        if len(values) > len(self):
            raise ValueError(f"{len(values)} values are too many for the fields {self._values}")
        return rebuild_row(self._values, values, self._row_kind)

    def __contains__(self, item: object) -> bool:
        return item in (self._values if self._fields is None else self._fields)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Row) or self._row_kind is not other._row_kind:
            return False
        if self._fields is None or other._fields is None:
            return self._fields is other._fields and self._values == other._values
        return self.as_dict() == other.as_dict()

    def __hash__(self) -> int:
        return hash(tuple(self._values) if self._fields is None else frozenset(self.as_dict().items()))

    def __repr__(self) -> str:
        if self._fields is None:
            return f"<Row({', '.join(map(repr, self._values))})>"
        return f"Row({', '.join(f'{name}={value!r}' for name, value in self.as_dict().items())})"


def rebuild_row(fields: Sequence[str] | None, values: Sequence[Any], kind: RowKind | None = None) -> Row:
    row = Row.of_kind(kind or RowKind.INSERT, *values)
    if fields is not None:
        row.set_field_names(fields)
    return row


def _plain(value: Any) -> Any:
    if isinstance(value, Row):
        return value.as_dict(recursive=True)
    if isinstance(value, list):
        return [_plain(element) for element in value]
    if isinstance(value, dict):
        return {key: _plain(element) for key, element in value.items()}
    return value
