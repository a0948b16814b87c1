"""The aggregates that both engines run, unchanged."""

from typing import Any

from pyflink.common import Row
from pyflink.table import AggregateFunction, DataTypes, MapView
from pyflink.table.udf import udaf

_LONG, _DOUBLE = DataTypes.BIGINT(), DataTypes.DOUBLE()


class WeightedMean(AggregateFunction):
    def create_accumulator(self) -> list[int]:
        return [0, 0]

    def accumulate(self, accumulator: list[int], value: int, weight: int) -> None:
        accumulator[0] += value * weight
        accumulator[1] += weight

    def merge(self, accumulator: list[int], others: list[list[int]]) -> None:
        for total, weights in others:
            accumulator[0] += total
            accumulator[1] += weights

    def get_value(self, accumulator: list[int]) -> Any:
        return accumulator[0] / accumulator[1] if accumulator[1] else None


class DistinctCount(AggregateFunction):
    def create_accumulator(self) -> Row:
        return Row(MapView(), 0)

    def accumulate(self, accumulator: Row, value: int) -> None:
        if value not in accumulator[0]:
            accumulator[0][value] = True
            accumulator[1] += 1

    def get_value(self, accumulator: Row) -> Any:
        return accumulator[1]


_SEEN = DataTypes.FIELD("seen", DataTypes.MAP_VIEW(_LONG, DataTypes.BOOLEAN()))
group_mean = udaf(WeightedMean(), result_type=_DOUBLE, accumulator_type=DataTypes.ARRAY(_LONG))
group_distinct = udaf(
    DistinctCount(), result_type=_LONG, accumulator_type=DataTypes.ROW([_SEEN, DataTypes.FIELD("count", _LONG)])
)
group_pandas_mean = udaf(
    lambda values, weights: values.dot(weights) / weights.sum(), result_type=_DOUBLE, func_type="pandas"
)
