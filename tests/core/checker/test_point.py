import math
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

from tests.formulas import TOLERANCE, encloses, oracle, random_formula
from tests.seeded import for_random
from verifybound import InputError, LimitError, ReferenceMismatchError, check, load_claim
from verifybound.core.privacy.subsampled import box


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"lam": 2, "tau": 0.01, "s2": 4}, ("holds", "met")),
        ({"lam": 2, "tau": 0.5, "s2": 4}, ("holds", "unmet")),
        ({"lam": 32, "tau": 0.01, "s2": 1}, ("fails", "unmet")),
        ({"lam": 2.37, "tau": 0.0057, "s2": 0.53, "c": 1.5}, ("fails", "met")),
    ],
)
def test_lemma_1(values, expected):
    result = check("sgld.lemma1", values)
    assert (result.verdict, result.hypotheses) == expected
    assert result.refuted == (expected == ("fails", "met"))
    assert bool(result) == (result.verdict == "holds")
    assert result.cross_checks == 1


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("3*0.1", "0.3"),
        ("sqrt(2)^2", "2"),
        ("sqrt(8)", "2*sqrt(2)"),
        ("8^(1/3)", "2"),
        ("1/(1 + sqrt(2))", "sqrt(2) - 1"),
        ("log(4)", "2*log(2)"),
        ("exp(log(2))", "2"),
        ("floor(log2(8))", "3"),
        ("2^pi*2^-pi", "1"),
        ("max(pi, 3)", "abs(-pi)"),
        ("0.1^5000*10^5000", "1"),
        ("Phi(1) + Phi(-1)", "1"),
        ("sqrt(sqrt(2)^2 - 2)", "0"),
        ("sum(binomial(5, k), k, 0, 5)", "32"),
        ("sum(k, k, 3, 2)", "0"),
        ("binomial(pi, 2)", "pi*(pi - 1)/2"),
        ("renyi_gaussian(3, sqrt(2))", "3/4"),
        ("renyi_subsampled_gaussian(2.5, 1, sqrt(2))", "0.625"),
        ("renyi_subsampled_gaussian(2, 0.1, 2)", "log(1 + 0.01*expm1(1/4))"),
        ("renyi_laplace(2, 3)", "log(2/3*exp(1/3) + exp(-2/3)/3)"),
        ("renyi_laplace(1, 3)", "1/3 + exp(-1/3) - 1"),
        ("renyi_laplace(1/2, 3)", "1/3 - 2*log(7/6)"),
        ("renyi_bernoulli(2, 0.1, 0.5)", "log(1.64)"),
        ("gaussian_delta(1, 2)", "Phi(1/4 - 2) - exp(1)*Phi(-1/4 - 2)"),
    ],
)
def test_exact_ties_are_decided(left, right):
    verdicts = [
        check(f"{left} {sign} {right}").verdict for sign in ("<=", ">=", "==", "<", ">", "!=")
    ]
    assert verdicts == ["holds"] * 3 + ["fails"] * 3


def test_precision_rises_until_the_verdict_is_settled():
    assert check("exp(x) <= 1 + x + x^2/2", {"x": "2^-22"}).verdict == "fails"
    assert check("exp(x) <= 1 + x + x^2/2", {"x": "-1e-300"}).verdict == "holds"
    assert check("exp(-1e9) > 0").verdict == "holds"


def test_a_tie_beyond_the_algebra_stays_undecided():
    result = check("sqrt(3 + 2*sqrt(2)) <= 1 + sqrt(2)")
    assert result.verdict == "undecided"
    assert "overlap" in result.reason


@pytest.mark.parametrize(
    "formula",
    [
        "1/0",
        "0*(1/0)",
        "log(0)",
        "log(-1)^0",
        "log1p(-1)",
        "sqrt(-1e-50)",
        "(-8)^(1/3)",
        "(-2)^pi",
        "0^-1",
        "0^-0.5",
        "1/(sqrt(2)^2 - 2)",
        "1/(sqrt(3 + 2*sqrt(2)) - 1 - sqrt(2))",
        "sqrt(sqrt(3 + 2*sqrt(2)) - 1 - sqrt(2) - 1e-9999*1e-9999)",
        "min(1, log(-1))",
        "sum(1/k, k, -1, 1)",
        "sum(1, k, 0, 0.5)",
        "binomial(-3, 0.5)",
    ],
)
def test_an_undefined_expression_never_holds(formula):
    for claim in (f"{formula} == {formula}", f"0*abs({formula}) >= 0"):
        result = check(claim)
        assert (result.verdict, result.lhs) == ("undecided", None)
    assert check("1 < 2", given=f"0*({formula}) >= 0").hypotheses != "met"


def test_a_chain_is_decided_by_its_worst_link():
    result = check("1 < 2 < x < 9", {"x": 1.5})
    assert (result.verdict, result.lhs.lower, result.rhs.lower) == ("fails", 2, 1.5)
    assert check("1 < 2 < 1/0").verdict == "undecided"
    assert check("1/0 < 2 < 1").verdict == "fails"


def test_one_unmet_hypothesis_outweighs_an_undecided_one():
    tie = "sqrt(3 + 2*sqrt(2)) <= 1 + sqrt(2)"
    assert check("1 < 2", given=[tie, "1 < 2"]).hypotheses == "undecided"
    assert check("1 < 2", given=[tie, "2 < 1"]).hypotheses == "unmet"


def test_values_may_use_each_other():
    result = check("tau <= 1/100", {"tau": "b/n", "b": "n/100", "n": "1e3"})
    assert result.values["tau"].rational == Fraction(1, 100)


def test_sides_have_the_digits_asked_for():
    assert check("exp(1e-30) - 1 < pi", digits=60).lhs.has_digits(60)


def test_dpsgd_epsilon_is_refined_for_a_close_claim():
    assert check("dpsgd_epsilon(1, 2*sqrt(2), 5, 1e-5) <= 3.3414094692").verdict == "fails"
    assert check("0.7179 < dpsgd_epsilon(0.01, 1, 100, 1e-5) < 0.7182").verdict == "holds"


def small_fraction(chance):
    denominator = chance.choice((1, 1, 1, *range(1, 9)))
    return Fraction(chance.randint(-4 * denominator, 4 * denominator), denominator)


@for_random(250, random_formula, random_formula, small_fraction, small_fraction)
def test_verdicts_agree_with_mpmath(left, right, x, y):
    claim, point = load_claim(f"{left} + 0*x*y <= {right}"), {"x": x, "y": y}
    lhs, rhs = (
        oracle(side, point) for side in (claim.conclusions[0].lhs, claim.conclusions[0].rhs)
    )
    if lhs is not None and rhs is not None:
        result = check(claim, point)
        assert encloses(result.lhs, lhs)
        assert encloses(result.rhs, rhs)
        if abs(lhs - rhs) > TOLERANCE * (1 + abs(lhs)):
            assert result.verdict == ("holds" if lhs < rhs else "fails")


@pytest.mark.parametrize(
    ("claim", "values", "cause"),
    [
        ("sgld.lemma1", {"lam": 2, "tau": 0.1}, "no value for s2"),
        ("sgld.lemma1", {"lam": 2, "tua": 0.1, "s2": 1}, "did you mean tau"),
        ("sgld.lemma1", {"lam": 2, "tau": 1.5, "s2": 1}, "tau must be above 0 and at most 1"),
        ("sgld.lemma1", {"lam": 2, "tau": 0, "s2": 1}, "tau must be above 0"),
        ("sgld.lemma1", {"lam": math.nan, "tau": 1, "s2": 1}, "lam must be a finite number"),
        ("sgld.lemma", {}, "did you mean sgld.lemma"),
        ("sgld.theorem1", {"lam": 2, "n": 5, "b": 6, "T": 1, "alpha": 1, "L": 1}, "at most n"),
        ("sgld.theorem1", {"lam": 2, "n": 5.5, "b": 1, "T": 1, "alpha": 1, "L": 1}, "whole number"),
        ("sgld.theorem1", {"tau": 1}, "defined by the claim"),
        ("x < y", {"x": "y", "y": "x"}, "depends on itself"),
        ("renyi_subsampled_gaussian(2, q, 1) < 9", {"q": 1.5}, "sample rate must be between"),
        ("renyi_gaussian(2, s) < 9", {"s": -1}, "sigma must be above 0"),
        ("missing.toml", {}, "cannot read missing.toml"),
    ],
)
def test_bad_input(claim, values, cause):
    with pytest.raises(InputError, match=cause):
        check(claim, values)


def test_a_value_too_large_to_compare_is_refused():
    assert check("9^9^9^9 <= 1").verdict == "fails"
    with pytest.raises(LimitError, match="too large"):
        check("9^9^9^9 <= 8^9^9^9")


def test_a_disagreement_with_mpmath_is_loud(monkeypatch):
    honest = box.divergences
    monkeypatch.setattr(box, "divergences", lambda *a: [x * (1 - 1e-10) for x in honest(*a)])
    try:
        with pytest.raises(ReferenceMismatchError, match="mpmath gives"):
            check("sgld.lemma1", {"lam": 2.625, "tau": 0.0125, "s2": 4})
    finally:
        box._remembered.cache_clear()


def test_threads_get_the_serial_answers():
    def work(index):
        values = {"lam": 2 + index / 7, "tau": 0.01, "s2": 4}
        return check("sgld.lemma1", values, digits=10 + 20 * (index % 3)).lhs

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(work, range(9)))
    box._remembered.cache_clear()
    assert together == list(map(work, range(9)))
