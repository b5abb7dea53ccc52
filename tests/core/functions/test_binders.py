"""Integrals, infinite sums and extrema, against closed forms and mpmath."""

import random
from fractions import Fraction

import mpmath
import pytest

from verifybound import check
from verifybound.claims.twins import Twin, exact
from verifybound.core.functions.derivative import derivative
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.records import NoDerivativeError, UndefinedError
from verifybound.core.functions.series import Expansion
from verifybound.core.functions.tails import Asymptote, line
from verifybound.core.language.parser import parse_formula
from verifybound.core.language.printer import formula_text
from verifybound.core.rigor.balls import enclose, precision
from verifybound.core.rigor.growth import Tail
from verifybound.core.rigor.interval import ZERO, Interval
from verifybound.runtime.errors import LimitError

# Each with its closed form, for a in [1/4, 3].
KNOWN = [
    ("integral(exp(-a*x^2), x, -inf, inf)", "sqrt(pi/a)"),
    ("integral(x^(a - 1)*exp(-x), x, 0, inf)", "gamma(a)"),
    ("integral(x^(a - 1)/sqrt(1 - x), x, 0, 1)", "beta(a, 1/2)"),
    ("integral(1/x^(1 + a), x, 1, inf)", "1/a"),
    ("integral(1/(a^2 + x^2), x, -inf, inf)", "pi/a"),
    ("integral(log(a*x), x, 0, 1)", "log(a) - 1"),
    ("integral(1/sqrt(a - x), x, 0, a)", "2*sqrt(a)"),
    ("integral(exp(-x), x, a, inf)", "exp(-a)"),
    ("integral(cos(x), x, 1, a)", "sin(a) - sin(1)"),
    ("integral(exp(-abs(x - a)), x, -inf, inf)", "2"),
    ("integral(max(0, a - x^2), x, -2, 2)", "4*a^(3/2)/3"),
    ("integral(piecewise(1/sqrt(x), x > 0, a), x, -1, 1)", "a + 2"),
    ("integral(Phi(-a*x), x, 0, inf)", "1/(a*sqrt(2*pi))"),
    ("integral(log(1 + exp(-a*x)), x, 0, inf)", "pi^2/(12*a)"),
    ("integral(a/(x*log(x)^2), x, 2, inf)", "a/log(2)"),
    ("sum(1/k^(1 + a), k, 1, inf)", "zeta(1 + a)"),
    ("sum(1/(k^2 + a^2), k, -inf, inf)", "pi/(a*tanh(pi*a))"),
    ("sum(a^k/factorial(k), k, 0, inf)", "exp(a)"),
    ("sum(k*(a/4)^k, k, 0, inf)", "4*a/(4 - a)^2"),
    ("sum(exp(a*k), k, -inf, 0)", "1/(1 - exp(-a))"),
    ("sum((-1)^k/(k + a), k, 0, inf)", "(digamma((a + 1)/2) - digamma(a/2))/2"),
    ("product(1 + a^2/k^2, k, 1, inf)", "sinh(pi*a)/(pi*a)"),
    ("product(k + a, k, 0, 5)", "gamma(a + 6)/gamma(a)"),
    ("sup(x*exp(-a*x), x, 0, inf)", "exp(-1)/a"),
    ("sup(a*t - t^2/2, t, -inf, inf)", "a^2/2"),
    ("sup(a - 1/t, t, 1, inf)", "a"),
    ("sup(t^2, t, 0, a)", "a^2"),
    ("infimum(t + a/t, t, 0, inf)", "2*sqrt(a)"),
    ("infimum(abs(t - a) + 1, t, -5, 5)", "1"),
]
each_known = pytest.mark.parametrize(("text", "closed"), KNOWN, ids=[text for text, _ in KNOWN])


@pytest.fixture(autouse=True)
def bits():
    with precision(48):
        yield


def reference(text, **values):
    twin = Twin(30)
    numbers = {name: twin.number(Fraction(x)) for name, x in values.items()}
    return exact(twin.value(parse_formula(text), numbers))


def enclosure(text, whole="", **box):
    sides = {x: Interval.between(*map(Fraction, ends)) for x, ends in box.items()}
    evaluator = Evaluator(sides, whole=frozenset(whole))
    found = evaluator.value(parse_formula(text)).enclosure()
    assert evaluator.total
    return found


def contains(found, value):
    margin = abs(value) / 10**25
    return found.lower - margin <= value <= found.upper + margin


@each_known
def test_a_binder_has_its_closed_form_at_a_point_and_over_a_box(text, closed):
    chance = random.Random(text)
    a = Fraction(chance.randint(25, 280), 100)
    found, value = enclosure(text, a=(a, a)), reference(closed, a=a)
    assert contains(found, value)
    assert found.width <= (1 + abs(value)) / 10**9
    reach = Fraction(1, chance.choice((8, 100)))
    found = enclosure(text, a=(a, a + reach))
    assert all(contains(found, reference(closed, a=a + reach * k / 4)) for k in range(5))
    assert found.width <= 30 * reach * (1 + abs(value))


@pytest.mark.parametrize("bits", [24, 60, 200])
@pytest.mark.parametrize(
    ("text", "closed"),
    [
        ("sup(x*exp(-7*x/5), x, 0, 9)", "5*exp(-1)/7"),
        # The top of the parabola is outside the range; the second hill is higher by a hair.
        ("sup(-(x - pi)^2, x, 0, 3)", "-(3 - pi)^2"),
        ("sup(max(-(x - 1/3)^2, 1e-20 - (x - 7/3)^2) + 1, x, 0, 3)", "1 + 1e-20"),
        ("infimum(cosh(x - sqrt(2)), x, -1, pi)", "1"),
    ],
)
def test_a_smooth_extremum_has_nearly_all_the_working_bits(text, closed, bits):
    with precision(bits):
        found = enclosure(text)
    value = exact(Twin(90).value(parse_formula(closed), {}))
    assert found.lower - Fraction(1, 10**85) <= value <= found.upper + Fraction(1, 10**85)
    assert found.width <= abs(value) / 2 ** (bits - 14)


@each_known
def test_a_binder_prints_as_it_reads(text, closed):
    assert parse_formula(formula_text(parse_formula(text))) == parse_formula(text)


@pytest.mark.parametrize(
    ("text", "closed"),
    [
        ("integral(1/x^2, x, 1, inf)", "1"),
        ("integral(1/sqrt(x), x, 0, 1)", "2"),
        ("sum(1/k^2, k, 1, inf)", "pi^2/6"),
        ("product(1 - 1/k^2, k, 2, inf)", "1/2"),
    ],
)
def test_the_value_is_missed_without_the_bound_on_the_tail(text, closed, monkeypatch):
    assert contains(enclosure(text), reference(closed))
    monkeypatch.setattr(Tail, "total", lambda *_, whole: ZERO)
    assert not contains(enclosure(text), reference(closed))


def random_formula(chance, depth):
    if depth == 0:
        return chance.choice(("x", "x", "1/x", "x^2", "a", "2", "(1/3)", "log(x)", "exp(-x)"))
    first, second = (random_formula(chance, chance.randrange(depth)) for _ in range(2))
    shapes = (
        *("({} + {})", "({} - {})", "({}*{})", "({}/{})", "max({}, {})", "min({}, {})") * 2,
        *("({})^a", "({})^(-3/2)", "({})^5", "(1 + 1/x)^({})", "piecewise({0}, {0} < {1}, {1})"),
        *("exp(-{})", "log(1 + {})", "Phi(-{})", "Phi({})", "sqrt({})", "abs({})", "sin({})"),
        *("loggamma({})", "digamma({})", "atan({})", "tanh({})", "floor({})", "expm1({})"),
        *("zeta(1 + {})", "gammaincc(a, {})", "Phi_inv(1/(2 + {}))"),
    )
    return chance.choice(shapes).format(first, second)


@pytest.mark.parametrize("seed", range(8))
def test_a_growth_contains_its_formula_all_along_the_tail(seed):
    chance, tested = random.Random(seed), 0
    for _ in range(40):
        text = random_formula(chance, 3)
        node = parse_formula(f"integral({text}, x, 0, inf)")
        start, a = chance.choice((4, 9, 40)), Fraction(chance.randint(2, 30), 10)
        outer = Evaluator({"a": Interval.between(a, a + chance.choice((0, Fraction(1, 8))))})
        growth = Asymptote(outer, node, start, line(1), whole=False).growth(node.body)
        for x in (start, start + Fraction(1, 2), 3 * start) if growth else ():
            at = Evaluator({"x": Interval.exactly(x), "a": Interval.exactly(a)})
            terms, exponent = (
                sum(
                    (
                        c * at.value(parse_formula(f"x^({p})*log(x)^({q})"))
                        for (p, q), c in part.items()
                    ),
                    ZERO,
                )
                for part in (growth.terms, growth.exponent)
            )
            bound = terms * Evaluator({"e": exponent}).value(parse_formula("exp(e)"))
            assert bound.meet(at.value(parse_formula(text))), (text, x)
            tested += 1
    assert tested > 45


@pytest.mark.parametrize("seed", range(4))
def test_random_integrals_agree_with_mpmath(seed):
    chance = random.Random(seed)
    for _ in range(6):
        body = random_formula(chance, 2)
        if not any(rough in body for rough in ("max", "min", "piece", "floor", "abs", "zeta")):
            text = f"integral(({body})*exp(-x), x, 3, 5)"
            evaluator = Evaluator({"a": Interval.exactly(2)})
            try:
                found = evaluator.value(parse_formula(text)).enclosure()
            except UndefinedError:
                continue
            assert not evaluator.total or contains(found, reference(text, a=2)), text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("integral(1/x, x, 1, inf)", "diverges"),
        ("integral(1/x, x, -1, 1)", "diverges"),
        ("integral(1/(x*log(x)), x, 2, inf)", "diverges"),
        ("integral(x, x, -inf, inf)", "diverges"),
        ("integral(exp(x/1e9 - sqrt(x)), x, 0, inf)", "diverges"),
        ("integral(1/(x^2 - 2), x, 0, 2)", "cannot be shown"),
        ("integral(sin(x), x, 0, inf)", "cannot be shown"),
        ("integral(sqrt(x), x, -1, 1)", "'sqrt(x)' is undefined"),
        ("sum(1/k, k, 1, inf)", "diverges"),
        ("sum(1/k^2 + 1e-30, k, 1, inf)", "diverges"),
        ("sum((-1)^k, k, 0, inf)", "cannot be shown to converge"),
        ("sum(1/(k - 1000)^2, k, 0, inf)", "division by zero"),
        ("product(1 + 1/k, k, 1, inf)", "diverges"),
        ("sup(log(t), t, 1, inf)", "infinite"),
        ("sup(1/t, t, 0, 1)", "infinite"),
        ("sup(t, t, 1, 0)", "empty"),
        ("sup(-sum(exp(t*k), k, 0, inf), t, -1, 1)", "diverges"),
    ],
)
def test_what_has_no_value_never_holds_and_says_why(text, reason):
    result = check(f"0*{text} == 0")
    assert result.verdict == "undecided"
    assert reason in result.reason


@pytest.mark.parametrize(
    "text",
    [
        "integral(x^a, x, 0, 1)",
        "sum(k^a, k, 1, inf)",
        "sum(1/(k + 4*a), k, 1, 5)",
        "sup(t, t, -1, a)",
    ],
)
def test_a_binder_is_not_total_on_a_box_where_it_is_somewhere_undefined(text):
    evaluator = Evaluator({"a": Interval.between(Fraction(-3, 2), Fraction(-1, 2))})
    assert not evaluator.is_total(parse_formula(text))


def test_whole_variables_give_running_totals_and_whole_powers():
    found = enclosure("sum((-1)^k*k, k, 1, n)", whole="n", n=(3, 6))
    assert (found.lower, found.upper) == (-3, 3)
    found = enclosure("product(k, k, m, n)", whole="mn", m=(1, 3), n=(4, 5))
    assert (found.lower, found.upper) == (12, 120)
    assert contains(enclosure("(-2)^(2*n + 1)", whole="n", n=(0, 2)), -32)
    far = Evaluator({"n": Interval.between(10, float("inf"))}, whole=frozenset("n"))
    found = far.value(parse_formula("sum(1/k^2, k, 1, n)")).enclosure()
    assert far.total
    assert 1.54 < found.lower < reference("pi^2/6") <= found.upper < 1.7
    real = Evaluator({"n": Interval.between(3, 6)})
    assert not real.is_total(parse_formula("sum(k, k, 1, n)"))
    assert not real.is_total(parse_formula("(-1)^n"))


@pytest.mark.parametrize(("text", "closed"), [KNOWN[i] for i in (0, 7, 8, 16, 17, 18, 19, 22)])
def test_derivatives_and_series_are_those_of_the_closed_form(text, closed):
    twin, a = Twin(30), Fraction(3, 2)
    expected = twin.mp.taylor(lambda x: twin.value(parse_formula(closed), {"a": x}), 1.5, 3)
    box, node = {"a": Interval.exactly(a)}, parse_formula(text)
    found = [Evaluator(box).value(derivative(node, "a")).enclosure()]
    found += map(enclose, Expansion(box, "a", 4).coefficients(node))
    for mine, theirs in zip(found, map(exact, [expected[1], *expected]), strict=True):
        assert mine.lower - 1e-15 <= theirs <= mine.upper + 1e-15
        assert mine.width < 0.01


@pytest.mark.parametrize(
    "text",
    [
        "piecewise(1, a < 1, 2)",
        "sum(k, k, 1, a)",
        "integral(floor(x), x, 0, a)",
        "integral(piecewise(1, x < a, 0), x, 0, 2)",
        "sup(a*t, t, -1, 1)",
    ],
)
def test_what_may_jump_or_kink_has_no_derivative(text):
    with pytest.raises(NoDerivativeError):
        derivative(parse_formula(text), "a")
    with pytest.raises(NoDerivativeError):
        Expansion({"a": Interval.exactly(1)}, "a", 3).coefficients(parse_formula(text))


def test_an_integral_with_a_moving_kink_has_no_series_from_its_smooth_parts():
    node = parse_formula("integral(abs(x - a), x, -1, 1)")
    with pytest.raises(NoDerivativeError):
        Expansion({"a": Interval.exactly(0)}, "a", 3).coefficients(node)


def test_piecewise_needs_only_the_branch_that_it_takes():
    entropy = "piecewise(0, p == 0, 1, p < 0 and p > -1, -p*log(p))"
    assert check(f"{entropy} == 0", {"p": 0})
    assert check(f"{entropy} == 1", {"p": "-1/2"})
    assert check(f"{entropy} >= 0", {"p": -2}).verdict == "undecided"
    assert check("piecewise(1, sqrt(2)^2 >= 2, 0) == 1")
    found = enclosure("piecewise(sqrt(x), x >= 0, sqrt(-x))", x=(-4, 1))
    assert (found.lower, found.upper) == (0, 2)
    assert not Evaluator({"x": Interval.between(-1, 1)}).is_total(
        parse_formula("piecewise(log(x), x >= 0, 0)")
    )


def test_inf_is_infinity_only_where_no_variable_has_that_name():
    assert check("sum(k, k, 1, inf) == 6", {"inf": 3})
    assert check("sum(k, k, 1, inf) == 2*inf", {"inf": 3})
    assert check("sum(2^-k, k, 1, ∞) < 1.001")


def test_searches_nest_to_a_limit():
    area = check("integral(integral(x*y, y, 0, x), x, 0, 1) <= 0.126")
    assert area
    assert contains(area.lhs, Fraction(1, 8))
    with pytest.raises(LimitError, match="nesting"):
        parse_formula("sup(sup(sup(sup(a*b*c*d, a, 0, 1), b, 0, 1), c, 0, 1), d, 0, 1)")
    with pytest.raises(LimitError, match="operations"):
        check("sum(integral(x^k, x, 0, 1), k, 1, 50000) > 0")


def test_lambertw_undoes_only_its_own_branch():
    assert check("-1 < lambertw(w*exp(w)) < 0", {"w": -2})
    assert check("lambertw(w*exp(w), -1) < -1", {"w": -0.5})


def test_tails_of_special_functions_keep_their_digits():
    with mpmath.workdps(150):
        quantile = mpmath.sqrt(2) * mpmath.erfinv(2 * mpmath.mpf(10) ** -100 - 1)
        expected = {
            "erfc(50)": mpmath.erfc(50),
            "Phi_inv(1e-100)": quantile,
            "Phi_inv(1 - 1e-100)": -quantile,
            "loggamma(1e12)": mpmath.loggamma(10**12),
            "gammaincc(3, 1000)": mpmath.gammainc(3, 1000, regularized=True),
        }
    for text, value in expected.items():
        found = check(f"{text} != 0", digits=30).lhs
        assert found.has_digits(30)
        assert contains(found, exact(value))
