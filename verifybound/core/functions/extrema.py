"""The binders `sup` and `infimum`, by branch and bound.

A supremum is defined where the range is not empty, and the body is bounded above and is defined
at all but finitely many points of it. So a body that is infinite over a stretch is not passed over.
"""

from bisect import insort
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from verifybound.core.functions import panels
from verifybound.core.functions.effort import LEAST_BITS
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.records import NoDerivativeError, UndefinedError
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder
from verifybound.core.rigor.balls import arb, ball, enclose, precision, working_bits
from verifybound.core.rigor.elementary import maximum
from verifybound.core.rigor.enclosure import End
from verifybound.core.rigor.interval import INFINITY, REALS, Interval, at_most, is_infinite
from verifybound.runtime.deadline import check_deadline

_MOST_CUTS_OVER_A_BOX = 60
_MOST_CUTS_FOR_EACH_BIT = 16
_MOST_WITHOUT_A_BOUND = 64


@dataclass(frozen=True)
class _Panel:
    """`values` is unbounded unless the body is certainly defined."""

    low: End
    high: End
    values: Interval
    is_rough: bool

    @cached_property
    def height(self) -> arb:
        return arb(self.values.high).mid()

    def __lt__(self, other: "_Panel") -> bool:
        return bool(self.height < other.height)


def extremum(node: Binder, evaluator: Evaluator) -> Interval:
    if node.function == "sup":
        return _Search(node, node, evaluator).run()
    return -_Search(node, node.over(tree.negate(node.body)), evaluator).run()


class _Search:
    def __init__(self, written: Binder, node: Binder, evaluator: Evaluator):
        self._written, self._evaluator = written, evaluator
        self._body = panels.Body(node, evaluator)
        self._limits = [panels.limit_range(limit, evaluator) for limit in node.arguments]
        (self._low, self._first), (self._last, self._high) = map(Interval.ends, self._limits)
        self._is_nested = tree.searches(node) > 1
        self._is_sharp = not self._is_nested and not evaluator.is_wide(written)
        # The series of an inner search is dear, and of no use on panels wider than this.
        self._narrow = Fraction(1, 2)
        # Contains the greatest value at the points tried so far.
        self._best: Interval | None = None

    def run(self) -> Interval:
        node, evaluator = self._written, self._evaluator
        first, last = node.arguments
        if self._high < self._low or first == tree.INFINITY or last == tree.MINUS_INFINITY:
            evaluator.require(node, "its range is empty")
        if not tree.is_infinite(first) and not tree.is_infinite(last):
            evaluator.require(node, evaluator.value(tree.subtract(last, first)).is_nonnegative)
        with evaluator.effort.search(self._is_nested):
            for limit, values in zip(node.arguments, self._limits, strict=True):
                if not tree.is_infinite(limit):
                    self._try(evaluator.inside(self._body.node, values), True)
            found = self._refined()
        value = maximum(self._best or at_most(REALS), *(at_most(panel.values) for panel in found))
        if not value.is_bounded:
            evaluator.doubt(node, "cannot be shown to be defined and finite")
        return Interval(value.low, value.high)

    def _note(self, values: Interval, is_reached: bool) -> None:
        values = values if is_reached else at_most(values)
        self._best = maximum(self._best, values) if self._best else values

    def _try(self, inner: Evaluator, is_inside: bool) -> None:
        with suppress(UndefinedError):
            values, total = inner.attempt(self._body.node.body)
            self._note(values, total and is_inside)

    def _cut_at(self, point: End) -> None:
        self._try(self._body.on(point, point), self._first <= point <= self._last)

    def _refined(self) -> list[_Panel]:
        ends = self._body.first_panels(self._low, self._high)
        for _, kink in ends[:-1]:
            self._cut_at(kink)
        found = sorted(self._panel(*pair) for pair in ends)
        cuts = _MOST_CUTS_FOR_EACH_BIT * working_bits()
        for _ in range(_MOST_CUTS_OVER_A_BOX if self._evaluator.is_wide(self._written) else cuts):
            check_deadline()
            if not found or self._is_settled(worst := found[-1]):
                return found
            point = panels.cut(worst.low, worst.high, worst.is_rough)
            unbounded = sum(p.height == INFINITY for p in found[-_MOST_WITHOUT_A_BOUND:])
            if point is None or unbounded == _MOST_WITHOUT_A_BOUND:
                return found
            if self._evaluator.effort.is_spent():
                break
            self._cut_at(point)
            with precision(self._enough_bits(found.pop())):
                halves = self._panel(worst.low, point), self._panel(point, worst.high)
            for half in halves:
                if half.height > worst.height:
                    half = replace(half, values=half.values.narrowed(worst.values))
                if not (self._best and half.values.high <= self._best.low):
                    insort(found, half)
        self._evaluator.effort.ran_out = True
        return found

    def _enough_bits(self, worst: _Panel) -> int:
        """An inner search need not be much sharper than the gap that is left."""
        if not self._is_nested:
            return working_bits()
        known = (self._best or REALS).hull(Interval(worst.values.high, worst.values.high))
        return min(max(known.ball().rel_accuracy_bits(), 0) + LEAST_BITS, working_bits())

    def _is_settled(self, worst: _Panel) -> bool:
        if not self._best or not self._best.is_bounded:
            return False
        allowed = self._best.width() / 4 + panels.tolerance() * abs(self._best).high
        return bool(worst.values.high <= (self._best.high + allowed).mid())

    def _panel(self, low: End, high: End) -> _Panel:
        body, formula = self._body, self._body.formula
        inner, is_inside = body.on(low, high), self._first <= low and high <= self._last
        try:
            values, total = inner.attempt(formula)
        except UndefinedError:
            if is_inside:
                raise
            values, total = REALS, False
        values, is_rough = values if total else REALS, True
        if self._best and values.high <= self._best.low:
            return _Panel(low, high, values, False)
        is_early = self._is_nested and values.is_bounded and high - low > self._narrow
        if isinstance(low, Fraction) and isinstance(high, Fraction) and not is_early:
            with suppress(NoDerivativeError):
                expansion = body.expansion(inner, 3 if self._is_nested else 9)
                closer = values.narrowed(expansion.range(formula))
                if not 2 * closer.width() < values.width():
                    self._narrow = (high - low) / 8
                values, is_rough = closer, False
                is_open = not (self._best and values.high <= self._best.low)
                if is_open and self._is_sharp and (bend := expansion.coefficients(formula)[2]) < 0:
                    values = values.narrowed(self._under_a_parabola(low, high, bend))
        if is_rough and not is_early and (end := body.towards_an_end(low, high)):
            tail, growth = end
            values = values.narrowed(tail.range(growth))
            if is_inside and tail.is_unbounded_above(growth):
                raise UndefinedError(self._written, "it is infinite")
            if is_inside and (limit := tail.limit(growth)).is_bounded:
                self._note(Interval(limit.low, limit.low), True)
        if is_inside and not is_infinite(values.low):
            self._note(Interval(values.low, values.low), True)
        return _Panel(low, high, values, is_rough and not values.high < INFINITY)

    def _under_a_parabola(self, low: Fraction, high: Fraction, bend: arb) -> Interval:
        """`bend` is negative, and holds f''/2 all over the panel. So by Taylor's formula at any
        point of it, f is at most f − f'²/(4·bend) there. Newton's method makes that sharp."""
        body, point = self._body, (low + high) / 2
        for _ in range(working_bits().bit_length()):
            value, slope, curve = body.expansion(body.on(point, point), 3).coefficients(
                body.formula
            )
            rise, step = -slope * slope / (4 * bend), -slope / (2 * curve)
            if not rise > panels.tolerance() * abs(value) / 16:
                break
            nearer = enclose((ball(point) + step).mid()).lower
            if not low < nearer < high:
                break
            point = Fraction(nearer)
        self._cut_at(point)
        return at_most(Interval.around(value + rise))
