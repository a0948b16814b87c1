"""Reads SQL types from their text, and from PyFlink's type objects."""

from __future__ import annotations

import re
from typing import Any, NamedTuple, Union

from pybridge.datatypes import UNLIMITED, DataType, DataTypes, Field, interval

_TOKEN = re.compile(r"`(?:[^`]|``)*`|'(?:[^']|'')*'|[\w$]+|\S")
_SYNONYMS = {"INTEGER": "INT", "DEC": "DECIMAL", "NUMERIC": "DECIMAL"}
_DEFAULTS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(("NULL", "BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DATE"), ()),
    **dict.fromkeys(("CHAR", "BINARY"), (1,)),
    # As in Flink's DDL.
    **dict.fromkeys(("VARCHAR", "VARBINARY"), (UNLIMITED,)),
    "DECIMAL": (10, 0),
    "TIME": (0,),
    "TIMESTAMP": (6,),
    "TIMESTAMP_LTZ": (6,),
}
_INTERVAL_WORDS = ("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", "TO")


TypeLike = Union[DataType, str]


class Signature(NamedTuple):
    """A function's SQL types, as they were declared."""

    is_table: bool
    input_types: list[TypeLike] | None
    result_type: TypeLike


def resolved(data_type: TypeLike) -> DataType:
    return parse_type(data_type) if isinstance(data_type, str) else data_type


def parse_type(text: str) -> DataType:
    parser = _Parser(text)
    result = parser.data_type()
    parser.expect("")
    return result


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = ["", *reversed(_TOKEN.findall(text))]

    def data_type(self) -> DataType:
        result = self._nullability(self._base())
        while self._peek() in ("ARRAY", "MULTISET"):
            result = self._nullability(DataType(self._take().upper(), children=(result,)))
        return result

    def expect(self, *words: str) -> None:
        for word in words:
            if self._peek() != word:
                raise self._error(repr(word) if word else "the end")
            self._take()

    def _base(self) -> DataType:
        root = _SYNONYMS.get(self._peek(), self._peek())
        if root not in (*_DEFAULTS, "STRING", "BYTES", "ROW", "ARRAY", "MULTISET", "MAP", "INTERVAL"):
            raise self._error("a type that Python functions support")
        self._take()
        if root in _DEFAULTS:
            return self._atomic(root)
        if root in ("STRING", "BYTES"):
            return DataType("VARCHAR" if root == "STRING" else "VARBINARY", (UNLIMITED,))
        if root == "ROW":
            return self._row()
        if root == "INTERVAL":
            counts_months = self._peek() in ("YEAR", "MONTH")
            while self._accept(*_INTERVAL_WORDS):
                self._numbers()
            return interval(counts_months)
        self.expect("<")
        children = [self.data_type()]
        if root == "MAP":
            self.expect(",")
            children.append(self.data_type())
        self.expect(">")
        return DataType(root, children=tuple(children))

    def _atomic(self, root: str) -> DataType:
        given = self._numbers()
        if root == "DOUBLE":
            self._accept("PRECISION")
        elif root in ("TIME", "TIMESTAMP") and self._accept("WITHOUT"):
            self.expect("TIME", "ZONE")
        elif root == "TIMESTAMP" and self._accept("WITH"):
            self.expect("LOCAL", "TIME", "ZONE")
            root = "TIMESTAMP_LTZ"
        return DataType(root, given + _DEFAULTS[root][len(given) :])

    def _row(self) -> DataType:
        closing = ")" if self._peek() == "(" else ">"
        self.expect("(" if closing == ")" else "<")
        fields: list[Field] = []
        while not self._accept(closing):
            if fields:
                self.expect(",")
            name = self._take()
            fields.append(Field(name[1:-1].replace("``", "`") if name[:1] == "`" else name, self.data_type()))
            if self._peek().startswith("'"):
                self._take()
        return DataTypes.ROW(fields)

    def _numbers(self) -> tuple[int, ...]:
        numbers: list[int] = []
        while self._accept("," if numbers else "("):
            if not self._peek().isdecimal():
                raise self._error("a number")
            numbers.append(int(self._take()))
        if numbers:
            self.expect(")")
        return tuple(numbers)

    def _nullability(self, data_type: DataType) -> DataType:
        if self._accept("NOT"):
            self.expect("NULL")
            return data_type.not_null()
        self._accept("NULL")
        return data_type

    def _peek(self) -> str:
        return self._tokens[-1].upper()

    def _take(self) -> str:
        return self._tokens.pop() if len(self._tokens) > 1 else ""

    def _accept(self, *words: str) -> bool:
        return self._peek() in words and bool(self._take())

    def _error(self, expected: str) -> ValueError:
        found = repr(self._tokens[-1]) if self._tokens[-1] else "the end"
        return ValueError(f"Cannot read the type {self._text!r}: expected {expected}, found {found}.")


def from_pyflink(source: Any) -> DataType:
    """Converts by class name, so that PyFlink need not be imported."""
    kind = type(source).__name__.removesuffix("Type").upper()
    if kind == "ROW":
        result = DataTypes.ROW(Field(field.name, from_pyflink(field.data_type)) for field in source.fields)
    elif kind == "MAP":
        result = DataTypes.MAP(from_pyflink(source.key_type), from_pyflink(source.value_type))
    elif kind in ("ARRAY", "MULTISET"):
        result = DataType(kind, children=(from_pyflink(source.element_type),))
    elif kind in ("YEARMONTHINTERVAL", "DAYTIMEINTERVAL"):
        result = interval(kind == "YEARMONTHINTERVAL")
    else:
        root = "TIMESTAMP_LTZ" if kind == "LOCALZONEDTIMESTAMP" else kind
        if root not in _DEFAULTS:
            raise TypeError(f"Expected a DataType or the text of a SQL type, but got {source!r}.")
        sizes = (getattr(source, name) for name in ("length", "precision", "scale") if hasattr(source, name))
        result = DataType(root, tuple(sizes))
    return result if source._nullable else result.not_null()
