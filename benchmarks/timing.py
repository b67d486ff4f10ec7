"""The stopwatch."""

import time
from collections.abc import Callable


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(*contenders: Callable[[], object], repeats: int = 5) -> list[list[float]]:
    """Each contender's times, after one run to warm up. They take turns, to share any drift."""
    rounds = [[seconds(work) for work in contenders] for _ in range(repeats + 1)]
    return [list(times) for times in zip(*rounds[1:], strict=True)]
