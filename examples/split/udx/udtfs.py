from collections.abc import Iterator

from pybridge import udtf


@udtf(result_types="ROW<name STRING, place STRING>")
def my_split(line: str) -> Iterator[tuple[str, str]]:
    name, _, place = line.partition("|")
    yield name, place
