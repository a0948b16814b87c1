"""The functions of the saved jobs. JavaTwins has each of them in Java."""

from pyflink.common import Row
from pyflink.table import AggregateFunction, DataTypes, ListView, MapView, TableAggregateFunction
from pyflink.table.udf import udaf, udf, udtaf, udtf

plus_one = udf(lambda n: None if n is None else n + 1, result_type="INT")
doubled = udf(lambda n: n * 2, result_type="INT", func_type="pandas")
odd_or_null = udf(lambda n: n if n is not None and n % 2 else None, result_type="INT")
pair_of = udf(lambda n: [n, n], result_type="ARRAY<INT>")
width = udf(lambda text: len(text), input_types=["VARCHAR(3)"], result_type="INT")
dated = udf(lambda n, day, moment, text: n + day.day + moment.second + len(text), result_type="INT")
upto = udtf(lambda n: range(n or 0), result_types="ROW<i INT>")


@udf(result_type="INT")
async def later(n):
    return None if n is None else n + 100


class Total(AggregateFunction):
    def create_accumulator(self):
        return Row(total=0, count=0)

    def accumulate(self, accumulator, n):
        if n is not None:
            accumulator[0] += n
            accumulator[1] += 1

    def retract(self, accumulator, n):
        if n is not None:
            accumulator[0] -= n
            accumulator[1] -= 1

    def merge(self, accumulator, others):
        for other in others:
            accumulator[0] += other[0]
            accumulator[1] += other[1]

    def get_value(self, accumulator):
        return accumulator[0] if accumulator[1] else None


class Variety(AggregateFunction):
    """How many different texts there are, and the greatest."""

    def create_accumulator(self):
        return Row(MapView(), 0)

    def accumulate(self, accumulator, text):
        if text not in accumulator[0]:
            accumulator[0][text] = 0
            accumulator[1] += 1
        accumulator[0][text] += 1

    def merge(self, accumulator, others):
        for other in others:
            for text in list(other[0].keys()):
                self.accumulate(accumulator, text)

    def get_value(self, accumulator):
        return f"{accumulator[1]} {max(accumulator[0].keys(), default='')}"


class Listed(AggregateFunction):
    def create_accumulator(self):
        return Row(ListView())

    def accumulate(self, accumulator, n):
        accumulator[0].add(n)

    def get_value(self, accumulator):
        return " ".join(map(str, sorted(accumulator[0])))


class TopTwo(TableAggregateFunction):
    def create_accumulator(self):
        return []

    def accumulate(self, accumulator, n):
        accumulator[:] = sorted([*accumulator, n], reverse=True)[:2]

    def emit_value(self, accumulator):
        for place, n in enumerate(accumulator):
            yield Row(place, n)


def _row(**fields):
    return DataTypes.ROW([DataTypes.FIELD(name, data_type) for name, data_type in fields.items()])


_LONG, _INT, _TEXT = DataTypes.BIGINT(), DataTypes.INT(), DataTypes.STRING()
total = udaf(Total(), result_type=_LONG, accumulator_type=_row(total=_LONG, count=_LONG))
variety = udaf(Variety(), result_type=_TEXT, accumulator_type=_row(seen=DataTypes.MAP_VIEW(_TEXT, _INT), count=_LONG))
listed = udaf(Listed(), result_type=_TEXT, accumulator_type=_row(all=DataTypes.LIST_VIEW(_INT)))
top_two = udtaf(TopTwo(), result_type=_row(place=_INT, best=_INT), accumulator_type=DataTypes.ARRAY(_INT))
pandas_total = udaf(lambda n: n.sum() if n.count() else None, result_type=_LONG, func_type="pandas")
