"""Flink's built-in aggregates, for a query that has them beside a Python one, whose state they share.

They give what Flink's own give. The layout of each accumulator is stored, and is the same as in stock PyFlink.
"""

from __future__ import annotations

import decimal
import operator
import time
from collections.abc import Callable
from typing import Any

from pybridge.datatypes import DataType, DataTypes
from pybridge.views import ListView, MapView

_BITS = {"TINYINT": 8, "SMALLINT": 16, "INT": 32, "BIGINT": 64}
_EXACT = decimal.Context(100, decimal.ROUND_HALF_UP)


class BuiltIn:
    result_type: DataType = DataTypes.BIGINT()

    def __init__(self, *initial: Any) -> None:
        self._initial = initial

    def create_accumulator(self) -> list[Any]:
        return [each() if isinstance(each, type) else each for each in self._initial]

    def get_value(self, accumulator: list[Any]) -> Any:
        return accumulator[0]

    def _typed(self, number: Any) -> Any:
        """In Flink, an integer overflows, and a decimal that is too large is NULL."""
        if number is not None and self.result_type.root in _BITS:
            half = 1 << (_BITS[self.result_type.root] - 1)
            return (number + half) % (2 * half) - half
        if number is not None and self.result_type.root == "DECIMAL":
            precision, scale = self.result_type.parameters
            number = _EXACT.quantize(number, _EXACT.power(10, -scale))
            return number if number.copy_abs() < 10 ** (precision - scale) else None
        return number


class _Count(BuiltIn):
    def accumulate(self, accumulator: list[Any], value: Any = True, *_: Any) -> None:
        accumulator[0] += value is not None

    def retract(self, accumulator: list[Any], value: Any = True, *_: Any) -> None:
        accumulator[0] -= value is not None

    def merge(self, accumulator: list[Any], others: list[list[Any]]) -> None:
        accumulator[0] += sum(other[0] for other in others)


class _Sum(BuiltIn):
    """The total, and in some the number of its terms."""

    def __init__(self, *initial: Any, total: int = 0) -> None:
        super().__init__(*initial)
        self._total = total
        self._terms = 1 - total if len(initial) > 1 else None

    def accumulate(self, accumulator: list[Any], value: Any, terms: int = 1) -> None:
        if value is not None:
            total = accumulator[self._total]
            accumulator[self._total] = value if total is None else total + value
            if self._terms is not None:
                accumulator[self._terms] += terms

    def retract(self, accumulator: list[Any], value: Any) -> None:
        self.accumulate(accumulator, value and -value, -1)

    def merge(self, accumulator: list[Any], others: list[list[Any]]) -> None:
        for other in others:
            self.accumulate(accumulator, other[self._total], 0 if self._terms is None else other[self._terms])

    def get_value(self, accumulator: list[Any]) -> Any:
        return self._typed(accumulator[0]) if self._terms is None or accumulator[1] else None


class _Average(_Sum):
    def get_value(self, accumulator: list[Any]) -> Any:
        terms, total = accumulator
        if not terms:
            return None
        return self._typed(total / terms if isinstance(total, float) else self._quotient(total, terms))

    def _quotient(self, total: Any, terms: int) -> Any:
        exact = _EXACT.divide(total, terms)
        return int(exact) if self.result_type.root in _BITS else exact


class _Choice(BuiltIn):
    """One of the values: a later one, if it ``replaces`` the one so far."""

    def __init__(self, replaces: Callable[[Any, Any], bool], *further: Any) -> None:
        super().__init__(None, *further)
        self._replaces = replaces

    def accumulate(self, accumulator: list[Any], value: Any) -> None:
        if value is not None and (accumulator[0] is None or self._replaces(value, accumulator[0])):
            accumulator[0] = value

    def merge(self, accumulator: list[Any], others: list[list[Any]]) -> None:
        for other in others:
            self.accumulate(accumulator, other[0])


class _CountedChoice(_Choice):
    """With the number of values that are there, and how often each is."""

    def accumulate(self, accumulator: list[Any], value: Any, times: int = 1) -> None:
        if value is None:
            return
        counts = accumulator[2]
        before = counts.get(value, 0)
        if before + times:
            counts.put(value, before + times)
        else:
            counts.remove(value)
        accumulator[1] += (before + times > 0) - (before > 0)
        if before + times > 0:
            super().accumulate(accumulator, value)
        elif value == accumulator[0]:
            accumulator[0] = None
            for each, count in counts.items():
                super().accumulate(accumulator, each if count > 0 else None)

    def retract(self, accumulator: list[Any], value: Any) -> None:
        self.accumulate(accumulator, value, -1)

    def merge(self, accumulator: list[Any], others: list[list[Any]]) -> None:
        for other in others:
            for value, count in other[2].items():
                self.accumulate(accumulator, value, count)


class _ByArrival(BuiltIn):
    """The first or last value and its millisecond, the milliseconds of each value, and the values of each."""

    def __init__(self, is_first: bool) -> None:
        super().__init__(None, None, MapView, MapView)
        self._is_first = is_first

    def accumulate(self, accumulator: list[Any], value: Any) -> None:
        if value is not None:
            now = max(time.time_ns() // 1_000_000, accumulator[1] or 0)
            accumulator[2].put(value, [*accumulator[2].get(value, ()), now])
            accumulator[3].put(now, [*accumulator[3].get(now, ()), value])
            if accumulator[1] is None or not self._is_first:
                accumulator[:2] = value, now

    def retract(self, accumulator: list[Any], value: Any) -> None:
        if value is None or not accumulator[2].contains(value):
            return
        arrival = accumulator[2].get(value)[0]
        for view, key, item in ((accumulator[2], value, arrival), (accumulator[3], arrival, value)):
            items = view.get(key)
            items.remove(item)
            if not items:
                view.remove(key)
        if value == accumulator[0]:
            accumulator[1] = arrival = (min if self._is_first else max)(accumulator[3].keys(), default=None)
            accumulator[0] = None if arrival is None else accumulator[3].get(arrival)[0 if self._is_first else -1]


class _Joined(BuiltIn):
    """The separator and the texts."""

    def accumulate(self, accumulator: list[Any], text: str | None, separator: str = ",") -> None:
        if text is not None:
            accumulator[0] = separator
            accumulator[1].append(text)

    def merge(self, accumulator: list[Any], others: list[list[Any]]) -> None:
        for separator, texts in others:
            for text in texts:
                self.accumulate(accumulator, text, separator)

    def get_value(self, accumulator: list[Any]) -> Any:
        return accumulator[0].join(accumulator[1]) if accumulator[1] else None


class _RetractablyJoined(BuiltIn):
    """The texts, those that were retracted without being there, and perhaps a separator."""

    def accumulate(self, accumulator: list[Any], text: str | None, *separator: str) -> None:
        if text is not None:
            accumulator[0].add(text)
            accumulator[2:] = separator

    def retract(self, accumulator: list[Any], text: str | None, *_: str) -> None:
        texts = list(accumulator[0])
        if text in texts:
            texts.remove(text)
            accumulator[0].clear()
            accumulator[0].add_all(texts)
        elif text is not None:
            accumulator[1].add(text)

    def merge(self, accumulator: list[Any], others: list[list[Any]]) -> None:
        retracted = list(accumulator[1])
        accumulator[1].clear()
        for other in others:
            retracted += other[1]
            for text in other[0]:
                self.accumulate(accumulator, text, *other[2:])
        for text in retracted:
            self.retract(accumulator, text)

    def get_value(self, accumulator: list[Any]) -> Any:
        texts = list(accumulator[0])
        return [*accumulator[2:], ","][0].join(texts) if texts else None


class _SquaredDeviations(BuiltIn):
    """Behind variances: the count, the mean, and the sum of the squared distances from it."""

    def accumulate(self, accumulator: list[Any], value: Any) -> None:
        if value is not None:
            self.merge(accumulator, [[1, float(value), 0.0]])

    def retract(self, accumulator: list[Any], value: Any) -> None:
        if value is not None:
            self.merge(accumulator, [[-1, float(value), 0.0]])

    def merge(self, accumulator: list[Any], others: list[list[Any]]) -> None:
        for count, mean, squares in others:
            total, distance = accumulator[0] + count, mean - accumulator[1]
            if total <= 0:
                accumulator[:] = total, 0.0, 0.0
                continue
            accumulator[1] += distance * count / total
            accumulator[2] += squares + count * distance * (mean - accumulator[1])
            accumulator[0] = total

    def get_value(self, accumulator: list[Any]) -> Any:
        return max(accumulator[2], 0.0) if accumulator[0] > 0 else None


# By the names that Flink's planner gives them.
BUILT_INS: dict[str, Callable[[], BuiltIn]] = {
    "Avg": lambda: _Average(0, 0, total=1),
    "Count": lambda: _Count(0),
    "Count1": lambda: _Count(0),
    "FirstValue": lambda: _Choice(lambda *_: False),
    "FirstValueWithRetract": lambda: _ByArrival(is_first=True),
    "LastValue": lambda: _Choice(lambda *_: True),
    "LastValueWithRetract": lambda: _ByArrival(is_first=False),
    "List": lambda: _Joined(",", list),
    "ListAggWithRetract": lambda: _RetractablyJoined(ListView, ListView),
    "ListAggWsWithRetract": lambda: _RetractablyJoined(ListView, ListView, ","),
    "Max": lambda: _Choice(operator.gt),
    "MaxWithRetract": lambda: _CountedChoice(operator.gt, 0, MapView),
    "Min": lambda: _Choice(operator.lt),
    "MinWithRetract": lambda: _CountedChoice(operator.lt, 0, MapView),
    "IntSum0": lambda: _Sum(0),
    "FloatSum0": lambda: _Sum(0.0),
    "DecimalSum0": lambda: _Sum(0),
    "Sum": lambda: _Sum(None),
    "SumWithRetract": lambda: _Sum(0, 0),
    "WelfordM2": lambda: _SquaredDeviations(0, 0.0, 0.0),
}


def built_in(name: str) -> BuiltIn:
    return BUILT_INS[name.removesuffix("AggFunction")]()
