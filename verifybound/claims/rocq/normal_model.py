"""Φ over a range as a polynomial and a small error, since Interval has no Taylor model of it."""

import math
from fractions import Fraction

from verifybound.claims.rocq.ranges import DENSITY, Ranges, facts_of
from verifybound.claims.rocq.scope import End, NoProofError, Range, Scope, bound
from verifybound.claims.rocq.script import Fact, numerically
from verifybound.claims.rocq.terms import Prop, add, compared, listed, minus, mul, term
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.series import Expansion
from verifybound.core.language import tree
from verifybound.core.language.tree import Call, Name, Node, Number
from verifybound.core.rigor.balls import enclose, precision
from verifybound.core.rigor.interval import Interval

_DEGREES = (6, 10, 14, 20, 30)
_SAMPLES = 8
# Of the tail, relative to its size.
_GOOD_BITS = 24
_FARTHEST = 12


def modelled(scope: Scope, node: Call, bits: int) -> tuple[Fact, Node, Range]:
    """That Φ(u) is a polynomial in u plus an error; that error; and its range."""
    (inner,) = node.arguments
    low, high = Ranges(scope, bits).of(inner)
    if low is None or high is None or max(-low.value, high.value) > _FARTHEST:
        raise NoProofError(f"a Taylor form of Phi beyond {_FARTHEST} deviations")
    centre = Fraction(round((low.value + high.value) * 2**15), 2**16)
    reach = max(high.value - centre, centre - low.value, Fraction(0))
    radius = Fraction(math.ceil(reach * 2**16) + 1, 2**16)
    places = _GOOD_BITS + math.ceil(3 * (abs(centre) + radius) ** 2 / 4)
    unit = Fraction(1, 2**places)
    for degree in _DEGREES:
        coefficients, slope = _fitted(centre, radius, degree, places)
        if slope * radius <= unit:
            break
    total = unit + slope * radius
    polynomial: Node = tree.ZERO
    offset = minus(inner, Number(centre))
    for coefficient in reversed(coefficients):
        polynomial = add(Number(coefficient), mul(offset, polynomial))
    error = minus(node, polynomial)
    limits = bound(error, 0, -total, False), bound(error, 1, total, False)
    values = listed(term(Number(each)) for each in coefficients)
    slopes = listed(term(Number(k * each)) for k, each in enumerate(coefficients) if k)
    numbers = " ".join(term(Number(each)) for each in (centre, radius, unit, slope, total))
    along = "i_bisect t", "i_taylor t", f"i_degree {degree + 4}"
    tactic = (
        f"apply (Phi_near {values} {numbers});\n"
        f"  [ lra | lra | unfold Phi; cbn [horner];\n"
        f"    {numerically('integral', places, places + 30, 'i_degree 20', 'i_fuel 400')}\n"
        # Left as it is, the slope is a formula of quadratic size, which Interval is slow to read.
        f"  | intros t T; replace (horner_slope _ t) with (horner {slopes} t)\n"
        "      by (cbn [horner horner_slope]; identity); cbn [horner];\n"
        f"    {numerically('interval', places + 4, places + 30, *along)} ]"
    )
    both = scope.follows(Prop("and", parts=limits), facts_of(low, high), [inner], tactic, True)
    ends = [scope.by(limit, f"proj{side} {both}") for side, limit in enumerate(limits, 1)]
    same = compared(node, "==", add(polynomial, error))
    found = End(-total, ends[0]), End(total, ends[1])
    return scope.follows(same, (), [node, polynomial]), error, found


def _fitted(
    centre: Fraction, radius: Fraction, degree: int, places: int
) -> tuple[list[Fraction], Fraction]:
    """Taylor's coefficients, and a guess with room to spare at their slope's greatest error."""
    scale = 2 ** (places + 8 + degree * math.ceil(radius).bit_length() * (radius > 1))
    with precision(4 * places + 100):
        series = Expansion({"x": Interval.exactly(centre)}, "x", degree + 1)
        balls = series.coefficients(tree.call("Phi", Name("x")))
        found = [Fraction(round(Fraction(enclose(ball).lower) * scale), scale) for ball in balls]
        worst = Fraction(0)
        for step in range(-_SAMPLES, _SAMPLES + 1):
            t = radius * step / _SAMPLES
            density = Evaluator({"x": Interval.exactly(centre + t)}).value(DENSITY).enclosure()
            slope = sum(k * c * t ** (k - 1) for k, c in enumerate(found) if k)
            worst = max(worst, abs(Fraction(density.lower) - slope))
    return found, Fraction(math.ceil(3 * worst * scale) + 16, scale)
