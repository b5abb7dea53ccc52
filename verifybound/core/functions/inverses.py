"""The error function, the normal quantile, Lambert's W, and the functions of learning theory."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from verifybound.core.functions.records import ANY, Fact, Function, Parameter
from verifybound.core.language import tree
from verifybound.core.language.tree import Call, Node, Number
from verifybound.core.rigor import elementary, inverses
from verifybound.core.rigor.balls import arb
from verifybound.core.rigor.interval import (
    NONNEGATIVE,
    ONE,
    OPEN_UNIT,
    POSITIVE,
    UNIT,
    ZERO,
    Interval,
)

_MOST_BITS = 2**13
_CHANCE = Parameter(UNIT, "a chance must be between 0 and 1")
_NOT_NEGATIVE = Parameter(NONNEGATIVE, "the argument of a logarithm must not be negative")
_KL_SLOPE = "kl_inv(q, c)*(1 - kl_inv(q, c))/(kl_inv(q, c) - q)"
_mirrored_erfc = elementary.exponential(lambda x: (-x).erfc(), Interval.between(0, 2, True, True))


def _from_branch_point(x: Interval) -> bool | str:
    above = x - inverses.branch_point()
    return "its argument must be at least -1/e" if above.is_negative else above.is_nonnegative


def _solved(side: int, node: Call, range_of: Callable[[Node], Interval]) -> Node | None:
    """Lambert's W of what is written as w*exp(w), for a w on that side of −1."""
    match node.arguments[0]:
        case Call("exp", (tree.ONE,)):
            w: Node = tree.ONE
        case Call("neg", (Call("exp", (Number(-1),)),)) | Call(
            "mul", (Number(-1), Call("inv", (Call("exp", (tree.ONE,)),)))
        ):
            w = tree.number(-1)
        case Call("mul", (first, Call("exp", (second,)))) if first == second:
            w = first
        case _:
            return None
    return w if (Interval.exactly(side) * (range_of(w) + ONE)).is_nonnegative else None


def _xlogy(x: Interval, y: Interval) -> Interval:
    return ZERO if y.is_zero else x * elementary.log(y)


def _xlogy_domain(x: Interval, y: Interval) -> bool | str:
    if y.is_zero and x.is_nonzero:
        return "the logarithm of 0"
    return x.is_zero or y.is_positive


def _entropy_term(node: Call, range_of: Callable[[Node], Interval]) -> Node | None:
    """In xlogy(x, x*z) the two arguments vanish together, which their ranges cannot show."""
    x, y = node.arguments
    factors = list(y.arguments) if isinstance(y, Call) and y.function == "mul" and y != x else [y]
    if x not in factors:
        return None
    factors.remove(x)
    rest = tree.multiply(*factors)
    if not range_of(rest).is_positive or range_of(x).is_positive:
        return None
    return tree.add(tree.call("_xlogx", x), tree.multiply(x, tree.call("log", rest)))


def _kl_domain(q: Interval, p: Interval) -> bool | str:
    if p.integer is not None and (q - p).is_nonzero:
        return "it is infinite"
    return p.is_within(OPEN_UNIT) or (q - p).is_zero


def _kl_by_logs(q: Interval, p: Interval) -> str | None:
    if q.integer in (0, 1):
        return "-log(p)" if q.integer else "-log(1 - p)"
    if q.is_within(OPEN_UNIT):
        return "q*log(q/p) + (1 - q)*log((1 - q)/(1 - p))"
    if p.is_within(OPEN_UNIT):
        return "_xlogx(q) + _xlogx(1 - q) - q*log(p) - (1 - q)*log(1 - p)"
    return None


def _kl_twin(mp: Any, q: Any, p: Any) -> Any:
    if not (0 <= q <= 1 and 0 <= p <= 1):
        return mp.nan
    return sum(a * mp.log(a / b) for a, b in ((q, p), (1 - q, 1 - p)) if a)


def _kl_inverse_twin(mp: Any, q: Any, c: Any) -> Any:
    if not (0 <= q <= 1 and c >= 0):
        return mp.nan
    low, high = q, mp.one
    with mp.workprec(2 * mp.prec):
        for _ in range(mp.prec // 2 + 64 if c else 0):
            middle = (low + high) / 2
            low, high = (middle, high) if _kl_twin(mp, q, middle) <= c else (low, middle)
    return low


def _quantile_twin(mp: Any, p: Any) -> Any:
    if not 0 < p < 1:
        return mp.nan
    with mp.extraprec(20 - min(mp.mag(p), 0)):
        return mp.sqrt(2) * mp.erfinv(2 * p - 1)


FUNCTIONS = (
    Function(
        "erf(x)",
        "The error function.",
        elementary.exponential(arb.erf, Interval.between(-1, 1, True, True)),
        most_bits=_MOST_BITS,
        partials=("2*exp(-x^2)/sqrt(pi)",),
        plain="2*Phi(sqrt(2)*x) - 1",
        reflection="-erf(-x)",
        increasing=True,
        is_standard=True,
    ),
    Function(
        "erfc(x)",
        "1 − erf(x), accurate in the tail.",
        lambda x: _mirrored_erfc(-x),
        most_bits=_MOST_BITS,
        partials=("-2*exp(-x^2)/sqrt(pi)",),
        plain="2*Phi(-sqrt(2)*x)",
        reflection="2 - erfc(-x)",
        is_standard=True,
    ),
    Function(
        "Phi_inv(p)",
        "The inverse of Phi, for p in (0, 1).",
        inverses.phi_inverse,
        (Parameter(OPEN_UNIT, "its argument must be above 0 and below 1"),),
        most_bits=2**11,
        partials=("sqrt(2*pi)*exp(Phi_inv(p)^2/2)",),
        ball=inverses.normal_quantile,
        # As Phi(-z) ≤ exp(-z²/2) for z ≥ 0.
        far=lambda p: (
            "-_fraction(p)*sqrt(-2*log(p))"
            if 2 * p.high < 1
            else "-Phi_inv(1 - p)"
            if 2 * p.low > 1
            else None
        ),
        undoes="Phi",
        increasing=True,
        facts={"complement": Fact("Phi_inv(p) == -Phi_inv(1 - p)")},
        latex=r"\Phi^{-1}",
        sympy=lambda sympy, p: sympy.sqrt(2) * sympy.erfinv(2 * p - 1),
        mpmath=_quantile_twin,
        twin_cost=50,
    ),
    Function(
        "lambertw(x)",
        "The w ≥ −1 with w·exp(w) = x, for x ≥ −1/e.",
        elementary.rising(arb.lambertw, Interval.between(-1, math.inf)),
        domain=_from_branch_point,
        conditions="x >= -exp(-1)",
        most_bits=_MOST_BITS,
        partials=("exp(-lambertw(x))/(1 + lambertw(x))",),
        reshaped=partial(_solved, 1),
        ball=arb.lambertw,
        increasing=True,
        facts={
            "equation": Fact("lambertw(x) == x*exp(-lambertw(x))"),
            "logarithm": Fact("lambertw(x) == log(x) - log(lambertw(x))", "x > 0"),
        },
        sympy="LambertW",
        mpmath="lambertw",
    ),
    Function(
        "lambertw_lower(x)",
        "The w ≤ −1 with w·exp(w) = x, for x in [−1/e, 0). Also written `lambertw(x, -1)`.",
        elementary.falling(lambda x: x.lambertw(-1), Interval.between(-math.inf, -1)),
        (Parameter(Interval.between(-1, 0, False, True), "its argument must be in [-1/e, 0)"),),
        domain=_from_branch_point,
        conditions="x >= -exp(-1)",
        most_bits=_MOST_BITS,
        partials=("exp(-lambertw_lower(x))/(1 + lambertw_lower(x))",),
        reshaped=partial(_solved, -1),
        ball=lambda x: x.lambertw(-1),
        facts={
            "equation": Fact("lambertw_lower(x) == x*exp(-lambertw_lower(x))"),
            "logarithm": Fact("lambertw_lower(x) == log(-x) - log(-lambertw_lower(x))"),
        },
        latex="W_{-1}",
        sympy=lambda sympy, x: sympy.LambertW(x, -1),
        mpmath=lambda mp, x: mp.lambertw(x, -1),
    ),
    Function(
        "xlogy(x, y)",
        "x·log(y), and 0 where x is 0 and y ≥ 0.",
        _xlogy,
        (ANY, _NOT_NEGATIVE),
        domain=_xlogy_domain,
        conditions="y > 0",
        reshaped=_entropy_term,
        partials=("log(y)", "x/y"),
        guard=("log(y)", "log(y)"),
        plain=lambda x, y: (
            "0" if x.is_zero else "x*log(y)" if x.is_nonzero or y.is_positive else None
        ),
        sympy=lambda sympy, x, y: sympy.Piecewise((0, sympy.Eq(x, 0)), (x * sympy.log(y), True)),
        mpmath=lambda mp, x, y: x * mp.log(y) if x or y < 0 else 0,
    ),
    Function(
        "_xlogx(x)",
        "x·log(x), and 0 at 0.",
        inverses.x_log_x,
        (_NOT_NEGATIVE,),
        partials=("log(x) + 1",),
        plain=lambda x: "x*log(x)" if x.is_within(POSITIVE) else None,
        mpmath=lambda mp, x: x * mp.log(x) if x else 0,
    ),
    Function(
        "kl_bernoulli(q, p)",
        "The Kullback-Leibler divergence of a coin with chance q from one with chance p.",
        inverses.kl_bernoulli,
        (_CHANCE, _CHANCE),
        domain=_kl_domain,
        conditions="0 < p < 1",
        partials=("log(q/p) - log((1 - q)/(1 - p))", "(p - q)/(p*(1 - p))"),
        guard=(None, "log(p*(1 - p))"),
        unfolded=_kl_by_logs,
        latex=r"\operatorname{kl}",
        sympy=lambda sympy, q, p: sum(
            sympy.Piecewise((0, sympy.Eq(a, 0)), (a * sympy.log(a / b), True))
            for a, b in ((q, p), (1 - q, 1 - p))
        ),
        mpmath=_kl_twin,
    ),
    Function(
        "kl_inv(q, c)",
        "The largest p with kl_bernoulli(q, p) ≤ c.",
        inverses.kl_inverse,
        (_CHANCE, Parameter(NONNEGATIVE, "c must not be negative")),
        most_bits=2**11,
        partials=(
            f"(log(kl_inv(q, c)/q) - log((1 - kl_inv(q, c))/(1 - q)))*{_KL_SLOPE}",
            _KL_SLOPE,
        ),
        plain=lambda q, c: "q" if c.is_zero else "1 - exp(-c)" if q.is_zero else None,
        facts={
            "from": Fact("kl_inv(q, c) >= q"),
            "above": Fact("kl_inv(q, c) > q", "c > 0 and q < 1"),
            "below": Fact("kl_inv(q, c) < 1", "q < 1"),
            "equation": Fact("kl_bernoulli(q, kl_inv(q, c)) == c", "q < 1"),
        },
        latex=r"\operatorname{kl}^{-1}",
        mpmath=_kl_inverse_twin,
        twin_cost=100,
    ),
)
