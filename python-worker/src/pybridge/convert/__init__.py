"""Whole columns between Arrow and Python, NumPy or pandas. One codec per SQL type."""

from __future__ import annotations

from collections.abc import Callable

from pybridge.convert import nested, numbers, temporal, text
from pybridge.convert.codec import Codec, Settings
from pybridge.datatypes import DAY_TIME, YEAR_MONTH, DataType, DataTypes

_ATOMIC: dict[str, Callable[[DataType, Settings], Codec]] = {
    "NULL": numbers.NullCodec,
    "BOOLEAN": numbers.BooleanCodec,
    **dict.fromkeys(("TINYINT", "SMALLINT", "INT", "BIGINT", YEAR_MONTH), numbers.IntegerCodec),
    **dict.fromkeys(("FLOAT", "DOUBLE"), numbers.FloatCodec),
    "DECIMAL": numbers.DecimalCodec,
    **dict.fromkeys(("CHAR", "VARCHAR"), text.StringCodec),
    **dict.fromkeys(("BINARY", "VARBINARY"), text.BytesCodec),
    "DATE": temporal.DateCodec,
    "TIME": temporal.TimeCodec,
    "TIMESTAMP": temporal.TimestampCodec,
    "TIMESTAMP_LTZ": temporal.InstantCodec,
    DAY_TIME: temporal.DurationCodec,
}


def codec_for(data_type: DataType, settings: Settings) -> Codec:
    if data_type.root in _ATOMIC:
        return _ATOMIC[data_type.root](data_type, settings)
    children = [codec_for(child, settings) for child in data_type.children]
    if data_type.root == "ROW":
        return nested.RowCodec(data_type, settings, children)
    if data_type.root == "ARRAY":
        return nested.ArrayCodec(data_type, settings, children[0])
    if data_type.root == "MULTISET":
        children.append(codec_for(DataTypes.INT().not_null(), settings))
    return nested.MapCodec(data_type, settings, *children)
