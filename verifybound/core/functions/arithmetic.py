"""The operators, and the functions with kinks and jumps."""

import math
from functools import reduce
from operator import add, mul, neg

from verifybound.core.functions.records import Function, Parameter
from verifybound.core.rigor import elementary, powerseries
from verifybound.core.rigor.balls import arb
from verifybound.core.rigor.interval import NONNEGATIVE, Interval

# A longer sum or product stays one atom of the algebra.
LONGEST_WRITTEN_OUT = 256


def _power_domain(base: Interval, exponent: Interval) -> bool | str:
    """Defined for a whole exponent or a positive base, and as 0^y for y ≥ 0.

    A box that holds 0^0 among other exponents does not count as total: the power jumps there.
    """
    if base.is_zero and exponent.is_negative:
        return "division by zero"
    if base.is_negative and elementary.holds_no_integer(exponent):
        return "a negative number has only whole powers"
    if (whole := exponent.integer) is not None:
        return whole >= 0 or base.is_nonzero
    return base.is_positive or (base.is_nonnegative and exponent.is_positive)


def _power_conditions(base: Interval, exponent: Interval) -> str:
    if exponent.integer is not None:
        return "x != 0"
    return "x >= 0" if exponent.is_positive else "x > 0"


def _whole_power(base: Interval, exponent: Interval, _: bool) -> Interval | None:
    if base.is_positive or not (base.is_nonzero or exponent.is_nonnegative):
        return None
    size = elementary.power(abs(base), exponent)
    return size if base.is_nonnegative else size.hull(-size)


FUNCTIONS = (
    Function(
        "add(x, y, ...)",
        "x + y",
        lambda *terms: reduce(add, terms),
        series=lambda *terms: reduce(add, terms),
        ball=lambda *terms: reduce(add, terms),
        keeps_whole=True,
        sympy="Add",
        mpmath=lambda mp, *terms: sum(terms),
    ),
    Function(
        "mul(x, y, ...)",
        "x*y",
        lambda *factors: reduce(mul, factors),
        series=lambda *factors: reduce(mul, factors),
        ball=lambda *factors: reduce(mul, factors),
        keeps_whole=True,
        sympy="Mul",
        mpmath=lambda mp, *factors: math.prod(factors),
    ),
    Function(
        "neg(x)",
        "-x",
        neg,
        partials=("-1",),
        series=neg,
        ball=neg,
        keeps_whole=True,
        mpmath=lambda mp, x: -x,
    ),
    Function(
        "inv(x)",
        "1/x",
        Interval.reciprocal,
        domain=lambda x: "division by zero" if x.is_zero else x.is_nonzero,
        conditions="x != 0",
        partials=("-1/x^2",),
        series=powerseries.reciprocal,
        ball=lambda x: 1 / x,
        mpmath=lambda mp, x: 1 / x,
    ),
    Function(
        "pow(x, y)",
        "x^y",
        elementary.power,
        domain=_power_domain,
        conditions=_power_conditions,
        keeps_whole=True,
        on_whole=_whole_power,
        partials=("y*x^(y - 1)", "x^y*log(x)"),
        guard=(None, "log(x)"),
        series=powerseries.power,
        ball=powerseries.ball_power,
        sympy="Pow",
        mpmath="power",
    ),
    Function(
        "sqrt(x)",
        "The square root.",
        elementary.sqrt,
        (Parameter(NONNEGATIVE, "its argument must not be negative"),),
        partials=("1/(2*sqrt(x))",),
        series=lambda x: powerseries.above_zero(x).sqrt(),
        increasing=True,
        is_standard=True,
    ),
    Function(
        "abs(x)",
        "The absolute value.",
        abs,
        partials=("x/abs(x)",),
        series=lambda x: powerseries.above_zero(-x if x[0] < 0 else x),
        ball=abs,
        square="x^2",
        keeps_whole=True,
        sympy="Abs",
        mpmath="fabs",
    ),
    Function(
        "min(x, y, ...)",
        "The least.",
        elementary.minimum,
        ball=lambda *values: reduce(arb.min, values),
        plain="(x + y - abs(x - y))/2",
        keeps_whole=True,
        sympy="Min",
        mpmath=lambda mp, *values: min(values),
    ),
    Function(
        "max(x, y, ...)",
        "The greatest.",
        elementary.maximum,
        ball=lambda *values: reduce(arb.max, values),
        plain="(x + y + abs(x - y))/2",
        keeps_whole=True,
        sympy="Max",
        mpmath=lambda mp, *values: max(values),
    ),
    Function(
        "floor(x)",
        "Rounds down.",
        elementary.floor,
        keeps_whole=True,
        far="x - _fraction(x)",
        sympy="floor",
        mpmath="floor",
    ),
    Function(
        "ceil(x)",
        "Rounds up.",
        elementary.ceil,
        keeps_whole=True,
        far="x + _fraction(x)",
        sympy="ceiling",
        mpmath="ceil",
    ),
)
