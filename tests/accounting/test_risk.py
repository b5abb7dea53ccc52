import math
from statistics import NormalDist

import numpy as np
import pytest

import verifybound
from tests.core.privacy.mechanisms import brute_force as brute
from verifybound import events

NORMAL = NormalDist()


@pytest.mark.parametrize("noise", [0.3, 2, 50])
def test_the_gaussians_curve_is_its_closed_form(noise):
    found = verifybound.risk(noise_multiplier=noise, fpr=[0, 1e-6, 0.01, 0.9, 1])
    for point in (*found.results[1:-1], *found.curve[:-1]):
        truth = NORMAL.cdf(NORMAL.inv_cdf(float(point.fpr)) + 1 / noise)
        assert point.tpr.lower - 1e-15 <= truth <= point.tpr.upper + 1e-15
    assert all(point.tpr.width <= max(point.tpr.lower / 500, 1e-12) for point in found.results)
    assert math.erf(1 / noise / math.sqrt(8)) in found.advantage
    assert found.mu.lower < 1 / noise < found.mu.upper + 1e-6 < 1.003 / noise + 1e-6
    assert not found.notes


@pytest.mark.parametrize("mechanism", ["gaussian", "laplace", "discrete-laplace"])
def test_two_sampled_steps_against_the_best_tests(mechanism):
    outputs = None if "discrete" in mechanism else np.arange(-12, 12, 1 / 16) + 1 / 32
    laws = [brute.noisy(sums, mechanism, 1, outputs) for sums in ({0: 0.5, 1: 0.5}, {0: 1})]
    p, q = (np.maximum(np.outer(law, law).ravel(), 1e-300) for law in laws)
    order = np.argsort(q / p)
    curves = [
        [np.concatenate([[0], np.cumsum(side)]) for side in sides]
        for sides in ((q[order], p[order]), (p[order[::-1]], q[order[::-1]]))
    ]
    run = {"sample_rate": 0.5, "noise_multiplier": 1, "steps": 2, "mechanism": mechanism}
    for point in verifybound.risk(**run, fpr="0.01,0.3,0.8").results:
        truth = max(np.interp(float(point.fpr), *curve) for curve in curves)
        assert point.tpr.lower - 2e-4 <= truth <= point.tpr.upper + 2e-4


def test_mu_is_the_least_that_covers_the_whole_curve():
    # One bit at odds e has one corner, at (1/(1 + e), e/(1 + e)).
    found = verifybound.risk(stages=events.ApproximateDp(1), fpr=0.1)
    assert float(found.mu.lower) == pytest.approx(-2 * NORMAL.inv_cdf(1 / (1 + math.e)), rel=2e-3)
    assert 0.1 * math.e in found.results[0].tpr
    leaky = verifybound.risk(stages=events.ApproximateDp(1, 1e-6), fpr=0)
    assert (leaky.mu.lower, float(leaky.results[0].tpr.lower)) == (math.inf, pytest.approx(1e-6))
    assert verifybound.risk(stages=events.ApproximateDp(1, 1e-6), slack=2e-6).mu.upper < 1.24


def test_mnist():
    found = verifybound.risk(sample_rate="256/60000", noise_multiplier=1.1, steps=14063, fpr=0.001)
    assert 0.00604 < found.results[0].tpr.lower < found.results[0].tpr.upper < 0.00606
    assert 0.59 < found.mu.lower < found.mu.upper < 0.5955


def test_nothing_and_everything():
    nothing, everything = (verifybound.risk(noise_multiplier=0, steps=n, fpr=0.25) for n in (0, 1))
    assert (nothing.results[0].tpr.upper, nothing.advantage.upper, nothing.mu.upper) == (0.25, 0, 0)
    assert (everything.results[0].tpr.lower, everything.mu.lower) == (1, math.inf)


def test_a_guarantee_has_the_gaussian_below_and_its_other_mechanisms_within():
    found = verifybound.risk(rho=0.125, fpr=0.01).results[0].tpr
    gaussian, count = (
        verifybound.risk(noise_multiplier=2, fpr=0.01, mechanism=name).results[0].tpr
        for name in ("gaussian", "discrete-gaussian")
    )
    assert gaussian.lower * 0.997 < found.lower <= gaussian.upper
    assert count.upper < found.upper < 1.3 * count.upper


def test_a_run_that_may_release_nothing_counts_for_less():
    tuned = verifybound.risk(stages=events.RepeatAndSelect(events.Gaussian(2), 1), fpr=0.01)
    once = (1 - 1 / math.e) * math.erf(0.5 / math.sqrt(8))
    assert 0.99 * once < tuned.advantage.lower <= once < tuned.advantage.upper


@pytest.mark.parametrize(
    ("formula", "truth"),
    [
        ("dpsgd_tpr(1, 2, 4, 0.01)", NORMAL.cdf(NORMAL.inv_cdf(0.01) + 1)),
        ("dpsgd_delta(1, 2, 4, 0)", math.erf(1 / math.sqrt(8))),
        ("dpsgd_delta(0.2, 3, 50, 1.96081)", 1 / 48000),
        ("dpsgd_noise(1, 60, 0.1, 1e-5)", 238.185),
        ("dpsgd_noise(0.2, 50, 1.96081, 1/48000)", 3),
        ("dpsgd_rdp_epsilon(1, 1, 1, 1e-5)", 4.728387),
        ("dpsgd_rdp_epsilon(0.01, 1, 100, 1e-5)", 1.214046),
    ],
)
def test_the_functions_of_a_run(formula, truth):
    assert verifybound.check(f"{formula} < {truth * 1.003}").verdict == "holds"
    assert verifybound.check(f"{formula} < {truth * 0.997}").verdict == "fails"


@pytest.mark.parametrize("steps", [1, 2])
def test_a_grid_that_is_exact_but_for_its_rounding(steps):
    run = {"mechanism": "discrete-laplace", "noise_multiplier": 2, "sample_rate": 0.1}
    laws = [brute.noisy(sums, "discrete-laplace", 2) for sums in ({0: 0.9, 1: 0.1}, {0: 1})]
    variation = brute.hockey_stick(*laws, 0, steps)
    advantage = verifybound.risk(**run, steps=steps).advantage
    for found in (advantage, verifybound.delta(**run, steps=steps, epsilon=0)):
        assert found.lower - 1e-15 <= variation <= found.upper + 1e-15
