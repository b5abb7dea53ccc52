"""The gamma function and its relatives. DLMF is NIST's library of mathematical functions."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from verifybound.core.functions.arithmetic import LONGEST_WRITTEN_OUT
from verifybound.core.functions.records import ANY, Fact, Function, Parameter, Trend
from verifybound.core.rigor import gamma
from verifybound.core.rigor.balls import arb, fmpq
from verifybound.core.rigor.elementary import ABOVE_MINUS_ONE, holds_no_integer
from verifybound.core.rigor.interval import NONNEGATIVE, ONE, POSITIVE, UNIT, Interval
from verifybound.runtime import limits

_SHAPE = Parameter(POSITIVE, "a shape must be above 0")
_REACH = Parameter(NONNEGATIVE, "x must not be negative")
_ORDER = Parameter(Interval.between(1, 64), "the order must be from 1 to 64", whole=True)
_MOST_BITS = 2**11
_LONGEST_CLOSED_FORM = 32
_BY_LOGGAMMA = "exp(loggamma(n + 1) - loggamma(k + 1) - loggamma(n - k + 1))"


def _off_the_poles(x: Interval) -> bool | str:
    if x.integer is not None and x.is_nonpositive:
        return "it has a pole at 0 and at each negative whole number"
    return gamma.has_no_pole(x)


def _stirling(
    call: str, lead: str, term: Callable[[int], str], first: str, conditions: str = "x > 0"
) -> dict[str, Fact]:
    """The partial sums lie on alternate sides of the function (DLMF 5.11(ii))."""
    terms = [f" + ({fmpq.bernoulli(2 * k)})*{term(k)}" for k in range(1, 6)]
    sides = "<>" if first == "<" else "><"
    return {
        f"stirling{n}": Fact(f"{call} {sides[n % 2]} {lead}{''.join(terms[:n])}", conditions)
        for n in range(6)
    }


def _through_loggamma(x: Interval) -> str | None:
    return "exp(loggamma(x))" if x.is_positive and not _small_loggamma(x) else None


def _half_whole(x: Interval) -> str | None:
    n = (x - Interval.exactly(1) / Interval.exactly(2)).integer
    if n is None or not 0 <= n <= LONGEST_WRITTEN_OUT:
        return None
    return f"{math.factorial(2 * n) // math.factorial(n)}/4^{n}*sqrt(pi)"


def _small_loggamma(x: Interval) -> str | None:
    is_small = x.integer is not None and x.integer <= _LONGEST_CLOSED_FORM
    return "log(gamma(x))" if is_small or _half_whole(x) else None


def _binomial(top: Interval, chosen: Interval) -> Interval:
    if chosen.integer is not None:
        limits.require_at_most(chosen.integer, limits.STEPS, "the second argument of binomial")
    return gamma.binomial(top, chosen)


def _whole_binomial(top: Interval, chosen: Interval, is_top_whole: bool) -> Interval:
    found = gamma.binomial(top, chosen)
    return found.narrowed(NONNEGATIVE) if is_top_whole and top.is_nonnegative else found


def _binomial_domain(top: Interval, chosen: Interval) -> bool | str:
    if holds_no_integer(chosen) and top.meet(ABOVE_MINUS_ONE) is None:
        return "its second argument must be whole, unless its first is above -1"
    return chosen.integer is not None or top.is_within(ABOVE_MINUS_ONE)


def _falling_product(top: Interval, chosen: Interval) -> str | None:
    count = chosen.integer
    if count is None or not 0 <= count <= LONGEST_WRITTEN_OUT:
        return None
    return "*".join(["1", *(f"(n - {k})/{k + 1}" for k in range(count))])


def _binomial_by_loggamma(top: Interval, chosen: Interval) -> str | None:
    positive = all((x + ONE).is_positive for x in (top, chosen, top - chosen))
    return _BY_LOGGAMMA if positive and not _falling_product(top, chosen) else None


def _binomial_twin(mp: Any, n: Any, k: Any) -> Any:
    if mp.isint(k):
        return mp.binomial(n, k) if k >= 0 else 0
    return mp.binomial(n, k) if n > -1 else mp.nan


def _even_zeta(s: Interval) -> str | None:
    n = s.integer
    if n is None or n % 2 or not 2 <= n <= _LONGEST_CLOSED_FORM:
        return None
    return f"{abs(fmpq.bernoulli(n)) * 2 ** (n - 1) / math.factorial(n)}*pi^{n}"


def _poisson_sum(a: Interval, x: Interval) -> str | None:
    if a.integer is None or a.integer > _LONGEST_CLOSED_FORM:
        return None
    return f"exp(-x)*({'+'.join(f'x^{k}/{math.factorial(k)}' for k in range(a.integer))})"


def _binomial_sum(a: Interval, b: Interval, x: Interval) -> str | None:
    if a.integer is None or b.integer is None or a.integer + b.integer > _LONGEST_CLOSED_FORM:
        return None
    n = a.integer + b.integer - 1
    return "+".join(f"{math.comb(n, k)}*x^{k}*(1 - x)^{n - k}" for k in range(a.integer, n + 1))


FUNCTIONS = (
    Function(
        "gamma(x)",
        "The gamma function, except at 0, −1, −2 and so on.",
        gamma.gamma,
        domain=_off_the_poles,
        conditions="x > 0",
        most_bits=2**13,
        partials=("gamma(x)*digamma(x)",),
        plain=_half_whole,
        unfolded=_through_loggamma,
        is_standard=True,
    ),
    Function(
        "loggamma(x)",
        "log(gamma(x)), for x > 0.",
        gamma.loggamma,
        (Parameter(POSITIVE, "its argument must be above 0"),),
        most_bits=2**13,
        partials=("digamma(x)",),
        ball=arb.lgamma,
        plain=_small_loggamma,
        far=lambda x: (
            "loggamma(x + 1) - log(x)"
            if x.high < 1
            else "(x - 1/2)*log(x) - x + log(2*pi)/2 + 1/(12*x) - 1/(360*x^3) + 1/(1260*x^5)"
            " - _fraction(x)/(1680*x^7)"
        ),
        facts={
            "up": Fact("loggamma(x) == loggamma(x + 1) - log(x)"),
            "down": Fact("loggamma(x) == loggamma(x - 1) + log(x - 1)", "x > 1"),
            **_stirling(
                "loggamma(x)",
                "(x - 1/2)*log(x) - x + log(2*pi)/2",
                lambda k: f"1/({2 * k * (2 * k - 1)}*x^{2 * k - 1})",
                ">",
            ),
        },
        latex=r"\log\Gamma",
        is_standard=True,
    ),
    Function(
        "digamma(x)",
        "The derivative of loggamma, except at 0, −1, −2 and so on.",
        gamma.digamma,
        domain=_off_the_poles,
        conditions="x > 0",
        most_bits=_MOST_BITS,
        partials=("_polygamma(1, x)",),
        ball=arb.digamma,
        far=lambda x: (
            "digamma(x + 1) - 1/x"
            if x.is_nonnegative and x.high < 1
            else "log(x) - 1/(2*x) - 1/(12*x^2) + 1/(120*x^4) - _fraction(x)/(252*x^6)"
        ),
        facts={
            "up": Fact("digamma(x) == digamma(x + 1) - 1/x", "x > 0"),
            "down": Fact("digamma(x) == digamma(x - 1) + 1/(x - 1)", "x > 1"),
            **_stirling(
                "digamma(x)", "log(x) - 1/(2*x)", lambda k: f"(-1)/({2 * k}*x^{2 * k})", "<"
            ),
        },
        latex=r"\psi",
        sympy=lambda sympy, x: sympy.polygamma(0, x),
        mpmath="digamma",
    ),
    Function(
        "_polygamma(n, x)",
        "The nth derivative of digamma.",
        gamma.polygamma,
        (_ORDER, ANY),
        domain=lambda n, x: _off_the_poles(x),
        conditions="x > 0",
        most_bits=_MOST_BITS,
        partials=(None, "_polygamma(n + 1, x)"),
        facts=_stirling(
            "_polygamma(n, x)",
            "1/x + 1/(2*x^2)",
            lambda k: f"1/x^{2 * k + 1}",
            ">",
            "n == 1 and x > 0",
        ),
        mpmath=lambda mp, n, x: mp.psi(int(n), x),
    ),
    Function(
        "factorial(x)",
        "gamma(x + 1), for x > −1.",
        lambda x: gamma.gamma((x + ONE).narrowed(POSITIVE)),
        (Parameter(ABOVE_MINUS_ONE, "its argument must be above -1"),),
        most_bits=2**13,
        partials=("factorial(x)*digamma(x + 1)",),
        ball=arb.fac,
        keeps_whole=True,
        plain="gamma(x + 1)",
        unfolded="exp(loggamma(x + 1))",
        is_standard=True,
    ),
    Function(
        "binomial(n, k)",
        "The binomial coefficient, for a whole k or for n > −1.",
        _binomial,
        domain=_binomial_domain,
        conditions="n > -1",
        keeps_whole=True,
        on_whole=_whole_binomial,
        ball=lambda n, k: (n - k + 1).rising(k) * (k + 1).rgamma(),
        far=_BY_LOGGAMMA,
        partials=(
            "binomial(n, k)*(digamma(n + 1) - digamma(n - k + 1))",
            "factorial(n)/gamma(k + 1)/gamma(n - k + 1)*(digamma(n - k + 1) - digamma(k + 1))",
        ),
        guard=(None, "log(n + 1)"),
        plain=_falling_product,
        unfolded=_binomial_by_loggamma,
        facts={
            "loggamma": Fact(
                f"binomial(n, k) == {_BY_LOGGAMMA}", "n > -1 and k > -1 and n - k > -1"
            )
        },
        sympy="binomial",
        mpmath=_binomial_twin,
    ),
    Function(
        "beta(a, b)",
        "The beta function, for a, b > 0.",
        gamma.beta,
        (_SHAPE, _SHAPE),
        most_bits=2**13,
        partials=(
            "beta(a, b)*(digamma(a) - digamma(a + b))",
            "beta(a, b)*(digamma(b) - digamma(a + b))",
        ),
        unfolded="exp(loggamma(a) + loggamma(b) - loggamma(a + b))",
        is_standard=True,
    ),
    Function(
        "zeta(s)",
        "Riemann's zeta function, except at 1.",
        gamma.zeta,
        domain=lambda s: "it has a pole at 1" if s.integer == 1 else (s - ONE).is_nonzero,
        conditions="s != 1",
        most_bits=_MOST_BITS,
        partials=("_zeta_derivative(1, s)",),
        plain=_even_zeta,
        far=lambda s: "1 + 2^-s*(1 + 2*_fraction(s)/(s - 1))" if s.low > 1 else None,
        facts={
            # The sum, against the integral of its terms.
            "above": Fact("zeta(s) > 1/(s - 1)", "s > 1"),
            "below": Fact("zeta(s) < s/(s - 1)", "s > 1"),
        },
        is_standard=True,
    ),
    Function(
        "_zeta_derivative(n, s)",
        "The nth derivative of zeta.",
        gamma.zeta_derivative,
        (_ORDER, ANY),
        domain=lambda n, s: (s - ONE).is_nonzero,
        conditions="s != 1",
        most_bits=_MOST_BITS,
        partials=(None, "_zeta_derivative(n + 1, s)"),
        mpmath=lambda mp, n, s: mp.zeta(s, derivative=int(n)),
        twin_cost=1_000,
    ),
    Function(
        "gammainc(a, x)",
        "The regularised lower incomplete gamma function, for a > 0 and x ≥ 0.",
        partial(gamma.incomplete_gamma, upper=False),
        (_SHAPE, _REACH),
        most_bits=_MOST_BITS,
        partials=(Trend.FALLS, "x^(a - 1)*exp(-x)/gamma(a)"),
        unfolded="1 - gammaincc(a, x)",
        latex="P",
        sympy=lambda sympy, a, x: sympy.lowergamma(a, x) / sympy.gamma(a),
        mpmath=lambda mp, a, x: mp.gammainc(a, 0, x, regularized=True),
        twin_cost=20,
    ),
    Function(
        "gammaincc(a, x)",
        "1 − gammainc(a, x), accurate in the tail.",
        partial(gamma.incomplete_gamma, upper=True),
        (_SHAPE, _REACH),
        most_bits=_MOST_BITS,
        partials=(Trend.RISES, "-x^(a - 1)*exp(-x)/gamma(a)"),
        plain=_poisson_sum,
        # The integrand falls at least as fast as exp(−t/2) there.
        far=lambda a, x: (
            "2*_fraction(x)*x^(a - 1)*exp(-x)/gamma(a)" if (x - a - a).is_positive else None
        ),
        latex="Q",
        sympy=lambda sympy, a, x: sympy.uppergamma(a, x) / sympy.gamma(a),
        mpmath=lambda mp, a, x: mp.gammainc(a, x, mp.inf, regularized=True),
        twin_cost=20,
    ),
    Function(
        "betainc(a, b, x)",
        "The regularised incomplete beta function, for a, b > 0 and x in [0, 1].",
        gamma.incomplete_beta,
        (_SHAPE, _SHAPE, Parameter(UNIT, "x must be between 0 and 1")),
        most_bits=_MOST_BITS,
        partials=(Trend.FALLS, Trend.RISES, "x^(a - 1)*(1 - x)^(b - 1)/beta(a, b)"),
        plain=_binomial_sum,
        latex="I",
        sympy=lambda sympy, a, b, x: sympy.betainc_regularized(a, b, 0, x),
        mpmath=lambda mp, a, b, x: mp.betainc(a, b, 0, x, regularized=True),
        twin_cost=20,
    ),
)
