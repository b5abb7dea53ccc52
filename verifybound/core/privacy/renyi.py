"""The Rényi divergence of a product of pairs, and the bounds on ε and δ that follow from it.

For an order λ > 1 and the worse direction's divergence D, both conversions have the form
log δ = (λ - 1)(D - ε) + c. The classic one has c = 0 (Mironov 2017, Proposition 3). The improved
one has c = (λ - 1) log(1 - 1/λ) - log λ (Balle et al. 2020; Canonne, Kamath and Steinke 2020).
"""

import math
from collections.abc import Sequence
from fractions import Fraction

from verifybound.core.privacy.mechanisms.quick_gaussian import in_balls
from verifybound.core.privacy.pairs import Direction, Term
from verifybound.core.rigor.balls import arb, ball, bits_for, enclose, precision, rising_bits
from verifybound.core.rigor.doubles import MOST_BITS, balls, kernel_allowed
from verifybound.core.rigor.enclosure import Enclosure, End
from verifybound.core.rigor.interval import ZERO, Interval
from verifybound.core.rigor.real import Real
from verifybound.runtime.errors import LimitError

_EXTRA_BITS_TO_TRY = 2**9
_BITS_FOR_A_BOUND = 80


def divergences(
    terms: Sequence[Term], orders: Sequence[Real], direction: Direction, digits: int
) -> tuple[Enclosure, ...]:
    """One enclosure an order, each to that many digits."""
    found = quick_divergences(terms, orders, digits) if direction == "remove" else {}
    if len(found) == len(orders):
        return tuple(found.values())
    first = bits_for(digits)
    for bits in rising_bits(first, first + _EXTRA_BITS_TO_TRY):
        pending = [index for index in range(len(orders)) if index not in found]
        with precision(bits):
            values = _summed(terms, [orders[index].interval() for index in pending], direction)
        found.update((i, v) for i, v in zip(pending, values, strict=True) if v.has_digits(digits))
        if len(found) == len(orders):
            return tuple(found[index] for index in range(len(found)))
    raise LimitError(f"{digits} digits are out of reach at these parameters: ask for fewer")


def quick_divergences(
    terms: Sequence[Term], orders: Sequence[Real], digits: int
) -> dict[int, Enclosure]:
    """By their places, the divergences of removal that the kernel can give to that many digits."""
    bits = math.ceil((digits + 2) * math.log2(10)) + 3
    if bits > MOST_BITS or not kernel_allowed():
        return {}
    each, total = in_balls(orders), balls([0])
    for pair, steps in terms:
        if not (law := pair.quick_law("remove")):
            return {}
        total += law.removal_divergences(each, bits) * steps
    most = 10 ** (digits + 2)
    return {
        place: Enclosure(Fraction(ends[0], ends[2]), Fraction(ends[1], ends[2]))
        for place, ends in enumerate(total.ends())
        if ends and (ends[1] - ends[0]) * most <= ends[0]
    }


def _summed(terms: Sequence[Term], orders: list[Interval], direction: Direction) -> list[Enclosure]:
    totals: list[Interval | None] = [ZERO] * len(orders)
    for pair, steps in filter(None, terms):
        totals = [
            total and each and total + each * Interval.exactly(steps)
            for total, each in zip(totals, pair.renyi(orders, direction), strict=True)
        ]
    return [total.enclosure() if total else Enclosure(math.inf, math.inf) for total in totals]


def divergences_up(terms: Sequence[Term], orders: Sequence[Fraction]) -> list[End]:
    """At least the divergence in either direction, for orders above 1."""
    totals: list[End] = [Fraction(0)] * len(orders)
    with precision(_BITS_FOR_A_BOUND):
        points = [Interval.exactly(order) for order in orders]
        for term in terms:
            ways = [_summed([term], points, way) for way in term.pair.worst_renyi]
            most = (max(found.upper for found in each) for each in zip(*ways, strict=True))
            totals = [_sum_up(total, more) for total, more in zip(totals, most, strict=True)]
    return totals


def _sum_up(first: End, second: End) -> End:
    """A long Fraction plus a float would overflow."""
    return math.inf if math.inf in (first, second) else first + second


def epsilon_up(order: Fraction, divergence: End, delta: Real, classic: bool) -> End:
    """It can be negative, and then ε is 0."""
    if isinstance(divergence, float):
        return math.inf
    cost = (_constant(order, classic) - delta.ball().log()) / ball(order - 1)
    return enclose(ball(divergence) + cost).upper


def log_delta_up(order: Fraction, divergence: End, epsilon: Real, classic: bool) -> End:
    if isinstance(divergence, float):
        return math.inf
    exponent = ball(order - 1) * (ball(divergence) - epsilon.ball())
    return enclose(exponent + _constant(order, classic)).upper


def exp_up_to_one(log: End) -> End:
    if log >= 0:
        return Fraction(1)
    return min(enclose(ball(Fraction(log)).exp()).upper, Fraction(1))


def _constant(order: Fraction, classic: bool) -> arb:
    return arb(0) if classic else ball(order - 1) * ball(1 - 1 / order).log() - ball(order).log()
