"""The records of binders, whose methods load when they are first used."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from verifybound.core.functions.records import Binding, Function
from verifybound.core.rigor.interval import REALS, UNIT

_TWIN_SAMPLES = 200


def method(module: str, name: str) -> Callable[..., Any]:
    """The methods need the evaluator, which needs these records."""
    return lambda *given: getattr(import_module(f"{__package__}.{module}"), name)(*given)


def _sum_twin(finite: str, infinite: str, mp: Any, term: Any, first: Any, last: Any) -> Any:
    if mp.isinf(first) or mp.isinf(last):
        return getattr(mp, infinite)(term, [first, last])
    return getattr(mp, finite)(term(mp.mpf(k)) for k in range(int(first), int(last) + 1))


def _extremum_twin(sign: int, mp: Any, body: Any, low: Any, high: Any) -> Any:
    """The best of a grid, again and again around the best point."""
    low, high = mp.atan(low), mp.atan(high)
    best = -mp.inf
    for count in [_TWIN_SAMPLES] + [8] * (mp.prec // 2):
        step = (high - low) / count
        grid = (low + step * (k + 0.5) for k in range(count))
        value, angle = max((sign * body(mp.tan(angle)), angle) for angle in grid)
        best, low, high = max(best, value), max(low, angle - step), min(high, angle + step)
    return sign * best


FUNCTIONS = (
    Function("inf()", "A limit of a binder, and no number.", lambda: REALS, domain=lambda: False),
    Function("_fraction(x)", "Some number from 0 to 1, which depends on x.", lambda _: UNIT),
    Function("_of(x, ...)", "The arguments of an expectation or a divergence.", lambda *_: REALS),
)

BINDINGS = (
    Binding(
        "sum(term, k, first, last)",
        "The sum over the whole numbers k from first to last.",
        method("sums", "enclose"),
        whole=True,
        derivative=method("sums", "slope"),
        series=method("sums", "series"),
        plain=method("sums", "written_out"),
        sympy=lambda sympy, term, k, *ends: sympy.Sum(term, (k, *ends)),
        mpmath=partial(_sum_twin, "fsum", "nsum"),
    ),
    Binding(
        "product(factor, k, first, last)",
        "The product over the whole numbers k from first to last.",
        method("sums", "enclose"),
        whole=True,
        derivative=method("sums", "slope"),
        series=method("sums", "series"),
        plain=method("sums", "written_out"),
        sympy=lambda sympy, factor, k, *ends: sympy.Product(factor, (k, *ends)),
        mpmath=partial(_sum_twin, "fprod", "nprod"),
    ),
    Binding(
        "integral(f, x, a, b)",
        "The integral over x from a to b, if it converges absolutely.",
        method("integrals", "enclose"),
        derivative=method("integrals", "slope"),
        series=method("integrals", "series"),
        plain=method("moments", "integral"),
        sympy=lambda sympy, f, x, *ends: sympy.Integral(f, (x, *ends)),
        mpmath=lambda mp, f, a, b: mp.quad(f, [a, 0, b] if a < 0 < b else [a, b]),
    ),
    Binding(
        "sup(f, t, a, b)",
        "The least upper bound for t from a to b.",
        method("extrema", "extremum"),
        extremum=1,
        mpmath=partial(_extremum_twin, 1),
    ),
    Binding(
        "infimum(f, t, a, b)",
        "The greatest lower bound for t from a to b.",
        method("extrema", "extremum"),
        extremum=-1,
        mpmath=partial(_extremum_twin, -1),
    ),
    *(
        Binding(
            signature,
            about,
            method("divergences", "enclose"),
            series=method("divergences", "series"),
            plain=method("divergences", "plain"),
            lowered=method("divergences", "lowered"),
        )
        for signature, about in {
            "expect(f, x, P)": "The mean of f when x is drawn from P.",
            "renyi(order, P, Q)": "The Rényi divergence of P from Q. Order 1 is `kl`.",
            "kl(P, Q)": "The Kullback-Leibler divergence of P from Q.",
            "total_variation(P, Q)": "The largest P(S) − Q(S) over events S.",
            "hockey_stick(epsilon, P, Q)": "The largest P(S) − exp(epsilon)·Q(S): a one-way δ.",
        }.items()
    ),
)
