"""Circular and hyperbolic functions, and their inverses."""

import math
from fractions import Fraction
from functools import partial

from verifybound.core.functions.records import Fact, Function, Parameter
from verifybound.core.rigor import elementary, powerseries, trigonometric
from verifybound.core.rigor.balls import arb, arb_series, fraction
from verifybound.core.rigor.elementary import exponential, falling, rising
from verifybound.core.rigor.interval import NONNEGATIVE, REALS, Interval

_FROM_ONE = Interval.between(1, math.inf)
_WITHIN_TWO = Interval.between(-2, 2)
_WITHIN_ONE = (Parameter(trigonometric.WITHIN_ONE, "its argument must be between -1 and 1"),)

# The sines of multiples of π/12 that need one square root at most.
_SINES = {0: "0", 2: "1/2", 3: "sqrt(2)/2", 4: "sqrt(3)/2", 6: "1"}
_NARROW = Interval.between(Fraction(-1, 2**24), Fraction(1, 2**24))


def _sine_of_twelfths(count: int) -> str | None:
    size = _SINES.get(min(count % 12, -count % 12))
    return size and f"({'-' * (count % 24 > 12)}{size})"


def _turned(ahead: int, x: Interval) -> str | None:
    """By the addition formula, at what may be a special angle: then sin(pi) comes to sin(0)."""
    twelfths = x * Interval.exactly(12) / elementary.pi()
    count = elementary.floor(twelfths + Interval.exactly(Fraction(1, 2))).integer
    if not count or abs(count) > 2**32 or x.exact is not None:
        return None
    sine, cosine = _sine_of_twelfths(count + ahead), _sine_of_twelfths(count + ahead + 6)
    off = twelfths - Interval.exactly(count)
    if sine is None or off.is_nonzero or not off.is_within(_NARROW):
        return None
    return f"{sine}*cos(x - ({count})*pi/12) + {cosine}*sin(x - ({count})*pi/12)"


def _angle(known: dict[str, str], x: Interval) -> str | None:
    return None if x.exact is None else known.get(str(fraction(x.exact)))


def _near_a_special_angle(x: Interval) -> str | None:
    return "sin(x)/cos(x)" if _turned(0, x) else None


FUNCTIONS = (
    Function(
        "sin(x)",
        "The sine, of radians.",
        trigonometric.sin,
        partials=("cos(x)",),
        series=arb_series.sin,
        plain=partial(_turned, 0),
        square="1 - cos(x)^2",
        reflection="-sin(-x)",
        undoes="asin",
        facts={
            "supplement": Fact("sin(x) == sin(pi - x)"),
            "complement": Fact("sin(x) == cos(pi/2 - x)"),
            "halves": Fact("sin(x) == 2*sin(x/2)*cos(x/2)"),
        },
        is_standard=True,
    ),
    Function(
        "cos(x)",
        "The cosine.",
        trigonometric.cos,
        partials=("-sin(x)",),
        series=arb_series.cos,
        plain=partial(_turned, 6),
        reflection="cos(-x)",
        undoes="acos",
        facts={
            "supplement": Fact("cos(x) == -cos(pi - x)"),
            "complement": Fact("cos(x) == sin(pi/2 - x)"),
            "halves": Fact("cos(x) == 2*cos(x/2)^2 - 1"),
        },
        is_standard=True,
    ),
    Function(
        "tan(x)",
        "The tangent.",
        trigonometric.tan,
        domain=lambda x: trigonometric.cos(x).is_nonzero,
        conditions="cos(x) != 0",
        partials=("1 + tan(x)^2",),
        plain=_near_a_special_angle,
        unfolded="sin(x)/cos(x)",
        reflection="-tan(-x)",
        undoes="atan",
        is_standard=True,
    ),
    Function(
        "asin(x)",
        "The inverse sine, for x in [−1, 1].",
        rising(arb.asin, _WITHIN_TWO),
        _WITHIN_ONE,
        partials=("1/sqrt(1 - x^2)",),
        plain=partial(_angle, {"1": "pi/2", "1/2": "pi/6", "-1/2": "-pi/6", "-1": "-pi/2"}),
        reflection="-asin(-x)",
        increasing=True,
        is_standard=True,
    ),
    Function(
        "acos(x)",
        "The inverse cosine, for x in [−1, 1].",
        falling(arb.acos, Interval.between(0, 4)),
        _WITHIN_ONE,
        partials=("-1/sqrt(1 - x^2)",),
        plain=partial(_angle, {"1/2": "pi/3", "0": "pi/2", "-1/2": "2*pi/3", "-1": "pi"}),
        unfolded="pi/2 - asin(x)",
        reflection="pi - acos(-x)",
        is_standard=True,
    ),
    Function(
        "atan(x)",
        "The inverse tangent.",
        rising(arb.atan, _WITHIN_TWO),
        partials=("1/(1 + x^2)",),
        plain=partial(_angle, {"1": "pi/4", "-1": "-pi/4"}),
        far=lambda x: f"{'-' * x.is_negative}pi/2 - atan(1/x)" if abs(x).low > 1 else None,
        reflection="-atan(-x)",
        increasing=True,
        facts={
            "reciprocal": Fact("atan(x) == pi/2 - atan(1/x)", "x > 0"),
            "negative_reciprocal": Fact("atan(x) == -pi/2 - atan(1/x)", "x < 0"),
            "below": Fact("atan(x) < pi/2"),
            "above": Fact("atan(x) > -pi/2"),
        },
        is_standard=True,
    ),
    Function(
        "sinh(x)",
        "The hyperbolic sine.",
        exponential(arb.sinh, REALS),
        partials=("cosh(x)",),
        series=lambda x: powerseries.hyperbolic(x, -1),
        unfolded="(exp(x) - exp(-x))/2",
        square="cosh(x)^2 - 1",
        reflection="-sinh(-x)",
        undoes="asinh",
        increasing=True,
        is_standard=True,
    ),
    Function(
        "cosh(x)",
        "The hyperbolic cosine.",
        lambda x: exponential(arb.cosh, _FROM_ONE)(abs(x)),
        partials=("sinh(x)",),
        series=lambda x: powerseries.hyperbolic(x, 1),
        unfolded="(exp(x) + exp(-x))/2",
        reflection="cosh(-x)",
        undoes="acosh",
        is_standard=True,
    ),
    Function(
        "asinh(x)",
        "The inverse of sinh.",
        rising(arb.asinh, REALS),
        partials=("1/sqrt(1 + x^2)",),
        unfolded="log(x + sqrt(1 + x^2))",
        reflection="-asinh(-x)",
        undoes="sinh",
        increasing=True,
        is_standard=True,
    ),
    Function(
        "acosh(x)",
        "The inverse of cosh, for x ≥ 1.",
        rising(arb.acosh, NONNEGATIVE),
        (Parameter(_FROM_ONE, "its argument must be at least 1"),),
        partials=("1/sqrt(x^2 - 1)",),
        unfolded="log(x + sqrt(x^2 - 1))",
        increasing=True,
        is_standard=True,
    ),
    Function(
        "atanh(x)",
        "The inverse of tanh, for x in (−1, 1).",
        rising(arb.atanh, REALS),
        (
            Parameter(
                Interval.between(-1, 1, True, True), "its argument must be above -1 and below 1"
            ),
        ),
        partials=("1/(1 - x^2)",),
        unfolded="(log(1 + x) - log(1 - x))/2",
        reflection="-atanh(-x)",
        undoes="tanh",
        increasing=True,
        is_standard=True,
    ),
)
