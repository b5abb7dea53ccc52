"""How a quantity behaves as x runs from a start to infinity, and its integral and sum there.

A scale (p, q) stands for xᵖ·(log x)^q. `Terms` are a sum of scales, each with a coefficient that
may vary with x inside its interval. A `Growth` is one such sum times the exponential of another.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from verifybound.core.rigor import elementary, powerseries
from verifybound.core.rigor.balls import arb, arb_series, ball, fmpq, fraction
from verifybound.core.rigor.interval import (
    ONE,
    REALS,
    ZERO,
    Interval,
    Point,
    down,
    is_infinite,
    up,
)

Scale = tuple[Fraction | int, Fraction | int]
Terms = dict[Scale, Interval]

CONSTANT: Scale = (0, 0)
LINEAR: Scale = (1, 0)
LOGARITHM: Scale = (0, 1)
# From here on, log x > 1.
LEAST_START = 4

_UP_TO_ONE = Interval.between(0, 1, low_open=True)
# log log x is at most 2/e times the square root of log x.
_LOG_LOG: Terms = {(0, Fraction(1, 2)): Interval.between(0, Fraction(3, 4), low_open=True)}
# Where an exponential has to pass for a power, it is this one or its reciprocal.
_STEEPEST = 8
_STEEPEST_ZETA = 200


class UnknownGrowthError(ArithmeticError):
    """The quantity may be undefined somewhere past the start."""


@dataclass(frozen=True)
class Growth:
    terms: Terms
    exponent: Terms = field(default_factory=dict)

    @staticmethod
    def constant(value: Interval) -> "Growth":
        return Growth({} if value.is_zero else {CONSTANT: value})

    def __neg__(self) -> "Growth":
        return Growth(scaled(self.terms, -ONE), self.exponent)


def scaled(terms: Terms, factor: Interval, by: Scale = CONSTANT) -> Terms:
    if factor.is_zero:
        return {}
    # Whole scales are much faster to add and to look up as ints.
    i, j = (x.numerator if x.denominator == 1 else x for x in by)
    return {(p + i, q + j): value * factor for (p, q), value in terms.items()}


def _inverse(scale: Scale) -> Scale:
    return -scale[0], -scale[1]


def _hull(first: Terms, second: Terms) -> Terms:
    return {m: first.get(m, ZERO).hull(second.get(m, ZERO)) for m in {**first, **second}}


class Tail:
    """Arithmetic on growths for x ≥ `start`. A sum keeps its `length` largest scales."""

    def __init__(self, start: Fraction | int, length: int):
        if start < LEAST_START:
            raise UnknownGrowthError
        self.start, self.length = start, length
        self._log = ball(start).log()
        self._spans: Terms = {CONSTANT: ONE}

    def span(self, scale: Scale) -> Interval:
        """The values of one scale."""
        if scale not in self._spans:
            p, q = scale
            if scale > CONSTANT:
                self._spans[scale] = self.span(_inverse(scale)).reciprocal()
            else:
                # It peaks where log x = −q/p, and falls from there.
                peak = self._log.max(ball(Fraction(-q) / p)) if p and q > 0 else self._log
                most = (ball(p) * peak + ball(q) * peak.log()).exp()
                self._spans[scale] = Interval(fmpq(0), up(most), low_open=True)
        return self._spans[scale]

    def leading(self, terms: Terms) -> tuple[Scale, Interval]:
        """The sum as a multiple of its largest scale."""
        p, q = lead = max(terms, default=CONSTANT)
        return lead, sum((c * self.span((m[0] - p, m[1] - q)) for m, c in terms.items()), ZERO)

    def values(self, terms: Terms) -> Interval:
        lead, coefficient = self.leading(terms)
        return coefficient * self.span(lead)

    def range(self, value: Growth) -> Interval:
        if not value.exponent:
            return self.values(value.terms)
        value = self._collapsed(value)
        return self.values(value.terms) * elementary.exp(self.values(value.exponent))

    def _added(self, *parts: Terms) -> Terms:
        total: Terms = {}
        for part in parts:
            for scale, value in part.items():
                total[scale] = total[scale] + value if scale in total else value
        scales = sorted([m for m, value in total.items() if not value.is_zero], reverse=True)
        kept = {m: total[m] for m in scales[: self.length - 1]}
        if rest := {m: total[m] for m in scales[self.length - 1 :]}:
            kept.update([self.leading(rest)])
        return kept

    def _times(self, first: Terms, second: Terms) -> Terms:
        return self._added(*(scaled(first, value, scale) for scale, value in second.items()))

    def _power_of_x(self, exponent: Terms) -> Interval:
        """The s for which the exponential is xˢ."""
        return self.values(scaled(exponent, ONE, _inverse(LOGARITHM)))

    def _collapsed(self, value: Growth) -> Growth:
        """With one term, whose power of x has gone into the exponent."""
        (p, q), coefficient = self.leading(value.terms)
        exponent = self._added(value.exponent, {LOGARITHM: Interval.exactly(p)})
        return Growth({(0, q): coefficient}, exponent)

    def flattened(self, value: Growth) -> Terms:
        """With no exponential."""
        if not value.exponent:
            return value.terms
        steepest = arb(self._power_of_x(value.exponent).high)
        power = Fraction(_STEEPEST if steepest > 0 else -_STEEPEST)
        if -_STEEPEST < steepest < _STEEPEST:
            power = Fraction(math.ceil(float(steepest) * 16), 16)
        rest = self._added(value.exponent, {LOGARITHM: Interval.exactly(-power)})
        return scaled(value.terms, elementary.exp(self.values(rest)), (power, 0))

    def add(self, first: Growth, second: Growth) -> Growth:
        if not first.terms or not second.terms:
            return first if first.terms else second
        if not first.exponent and not second.exponent:
            return Growth(self._added(first.terms, second.terms))
        for large, small in ((first, second), (second, first)):
            relative = self._added(small.exponent, scaled(large.exponent, -ONE))
            lead = Interval.exactly(max(small.terms)[0] - max(large.terms)[0])
            if (self._power_of_x(relative) + lead).is_nonpositive:
                rest = self.flattened(Growth(small.terms, relative))
                return Growth(self._added(large.terms, rest), large.exponent)
        # Take out the larger exponential, whichever that is at each x.
        first, second = self._collapsed(first), self._collapsed(second)
        either = (
            self._added(large.terms, scaled(small.terms, _UP_TO_ONE))
            for large, small in ((first, second), (second, first))
        )
        return Growth(_hull(*either), _hull(first.exponent, second.exponent))

    def either(self, first: Growth, second: Growth) -> Growth:
        """What is at each x one or the other."""
        exponents = [value.exponent for value in (first, second) if value.terms] or [{}]
        return Growth(_hull(first.terms, second.terms), _hull(exponents[0], exponents[-1]))

    def multiply(self, first: Growth, second: Growth) -> Growth:
        terms = self._times(first.terms, second.terms)
        return Growth(terms, self._added(first.exponent, second.exponent) if terms else {})

    def absolute(self, value: Growth) -> Growth:
        lead, coefficient = self.leading(value.terms)
        if coefficient.is_nonnegative or coefficient.is_nonpositive:
            return value if coefficient.is_nonnegative else -value
        return Growth({lead: abs(coefficient)}, value.exponent)

    def polynomial(self, coefficients: Sequence[Interval], small: Terms) -> Terms:
        total: Terms = {}
        for coefficient in reversed(coefficients):
            total = self._added(self._times(total, small), {CONSTANT: coefficient})
        return total

    def _factored(self, terms: Terms) -> tuple[Scale, Interval, Terms]:
        """As c·scale·(1 + small), where |small| ≤ 1/2."""
        lead = max(terms, default=CONSTANT)
        if len(terms) > 1 and terms[lead].is_nonzero:
            rest = {scale: value for scale, value in terms.items() if scale != lead}
            small = scaled(rest, terms[lead].reciprocal(), _inverse(lead))
            if 2 * abs(self.values(small)).high <= 1:
                return lead, terms[lead], small
        return *self.leading(terms), {}

    def _logarithm_of(self, scale: Scale) -> Terms:
        p, q = map(Interval.exactly, scale)
        return self._added({LOGARITHM: p}, scaled(_LOG_LOG, q))

    def power(self, base: Growth, power: Interval) -> Growth:
        """To a power that does not vary with x. Each series ends in Lagrange's remainder."""
        whole = power.integer
        if whole is not None and 0 <= whole <= 4:
            result = Growth.constant(ONE)
            for _ in range(whole):
                result = self.multiply(result, base)
            return result
        lead, coefficient, small = self._factored(base.terms)
        may_vanish = power.is_positive and (whole is not None or coefficient.is_nonnegative)
        if not (may_vanish or coefficient.is_positive or (whole and coefficient.is_nonzero)):
            raise UnknownGrowthError
        series = [ONE]
        for k in range(self.length - 1 if small else 0):
            series.append(series[-1] * (power - Interval.exactly(k)) / Interval.exactly(k + 1))
        between = ONE + self.values(small).hull(ZERO)
        series[-1] *= elementary.power(between, power - Interval.exactly(len(series) - 1))
        terms = scaled(self.polynomial(series, small), elementary.power(coefficient, power))
        exponent = scaled(base.exponent, power)
        if power.exact is None:
            return Growth(terms, self._added(exponent, scaled(self._logarithm_of(lead), power)))
        times = fraction(power.exact)
        return Growth(scaled(terms, ONE, (lead[0] * times, lead[1] * times)), exponent)

    def log(self, value: Growth) -> Growth:
        lead, coefficient, small = self._factored(value.terms)
        if not coefficient.is_positive:
            raise UnknownGrowthError
        series = [elementary.log(coefficient)]
        if small:
            series += [Interval.exactly(Fraction((-1) ** k, k + 1)) for k in range(self.length)]
            series[-1] *= elementary.whole_power(ONE + self.values(small).hull(ZERO), -self.length)
        rest = self.polynomial(series, small)
        return Growth(self._added(value.exponent, self._logarithm_of(lead), rest))

    def exp(self, value: Growth) -> Growth:
        terms = self.flattened(value)
        large = {scale: c for scale, c in terms.items() if scale > CONSTANT}
        small = {scale: c for scale, c in terms.items() if scale < CONSTANT}
        count = self.length if small and abs(self.values(small)).high <= 1 else 1
        series = [Interval.exactly(Fraction(1, math.factorial(k))) for k in range(count)]
        series[-1] *= elementary.exp(self.values(small).hull(ZERO))
        power: Scale = CONSTANT
        if LOGARITHM in large and (exact := large[LOGARITHM].exact) is not None:
            power = fraction(exact), 0
            del large[LOGARITHM]
        factor = elementary.exp(terms.get(CONSTANT, ZERO))
        return Growth(scaled(self.polynomial(series, small), factor, power), large)

    def limit(self, value: Growth) -> Interval:
        """Contains every number that the values come back to for ever."""
        terms = self.flattened(value)
        settles = all(m <= CONSTANT and c.is_bounded for m, c in terms.items())
        return terms.get(CONSTANT, ZERO) if settles else REALS

    def is_unbounded_above(self, value: Growth) -> bool:
        (p, q), coefficient = self.leading(value.terms)
        power = self._power_of_x(value.exponent) + Interval.exactly(p)
        return coefficient.low > 0 and (power.low > 0 or (power.low >= 0 and q > 0))

    def diverges(self, value: Growth) -> bool:
        """Whether its integral, and its sum, are certainly infinite."""
        (p, q), coefficient = self.leading(value.terms)
        excess = self._power_of_x(value.exponent) + Interval.exactly(p + 1)
        is_slow = excess.low > 0 or (excess.low >= 0 and q >= -1)
        return is_slow and (coefficient.low > 0 or coefficient.high < 0)

    def total(self, value: Growth, whole: bool) -> Interval:
        """The integral, or the sum over whole x. If that is bounded, it converges absolutely."""
        if value.terms.keys() == {CONSTANT} and value.exponent.keys() == {LINEAR}:
            rate = value.exponent[LINEAR]
            first = elementary.exp(rate * Interval.exactly(self.start))
            loss = -(elementary.expm1(rate) if whole else rate)
            return value.terms[CONSTANT] * first / loss if loss.low > 0 else REALS
        power, found = self._power_of_x(value.exponent), ZERO
        of_scale = self._sum if whole else self._integral
        for (p, q), coefficient in value.terms.items():
            decay = -(power + Interval.exactly(p + 1))
            most = of_scale(decay.low, q)
            least = most if decay.exact is not None else of_scale(decay.high, q)
            size = Interval(down(least) if least > 0 else fmpq(0), up(most))
            found += coefficient * size
        return found

    def _integral(self, decay: Point, q: Fraction | int) -> arb:
        """Of (log x)^q / x^(1 + decay)."""
        if decay == 0 and q < -1:
            return self._log ** ball(q + 1) / ball(-q - 1)
        if is_infinite(decay) or not decay > 0:
            return arb.nan()
        if q == 0:
            return (-self._log * decay).exp() / decay
        return (self._log * decay).gamma_upper(ball(q + 1)) / arb(decay) ** ball(q + 1)

    def _sum(self, decay: Point, q: Fraction | int) -> arb:
        if 0 < decay < _STEEPEST_ZETA and q in range(_STEEPEST):
            order = int(q)
            with powerseries.terms(order + 1):
                zeta = arb_series([1 + arb(decay), -1], prec=order + 1).zeta(ball(self.start))
                return powerseries.coefficients(zeta, order + 1)[order] * math.factorial(order)
        if not ball(q) <= self._log * (1 + decay):
            return arb.nan()
        # Falling terms sum to their integral, and at most the first term more.
        first = self._log ** ball(q) * (-self._log * (1 + decay)).exp()
        return self._integral(decay, q) + first.union(arb(0))
