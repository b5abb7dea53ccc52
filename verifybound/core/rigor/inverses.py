"""Functions that solve equations, and entropies. The promise is that of `elementary`."""

from collections.abc import Callable

from verifybound.core.rigor.balls import arb, fmpq, precision, working_bits
from verifybound.core.rigor.elementary import (
    accurately,
    decreasing,
    increasing,
    monotone,
)
from verifybound.core.rigor.interval import (
    NONNEGATIVE,
    ONE,
    POSITIVE,
    REALS,
    UNIT,
    Interval,
    Point,
    down,
    is_infinite,
    up,
)

_NEWTON_STEPS = 200
_MOST_CANCELLED_BITS = 2**16


def normal_quantile(p: arb) -> arb:
    return -(2 * p).erfcinv() * arb(2).sqrt()


def phi_inverse(p: Interval) -> Interval:
    def at(point: Point) -> Point:
        if not 0 < point < 1:
            return arb.nan()
        if 2 * point > 1:
            return -accurately(normal_quantile, 1 - point)
        return accurately(normal_quantile, point)

    return increasing(p, at, REALS)


def branch_point() -> Interval:
    """−1/e, where the two real branches of Lambert's W meet."""
    return Interval.around(-arb(-1).exp())


def x_log_x(x: Interval) -> Interval:
    """It is 0 at 0, and convex, with its least value at 1/e."""

    def at(point: Point) -> Point:
        return fmpq(0) if point == 0 else accurately(lambda x: x * x.log(), point)

    trough = -branch_point()
    if x.low >= trough.high:
        return increasing(x, at, REALS)
    if x.high <= trough.low:
        return decreasing(x, at, REALS)
    ends = ((x.low, x.low_open), (x.high, x.high_open))
    first, last = (Interval(branch_point().low, up(at(end)), False, gap) for end, gap in ends)
    return first.hull(last)


def _kl_at(q: Point, p: Point) -> Point:
    """The divergence as two terms of one sign, each of the form a·log(a/b) − a + b."""
    if q == p:
        return fmpq(0)

    def term(a: arb, b: arb, excess: arb) -> arb:
        if a == 0:
            return b
        return a * ((excess / b).log1p() if 2 * a > b else (a / b).log()) - excess

    def both(q: arb, p: arb, not_q: arb, not_p: arb, excess: arb) -> arb:
        return term(q, p, excess) + term(not_q, not_p, -excess)

    with precision(2 * working_bits() + 64):
        parts = (q, p, 1 - q, 1 - p, q - p)
    return accurately(both, *parts)


def kl_bernoulli(q: Interval, p: Interval) -> Interval:
    """It grows as either argument moves away from the other."""
    below, above = _kl_at(q.low, p.high), _kl_at(q.high, p.low)
    least = above if q.high < p.low else below if p.high < q.low else fmpq(0)
    most = Interval.around(below).hull(Interval.around(above)).high
    return Interval(down(least), most).narrowed(POSITIVE if (q - p).is_nonzero else NONNEGATIVE)


def kl_inverse(q: Interval, c: Interval) -> Interval:
    """It rises with both arguments."""
    image = UNIT if q.high >= 1 and not q.high_open else Interval(fmpq(0), fmpq(1), high_open=True)
    return monotone(_kl_inverse_at, image, "++", q, c).narrowed(q + NONNEGATIVE)


def _kl_inverse_at(q: Point, c: Point) -> Point:
    if c == 0 or q == 1:
        return q
    if is_infinite(c):
        return arb.nan()
    if q == 0:
        return -(-arb(c)).expm1()
    bits = working_bits()
    rest = (ONE - Interval(q, q)).ball()
    cancelled = sum(max(0, -int(x.mid().man_exp()[1]) - x.bits()) for x in (arb(c), rest))
    with precision(bits + 64 + min(cancelled, _MOST_CANCELLED_BITS)):
        chance, rest, level = arb(q), arb(1 - q), arb(c)

        def rise(t: arb) -> arb:
            """p − q, where p = 1 − (1 − q)·exp(−t). The divergence is convex in t, and rises."""
            return -rest * (-t).expm1()

        def excess(t: arb) -> arb:
            return rest * t - chance * (rise(t) / chance).log1p() - level

        start = (2 * level * chance / rest).sqrt() + level / rest
        root = _root(excess, lambda t: rise(t) / (chance + rise(t)), start, bits + 8)
        return chance + rise(root)


def _root(function: Callable[[arb], arb], slope: Callable[[arb], arb], t: arb, bits: int) -> arb:
    """The positive root of a rising function. Newton's method proposes, and two signs confirm."""
    for _ in range(_NEWTON_STEPS):
        step = (function(t) / slope(t)).mid()
        t = (t - step).mid()
        margin = t / 2**bits
        if not abs(step) > margin:
            low, high = (t - margin).mid(), (t + margin).mid()
            if low > 0 and function(low) < 0 < function(high):
                return arb(low.union(high))
            break
    return arb.nan()
