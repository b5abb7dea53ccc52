"""Proposes Rényi orders, for the least bound or for an envelope. Any give a true one."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, lru_cache

from verifybound.accounting.grouping import at_most
from verifybound.core.privacy.envelope import Envelope, RenyiBound
from verifybound.core.privacy.pairs import Term
from verifybound.core.privacy.renyi import divergences_up, epsilon_up, quick_divergences
from verifybound.core.rigor.balls import precision
from verifybound.core.rigor.enclosure import End
from verifybound.core.rigor.real import Real
from verifybound.runtime import limits

# From an order and a divergence at it, to a bound.
Conversion = Callable[[Fraction, End], End]

# More distinct stages than this are bounded in groups.
_MOST_APART = 1000
_GROUPS_TO_SEARCH_WITH = 8
_LEAST_LOG, _MOST_LOG = math.log(1e-9), math.log(limits.ORDER - 1)
_LOG_TOLERANCE = 1e-4
_ENVELOPE_DEPTH = Real.of(Fraction(1, 2**120))
_ENVELOPE_POINTS = 600
_ORDER_STEP = 0.04
_GOLDEN = (3 - math.sqrt(5)) / 2


def least_bound(terms: Sequence[Term], convert: Conversion) -> tuple[End, Fraction | None]:
    """The least bound found, and its order if it is finite."""
    few, whole = (at_most(terms, most)[1] for most in (_GROUPS_TO_SEARCH_WITH, _MOST_APART))
    is_removal_worst = all(len(term.pair.worst_renyi) == 1 for term in few)

    @cache
    def rough(order: Fraction) -> End:
        quick = quick_divergences(few, [Real.of(order)], 14) if is_removal_worst else {}
        return convert(order, quick[0].upper if quick else divergences_up(few, [order])[0])

    order = _order(_minimum(lambda place: rough(_order(place))))
    bound = convert(order, divergences_up(whole, [order])[0])
    return bound, None if bound == math.inf else order


def with_laws(terms: Sequence[Term]) -> Sequence[Term]:
    """With all that only a Rényi bound is known of joined into one pair that dominates it."""
    bounded = [term for term in terms if term and isinstance(term.pair, RenyiBound)]
    if not bounded:
        return terms
    rest = [term for term in terms if not isinstance(term.pair, RenyiBound)]
    return [*rest, Term(_envelope(tuple(bounded)), 1)]


@lru_cache(maxsize=8)
def _envelope(terms: tuple[Term, ...]) -> Envelope:
    """Even steps of ε down to a very small δ, each converted from the best of many orders."""
    with precision(128):
        far, last = least_bound(
            terms, lambda at, most: epsilon_up(at, most, _ENVELOPE_DEPTH, False)
        )
    if last is None or not 0 < far < 10**12:
        return Envelope(())
    top = math.log(last - 1)
    count = max(math.ceil((top + 7) / _ORDER_STEP), 50)
    tried = [_order(top - _ORDER_STEP * k) for k in range(count)]
    # Each order bounds log δ by a line in ε.
    slopes = {order: float(order - 1) for order in tried}
    starts = {
        order: slopes[order] * (float(most) + math.log1p(-1 / order)) - math.log(order)
        for order, most in zip(tried, divergences_up(terms, tried), strict=True)
        if most < 10**100
    }
    lines = [(start, slopes[order], order) for order, start in starts.items()]
    points = []
    for step in range(_ENVELOPE_POINTS + 1):
        epsilon = float(far) * step / _ENVELOPE_POINTS
        *_, best = min(lines, key=lambda line: line[0] - line[1] * epsilon)
        points.append((Fraction(epsilon), best))
    return Envelope.of(terms, points)


def _order(place: float) -> Fraction:
    """The search runs over log(λ - 1), on orders short enough to print."""
    return min(1 + Fraction(f"{math.exp(place):.4e}"), Fraction(limits.ORDER))


def _minimum(function: Callable[[float], End]) -> float:
    """Walks downhill from λ = 2 and then cuts by golden sections: the bound has one valley."""
    middle, stride = 0.0, 1.0 if function(1.0) < function(0.0) else -1.0
    while _LEAST_LOG <= middle <= _MOST_LOG and function(middle + stride) < function(middle):
        middle += stride
    low, high = middle - 1, middle + 1
    while high - low > _LOG_TOLERANCE:
        far = high if high - middle > middle - low else low
        probe = middle + _GOLDEN * (far - middle)
        if function(probe) < function(middle):
            low, high, middle = min(middle, far), max(middle, far), probe
        else:
            low, high = (low, probe) if probe > middle else (probe, high)
    return middle
