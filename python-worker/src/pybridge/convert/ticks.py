"""Moments and durations as counts of a unit, from every class that holds one."""

from __future__ import annotations

from datetime import date, datetime, timedelta
from typing import Any

import numpy as np

from pybridge.convert.buffers import NDArray

EPOCH = datetime(1970, 1, 1)
MICROSECOND = timedelta(microseconds=1)
DAY = 86_400 * 10**9
# Of NumPy's units that have a fixed length.
NANOS = {"W": 7 * DAY, "D": DAY, "h": DAY // 24, "m": 60 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_PER_NANO = {"ps": 10**3, "fs": 10**6, "as": 10**9}
FIRST_DAY, LAST_DAY = date.min.toordinal() - EPOCH.toordinal(), date.max.toordinal() - EPOCH.toordinal()
# Flink also has the year 0.
FLINK_YEARS = range((FIRST_DAY - 366) * DAY, (LAST_DAY + 1) * DAY)


class Nanos(int):
    """A time that has been read. A bare int from a function is no time."""

    __slots__ = ()


def numpy_nanos(value: Any) -> int | None:
    """Of a datetime64 or a timedelta64. None for a duration in months or years, or in no unit."""
    unit, count = np.datetime_data(value.dtype)
    ticks = int(value.astype(np.int64)) * count
    if unit in ("Y", "M") and value.dtype.kind == "M":
        # NumPy would wrap a year that is far out of range around.
        return numpy_nanos(value.astype("M8[D]")) if abs(ticks) < 10**6 else ticks * 28 * DAY
    if unit in _PER_NANO:
        return ticks // _PER_NANO[unit]
    return ticks * NANOS[unit] if unit in NANOS else None


def clock_nanos(value: Any) -> int | None:
    """What the clock of a datetime or datetime64 shows, whatever its zone. None for another value."""
    if isinstance(value, np.datetime64):
        return numpy_nanos(value)
    if not isinstance(value, datetime):
        return None
    if hasattr(value, "to_datetime64"):  # A pandas Timestamp has more years than its base class.
        timestamp: Any = value
        return numpy_nanos(timestamp.tz_localize(None).to_datetime64())
    clock = datetime.combine(datetime.date(value), datetime.time(value))
    return (clock - EPOCH) // MICROSECOND * 1000 + int(getattr(value, "nanosecond", 0))


def rescaled(values: NDArray, kind: str, unit: str, allowed: range) -> tuple[NDArray, NDArray] | None:
    """The whole units in each of NumPy's times, and the nanoseconds left over. None unless all are allowed."""
    own, count = np.datetime_data(values.dtype) if values.dtype.kind == kind else ("", 0)
    if own not in NANOS or count != 1:
        return None
    ticks, given, wanted = values.astype(np.int64), NANOS[own], NANOS[unit]
    if int(ticks.min()) * given not in allowed or int(ticks.max()) * given not in allowed:
        return None
    if given % wanted == 0:
        return (ticks if given == wanted else ticks * (given // wanted)), np.zeros(1, np.int64)
    whole, rest = np.divmod(ticks, wanted // given)
    return whole, rest * given


def require_python_years(moments: NDArray) -> None:
    for extreme in (moments.min(), moments.max()) if len(moments) else ():
        if not FIRST_DAY <= extreme.astype("M8[D]").astype(np.int64) <= LAST_DAY:
            raise OverflowError(f"An argument is {extreme}, but Python's years are 1 to 9999.")
