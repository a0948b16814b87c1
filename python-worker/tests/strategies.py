"""Random SQL types, and values of them."""

import datetime as dt
from decimal import Decimal

from hypothesis import strategies as st

from pybridge import DataTypes as T
from pybridge import Row

MILLISECOND = dt.timedelta(milliseconds=1)
EPOCH = dt.datetime(1970, 1, 1)


def _whole(bits):
    return st.integers(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def _decimals(precision, scale):
    return st.integers(1 - 10**precision, 10**precision - 1).map(lambda n: Decimal(f"{n}E-{scale}"))


_moments = st.datetimes(dt.datetime(1, 1, 3), dt.datetime(9999, 12, 29)).map(lambda moment: moment.replace(fold=0))
_near = st.datetimes(dt.datetime(1700, 1, 1), dt.datetime(2250, 1, 1)).map(lambda moment: moment.replace(fold=0))
ATOMS = {
    T.BOOLEAN(): st.booleans(),
    T.TINYINT(): _whole(8),
    T.SMALLINT(): _whole(16),
    T.INT(): _whole(32),
    T.BIGINT(): _whole(64),
    T.FLOAT(): st.floats(width=32, allow_nan=False),
    T.DOUBLE(): st.floats(allow_nan=False),
    T.DECIMAL(10, 2): _decimals(10, 2),
    T.DECIMAL(38, 18): _decimals(38, 18),
    T.STRING(): st.text(),
    T.VARCHAR(3): st.text(max_size=3),
    T.BYTES(): st.binary(),
    T.DATE(): st.dates(),
    T.TIME(3): st.integers(0, 86_399_999).map(lambda ms: (EPOCH + ms * MILLISECOND).time()),
    T.TIMESTAMP(0): _moments.map(lambda moment: moment.replace(microsecond=0)),
    T.TIMESTAMP(6): _moments,
    T.TIMESTAMP(9): _near,
    T.TIMESTAMP_LTZ(6): _moments.map(lambda moment: moment.replace(tzinfo=dt.timezone.utc)),
    T.INTERVAL(T.DAY(), T.SECOND()): _whole(40).map(lambda ms: ms * MILLISECOND),
    T.INTERVAL(T.YEAR(), T.MONTH()): _whole(16),
}
_keys = st.sampled_from([T.STRING(), T.BIGINT(), T.DATE(), T.BYTES()]).map(lambda key: key.not_null())
_names = st.lists(st.text("ab `é,>", min_size=1, max_size=3), min_size=3, max_size=3, unique=True)


def _nested(inner):
    inner = inner | inner.map(lambda each: each.not_null())
    rows = st.builds(
        lambda names, types: T.ROW(map(T.FIELD, names, types)),
        _names,
        st.lists(inner, min_size=1, max_size=3),
    )
    return st.one_of(inner.map(T.ARRAY), st.builds(T.MAP, _keys, inner), _keys.map(T.MULTISET), rows)


types = st.recursive(st.sampled_from(list(ATOMS)), _nested, max_leaves=4)


def values(data_type):
    children = [values(child) for child in data_type.children]
    if data_type.root == "ARRAY":
        some = st.lists(children[0], max_size=3)
    elif data_type.root == "ROW":
        some = st.tuples(*children).map(lambda fields: Row(*data_type.names)(*fields))
    elif children:
        some = st.dictionaries(children[0], children[1] if children[1:] else st.integers(1, 9), max_size=3)
    else:
        some = ATOMS[data_type.nullable()]
    return st.none() | some if data_type.is_nullable else some


columns = types.flatmap(lambda each: st.tuples(st.just(each), st.lists(values(each), min_size=1, max_size=6)))
