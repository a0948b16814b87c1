"""The functions that stock PyFlink cannot run."""

import asyncio
from collections.abc import AsyncIterator

import pyarrow as pa
import pyarrow.compute as pc
from shared_functions import parse_items, pause

from pybridge import udf, udtf


@udtf(result_types=["STRING"], func_type="arrow")
def arrow_split(lines: pa.Array) -> pa.Array:
    return pc.split_pattern(lines, "|")


@udtf(result_types=["BIGINT"])
async def async_lookup(n: int) -> AsyncIterator[int]:
    await asyncio.sleep(0.02)
    yield n


slow_eightfold = udf(lambda n: pause(0.005, n), result_type="BIGINT", concurrency=8)


def __getattr__(name: str) -> object:
    """``on_error_<policy>_<function>`` is that function under the policy."""
    if not name.startswith("on_error_"):
        raise AttributeError(name)
    policy, function = name.removeprefix("on_error_").split("_", 1)
    declarations = {
        "items": lambda: udtf(parse_items, result_types=["STRING", "INT"], on_error=policy),
        "quotient": lambda: udf(lambda a, b: a // b, result_type="BIGINT", on_error=policy),
        "pandas_number": lambda: udf(
            lambda texts: texts.astype("int64"), result_type="BIGINT", func_type="pandas", on_error=policy
        ),
    }
    globals()[name] = declarations[function]()
    return globals()[name]
