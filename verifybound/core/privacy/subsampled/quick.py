"""The forward divergence from the compiled kernel, by the methods of trapezoid.py and series.py."""

from bisect import bisect_left
from collections.abc import Sequence

from verifybound.core.privacy.subsampled.series import taylor_polynomial, taylor_terms
from verifybound.core.rigor.balls import arb, fmpq, log2_size, working_bits
from verifybound.core.rigor.doubles import (
    MOST_BITS,
    Balls,
    Number,
    balls,
    hull,
    intervals,
    kernel_allowed,
)
from verifybound.core.rigor.interval import REALS, Interval
from verifybound.core.rigor.multiset import Multiset
from verifybound.runtime.deadline import check_deadline

# A sum aims at this many bits fewer than the working precision.
GUARD_BITS = 30
_MOST_LEVELS_BY_QUADRATURE = 200_000


def sums_in_kernel() -> bool:
    """Whether the kernel is allowed, and can serve at the working precision."""
    return kernel_allowed() and working_bits() - GUARD_BITS <= MOST_BITS - 12


def quick_sums(
    orders: Sequence[Interval], rate: Interval, levels: Multiset
) -> Sequence[Interval | None]:
    """For each order, the sum of the divergences at those values of v, or None."""
    if not (levels and sums_in_kernel()):
        return [None] * len(orders)
    bits, v = working_bits() - GUARD_BITS + 6, Multiset(levels.in_balls(), levels.counts)
    if not (span := v.hull()).is_positive or not span.is_bounded:
        return [None] * len(orders)
    exact, exact_rate = [order.exact for order in orders if order.exact], rate.exact
    sizes = v.rough()
    places, split = sorted(range(len(v)), key=sizes.__getitem__), 0
    if exact_rate is not None and len(exact) == len(orders):
        split = bisect_left(
            places, True, key=lambda i: not all(taylor_terms(o, arb(sizes[i]), bits) for o in exact)
        )
    if len(places) - split > _MOST_LEVELS_BY_QUADRATURE:
        return [None] * len(orders)
    totals = _by_quadrature(balls(orders), balls([rate]), v.taken(places[split:]), bits)
    if not split or exact_rate is None:
        return intervals(totals)
    small = v.taken(places[:split])
    return [
        intervals(totals[i : i + 1] + _by_series(order, exact_rate, small, bits))[0]
        for i, order in enumerate(exact)
    ]


def _by_quadrature(orders: Balls, rate: Balls, levels: Multiset, bits: int) -> Balls:
    """The orders share each level's nodes."""
    totals, v, counts = orders * 0, levels.in_balls(), balls(levels.counts)
    for i in range(len(v)):
        check_deadline()
        totals += orders.divergences(rate, v[i : i + 1], bits) * counts[i : i + 1]
    return totals


def _by_series(order: fmpq, rate: fmpq, levels: Multiset, bits: int) -> Balls:
    """The sum of s·log1p(x)/x, where s = λτ²vH and x = (λ - 1)s."""
    v, most = levels.in_balls(), arb(levels.hull().high)
    coefficients, last = taylor_polynomial(order, rate, most, taylor_terms(order, most, bits) or 24)
    scaled = balls([order * rate**2]) * v * _polynomial(coefficients, Interval.around(last), v)
    x = scaled * balls([order - 1])
    size = abs(span).rational_ends()[1] if (span := hull(x)) else None
    if size is None or size > fmpq(1, 16):
        return balls([REALS])
    # For |x| <= 1/2, the series' terms from the n-th on sum to at most |x|^n.
    terms = 1 + bits // -(log2_size(size) + 1)
    ratio = _polynomial([fmpq((-1) ** k, k + 1) for k in range(terms)], 1, x)
    return levels.weighed(scaled * ratio).sum()


def _polynomial(coefficients: Sequence[fmpq], last: Number, x: Balls) -> Balls:
    """After the coefficients comes one that is no larger in size than `last`."""
    total = balls([last], x).plus_minus()
    for coefficient in reversed(coefficients):
        total = total * x + balls([coefficient], x)
    return total
