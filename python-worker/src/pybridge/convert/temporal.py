"""Dates, times, timestamps and day-time intervals."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa

from pybridge.convert.codec import Budget, NDArray, Settings, bits, packed, presence, view, with_nulls
from pybridge.convert.numbers import NumberCodec
from pybridge.datatypes import DataType

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=timezone.utc)
_MICROSECOND = timedelta(microseconds=1)
_NANOS = {"D": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
# Flink's years are 0 to 9999, and Python's 1 to 9999.
_FIRST_DAY, _LAST_DAY = date.min.toordinal() - _EPOCH.toordinal(), date.max.toordinal() - _EPOCH.toordinal()


def session_zone(name: str) -> tzinfo:
    """A region such as Europe/Berlin, UTC, or an offset such as +08:00."""
    if name in ("UTC", "Z"):
        return timezone.utc
    if name[0] in "+-":
        return timezone(datetime.strptime(name, "%z").utcoffset() or timedelta())
    import zoneinfo

    return zoneinfo.ZoneInfo(name)


def _require_python_years(moments: NDArray) -> None:
    for extreme in (moments.min(), moments.max()):
        if not _FIRST_DAY <= extreme.astype("M8[D]").astype(np.int64) <= _LAST_DAY:
            raise OverflowError(f"An argument is {extreme}, but Python's years are 1 to 9999.")


class _TickCodec(NumberCodec):
    """A count of ``unit``: since 1970 where NumPy's ``kind`` is M, or a duration where it is m."""

    code = "q"
    unit: str
    kind = "M"

    def _ticks(self, array: pa.Array) -> NDArray:
        return view(array, self.code).astype(f"{self.kind}8[{self.unit}]")

    def _nanos(self, value: Any) -> int:
        """Nanoseconds for one of Python's or pandas' values."""
        raise NotImplementedError

    def _number(self, value: Any) -> Any:
        if isinstance(value, np.generic) and value.dtype.kind == self.kind:
            unit = np.datetime_data(str(value.dtype))[0]
            unit = unit if unit in _NANOS else "s"
            nanos = int(value.astype(f"{self.kind}8[{unit}]").astype(np.int64)) * _NANOS[unit]
            nanos = self._from_clock(nanos)
        else:
            nanos = self._nanos(value)
        ticks, rest = divmod(nanos, _NANOS[self.unit])
        if rest and self.unit == "D":
            raise self.misfit(value, "its time of day would be lost; return its .date()")
        if not -(2**63) < ticks < 2**63 or not self._in_range(ticks):
            raise self.misfit(value, "it is out of range")
        return ticks

    def _from_clock(self, nanos: int) -> int:
        return nanos

    def _in_range(self, ticks: int) -> bool:
        day = ticks * _NANOS[self.unit] // _NANOS["D"]
        return self.kind == "m" or _FIRST_DAY - 366 <= day <= _LAST_DAY + 1

    def _accepted(self, values: NDArray) -> NDArray | None:
        unit = np.datetime_data(values.dtype)[0] if values.dtype.kind == self.kind else None
        if unit not in _NANOS:
            return None
        ticks, given, wanted = values.astype(np.int64), _NANOS[unit], _NANOS[self.unit]
        extremes = [int(extreme) * given // wanted for extreme in (ticks.min(), ticks.max())]
        if not all(abs(extreme) < 2**63 and self._in_range(extreme) for extreme in extremes):
            return None
        if given >= wanted:
            return (ticks * (given // wanted)).astype(self.code, copy=False)
        ticks, rest = np.divmod(ticks, wanted // given)
        return None if self.unit == "D" and rest.any() else ticks.astype(self.code, copy=False)

    def _from_arrow(self, array: pa.Array, budget: Budget) -> pa.Array | None:
        if array.type == self.arrow:
            return array
        naive = pa.types.is_timestamp(array.type) and array.type.tz is None
        if naive or pa.types.is_duration(array.type):
            ticks = view(array, f"{'M' if naive else 'm'}8[{array.type.unit}]")
            return self.from_numpy(ticks, presence(array), budget)
        return None

    def to_numpy(self, array: pa.Array, exact: bool) -> NDArray:
        ticks = self._ticks(array)
        if array.null_count:
            ticks[~bits(array, 0)] = "NaT"
        return ticks

    def _divided(self, deltas: Iterable[Any]) -> NDArray:
        if self.unit == "ns":
            raise ValueError
        unit = timedelta(microseconds=_NANOS[self.unit] // 1000)
        return packed("q", list(map(operator.floordiv, deltas, repeat(unit))))


class DateCodec(_TickCodec):
    arrow = pa.date32()
    code = "i"
    unit = "D"
    filler = _EPOCH.date()
    plain = date
    pyarrow_is_exact = True

    def to_numpy(self, array: pa.Array, exact: bool) -> NDArray:
        if len(array):
            _require_python_years(self._ticks(array))
        return super().to_numpy(array, exact).astype(object)

    def to_python(self, array: pa.Array) -> list[Any]:
        return self.to_numpy(array, False).tolist()  # type: ignore[no-any-return]

    def _numbers(self, values: Sequence[Any]) -> NDArray:
        if set(map(type, values)) - {date}:
            raise TypeError
        return packed("i", list(map(date.toordinal, values))) - _EPOCH.toordinal()

    def _nanos(self, value: Any) -> int:
        if isinstance(value, datetime):
            return _clock_nanos(value)
        if isinstance(value, date):
            return (value.toordinal() - _EPOCH.toordinal()) * _NANOS["D"]
        raise self.misfit(value, "return a datetime.date")


class TimeCodec(NumberCodec):
    arrow = pa.time32("ms")
    code = "i"
    filler = time()
    plain = time
    pyarrow_is_exact = True

    def _values(self, array: pa.Array) -> list[Any]:
        return list(map(datetime.time, view(array, "i").astype("M8[ms]").tolist()))

    def _numbers(self, values: Sequence[Any]) -> NDArray:
        if set(map(type, values)) - {time}:
            raise TypeError
        return packed("i", list(map(_millis_of_day, values)))

    def _number(self, value: Any) -> Any:
        if isinstance(value, time):
            return _millis_of_day(value)
        raise self.misfit(value, "return a datetime.time")


def _millis_of_day(value: time) -> int:
    return value.hour * 3_600_000 + value.minute * 60_000 + value.second * 1000 + value.microsecond // 1000


def _clock_nanos(value: datetime) -> int:
    """What the clock shows, whatever the zone, with the nanoseconds of a pandas Timestamp."""
    clock = datetime.combine(value.date(), value.time())
    return (clock - _EPOCH) // _MICROSECOND * 1000 + int(getattr(value, "nanosecond", 0))


class TimestampCodec(_TickCodec):
    filler = _EPOCH
    plain = datetime

    def __init__(self, data_type: DataType, settings: Settings) -> None:
        super().__init__(data_type, settings)
        precision = data_type.parameters[0]
        self.unit = "ms" if precision <= 3 else "us" if precision <= 6 else "ns"
        self.arrow = pa.timestamp(self.unit)

    def to_numpy(self, array: pa.Array, exact: bool) -> NDArray:
        ticks = super().to_numpy(array, exact)
        whole_seconds = self.type.parameters == (0,) and not (view(array, "q") % 1000).any()
        return ticks.astype("M8[s]") if whole_seconds else ticks

    def to_objects(self, array: pa.Array, exact: bool) -> list[Any]:
        if self.unit != "ns":
            return self.to_python(array)
        import pandas as pd

        zone = self.settings.zone if self.type.root == "TIMESTAMP_LTZ" else None
        return with_nulls([pd.Timestamp(nanos, tz=zone) for nanos in view(array, "q").tolist()], array)

    def _microseconds(self, array: pa.Array) -> NDArray:
        moments = self._ticks(array)
        if self.unit == "ns":
            return (moments.view(np.int64) // 1000).view("M8[us]")
        _require_python_years(moments)
        return moments

    def _values(self, array: pa.Array) -> list[Any]:
        return self._microseconds(array).tolist()  # type: ignore[no-any-return]

    def _numbers(self, values: Sequence[Any]) -> NDArray:
        return self._divided(map(datetime.__sub__, values, repeat(self.filler)))

    def _nanos(self, value: Any) -> int:
        if isinstance(value, datetime):
            return _clock_nanos(value)
        raise self.misfit(value, "return a datetime.datetime")


class InstantCodec(TimestampCodec):
    """TIMESTAMP_LTZ. Arguments are in the session zone, and so is a result that names no zone."""

    filler = _UTC_EPOCH

    def __init__(self, data_type: DataType, settings: Settings) -> None:
        super().__init__(data_type, settings)
        offset = settings.zone.utcoffset(None)
        digits = _EPOCH.replace(tzinfo=settings.zone).strftime("%z")
        name = str(settings.zone) if not offset else f"{digits[:3]}:{digits[3:5]}"
        self.arrow = pa.timestamp(self.unit, name)
        self._utc = TimestampCodec(data_type, settings)

    def to_numpy(self, array: pa.Array, exact: bool) -> NDArray:
        # NumPy's times have no zone.
        return NumberCodec.to_numpy(self, array, exact)

    def to_utc(self, array: pa.Array) -> NDArray:
        return self._utc.to_numpy(array, False)

    def from_utc(self, values: NDArray, budget: Budget) -> pa.Array:
        return self._utc.from_numpy(values, None, budget).view(self.arrow)

    def _values(self, array: pa.Array) -> list[Any]:
        zone = self.settings.zone
        deltas = (self._microseconds(array) - np.datetime64(0, "ms")).tolist()
        return list(map(zone.fromutc, map(_EPOCH.replace(tzinfo=zone).__add__, deltas)))

    def _nanos(self, value: Any) -> int:
        clock = super()._nanos(value)
        offset = value.utcoffset()
        if offset is None:
            offset = self.settings.zone.utcoffset(datetime.combine(value.date(), value.time()))
        return clock - int(offset // _MICROSECOND) * 1000

    def _from_clock(self, nanos: int) -> int:
        return self._nanos(_EPOCH + timedelta(microseconds=nanos // 1000)) + nanos % 1000

    def _accepted(self, values: NDArray) -> NDArray | None:
        return super()._accepted(values) if self.settings.zone is timezone.utc else None

    def _from_arrow(self, array: pa.Array, budget: Budget) -> pa.Array | None:
        if pa.types.is_timestamp(array.type) and array.type.tz is not None:
            return self._utc.from_arrow(array.view(pa.timestamp(array.type.unit)), budget).view(self.arrow)
        return super()._from_arrow(array, budget)


class DurationCodec(_TickCodec):
    arrow = pa.duration("ms")
    unit = "ms"
    kind = "m"
    filler = timedelta()
    plain = timedelta

    def _values(self, array: pa.Array) -> list[Any]:
        return self._ticks(array).tolist()  # type: ignore[no-any-return]

    def _numbers(self, values: Sequence[Any]) -> NDArray:
        return self._divided(values)

    def _nanos(self, value: Any) -> int:
        if isinstance(value, timedelta):
            return int(value // _MICROSECOND) * 1000
        raise self.misfit(value, "return a datetime.timedelta")
