from dataclasses import replace

import pytest

import verifybound
from verifybound.audits import claim
from verifybound.audits.claim import audit_claim
from verifybound.core.checker.numbers import read_number
from verifybound.runtime.errors import InputError

FEW = {"samples": 30_000}


@pytest.mark.parametrize(
    ("values", "finding", "hypotheses"),
    [
        ({"lam": 2, "tau": 0.01, "s2": 4}, "consistent", "met"),
        ({"lam": 2, "tau": 0.5, "s2": 4}, "consistent", "unmet"),
        ({"lam": 32, "tau": 0.01, "s2": 1}, "violated", "unmet"),
        ({"lam": 2.37, "tau": 0.0057, "s2": 0.53, "c": 1.5}, "violated", "met"),
    ],
)
def test_lemma_1(values, finding, hypotheses):
    audit = audit_claim("sgld.lemma1", values)
    assert (audit.finding, audit.hypotheses) == (finding, hypotheses)


@pytest.mark.parametrize(
    "formula",
    [
        "renyi_subsampled_gaussian(1.5, 0.1, sqrt(2))",
        "renyi_gaussian(pi, 2)",
        "renyi_laplace(0.5, 2)",
        "renyi_bernoulli(0.5, 0.9, 0.5)",
        "renyi_bernoulli(1, 0, 0.3)",
        "renyi_bernoulli(0.2, 1, 0.3)",
        "renyi_bernoulli(40, 0.5, 1e-30)",
        "renyi_bernoulli(2, 0.5, 0.5 + 1e-30)",
        "gaussian_delta(1, 4)",
        "gaussian_delta(10, 3)",
        "gaussian_delta(0, 1e6)",
        "gaussian_delta(-1, 0.3)",
    ],
)
def test_each_divergence_is_sampled_around_its_certified_value(formula):
    audit = audit_claim(f"0.9*x <= {formula} <= 1.1*x", {"x": formula}, samples=200_000)
    (call,) = audit.divergences
    assert audit.finding == "consistent"
    assert call.estimate.low < call.estimate.high
    assert call.estimate.agrees_with(read_number(formula, "x").enclosure())


def test_a_delta_too_small_for_a_float_keeps_a_true_upper_end():
    assert audit_claim("gaussian_delta(100, 10) <= 0", **FEW).finding == "inconclusive"
    assert audit_claim("gaussian_delta(100, 10) <= 1e-200", **FEW).finding == "consistent"


def test_a_tight_bound_is_inconclusive():
    assert audit_claim("renyi_gaussian(3, 2) <= 3/8", **FEW).finding == "inconclusive"


def test_the_certified_value_plays_no_part(monkeypatch):
    name = "renyi_subsampled_gaussian"
    broken = replace(claim.FUNCTIONS[name], enclose=None)
    monkeypatch.setattr(claim, "FUNCTIONS", {**claim.FUNCTIONS, name: broken})
    assert audit_claim(f"{name}(16, 0.01, 1) <= 3", **FEW).finding == "violated"


def test_distinct_divergences_share_the_risk():
    audit = audit_claim("sum(renyi_gaussian(2, k), k, 1, 4) <= 2*renyi_gaussian(2, 1)", **FEW)
    assert [call.estimate.confidence for call in audit.divergences] == [0.9975] * 4
    assert (audit.finding, audit.sampling.confidence) == ("consistent", 0.99)


def test_one_violated_link_violates_a_chain():
    audit = audit_claim("0.1 <= renyi_gaussian(2, 1) <= 0.5", **FEW)
    assert [link.finding for link in audit.comparisons] == ["consistent", "violated"]
    assert audit.finding == "violated"


def test_a_divergence_of_an_estimate_is_enclosed_and_said_to_be():
    audit = audit_claim("renyi_laplace(2, renyi_gaussian(2, 1)) <= 1", **FEW)
    assert (audit.finding, audit.not_sampled) == ("consistent", ("renyi_laplace",))


@pytest.mark.parametrize("text", ["0*log(renyi_gaussian(2, 1) - 1) <= 1", "1/0 <= 1"])
def test_what_may_be_undefined_is_inconclusive(text):
    audit = audit_claim(text, **FEW)
    assert audit.finding == "inconclusive"
    assert "undefined" in audit.comparisons[0].reason


def test_a_claim_with_no_divergence_is_still_never_proved():
    audit = audit_claim("3*0.1 <= 0.3")
    assert (audit.finding, audit.divergences) == ("consistent", ())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("renyi_subsampled_gaussian(2, 1.5, 1) <= 1", "sample rate"),
        ("renyi_gaussian(2, s) <= 1", "no value for s"),
        ("renyi_gaussian(2, 1e-400) <= 1", "limit"),
        ("renyi_bernoulli(1e40, 0.1, 0.2) <= 1", "limit"),
        ("gaussian_delta(1e40, 1) <= 1", "limit"),
        ("sum(renyi_gaussian(2, k), k, 1, 20000) <= 1", "limit"),
    ],
)
def test_bad_input_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        audit_claim(text)


@pytest.mark.parametrize(
    "call",
    [
        "renyi(2.5, mixture(0.99, normal(0, 1), 0.01, normal(1, 1)), normal(0, 1))",
        "kl(uniform(0, 1), laplace(0, 2))",
        "hockey_stick(1/2, discrete_laplace(1, 1), discrete_laplace(0, 1))",
        "total_variation(binomial_law(10, 0.3), poisson(3))",
        "expect(x - 2, x, mixture(1/2, density(1/sqrt(y), y, 0, 1), 1/2, bernoulli(1/4)))",
    ],
)
def test_a_users_own_distributions_are_sampled(call):
    certified = verifybound.check(f"{call} != 0", digits=5).lhs
    audit = verifybound.audit_claim(
        f"abs({call}) <= {1.1 * abs(float(certified.upper))}", samples=20_000
    )
    (sampled,) = audit.divergences
    assert (audit.finding, audit.not_sampled) == ("consistent", ())
    assert sampled.estimate.agrees_with(certified)
    assert sampled.estimate.samples == 20_000


def test_a_false_bound_on_a_users_divergence_is_violated_and_one_in_a_sum_is_not_sampled():
    call = "kl(normal({}, 1), normal(0, 1))"
    assert (
        verifybound.audit_claim(f"{call.format(1)} <= 0.45", samples=20_000).finding == "violated"
    )
    assert verifybound.audit_claim(f"sum({call.format('k')}, k, 1, 2) < 3").not_sampled == ("kl",)


@pytest.mark.parametrize(
    "text",
    [
        "expect((exp(x) - 1)/x, x, uniform(1e-20, 2e-20)) <= 0.5",
        "expect(log(1 + exp(x)) - x, x, uniform(40, 50)) <= 1e-19",
        "expect(x - 1e18, x, uniform(1e18, 1e18 + 1)) <= 0.1",
        "expect(gamma(x), x, uniform(180, 181)) <= 0",
    ],
)
def test_an_integrand_that_floats_get_wrong_is_not_sampled(text):
    """Each claim is false. In floats three of the expectations are 0, and one overflows."""
    audit = audit_claim(text, samples=2000)
    assert audit.finding != "consistent"
    assert audit.not_sampled == ("expect",)
