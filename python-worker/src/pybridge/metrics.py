"""Metrics that a function reports to Flink."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable
from typing import NamedTuple, Optional, TypeVar, Union

_Scope = tuple[tuple[str, "str | None"], ...]
N = TypeVar("N", int, float)
M = TypeVar("M", bound="Metric")


class Reading(NamedTuple):
    """A metric's present value. That of a distribution is its count, and that of a meter has a span of time."""

    kind: str
    value: Union[int, float]
    seconds: Optional[int] = None
    sum: Optional[float] = None
    min: Optional[float] = None
    max: Optional[float] = None


class Metric:
    def report(self) -> Reading | None:
        raise NotImplementedError


def _finite(number: N) -> N:
    if not math.isfinite(number):
        raise ValueError(f"A metric takes finite numbers, not {number!r}.")
    return number


class Counter(Metric):
    def __init__(self) -> None:
        self._count = 0

    def inc(self, n: int = 1) -> None:
        self._count += n if type(n) is int else _finite(n)

    def dec(self, n: int = 1) -> None:
        self._count -= n if type(n) is int else _finite(n)

    def get_count(self) -> int:
        return self._count

    def report(self) -> Reading:
        return Reading("counter", int(self._count))


class Meter(Metric):
    def __init__(self, seconds: int) -> None:
        self._count = 0
        self._seconds = seconds

    def mark_event(self, value: int = 1) -> None:
        self._count += value if type(value) is int else _finite(value)

    def get_count(self) -> int:
        return self._count

    def report(self) -> Reading:
        return Reading("meter", int(self._count), self._seconds)


class Distribution(Metric):
    def __init__(self) -> None:
        self._count = 0
        self._sum = 0.0
        self._min = math.inf
        self._max = -math.inf

    def update(self, value: float) -> None:
        value = _finite(float(value))
        self._sum += value
        self._min = min(self._min, value)
        self._max = max(self._max, value)
        self._count += 1

    def report(self) -> Reading | None:
        return Reading("distribution", self._count, None, self._sum, self._min, self._max) if self._count else None


class _Gauge(Metric):
    def __init__(self, name: str, read: Callable[[], float]) -> None:
        self._name = name
        self._read = read
        self._warned = False

    def report(self) -> Reading | None:
        try:
            value = self._read()
            return Reading("gauge", int(value) if hasattr(value, "__index__") else float(value))
        except Exception:
            if not self._warned:
                logging.getLogger(__name__).warning("Cannot read the gauge %r.", self._name, exc_info=True)
            self._warned = True
            return None


class MetricGroup:
    """A named scope of metrics. Asking twice for one name gives the same metric."""

    def __init__(self) -> None:
        self._scope: _Scope = ()
        self._metrics: dict[tuple[_Scope, str], Metric] = {}

    def add_group(self, name: str, extra: str | None = None) -> MetricGroup:
        group = MetricGroup()
        group._scope = (*self._scope, (str(name), None if extra is None else str(extra)))
        group._metrics = self._metrics
        return group

    def counter(self, name: str) -> Counter:
        return self._register(name, Counter())

    def meter(self, name: str, time_span_in_seconds: int = 60) -> Meter:
        return self._register(name, Meter(time_span_in_seconds))

    def distribution(self, name: str) -> Distribution:
        return self._register(name, Distribution())

    def gauge(self, name: str, obj: Callable[[], float]) -> None:
        """Registers a callable that another thread reads about once a second."""
        self._register(name, _Gauge(name, obj))

    def report(self) -> dict[tuple[_Scope, str], Reading]:
        """The present value of every metric under the root of this group."""
        return {key: reading for key, metric in self._metrics.copy().items() if (reading := metric.report())}

    def _register(self, name: str, metric: M) -> M:
        known = self._metrics.setdefault((self._scope, name), metric)
        if type(known) is not type(metric):
            raise ValueError(f"The metric {name!r} is already registered as another kind.")
        return known
