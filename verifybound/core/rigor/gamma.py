"""The gamma function and its relatives, on intervals. The promise is that of `elementary`."""

import math
from fractions import Fraction
from functools import partial

from verifybound.core.rigor import powerseries
from verifybound.core.rigor.balls import acb, arb, arb_series, fmpq, fmpz, precision, working_bits
from verifybound.core.rigor.elementary import (
    ABOVE_MINUS_ONE,
    accurately,
    decreasing,
    holds_no_integer,
    increasing,
    monotone,
)
from verifybound.core.rigor.interval import (
    INFINITY,
    NONNEGATIVE,
    ONE,
    OPEN_UNIT,
    POSITIVE,
    REALS,
    UNIT,
    ZERO,
    Interval,
    Point,
    down,
    is_infinite,
    longest_exact_bits,
    up,
)
from verifybound.core.rigor.trigonometric import sin_pi

# Gamma is log-convex above 0, and its one minimum there lies in this interval.
_TROUGH = Interval.between(Fraction("1.46163214496836234126"), Fraction("1.46163214496836234127"))
_ABOVE_ONE = Interval(fmpq(1), INFINITY, low_open=True)
# Zeta falls from its last maximum, near -2.717, to the pole.
_ZETA_FALLS = Interval(fmpq(-2), fmpq(1), high_open=True)
# Arb's work grows with the distance below zero.
_FURTHEST_BELOW_ZERO = -(10**4)
_LARGEST_GAMMA_ARGUMENT = 2**64
_LARGEST_SHAPE = 2**40


def has_no_pole(x: Interval) -> bool:
    below = x.meet(-NONNEGATIVE)
    return below is None or holds_no_integer(below)


def _gamma_at(x: Point) -> Point:
    if isinstance(x, fmpq) and x.q == 1 and 0 < x * x.p.bit_length() <= longest_exact_bits():
        return fmpq(math.factorial(int(x.p) - 1))
    if x > _LARGEST_GAMMA_ARGUMENT:
        return arb.nan()
    return accurately(arb.gamma, x)


def _around_trough(x: Interval, logarithm: bool) -> Interval:
    function, image = (
        (partial(accurately, arb.lgamma), REALS) if logarithm else (_gamma_at, POSITIVE)
    )
    if x.low >= _TROUGH.high or x.low is x.high:
        return increasing(x, function, image)
    if x.high <= _TROUGH.low:
        return decreasing(x, function, image)
    middle = x.narrowed(_TROUGH).ball()
    found = Interval.around(middle.lgamma() if logarithm else middle.gamma())
    for end, is_open in ((x.low, x.low_open), (x.high, x.high_open)):
        found = found.hull(Interval(found.low, up(function(end)), False, is_open))
    return found


def loggamma(x: Interval) -> Interval:
    return _around_trough(x, logarithm=True)


def gamma(x: Interval) -> Interval:
    if x.is_nonnegative:
        if x.low > _LARGEST_GAMMA_ARGUMENT:
            return Interval(down(_gamma_at(fmpq(_LARGEST_GAMMA_ARGUMENT))), INFINITY)
        return _around_trough(x, logarithm=False)
    return _reciprocal_gamma(x).reciprocal()


def _reciprocal_gamma(x: Interval) -> Interval:
    """It is 0 at the poles, and Γ(1 − x) sin(πx)/π below 1."""
    above, below = x.meet(POSITIVE), x.meet(-NONNEGATIVE)
    parts = [gamma(above).reciprocal()] if above else []
    if below:
        parts.append(gamma(ONE - below) * sin_pi(below) / Interval.around(arb.pi()))
    return parts[0].hull(parts[-1])


def digamma(x: Interval) -> Interval:
    if not has_no_pole(x) and not x.is_nonnegative:
        return REALS
    return increasing(x, lambda point: accurately(arb.digamma, point), REALS)


def polygamma(order: Interval, x: Interval) -> Interval:
    """The derivatives of digamma: (−1)ⁿ⁺¹ n! times the sum of (x + k)⁻ⁿ⁻¹ over k ≥ 0."""
    n = order.integer
    if n is None:
        return REALS
    if x.is_nonnegative:
        size = decreasing(x, lambda a: arb(n + 1).zeta(arb(a)) * arb.fac_ui(n), POSITIVE)
        return size if n % 2 else -size
    image = POSITIVE if n % 2 else REALS
    if not has_no_pole(x) or not x.low > _FURTHEST_BELOW_ZERO:
        return image
    return Interval.around(acb(x.ball()).polygamma(n).real).narrowed(image)


def _beta_at(a: Point, b: Point) -> Point:
    values = [_gamma_at(x) for x in (a, b, a + b) if isinstance(x, fmpq) and x.q == 1]
    if len(values) == 3 and all(isinstance(value, fmpq) for value in values):
        return values[0] * values[1] / values[2]
    return accurately(lambda a, b: (a.lgamma() + b.lgamma() - (a + b).lgamma()).exp(), a, b)


def beta(a: Interval, b: Interval) -> Interval:
    return monotone(_beta_at, POSITIVE, "--", a, b)


def binomial(top: Interval, chosen: Interval) -> Interval:
    """Γ(n + 1)/(Γ(k + 1) Γ(n − k + 1)) for n > −1, and for a whole k the falling product."""
    if (whole := chosen.integer) is not None:
        return _falling_binomial(top, whole)
    if not top.is_within(ABOVE_MINUS_ONE):
        return REALS
    if chosen.is_nonnegative and (top - chosen + ONE).is_positive:
        # Here it rises with n, and is log-concave in k, with its peak at n/2.
        least = [_binomial_at(top.low, k) for k in (chosen.low, chosen.high)]
        return Interval.around(least[0]).hull(Interval.around(least[1])).hull(_peak(top, chosen))
    rest = _reciprocal_gamma(chosen + ONE) * _reciprocal_gamma(top - chosen + ONE)
    found = gamma(top + ONE) * rest
    if not top.is_nonnegative:
        return found
    # For k ≤ −1 or k ≥ n + 1 its size is at most a beta function of arguments ≥ 1, over π. For k
    # in (−1, 0) it is in (0, 1).
    bounds = Interval.between(Fraction(-1, 3), 1)
    inside = chosen.meet(Interval(fmpq(0), top.high))
    return found.narrowed(bounds.hull(_peak(top, inside)) if inside else bounds)


def _peak(top: Interval, chosen: Interval) -> Interval:
    """Contains the greatest value at the greatest n, for k in [0, n + 1)."""
    if is_infinite(top.high):
        return Interval(fmpq(1), INFINITY)
    half = top.high / 2
    nearest = chosen.high if chosen.high < half else chosen.low if chosen.low > half else half
    return Interval.around(_binomial_at(top.high, nearest))


def _binomial_at(n: Point, k: Point) -> Point:
    if isinstance(n, fmpq) and isinstance(k, fmpq) and n.q == k.q == 1:
        exact = _falling_binomial(Interval(n, n), int(k.p)).exact if k < 2**32 else None
        if exact is not None:
            return exact
    return accurately(
        lambda n, k: ((n + 1).lgamma() - (k + 1).lgamma() - (n - k + 1).lgamma()).exp(), n, k
    )


def _falling_binomial(top: Interval, chosen: int) -> Interval:
    """top(top − 1)...(top − chosen + 1)/chosen!, and zero for a negative `chosen`."""
    if chosen < 0:
        return ZERO
    whole = top.integer
    if whole is not None and 0 <= whole < 2**63:
        length = min(chosen, whole - chosen) * whole.bit_length()
        if length <= 8 * longest_exact_bits():
            return Interval.around(fmpq(fmpz.bin_uiui(whole, chosen) if chosen <= whole else 0))
    if chosen > longest_exact_bits() // 32:
        return Interval.around(top.ball().bin(chosen))
    product = ONE
    for index in range(chosen):
        product = product * (top - Interval.exactly(index)) / Interval.exactly(index + 1)
    return product


def zeta(s: Interval) -> Interval:
    def at(point: Point) -> Point:
        if isinstance(point, fmpq) and point.q == 1 and -256 <= point <= 0:
            n = -int(point.p)
            return fmpq((-1) ** n * fmpq.bernoulli(n + 1) / (n + 1))
        return accurately(arb.zeta, point)

    if s.low >= 1:
        return decreasing(s, at, _ABOVE_ONE)
    if s.is_within(_ZETA_FALLS):
        return decreasing(s, at, REALS)
    if not s.low > _FURTHEST_BELOW_ZERO:
        return REALS
    return Interval.around(at(s.low) if s.low is s.high else s.ball().zeta())


def zeta_derivative(order: Interval, s: Interval) -> Interval:
    """Above 1 it is the sum of (−log k)ⁿ/kˢ, whose size falls."""
    n = order.integer
    if n is None or not s.low > _FURTHEST_BELOW_ZERO:
        return REALS

    def size(point: Point) -> arb:
        with precision(working_bits() + 32), powerseries.terms(n + 1):
            series = arb_series([arb(point), 1], prec=n + 1).zeta()
            return arb(powerseries.coefficients(series, n + 1)[n] * arb.fac_ui(n) * (-1) ** n)

    found = decreasing(s, size, POSITIVE) if s.low >= 1 else Interval.around(size(s.ball()))
    return -found if n % 2 else found


def incomplete_gamma(a: Interval, x: Interval, upper: bool) -> Interval:
    """The chance that a gamma variable of shape a is below x, or with `upper` above it."""

    def chance(a: arb, x: arb) -> arb:
        # The smaller tail is computed, and the other from it.
        is_upper = x > a
        tail = x.gamma_upper(a, regularized=1) if is_upper else x.gamma_lower(a, regularized=1)
        if not is_upper and tail.rel_accuracy_bits() < working_bits() // 2:
            tail = max(tail, 1 - x.gamma_upper(a, regularized=1), key=arb.rel_accuracy_bits)
        return tail if is_upper == upper else 1 - tail

    def at(a: Point, x: Point) -> Point:
        if x == 0:
            return fmpq(int(upper))
        if is_infinite(x) or not 0 < a < _LARGEST_SHAPE:
            return arb.nan()
        return accurately(chance, a, x)

    image = OPEN_UNIT if x.is_positive else Interval(fmpq(0), fmpq(1), upper, not upper)
    return monotone(at, image, "+-" if upper else "-+", a, x)


def incomplete_beta(a: Interval, b: Interval, x: Interval) -> Interval:
    """The chance that a beta variable is below x."""

    def chance(a: arb, b: arb, x: arb) -> arb:
        if x * (a + b + 2) > a + 1:
            return 1 - _beta_tail(b, a, 1 - x)
        return _beta_tail(a, b, x)

    def at(a: Point, b: Point, x: Point) -> Point:
        if x == 0 or x == 1:
            return fmpq(int(x == 1))
        if not (0 < a < _LARGEST_SHAPE and 0 < b < _LARGEST_SHAPE):
            return arb.nan()
        return accurately(chance, a, b, x)

    return monotone(at, OPEN_UNIT if x.is_within(OPEN_UNIT) else UNIT, "-++", a, b, x)


def _beta_tail(a: arb, b: arb, x: arb) -> arb:
    """By DLMF 8.17.8, whose terms are all positive."""
    scale = a * x.log() + b * (-x).log1p() + (a + b).lgamma() - (a + 1).lgamma() - b.lgamma()
    return scale.exp() * x.hypgeom_2f1(a + b, 1, a + 1)
