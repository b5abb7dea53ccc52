"""Elementary functions on intervals.

Each result contains the function's value at every point of the argument where it is defined.
Whether it is defined is the caller's question.
"""

from collections.abc import Callable
from functools import partial, reduce

from verifybound.core.rigor.balls import arb, fmpq, normal_cdf, precision, working_bits
from verifybound.core.rigor.interval import (
    INFINITY,
    NONNEGATIVE,
    ONE,
    OPEN_UNIT,
    POSITIVE,
    REALS,
    ZERO,
    Interval,
    Point,
    down,
    is_infinite,
    longest_exact_bits,
    up,
)

ABOVE_MINUS_ONE = Interval(fmpq(-1), INFINITY, low_open=True)

# exp is only bounded on one side past this: Arb's work grows with the argument's length.
_LARGEST_EXP_ARGUMENT = fmpq(2**64)
_TAME = Interval(-arb(_LARGEST_EXP_ARGUMENT), arb(_LARGEST_EXP_ARGUMENT), True, True)


def rational_if_short(value: arb) -> Point:
    """Special values such as exp(0) go on exactly."""
    if value.is_exact() and value.is_finite() and abs(value.man_exp()[1]) <= longest_exact_bits():
        return value.fmpq()
    return value


def increasing(x: Interval, function: Callable[[Point], Point], image: Interval) -> Interval:
    """A strictly increasing function, whose values all lie in `image`."""
    at_low = function(x.low)
    at_high = at_low if x.low == x.high else function(x.high)
    return Interval(down(at_low), up(at_high), x.low_open, x.high_open).narrowed(image)


def decreasing(x: Interval, function: Callable[[Point], Point], image: Interval) -> Interval:
    at_low = function(x.low)
    at_high = at_low if x.low == x.high else function(x.high)
    return Interval(down(at_high), up(at_low), x.high_open, x.low_open).narrowed(image)


def by_arb(function: Callable[[arb], arb]) -> Callable[[Point], Point]:
    return lambda point: rational_if_short(function(arb(point)))


def accurately(function: Callable[..., arb], *points: Point) -> Point:
    """A function that cancels, or that is steep, with more bits until it has the working ones."""
    bits = working_bits()
    for extra in (16, bits + 64, 4 * bits + 256, 8 * bits + 2048):
        with precision(bits + extra):
            value = function(*map(arb, points))
        if value.rel_accuracy_bits() >= bits - 8 or any(map(is_infinite, points)):
            break
    return rational_if_short(value)


def rising(function: Callable[[arb], arb], image: Interval) -> Callable[[Interval], Interval]:
    """The enclosure of a strictly increasing function, whose values all lie in `image`."""
    return lambda x: increasing(x, partial(accurately, function), image)


def falling(function: Callable[[arb], arb], image: Interval) -> Callable[[Interval], Interval]:
    return lambda x: decreasing(x, partial(accurately, function), image)


def exponential(function: Callable[[arb], arb], image: Interval) -> Callable[[Interval], Interval]:
    """As `rising`, for a function that Arb works out through an exponential."""
    at = by_arb(function)
    return lambda x: increasing(tamed(x), at, image)


def monotone(
    function: Callable[..., Point], image: Interval, trends: str, *box: Interval
) -> Interval:
    """`trends` has + for an argument in which it never falls, and - if it never rises."""
    ends = [(x.low, x.high)[:: 1 if t == "+" else -1] for t, x in zip(trends, box, strict=True)]
    least = function(*(first for first, _ in ends))
    is_point = all(x.low is x.high for x in box)
    most = least if is_point else function(*(last for _, last in ends))
    return Interval(down(least), up(most)).narrowed(image)


def tamed(x: Interval) -> Interval:
    """A wider interval with no huge finite end."""
    if x.is_within(_TAME):
        return x
    big = _LARGEST_EXP_ARGUMENT
    low = big if x.low > big else -INFINITY if x.low < -big else x.low
    high = -big if x.high < -big else INFINITY if x.high > big else x.high
    return Interval(low, high, x.low_open, x.high_open)


exp = exponential(arb.exp, POSITIVE)
expm1 = exponential(arb.expm1, ABOVE_MINUS_ONE)
phi = exponential(normal_cdf, OPEN_UNIT)


def log(x: Interval) -> Interval:
    return increasing(x, by_arb(arb.log), REALS)


def log1p(x: Interval) -> Interval:
    return increasing(x, by_arb(arb.log1p), REALS)


def pi() -> Interval:
    return Interval.around(arb.pi())


def _square_root(point: Point) -> Point:
    if isinstance(point, fmpq) and point.p.is_square() and point.q.is_square():
        return fmpq(point.p.isqrt(), point.q.isqrt())
    return arb(point).sqrt()


def sqrt(x: Interval) -> Interval:
    return increasing(x, _square_root, NONNEGATIVE)


def whole_power(x: Interval, exponent: int) -> Interval:
    """x to an integer power, with 0^0 = 1."""
    if exponent < 0:
        return whole_power(x, -exponent).reciprocal()
    if exponent == 0:
        return ONE

    def raised(point: Point) -> Point:
        if isinstance(point, fmpq):
            if point.q == 1 and abs(point) <= 1:
                return point ** (2 - exponent % 2)
            if point.height_bits() * exponent <= longest_exact_bits():
                return point**exponent
        return arb(point) ** exponent

    if exponent % 2:
        return increasing(x, raised, REALS)
    return increasing(abs(x), raised, NONNEGATIVE)


def power(base: Interval, exponent: Interval) -> Interval:
    whole = exponent.integer
    if whole is not None and (whole.bit_length() <= 64 or not base.is_positive):
        return whole_power(base, whole)
    if not base.is_nonnegative:
        # A negative base has a value at any whole exponent that the interval may hold.
        if exponent.exact is None or base.is_negative:
            return REALS
        base = base.narrowed(NONNEGATIVE)
    if base.is_positive:
        return exp(exponent * log(base))
    at_zero = ZERO if exponent.is_positive else ZERO.hull(ONE)
    return at_zero if base.is_zero else at_zero.hull(exp(exponent * log(base)))


def floor(x: Interval) -> Interval:
    def floored(point: Point) -> Point:
        if isinstance(point, fmpq):
            return fmpq(point.floor())
        return point if is_infinite(point) else rational_if_short(point.floor())

    high = floored(x.high)
    if x.high_open and isinstance(high, fmpq) and high == x.high:
        high -= 1
    return Interval(down(floored(x.low)), up(high))


def ceil(x: Interval) -> Interval:
    return -floor(-x)


def holds_no_integer(x: Interval) -> bool:
    return floor(x).high < ceil(x).low


def minimum(*values: Interval) -> Interval:
    def least(first: Interval, second: Interval) -> Interval:
        # The minimum is one of the two, and is at most each.
        either = first.hull(second)
        lower = first if first.high < second.high else second
        return Interval(either.low, lower.high, either.low_open, lower.high_open)

    return reduce(least, values)


def maximum(*values: Interval) -> Interval:
    return -minimum(*(-value for value in values))


def log1p_ratio(x: Interval) -> Interval:
    """log(1 + x)/x, and 1 at zero. It is the mean of 1/(1 + tx) over t in [0, 1], so it falls."""

    return decreasing(x, lambda at: fmpq(1) if at == 0 else arb(at).log1p() / at, POSITIVE)


def expm1_ratio(x: Interval) -> Interval:
    """(exp(x) − 1)/x, and 1 at zero. It is the mean of exp(tx) over t in [0, 1], so it rises."""

    return increasing(tamed(x), lambda at: fmpq(1) if at == 0 else arb(at).expm1() / at, POSITIVE)
