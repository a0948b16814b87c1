"""Whole columns between Arrow and Python, NumPy or pandas. One codec per SQL type."""

from __future__ import annotations

from collections.abc import Callable

from pybridge.convert.codec import Codec, Settings
from pybridge.convert.containers import ArrayCodec, MapCodec
from pybridge.convert.numbers import BooleanCodec, DecimalCodec, FloatCodec, IntegerCodec, NullCodec
from pybridge.convert.rows import RowCodec
from pybridge.convert.temporal import DateCodec, DurationCodec, TimeCodec
from pybridge.convert.text import BytesCodec, StringCodec
from pybridge.convert.timestamps import TimestampCodec
from pybridge.datatypes import DAY_TIME, YEAR_MONTH, DataType, DataTypes

_ATOMIC: dict[str, Callable[[DataType, Settings], Codec]] = {
    "NULL": NullCodec,
    "BOOLEAN": BooleanCodec,
    **dict.fromkeys(("TINYINT", "SMALLINT", "INT", "BIGINT", YEAR_MONTH), IntegerCodec),
    **dict.fromkeys(("FLOAT", "DOUBLE"), FloatCodec),
    "DECIMAL": DecimalCodec,
    **dict.fromkeys(("CHAR", "VARCHAR"), StringCodec),
    **dict.fromkeys(("BINARY", "VARBINARY"), BytesCodec),
    "DATE": DateCodec,
    "TIME": TimeCodec,
    **dict.fromkeys(("TIMESTAMP", "TIMESTAMP_LTZ"), TimestampCodec),
    DAY_TIME: DurationCodec,
}


def codec_for(data_type: DataType, settings: Settings) -> Codec:
    if data_type.root in _ATOMIC:
        return _ATOMIC[data_type.root](data_type, settings)
    children = [codec_for(child, settings) for child in data_type.children]
    if data_type.root == "ROW":
        return RowCodec(data_type, settings, children)
    if data_type.root == "ARRAY":
        return ArrayCodec(data_type, settings, children[0])
    if data_type.root == "MULTISET":
        children.append(codec_for(DataTypes.INT().not_null(), settings))
    return MapCodec(data_type, settings, *children)
