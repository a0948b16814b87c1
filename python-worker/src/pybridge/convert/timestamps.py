"""TIMESTAMP and TIMESTAMP_LTZ."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone, tzinfo
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa

import pybridge.convert.ticks as ticks
from pybridge.convert.buffers import Budget, NDArray, Storage, build, packed, presence, view, with_nulls
from pybridge.convert.codec import FixedWidthCodec, Settings
from pybridge.convert.temporal import with_nat
from pybridge.convert.ticks import DAY, EPOCH, MICROSECOND, NANOS, Nanos
from pybridge.datatypes import DataType
from pybridge.nanoseconds import with_nanoseconds
from pybridge.zones import zone_named

# An instant in the last of Flink's years, somewhere, may be a day later in UTC.
_YEARS = range(ticks.FLINK_YEARS.start, ticks.FLINK_YEARS.stop + DAY)


class TimestampCodec(FixedWidthCodec):
    """With a ``zone``, arguments are in that zone, and so is a result that names none.

    Above precision 6, the wire has two numbers per value, the microseconds and the nanoseconds beyond them,
    because one count of nanoseconds spans only the years 1677 to 2262.
    """

    plain = datetime

    def __init__(self, data_type: DataType, settings: Settings) -> None:
        super().__init__(data_type, settings)
        self.zone: tzinfo | None = zone_named(settings.zone) if data_type.root == "TIMESTAMP_LTZ" else None
        self.filler = EPOCH.replace(tzinfo=self.zone and timezone.utc)
        precision = data_type.parameters[0]
        self._has_nanos = precision > 6
        self._unit = "ms" if precision <= 3 else "us"
        self._zone_name = None if self.zone is None else "UTC" if self.zone is timezone.utc else settings.zone
        self.arrow = pa.binary(16) if self._has_nanos else pa.timestamp(self._unit, self._zone_name)

    def to_utc(self, array: pa.Array) -> NDArray:
        """NumPy's times, which have no zone, in the unit that pandas functions see."""
        times = self._nanoseconds(array).view("M8[ns]") if self._has_nanos else self._moments(array).copy()
        return with_nat(times.astype("M8[s]") if self.type.parameters == (0,) else times, array)

    def to_numpy(self, array: pa.Array, exact: bool) -> NDArray:
        return super().to_numpy(array, exact) if self.zone else self.to_utc(array)

    def to_objects(self, array: pa.Array, exact: bool) -> list[Any]:
        if not self._has_nanos:
            return self.to_python(array)
        import pandas as pd

        return with_nulls([pd.Timestamp(nanos, tz=self.zone) for nanos in self._nanoseconds(array).tolist()], array)

    def to_arrow(self, array: pa.Array) -> pa.Array:
        if not self._has_nanos:
            return array
        return build(
            pa.timestamp("ns", self._zone_name), len(array), presence(array), Storage([self._nanoseconds(array)])
        )

    def from_utc(self, values: NDArray, budget: Budget) -> pa.Array:
        """Checks NumPy's times as instants."""
        return self._in_utc.from_numpy(values, None, budget).view(self.arrow)

    @functools.cached_property
    def _in_utc(self) -> TimestampCodec:
        return TimestampCodec(self.type, Settings("UTC"))

    def _moments(self, array: pa.Array) -> NDArray:
        return (view(array, "2q")[:, 0] if self._has_nanos else view(array, "q")).view(f"M8[{self._unit}]")

    def _nanoseconds(self, array: pa.Array) -> NDArray:
        micros, rest = view(array, "2q").T
        nanos = micros * 1000 + rest
        wrapped = (nanos // 1000 != micros) | (nanos == -(2**63))
        if wrapped.any():
            raise OverflowError(
                f"The {self.type.nullable()} value {self._moments(array)[wrapped][0]} cannot be passed to a vectorized "
                f"function, where nanoseconds span only the years 1677 to 2262. Cast it to {self.type.root}(6)."
            )
        return nanos

    def _values(self, array: pa.Array) -> list[Any]:
        moments = self._moments(array)
        ticks.require_python_years(moments)
        if self.zone is None:
            values: list[Any] = moments.tolist()
        else:
            deltas = (moments - np.datetime64(0, "ms")).tolist()
            values = list(map(self.zone.fromutc, map(EPOCH.replace(tzinfo=self.zone).__add__, deltas)))
        if self._has_nanos and (rest := view(array, "2q")[:, 1]).any():
            return list(map(with_nanoseconds, values, rest.tolist()))
        return values

    def _fit(self, value: Any) -> Any:
        if type(value) is Nanos:
            return value
        nanos = ticks.clock_nanos(value)
        if nanos is None:
            raise self.misfit(value, "return a datetime.datetime")
        if self.zone is not None and nanos in _YEARS:
            nanos -= self._offset(value, nanos, self.zone) // MICROSECOND * 1000
        if nanos not in _YEARS:
            raise self.misfit(value, "it is out of range")
        return Nanos(nanos)

    def _offset(self, value: Any, clock: int, zone: tzinfo) -> timedelta:
        own = value.utcoffset() if isinstance(value, datetime) else None
        if own is not None:
            return own
        nearest = min(max(clock, ticks.FIRST_DAY * DAY), (ticks.LAST_DAY + 1) * DAY - 1)
        moment = (EPOCH + nearest // 1000 * MICROSECOND).replace(fold=getattr(value, "fold", 0))
        return zone.utcoffset(moment) or timedelta()

    def _numbers(self, values: Sequence[Any]) -> NDArray:
        unit = NANOS[self._unit] // 1000 * MICROSECOND
        deltas = map(datetime.__sub__, values, repeat(self.filler))
        return self._words(packed("q", list(map(operator.floordiv, deltas, repeat(unit)))), 0)

    def _fitted(self, values: Sequence[Any], budget: Budget) -> Storage:
        unit = NANOS[self._unit]
        whole, rest = packed("q", [nanos // unit for nanos in values]), packed("q", [nanos % unit for nanos in values])
        return self._storage(self._words(whole, rest), budget)

    def _accepted(self, values: NDArray) -> NDArray | None:
        parts = ticks.rescaled(values, "M", self._unit, _YEARS) if self.zone in (None, timezone.utc) else None
        return None if parts is None else self._words(*parts)

    def _words(self, whole: NDArray, rest: Any) -> NDArray:
        return np.stack(np.broadcast_arrays(whole, rest), axis=1) if self._has_nanos else whole

    def _from_arrow(self, array: pa.Array, budget: Budget) -> pa.Array | None:
        if pa.types.is_date(array.type) and array.null_count < len(array):
            raise self.misfit(array.drop_null()[0], "return a datetime.datetime")
        if self.zone is None or not getattr(array.type, "tz", None):
            return super()._from_arrow(array, budget)
        return self._in_utc.from_arrow(array.view(pa.timestamp(array.type.unit)), budget).view(self.arrow)
