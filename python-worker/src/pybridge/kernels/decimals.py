"""Gives decimal arithmetic the digits that a function's types need."""

from __future__ import annotations

import decimal
from collections.abc import Iterable

from pybridge.datatypes import DataType

_PYTHONS_DIGITS = 28
# The product of two of SQL's widest decimals, and a carry.
_WIDE_DIGITS = 77


def widen_context(context: decimal.Context, types: Iterable[DataType]) -> None:
    """Python would round ``x + 1`` to 28 digits. A precision that the user has chosen stays."""
    if context.prec == _PYTHONS_DIGITS and any(map(_is_wide, types)):
        context.prec = _WIDE_DIGITS


def _is_wide(data_type: DataType) -> bool:
    if data_type.root == "DECIMAL":
        return data_type.parameters[0] > _PYTHONS_DIGITS
    return any(map(_is_wide, data_type.children))
