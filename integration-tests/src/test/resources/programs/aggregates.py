from pyflink.common import Row
from pyflink.table import AggregateFunction, DataTypes, MapView
from pyflink.table.udf import udaf, udf


class Distinct(AggregateFunction):
    def create_accumulator(self):
        return Row(MapView(), 0)

    def accumulate(self, accumulator, value):
        if value not in accumulator[0]:
            accumulator[0][value] = 1
            accumulator[1] += 1

    def get_value(self, accumulator):
        return accumulator[1]


_view = DataTypes.MAP_VIEW(DataTypes.BIGINT(), DataTypes.INT())
_state = DataTypes.ROW([DataTypes.FIELD("seen", _view), DataTypes.FIELD("count", DataTypes.BIGINT())])
distinct = udaf(Distinct(), result_type=DataTypes.BIGINT(), accumulator_type=_state)
half = udf(lambda n: n // 2, result_type="BIGINT")
