"""The functions that both engines run, unchanged."""

import json
import time
from collections.abc import Iterator

from pyflink.common import Row
from pyflink.table.udf import udf, udtf


def split_line(line: str) -> Iterator[tuple[str, str]]:
    parts = line.split("|")
    yield parts[0], parts[1]


def split_line_to_row(line: str) -> Iterator[Row]:
    parts = line.split("|")
    yield Row(parts[0], parts[1])


def count_to_ten(n: int) -> Iterator[tuple[int, int]]:
    for i in range(10):
        yield n, i


def parse_items(document: str) -> Iterator[tuple[str, int]]:
    for item in json.loads(document):
        sku = str(item.get("sku", "")).strip().upper()
        quantity = int(item.get("quantity", 0))
        if sku and quantity > 0:
            yield sku, quantity


def pause(seconds: float, n: int) -> int:
    time.sleep(seconds)
    return n


my_split = udtf(split_line, result_types=["STRING", "STRING"])
split_to_row = udtf(split_line_to_row, result_types=["STRING", "STRING"])
split_to_list = udtf(lambda line: line.split("|"), result_types=["STRING"])
ten_rows = udtf(count_to_ten, result_types=["BIGINT", "INT"])
order_items = udtf(parse_items, result_types=["STRING", "INT"])
odd_only = udtf(lambda n: [n] if n % 2 else [], result_types=["BIGINT"])
plus = udf(lambda a, b: a + b, result_type="BIGINT")
pandas_plus = udf(lambda a, b: a + b, result_type="BIGINT", func_type="pandas")
slow = udf(lambda n: pause(0.005, n), result_type="BIGINT")
blocking_lookup = udtf(lambda n: [pause(0.02, n)], result_types=["BIGINT"])


def __getattr__(name: str) -> object:
    """``same_<func_type>_<hex of a SQL type>`` is the identity function of that type."""
    if not name.startswith("same_"):
        raise AttributeError(name)
    _, func_type, sql_type = name.split("_")
    globals()[name] = udf(lambda value: value, result_type=bytes.fromhex(sql_type).decode(), func_type=func_type)
    return globals()[name]
