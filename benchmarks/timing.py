"""Timing a job beside its peers."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Race:
    """Ours and its peers doing the same work on the same input."""

    job: str
    target: float  # how many times faster than the fastest peer we mean to be
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]
    # Takes our result and the peers' by name, raises unless they agree, and says how closely.
    agreement: Callable[[Any, dict[str, Any]], str]


@dataclass(frozen=True)
class Timed:
    """What work returns that has timed itself, because only a part of it counts."""

    seconds: float
    result: Any


@dataclass(frozen=True)
class Measure:
    """A figure that has no peer, such as memory. Less is better."""

    job: str
    figure: float
    target: float
    unit: str
    method: str  # the measurements that it comes from


def timed(work: Callable[[], Any], repeats: int = 3, enough: float = 20) -> tuple[float, Any]:
    """The best time of a warm-up and `repeats` runs, or of fewer once they took `enough`."""
    seconds: list[float] = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        result = work()
        if not isinstance(result, Timed):
            result = Timed(time.perf_counter() - start, result)
        seconds.append(result.seconds)
        if sum(seconds) > enough:
            break
    return min(seconds), result.result


def rounded(figure: float) -> str:
    """Two significant digits, since times vary by about a fifth from run to run."""
    return f"{float(f'{figure:.2g}'):g}"


def rounded_ratio(ratio: float, target: float) -> str:
    """Coarser still, unless it is small or so near its target that the second digit decides."""
    if ratio < 2 or 0.8 < ratio / target < 1.2:
        return rounded(ratio)
    step = 1 if ratio < 20 else 5
    return rounded(step * round(ratio / step))
