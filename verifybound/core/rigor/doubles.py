"""Lists of balls in pairs of doubles: about 100 bits, at a few nanoseconds an operation.

The compiled kernel does the arithmetic (proofs/certified-kernel). A ball that it cannot bound is
*unknown*, and reads as None: the caller then takes Arb's route, as it does for more digits.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction

from verifybound.core.rigor.balls import fmpq
from verifybound.core.rigor.interval import Interval
from verifybound.runtime.compiled import kernel_level
from verifybound.runtime.compiled._certified import Balls as Balls

# No more bits than this can be had of a result.
MOST_BITS = 96

Number = int | Fraction | fmpq | Interval

_ALLOWED: ContextVar[bool] = ContextVar("kernel_allowed", default=True)


@contextmanager
def arb_alone() -> Iterator[None]:
    """Within it, in this thread, no enclosure rests on the kernel."""
    token = _ALLOWED.set(False)
    try:
        yield
    finally:
        _ALLOWED.reset(token)


def kernel_allowed() -> bool:
    return _ALLOWED.get()


def balls(numbers: Iterable[Number], like: Balls | None = None) -> Balls:
    """A ball around each. `like` is any list made before, which saves choosing the path again."""
    level, values = _level() if like is None else like.level, list(numbers)
    if Interval not in set(map(type, values)):
        return Balls([*map(_ratio, values)], level)
    ends = [v.rational_ends() if isinstance(v, Interval) else (v, v) for v in values]
    lows = Balls([_ratio(low) for low, _ in ends], level)
    if all(low == high for low, high in ends):
        return lows
    wide = lows + (Balls([_ratio(high) for _, high in ends], level) - lows).plus_minus()
    # Arithmetic would give the exact ones a radius too.
    return Balls([(-(low != high), 1) for low, high in ends], level).where_negative(wide, lows)


def counting(first: int, stop: int) -> Balls:
    return Balls.counting(first, stop, _level())


def intervals(values: Balls) -> list[Interval | None]:
    return [*map(_interval, values.ends())]


def hull(values: Balls) -> Interval | None:
    """Around them all, to about 14 digits."""
    return _interval(values.hull())


def _level() -> int:
    if not kernel_allowed():
        raise RuntimeError("the kernel was called where only Arb may be")
    return kernel_level()


def _ratio(value: Number | None) -> tuple[int, int] | None:
    if isinstance(value, fmpq):
        return int(value.p), int(value.q)
    return value.as_integer_ratio() if isinstance(value, int | Fraction) else None


def _interval(ends: tuple[int, int, int] | None) -> Interval | None:
    return None if ends is None else Interval(fmpq(ends[0], ends[2]), fmpq(ends[1], ends[2]))
