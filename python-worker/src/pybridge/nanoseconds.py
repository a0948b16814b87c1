"""The Python value of a timestamp that has digits beyond the microsecond."""

from __future__ import annotations

import operator
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any


def _comparison(compare: Callable[[Any, Any], bool]) -> Callable[[NanoDatetime, Any], Any]:
    def method(self: NanoDatetime, other: Any) -> Any:
        if not isinstance(other, datetime):
            return NotImplemented
        return compare((_plain(self), self.nanosecond), (_plain(other), getattr(other, "nanosecond", 0)))

    return method


class NanoDatetime(datetime):
    """A ``datetime`` whose ``nanosecond``, from 0 to 999, survives shifts, copies and changes of zone."""

    nanosecond = 0

    __eq__ = _comparison(operator.eq)
    __ne__ = _comparison(operator.ne)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)

    def __hash__(self) -> int:
        return hash(_plain(self)) ^ self.nanosecond

    def __add__(self, other: timedelta) -> Any:
        return self._kept(_plain(self) + other)

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        return self._kept(_plain(self) - other)

    def astimezone(self, tz: Any = None) -> Any:
        return self._kept(_plain(self).astimezone(tz))

    def replace(self, *args: Any, **fields: Any) -> Any:
        """Setting ``microsecond`` sets the whole fraction, as code that rounds a time down expects."""
        changed = _plain(self).replace(*args, **fields)
        return changed if "microsecond" in fields or len(args) > 6 else self._kept(changed)

    __replace__ = replace

    def isoformat(self, sep: str = "T", timespec: str = "auto") -> str:
        if timespec != "auto":
            return super().isoformat(sep, timespec)
        text = super().isoformat(sep, "microseconds")
        return f"{text[:26]}{self.nanosecond:03}{text[26:]}"

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, nanosecond={self.nanosecond})"

    def __reduce_ex__(self, protocol: Any) -> Any:
        return with_nanoseconds, (_plain(self), self.nanosecond)

    def _kept(self, value: Any) -> Any:
        return with_nanoseconds(value, self.nanosecond) if type(value) is datetime else value


def with_nanoseconds(moment: datetime, nanosecond: int) -> datetime:
    if not nanosecond:
        return moment
    precise = NanoDatetime.combine(moment.date(), moment.timetz())
    precise.nanosecond = nanosecond
    return precise


def _plain(moment: datetime) -> datetime:
    return datetime.combine(datetime.date(moment), datetime.timetz(moment))
