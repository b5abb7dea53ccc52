"""Distributions, against densities that are written out again for mpmath."""

from fractions import Fraction
from functools import cache

import mpmath
import pytest

from verifybound import check
from verifybound.claims.twins import exact
from verifybound.core.functions import divergences
from verifybound.core.functions.derivative import guards
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.records import UndefinedError
from verifybound.core.language.parser import parse_formula
from verifybound.core.language.printer import formula_text
from verifybound.core.rigor.balls import precision
from verifybound.core.rigor.interval import Interval
from verifybound.runtime.errors import InputError

mp = mpmath.mp.clone()
mp.dps = 20
INTEGERS = range(-90, 91)


def normalised(weight):
    total = mp.fsum(map(weight, INTEGERS))
    return lambda k: weight(k) / total


DENSITIES = {
    "normal(1, 1)": lambda x: mp.npdf(x, 1, 1),
    "normal(0, 2)": lambda x: mp.npdf(x, 0, 2),
    "laplace(0, 2)": lambda x: mp.exp(-abs(x) / 2) / 4,
    "uniform(0, 2)": lambda x: mp.mpf(0 <= x <= 2) / 2,
    "density(x^2, x, 0, 1)": lambda x: 3 * x**2 * (0 <= x <= 1),
    "mixture(3/4, uniform(0, 1), 1/4, laplace(1, 1))": lambda x: (
        0.75 * (0 <= x <= 1) + mp.exp(-abs(x - 1)) / 8
    ),
}
MASSES = {
    "bernoulli(1/4)": lambda k: mp.mpf({0: 0.75, 1: 0.25}.get(k, 0)),
    "binomial_law(6, 1/2)": lambda k: mp.binomial(6, k) / 64 if 0 <= k <= 6 else mp.zero,
    "poisson(2)": lambda k: mp.exp(-2) * 2**k / mp.factorial(k) if k >= 0 else mp.zero,
    "discrete_gaussian(1/2, 2)": normalised(lambda k: mp.exp(-((k - mp.mpf(0.5)) ** 2) / 8)),
    "discrete_laplace(5/4, 1)": normalised(lambda k: mp.exp(-abs(k - mp.mpf(1.25)))),
}


def total(law, term):
    if law in MASSES:
        return mp.fsum(map(term, INTEGERS))
    return mp.quad(term, [-mp.inf, -8, 0, 1, 2, 8, mp.inf])


# At a point, the formulas share the integrals and sums that they have in common.
AT_A_POINT = Evaluator({})


def value(text, **box):
    sides = {x: Interval.between(*map(Fraction, ends)) for x, ends in box.items()}
    with precision(44):
        found = (Evaluator(sides) if box else AT_A_POINT).if_total(parse_formula(text))
    assert found
    return found.enclosure()


def agrees(found, expected):
    return found.width < 1e-8 and found.lower - 1e-14 <= exact(expected) <= found.upper + 1e-14


@pytest.mark.parametrize("law", [*DENSITIES, *MASSES])
def test_expectations_and_divergences_agree_with_mpmath(law):
    other = "discrete_laplace(5/4, 1)" if law in MASSES else "laplace(0, 2)"
    # Every integral asks at the same nodes.
    p, q = (cache({**DENSITIES, **MASSES}[name]) for name in (law, other))
    assert agrees(value(f"expect(x^2 + 1, x, {law})"), total(law, lambda x: (x**2 + 1) * p(x)))
    kl = total(law, lambda x: p(x) and p(x) * mp.log(p(x) / q(x)))
    assert agrees(value(f"kl({law}, {other})"), kl)
    assert agrees(value(f"renyi(1, {law}, {other})"), kl)
    moment = total(law, lambda x: p(x) and p(x) * mp.sqrt(p(x) / q(x)) ** 3)
    assert agrees(value(f"renyi(5/2, {law}, {other})"), mp.log(moment) / 1.5)
    if law in MASSES:
        excess = total(law, lambda k: max(0, q(k) - mp.exp(0.25) * p(k)))
        assert agrees(value(f"hockey_stick(1/4, {other}, {law})"), excess)
        distance = total(law, lambda k: abs(p(k) - q(k))) / 2
        assert agrees(value(f"total_variation({law}, {other})"), distance)
    node = parse_formula(f"expect(x, x, {law}) + renyi(2, {law}, {other})")
    assert parse_formula(formula_text(node)) == node


@pytest.mark.parametrize(
    "text",
    [
        "kl(normal(1, 2), normal(0, 3))",
        "kl(normal(1, 2), normal(0, 2))",
        "renyi(3/2, normal(1, 2), normal(0, 3))",
        "renyi(1/2, normal(1, 2), normal(0, 2))",
        "hockey_stick(1/2, normal(0, 2), normal(3, 2))",
        "total_variation(normal(1, 1), normal(0, 1))",
        "kl(laplace(1, 2), laplace(0, 3))",
        "renyi(3, laplace(0, 2), laplace(3, 2))",
        "hockey_stick(1/2, laplace(3, 2), laplace(0, 2))",
        "hockey_stick(-1/2, laplace(3, 2), laplace(0, 2))",
        "hockey_stick(-2, laplace(3, 2), laplace(0, 2))",
        "hockey_stick(-1, poisson(2), poisson(2))",
        "kl(poisson(2), poisson(3))",
        "renyi(2, poisson(2), poisson(3))",
        "kl(bernoulli(0), bernoulli(1/3))",
        "renyi(2, bernoulli(1/5), bernoulli(1/3))",
    ],
)
def test_each_closed_form_agrees_with_the_definition(text):
    node, evaluator = parse_formula(text), Evaluator({})
    with precision(40):
        closed = evaluator.value(divergences.closed_form(node, evaluator.value))
        defined = evaluator.value(divergences.by_definition(node))
        assert closed.meet(defined)
        assert defined.width() < 1e-6


@pytest.mark.parametrize(
    "mine",
    [
        "renyi(a, mixture(1 - q, normal(0, s), q, normal(1, s)), normal(0, s))",
        "log(integral(exp(-x^2/(2*s^2))/(s*sqrt(2*pi))"
        "*(1 - q + q*exp((2*x - 1)/(2*s^2)))^a, x, -inf, inf))/(a - 1)",
    ],
)
def test_a_users_subsampled_gaussian_is_the_built_in_one(mine):
    point = {"a": 2.5, "q": 0.01, "s": 1.1}
    result = check(f"{mine} < 2*renyi_subsampled_gaussian(a, q, s)", point, digits=15)
    assert result.lhs.has_digits(15)
    assert result.rhs.lower / 2 <= result.lhs.upper
    assert result.lhs.lower <= result.rhs.upper / 2


def test_over_a_box_the_order_may_pass_through_one():
    pair = "mixture(1 - q, bernoulli(1/2), q, bernoulli(1)), bernoulli(1/2)"
    found = value(f"renyi(a, {pair})", a=("1/2", 2), q=("1/2", "51/100"))
    least, most = (value(f"renyi_bernoulli({x}, 1/2)") for x in ("1/2, 3/4", "2, 151/200"))
    assert least.lower / 2 < found.lower <= least.upper
    assert most.lower <= found.upper < 2 * most.upper


def test_atoms_and_densities_count_apart():
    assert agrees(value("total_variation(normal(0, 1), bernoulli(1/2))"), mp.one)
    mixed = "mixture({}, bernoulli(1), {}, uniform(0, 1))"
    found = value(f"kl({mixed.format('1/2', '1/2')}, {mixed.format('1/4', '3/4')})")
    assert agrees(found, mp.log(mp.mpf(4) / 3) / 2)


def test_the_variable_of_an_expectation_is_not_bound_in_its_distribution():
    assert agrees(value("expect(x, x, normal(x, 1))", x=(3, 3)), mp.mpf(3))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("kl(uniform(0, 2), uniform(0, 1))", "infinite"),
        ("kl(bernoulli(1/2), normal(0, 1))", "infinite"),
        ("renyi(2, normal(0, 2), normal(0, 1))", "infinite"),
        ("renyi(2, laplace(0, 1), normal(0, 1))", "infinite"),
        ("renyi(1/2, uniform(0, 1), uniform(2, 3))", "infinite"),
        ("expect(x, x, density(1/(1 + x^2), x, -inf, inf))", "diverges"),
        ("expect(x, x, density(x, x, -1, 2))", "negative"),
        ("expect(x, x, density(-1, x, 1, 0))", "below"),
    ],
)
def test_an_infinite_divergence_never_holds(text, reason):
    result = check(f"{text} >= 0")
    assert result.verdict == "undecided"
    assert reason in result.reason


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("normal(0, 1)", "a distribution, not a number"),
        ("kl(1/2, normal(0, 1))", "not a distribution"),
        ("expect(normal(x, 1), x, normal(0, 1))", "a distribution, not a number"),
        ("kl(normal(0, -1), normal(0, -1))", "must be above 0"),
        ("renyi(0, normal(0, 1), normal(1, 1))", "order must be above 0"),
        ("expect(x, x, mixture(0.5, normal(0, 1), 0.4, normal(1, 1)))", "sum to 1"),
        ("expect(x, x, mixture(2, normal(0, 1), -1, normal(1, 1)))", "sum to 1"),
        ("expect(x, x, mixture(1, normal(0, 1), 0))", "pairs"),
    ],
)
def test_bad_distributions_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        check(f"{text} >= 0")


def test_weights_must_sum_to_one_all_over_a_box():
    law = "expect(x, x, mixture({}, bernoulli(0), {}, bernoulli(1)))"
    box = {"q": Interval.between(Fraction(1, 4), Fraction(3, 4))}
    assert Evaluator(box).is_total(parse_formula(law.format("1/(1 + q)", "q/(1 + q)")))
    assert not Evaluator(box).is_total(parse_formula(law.format("q", "q")))


@pytest.mark.parametrize("pair", ["poisson(2), poisson(1)", "normal(0, 1), normal(0, 2)"])
def test_no_closed_form_divides_by_zero_where_the_order_may_be_one(pair):
    node = parse_formula(f"renyi(a, {pair})")
    assert divergences.closed_form(node, Evaluator({"a": Interval.between(1, 2)}).value) is None
    assert divergences.closed_form(node, Evaluator({"a": Interval.between(2, 3)}).value)


def test_a_divergence_that_jumps_is_not_taken_for_continuous():
    node = parse_formula("kl(bernoulli(q), bernoulli(kl_inv(q, 1)))")
    needed = list(guards(node, "q"))
    assert all(map(Evaluator({"q": Interval.exactly(Fraction(1, 2))}).is_total, needed))
    with pytest.raises(UndefinedError):
        all(map(Evaluator({"q": Interval.exactly(1)}).is_total, needed))


@pytest.mark.parametrize(
    "tie",
    [
        "integral(3x^2 - x*s, x, 1, s) == s^3 - 1 - s*(s^2 - 1)/2",
        "expect((x - 1)^4, x, normal(1, s)) == 3*s^4",
        "expect(x^2, x, mixture(1/4, laplace(1, s), 3/4, normal(0, 1))) == 1 + s^2/2",
        "expect(x, x, uniform(0, s)) == s/2",
        "total_variation(bernoulli(1/s), bernoulli(0)) == 1/s",
        "sin(pi) + atan(1) + gamma(1/2)^2 + zeta(2) + 0*s == 5*pi/4 + pi^2/6",
        "lambertw(exp(1)) + lambertw(-1/exp(1), -1) + lambertw(s*exp(s)) == s",
    ],
)
def test_closed_forms_make_ties_exact(tie):
    assert check(tie, {"s": "sqrt(3)"})
    assert check(tie + " + 1e-30", {"s": "sqrt(3)"}).verdict == "fails"


def test_a_mean_is_undefined_where_a_term_with_no_share_in_it_is():
    assert check("expect(x*log(c), x, normal(0, 1)) == 0", {"c": -1}).verdict == "undecided"
