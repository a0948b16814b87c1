"""``python.profile.enabled``."""

from __future__ import annotations

import contextlib
import cProfile
import os
import pstats
import sys
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def profiled() -> Iterator[None]:
    profile = cProfile.Profile()
    try:
        with profile:
            yield
    finally:
        stats: Any = pstats.Stats(profile, stream=sys.stdout)
        # The worker's own frames are mostly waiting.
        noise = (os.path.dirname(os.path.dirname(__file__)), "/grpc/", "threading.py", "_queue.", "_thread.")
        stats.stats = {key: value for key, value in stats.stats.items() if not any(each in repr(key) for each in noise)}
        stats.sort_stats("cumulative").print_stats(40)
