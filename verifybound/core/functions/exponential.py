"""Exponentials, logarithms and the normal distribution function."""

import math

from verifybound.core.functions.records import Fact, Function, Parameter
from verifybound.core.rigor import elementary
from verifybound.core.rigor.balls import arb, arb_series, normal_cdf
from verifybound.core.rigor.interval import POSITIVE, Interval
from verifybound.core.rigor.powerseries import above_zero

_LOGARITHM = (Parameter(POSITIVE, "the argument of a logarithm must be above 0"),)
_ABOVE_MINUS_ONE = (Parameter(elementary.ABOVE_MINUS_ONE, "its argument must be above -1"),)


def _mills(count: int) -> Fact:
    """The asymptotic series' partial sums lie on alternate sides (DLMF 7.12(i))."""
    terms = (f"({(-1) ** k * math.prod(range(1, 2 * k, 2))})/x^{2 * k}" for k in range(count))
    bound = f"-exp(-x^2/2)/(x*sqrt(2*pi))*({' + '.join(terms)})"
    return Fact(f"Phi(x) {'><'[count % 2]} {bound}", "x < 0")


FUNCTIONS = (
    Function(
        "pi()",
        "π",
        elementary.pi,
        ball=arb.pi,
        sympy=lambda sympy: sympy.pi,
        mpmath=lambda mp: +mp.pi,
    ),
    Function(
        "exp(x)",
        "The exponential.",
        elementary.exp,
        partials=("exp(x)",),
        series=arb_series.exp,
        increasing=True,
        is_standard=True,
    ),
    Function(
        "expm1(x)",
        "exp(x) − 1, accurate near 0.",
        elementary.expm1,
        partials=("exp(x)",),
        ball=arb.expm1,
        plain="exp(x) - 1",
        ratio="x*_expm1_ratio(x)",
        mpmath="expm1",
    ),
    Function(
        "log(x)",
        "The natural logarithm, also written `ln`.",
        elementary.log,
        _LOGARITHM,
        partials=("1/x",),
        series=lambda x: above_zero(x).log(),
        increasing=True,
        is_standard=True,
    ),
    Function(
        "log1p(x)",
        "log(1 + x), accurate near 0.",
        elementary.log1p,
        _ABOVE_MINUS_ONE,
        partials=("1/(1 + x)",),
        ball=arb.log1p,
        plain="log(1 + x)",
        ratio="x*_log1p_ratio(x)",
        mpmath="log1p",
    ),
    Function(
        "log2(x)",
        "The logarithm to base 2.",
        lambda x: elementary.log(x) / elementary.log(Interval.exactly(2)),
        _LOGARITHM,
        partials=("1/(x*log(2))",),
        plain="log(x)/log(2)",
        latex=r"\log_2",
        mpmath=lambda mp, x: mp.log(x, 2),
    ),
    Function(
        "tanh(x)",
        "The hyperbolic tangent.",
        elementary.exponential(arb.tanh, Interval.between(-1, 1, True, True)),
        partials=("4/(exp(x) + exp(-x))^2",),
        unfolded="(exp(2*x) - 1)/(exp(2*x) + 1)",
        reflection="-tanh(-x)",
        undoes="atanh",
        increasing=True,
        is_standard=True,
    ),
    Function(
        "Phi(x)",
        "The standard normal distribution function.",
        elementary.phi,
        most_bits=2**13,
        partials=("exp(-x^2/2)/sqrt(2*pi)",),
        ball=normal_cdf,
        reflection="1 - Phi(-x)",
        far=lambda x: (
            "1 - Phi(-x)"
            if x.is_positive
            else "-exp(-x^2/2)/(x*sqrt(2*pi))*(1 - _fraction(x)/x^2)"
            if x.is_negative
            else None
        ),
        undoes="Phi_inv",
        increasing=True,
        facts={f"mills{count}": _mills(count) for count in range(1, 7)},
        latex=r"\Phi",
        sympy=lambda sympy, x: sympy.erfc(-x / sympy.sqrt(2)) / 2,
        mpmath="ncdf",
    ),
    Function(
        "_log1p_ratio(x)",
        "log(1 + x)/x, and 1 at 0.",
        elementary.log1p_ratio,
        _ABOVE_MINUS_ONE,
        mpmath=lambda mp, x: mp.log1p(x) / x if x else mp.one,
    ),
    Function(
        "_expm1_ratio(x)",
        "(exp(x) − 1)/x, and 1 at 0.",
        elementary.expm1_ratio,
        mpmath=lambda mp, x: mp.expm1(x) / x if x else mp.one,
    ),
)
