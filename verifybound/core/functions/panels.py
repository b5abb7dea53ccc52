"""A binder's range, cut into open panels on which its body is smooth, or at least bounded.

Where to cut, and when to stop, only affect how narrow an enclosure is.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from math import floor

from verifybound.core.functions import cases
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.exponents import gathered
from verifybound.core.functions.records import NoDerivativeError, UndefinedError
from verifybound.core.functions.series import Expansion
from verifybound.core.functions.tails import Asymptote, line
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder, Node
from verifybound.core.rigor.balls import arb, log2_size, working_bits
from verifybound.core.rigor.enclosure import End
from verifybound.core.rigor.growth import LEAST_START, Growth, Tail
from verifybound.core.rigor.interval import INFINITY, MINUS_INFINITY, Interval

_FURTHEST = 2**1100
# Relative to the working precision, which leaves room for rounding.
_SPARE_BITS = 12


def tolerance() -> arb:
    return arb(2) ** (_SPARE_BITS - working_bits())


def limit_range(limit: Node, evaluator: Evaluator) -> Interval:
    if tree.is_infinite(limit):
        end = INFINITY if limit == tree.INFINITY else MINUS_INFINITY
        return Interval(end, end)
    return evaluator.value(limit)


def _simplest(low: Fraction, high: Fraction) -> Fraction:
    """The rational with the least denominator between the two."""
    whole = floor(low)
    if low <= 0 <= high or whole == low or whole + 1 <= high:
        return Fraction(0 if low <= 0 <= high else round((low + high) / 2))
    return whole + 1 / _simplest(1 / (high - whole), 1 / (low - whole))


def cut(low: End, high: End, is_rough: bool) -> Fraction | None:
    """Where to cut a panel. A rough one may have trouble at a simple number, or very far out."""
    if high <= 0:
        mirrored = cut(-high, -low, is_rough)
        return None if mirrored is None else -mirrored
    if isinstance(low, float) or (low < 0 and (isinstance(high, float) or is_rough)):
        return Fraction(0)
    if isinstance(high, float):
        further = low * low if is_rough and low > 2**8 else max(2 * low, Fraction(LEAST_START))
        return further if further < _FURTHEST else None
    if low == 0:
        nearer = high * high if is_rough and high * 2**8 < 1 else high / 2
        nearer = Fraction(2) ** (log2_size(high) // 2) if high > 2**8 else nearer
        return nearer if nearer * _FURTHEST > 1 else None
    if low > 0 and high > 16 * low:
        return Fraction(2) ** ((log2_size(low) + log2_size(high)) // 2)
    width = high - low
    if width * 2 ** (working_bits() - 2) < max(abs(low), abs(high)):
        return None
    simple = _simplest(low + width / 8, high - width / 8) if is_rough and width > 2**-30 else None
    return low + width / 2 if simple is None else simple


class Body:
    """The body of one binder, over a box of the other variables."""

    def __init__(self, node: Binder, evaluator: Evaluator):
        self.node, self.evaluator = node, evaluator
        self.formula = gathered(node.body, node.variable, evaluator)
        self._smooth: dict[Fraction, bool] = {}

    def on(self, low: End, high: End) -> Evaluator:
        """Over the open panel, or at the point."""
        if low == high:
            return self.evaluator.inside(self.node, Interval.exactly(Fraction(low)))
        return self.evaluator.inside(self.node, Interval.between(low, high, True, True))

    def expansion(self, inner: Evaluator, length: int) -> Expansion:
        name = self.node.variable
        is_tight = inner.variables[name].exact is None
        return Expansion(inner.variables, name, length, inner, is_tight)

    def first_panels(self, low: End, high: End) -> list[tuple[End, End]]:
        cuts = {point for point in self._kinks() if low < point < high}
        return list(pairwise([low, *sorted(cuts), high])) if low < high else []

    def _kinks(self) -> Iterator[End]:
        """Where a switch that looks linear changes its sign."""
        name = self.node.variable
        gaps = (gap for part in tree.walk(self.node.body) for gap in cases.switches(part))
        for gap in dict.fromkeys(gaps):
            if name in gap.names and not gap.nesting and self.evaluator.knows(gap.names - {name}):
                with suppress(UndefinedError):
                    a, b, c = (self.on(x, x).value(gap) for x in map(Fraction, (0, 1, 2)))
                    if not (a + c - b - b).is_nonzero:
                        yield from (a / (a - b)).ends()

    def _is_smooth_at(self, point: Fraction) -> bool:
        if point not in self._smooth:
            try:
                self.expansion(self.on(point, point), 2).coefficients(self.node.body)
                self._smooth[point] = True
            except NoDerivativeError:
                self._smooth[point] = False
        return self._smooth[point]

    def towards_an_end(self, low: End, high: End) -> tuple[Tail, Growth] | None:
        """The body in terms of an x that runs out to infinity, where the panel does so; or where it
        is short with a singular end, of the reciprocal of the distance from that end."""
        if isinstance(low, float) or isinstance(high, float):
            start, position = (-high, line(-1)) if isinstance(low, float) else (low, line(1))
        else:
            start = 1 / (high - low)
            ends = [(low, 1), (high, -1)] if start >= LEAST_START else []
            singular = [(end, side) for end, side in ends if not self._is_smooth_at(end)]
            if len(singular) != 1:
                return None
            end, side = singular[0]
            limit = Growth.constant(Interval.exactly(end)).terms
            position = Growth({**limit, (-1, 0): Interval.exactly(side)})
        if isinstance(start, float) or start < LEAST_START:
            return None
        asymptote = Asymptote(self.evaluator, self.node, start, position, whole=False)
        found = asymptote.growth(self.node.body)
        return (asymptote.tail, found) if found else None
