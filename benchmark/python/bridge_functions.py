"""The functions that stock PyFlink cannot run."""

import asyncio
from collections.abc import AsyncIterator

import pyarrow as pa
import pyarrow.compute as pc
from shared_functions import pause

from pybridge import udf, udtf


@udtf(result_types=["STRING"], func_type="arrow")
def arrow_split(lines: pa.Array) -> pa.Array:
    return pc.split_pattern(lines, "|")


@udtf(result_types=["BIGINT"])
async def async_lookup(n: int) -> AsyncIterator[int]:
    await asyncio.sleep(0.02)
    yield n


slow_eightfold = udf(lambda n: pause(0.005, n), result_type="BIGINT", concurrency=8)
