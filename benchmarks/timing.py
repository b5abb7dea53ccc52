"""Interleaved timing: the only fair way to compare on a machine whose speed drifts."""

import math
import time
from collections.abc import Callable, Mapping


def best_times(contenders: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Each contender's best time in seconds, taking turns."""
    best = dict.fromkeys(contenders, math.inf)
    for _ in range(rounds):
        for name, contender in contenders.items():
            start = time.perf_counter()
            contender()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def meets(label: str, ratio: float, target: float) -> bool:
    """Print a ratio beside the least that it should be."""
    print(f"{label}: {ratio:.2f}x (target {target:g}x) {'met' if ratio >= target else 'MISSED'}")
    return ratio >= target
