"""Circular functions on intervals. The promise is that of `elementary`."""

from collections.abc import Callable
from functools import partial

from verifybound.core.rigor.balls import arb, fmpq
from verifybound.core.rigor.elementary import (
    accurately,
    ceil,
    floor,
    increasing,
    pi,
)
from verifybound.core.rigor.interval import (
    ONE,
    REALS,
    Interval,
    Point,
    down,
    up,
)

WITHIN_ONE = Interval.between(-1, 1)
_TWO = Interval.exactly(2)
# Arb's work grows with the length of an angle.
_LARGEST_ANGLE = fmpq(2**40_000)


def _wave(x: Interval, function: Callable[[arb], arb], quarters: Interval, crest: int) -> Interval:
    """It is 1 where `quarters` is `crest` modulo 4, −1 halfway on, strictly monotone between."""
    if not abs(x).high < _LARGEST_ANGLE:
        return WITHIN_ONE

    def at(end: Point, is_open: bool) -> Interval:
        value = accurately(function, end)
        return Interval(down(value), up(value), is_open, is_open)

    found = at(x.low, x.low_open)
    if x.low is not x.high:
        found = found.hull(at(x.high, x.high_open))
        first, last = ceil(quarters).low, floor(quarters).high
        if not (isinstance(first, fmpq) and isinstance(last, fmpq) and last - first < 4):
            return WITHIN_ONE
        for quarter in range(int(first.p), int(last.p) + 1):
            if (quarter - crest) % 2 == 0:
                found = found.hull(-ONE if (quarter - crest) % 4 else ONE)
    return found.narrowed(WITHIN_ONE)


def sin(x: Interval) -> Interval:
    return _wave(x, arb.sin, _TWO * x / pi(), 1)


def cos(x: Interval) -> Interval:
    return _wave(x, arb.cos, _TWO * x / pi(), 0)


def sin_pi(x: Interval) -> Interval:
    return _wave(x, arb.sin_pi, _TWO * x, 1)


def tan(x: Interval) -> Interval:
    return increasing(x, partial(accurately, arb.tan), REALS) if cos(x).is_nonzero else REALS
