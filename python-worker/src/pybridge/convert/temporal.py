"""Dates, times of day and day-time intervals."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa

import pybridge.convert.ticks as ticks
from pybridge.convert.buffers import Budget, NDArray, Storage, bits, packed, view
from pybridge.convert.codec import FixedWidthCodec
from pybridge.convert.ticks import DAY, EPOCH, MICROSECOND, Nanos

_MILLISECOND = timedelta(milliseconds=1)
_PYTHON_DURATIONS = range(timedelta.min.days * DAY, (timedelta.max.days + 1) * DAY)


def with_nat(times: NDArray, array: pa.Array) -> NDArray:
    if array.null_count:
        times[~bits(array, 0)] = "NaT"
    return times


class DateCodec(FixedWidthCodec):
    arrow = pa.date32()
    filler = EPOCH.date()
    plain = date
    pyarrow_is_exact = True

    def to_numpy(self, array: pa.Array, exact: bool) -> NDArray:
        days = view(array, "i").astype("M8[D]")
        ticks.require_python_years(days)
        return with_nat(days, array).astype(object)

    def to_python(self, array: pa.Array) -> list[Any]:
        return self.to_numpy(array, False).tolist()  # type: ignore[no-any-return]

    def _fit(self, value: Any) -> Any:
        nanos = value if type(value) is Nanos else ticks.clock_nanos(value)
        if nanos is None:
            if not isinstance(value, date):
                raise self.misfit(value, "return a datetime.date")
            nanos = (date.toordinal(value) - EPOCH.toordinal()) * DAY
        if nanos % DAY:
            raise self.misfit(value, "its time of day would be lost; return its .date()")
        if int(nanos) not in ticks.FLINK_YEARS:
            raise self.misfit(value, "it is out of range")
        return Nanos(nanos)

    def _numbers(self, values: Sequence[Any]) -> NDArray:
        return packed("i", list(map(date.toordinal, values))) - EPOCH.toordinal()

    def _fitted(self, values: Sequence[Any], budget: Budget) -> Storage:
        return self._storage(packed("i", [nanos // DAY for nanos in values]), budget)

    def _accepted(self, values: NDArray) -> NDArray | None:
        parts = ticks.rescaled(values, "M", "D", ticks.FLINK_YEARS)
        return None if parts is None or parts[1].any() else parts[0].astype("i")


class TimeCodec(FixedWidthCodec):
    arrow = pa.time32("ms")
    filler = time()
    plain = time
    pyarrow_is_exact = True

    def _values(self, array: pa.Array) -> list[Any]:
        return list(map(datetime.time, view(array, "i").astype("M8[ms]").tolist()))

    def _fit(self, value: Any) -> Any:
        if not isinstance(value, time):
            raise self.misfit(value, "return a datetime.time")
        return time(value.hour, value.minute, value.second, value.microsecond)

    def _numbers(self, values: Sequence[Any]) -> NDArray:
        return packed("i", [(t.hour * 3600 + t.minute * 60 + t.second) * 1000 + t.microsecond // 1000 for t in values])

    def _from_arrow(self, array: pa.Array, budget: Budget) -> pa.Array | None:
        if array.type != self.arrow:
            return None
        return array if view(array, "I").max() < DAY // 10**6 else None


class DurationCodec(FixedWidthCodec):
    arrow = pa.duration("ms")
    filler = timedelta()
    plain = timedelta

    def to_numpy(self, array: pa.Array, exact: bool) -> NDArray:
        return with_nat(view(array, "m8[ms]").copy(), array)

    def _values(self, array: pa.Array) -> list[Any]:
        millis = view(array, "q")
        for extreme in (int(millis.min()), int(millis.max())):
            if extreme * 10**6 not in _PYTHON_DURATIONS:
                raise OverflowError(f"An argument is {extreme} ms, which is too long for a timedelta.")
        return millis.view("m8[ms]").tolist()  # type: ignore[no-any-return]

    def _fit(self, value: Any) -> Any:
        if type(value) is Nanos:
            return value
        # A pandas Timedelta has a wider range than its base class.
        exact = value.to_timedelta64() if hasattr(value, "to_timedelta64") else value
        if isinstance(exact, timedelta):
            nanos: int | None = timedelta.__floordiv__(exact, MICROSECOND) * 1000
        else:
            nanos = ticks.numpy_nanos(exact) if isinstance(exact, np.timedelta64) else None
        if nanos is None:
            raise self.misfit(value, "return a datetime.timedelta")
        if nanos not in _PYTHON_DURATIONS:
            raise self.misfit(value, "it is out of range")
        return Nanos(nanos)

    def _numbers(self, values: Sequence[Any]) -> NDArray:
        return packed("q", list(map(operator.floordiv, values, repeat(_MILLISECOND))))

    def _fitted(self, values: Sequence[Any], budget: Budget) -> Storage:
        return self._storage(packed("q", [nanos // 10**6 for nanos in values]), budget)

    def _accepted(self, values: NDArray) -> NDArray | None:
        parts = ticks.rescaled(values, "m", "ms", _PYTHON_DURATIONS)
        return None if parts is None else parts[0]
