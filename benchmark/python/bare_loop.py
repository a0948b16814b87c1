"""Prints how many inputs a second a function takes with nothing around it: NAME FILE_OF_JSON_VALUES."""

import json
import sys
import time

import shared_functions


def main() -> None:
    function = getattr(shared_functions, sys.argv[1])
    with open(sys.argv[2]) as file:
        values = json.load(file)
    inputs = 0
    start = time.perf_counter()
    while (seconds := time.perf_counter() - start) < 2:
        for value in values:
            for _ in function(value):
                pass
        inputs += len(values)
    print("result rate", inputs / seconds)


main()
