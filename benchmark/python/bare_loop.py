"""Prints how many inputs a second a function takes with nothing around it: NAME FILE_OF_JSON_VALUES."""

import json
import sys
import time

import shared_functions


def main() -> None:
    function = getattr(shared_functions, sys.argv[1])
    with open(sys.argv[2]) as file:
        values = json.load(file)
    best = 0.0
    deadline = time.perf_counter() + 2
    while (start := time.perf_counter()) < deadline:
        for value in values:
            for _ in function(value):
                pass
        best = max(best, len(values) / (time.perf_counter() - start))
    print("result rate", best)


main()
