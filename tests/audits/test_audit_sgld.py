import itertools
import math

import numpy as np
import pytest

from verifybound.audits.sampling import batches
from verifybound.audits.sampling.envelope import Rate
from verifybound.audits.sgld import audit_sgld
from verifybound.runtime.errors import InputError

COUNTEREXAMPLE = {"dataset_size": 1000, "batch_size": 10, "noise_multiplier": "sqrt(8)"}
GRADIENTS = np.array([[0.6, 0.8], [-1, 0], [0.3, -0.2], [0.3, -0.2], [0, 0], [0.1, -0.9]])


def density_on_a_grid(gradients, rate, step_size, divisor):
    """The step's density in the plane, summed over every subset of the records."""
    axis, density = np.linspace(-13, 13, 105), 0
    for chosen in map(np.array, itertools.product([0, 1], repeat=len(gradients))):
        mean = -step_size * chosen @ gradients / (divisor or max(1, chosen.sum()))
        chance = np.where(chosen, rate, 1 - rate).prod()
        across, down = np.exp(-((axis - mean[:, None] / (2 * step_size) ** 0.5) ** 2) / 2)
        density += chance * np.outer(down, across)
    return density / density.sum()


def divergence(order, p, q):
    if order == 1:
        return (p * np.log(p / q)).sum()
    return math.log((q * (p / q) ** order).sum()) / (order - 1)


@pytest.mark.parametrize("divide_by", ["expected", "realised"])
@pytest.mark.parametrize("reverse", [False, True])
def test_estimates_match_the_integral_over_every_batch(divide_by, reverse):
    orders, divisor = (0.25, 1, 3), 2 if divide_by == "expected" else None
    pair = [density_on_a_grid(rows, 1 / 3, 3, divisor) for rows in (GRADIENTS, GRADIENTS[:-1])]
    # The same gradients, turned into 50 dimensions.
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(50, 2)))[0].T
    audit = audit_sgld(
        GRADIENTS @ turn,
        batch_size=2,
        step_size=3,
        divide_by=divide_by,
        orders=orders,
        reverse=reverse,
    )
    assert audit.enumerated
    for order, result in zip(orders, audit.results, strict=True):
        assert divergence(order, *(pair[::-1] if reverse else pair)) in result.estimate
        assert result.estimate.has_precision(0.06)


def test_the_realised_batch_size_violates_lemma_1():
    audit = audit_sgld(**COUNTEREXAMPLE, divide_by="realized", samples=20_000)
    (result,) = audit.results
    assert (audit.finding, result.finding, result.hypotheses) == ("violated", "violated", "met")
    assert 1.24e-3 in result.estimate
    assert result.estimate.low > 1e-3
    assert result.bound.text(5) == "5e-5"
    assert result.exceeds_reduction


def test_the_expected_batch_size_attains_the_reduction_and_keeps_the_bound():
    audit = audit_sgld(**COUNTEREXAMPLE, orders="0.5,1,2,8", samples=20_000)
    assert audit.finding == "consistent"
    assert all(result.estimate.agrees_with(result.reduction) for result in audit.results)
    assert audit.results[0].estimate.confidence == 0.9975


def test_the_counterexample_as_a_matrix_depends_on_the_divisor():
    matrix = np.tile([3.0, 4.0], (1000, 1))
    matrix[17] *= -1
    given = {"batch_size": 10, "step_size": 1, "record": 17, "samples": 5000}
    realised, expected = (
        audit_sgld(matrix, **given, divide_by=d) for d in ("realised", "expected")
    )
    assert (realised.finding, expected.finding) == ("violated", "consistent")
    assert 1.24e-3 in realised.results[0].estimate
    assert expected.results[0].estimate.high < expected.results[0].reduction.lower


def test_a_bound_can_be_violated_where_the_lemma_is_silent():
    audit = audit_sgld(dataset_size=100, batch_size=1, noise_multiplier=1, orders=32, samples=999)
    (result,) = audit.results
    assert (result.finding, result.hypotheses) == ("violated", "unmet")
    assert not result.exceeds_reduction


def test_a_violation_shows_even_where_other_batches_hide_most_of_it():
    """The empty batch alone would give a divergence near 140."""
    matrix = [[0.5]] * 99 + [[1.0]]
    given = {"batch_size": 5, "step_size": 300, "divide_by": "realised", "samples": 5000}
    (result,) = audit_sgld(matrix, **given).results
    assert result.finding == "violated"
    assert result.estimate.value - 1 < result.estimate.low < 100 < result.estimate.high


def test_few_samples_are_inconclusive():
    assert audit_sgld(**COUNTEREXAMPLE, divide_by="realised", samples=3).finding == "inconclusive"


@pytest.mark.parametrize("divide_by", ["expected", "realised"])
def test_full_batches_and_single_records_are_plain_gaussians(divide_by):
    given = {"step_size": 2, "divide_by": divide_by, "samples": 5000}
    assert 1 in audit_sgld([[0, 1]], batch_size=1, **given).results[0].estimate
    # The mean moves by 1/4 of the last gradient, or by 1/4 of its distance from the others.
    full = audit_sgld([[1, 0]] * 3 + [[0, 1]], batch_size=4, **given)
    assert (1 / 16 if divide_by == "expected" else 2 / 16) in full.results[0].estimate


def test_a_record_with_no_gradient_leaks_only_through_the_batch_size():
    given = {"gradients": [[1.0], [0.0]], "batch_size": 1, "step_size": 1, "samples": 2000}
    assert audit_sgld(**given).results[0].estimate.high == 0
    assert audit_sgld(**given, divide_by="realised").results[0].estimate.low > 0


def test_a_mixture_too_large_to_enumerate_never_shows_a_violation():
    matrix = 1 + np.random.default_rng(1).normal(size=(1000, 4)) / 100
    matrix[-1] *= -1
    audit = audit_sgld(matrix, **COUNTEREXAMPLE, divide_by="realised", samples=5000)
    (result,) = audit.results
    assert not audit.enumerated
    assert result.estimate.low > 10 * result.bound.upper
    assert (audit.finding, result.exceeds_reduction) == ("inconclusive", False)


def test_drawn_batches_read_high(monkeypatch):
    matrix = np.random.default_rng(2).normal(size=(9, 8))
    given = {"batch_size": 4, "noise_multiplier": 0.5, "orders": 1}
    true = audit_sgld(matrix, **given, samples=20_000).results[0].estimate
    monkeypatch.setattr(batches, "MOST_BATCHES", 2)
    drawn = [audit_sgld(matrix, **given, samples=2000, seed=seed) for seed in range(5)]
    assert np.mean([audit.results[0].estimate.value for audit in drawn]) > true.high


def test_drawn_batches_are_on_average_the_true_mixture(monkeypatch):
    monkeypatch.setattr(batches, "MOST_BATCHES", 2)
    records = batches.Records(np.ones(1), np.array([[1.0], [3.0]]), np.array([30, 20]))
    mixtures = [batches.mixture_of(records, Rate(0.3, 0.7), 1, seed) for seed in range(20)]
    variances = []
    for mixture in mixtures:
        masses = np.exp(mixture.log_masses)
        assert masses.sum() == pytest.approx(1)
        variances.append(np.cov(mixture.means[:, 0], aweights=masses, ddof=0))
    assert np.mean(variances) == pytest.approx(0.21 * (30 + 9 * 20), rel=0.1)


def test_threads_change_no_bit():
    given = COUNTEREXAMPLE | {"divide_by": "realised", "samples": 3001}
    assert audit_sgld(**given, threads=1) == audit_sgld(**given, threads=3)


def test_gradients_clipped_in_float32_are_accepted():
    rows = np.random.default_rng(0).normal(size=(5, 99)).astype(np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    audit = audit_sgld(rows, gradient_bound=1, batch_size=1, step_size=0.01, samples=2000)
    assert audit.finding == "consistent"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"gradients": [[1, float("nan")]]}, "NaN"),
        ({"gradients": [1, 2, 3]}, "one vector a row"),
        ({"gradients": np.zeros((0, 2))}, "no rows"),
        ({"gradients": np.zeros((3, 2))}, "gradient_bound"),
        ({"gradients": np.full((3, 4), 1e308)}, "too large"),
        ({"gradients": None}, "dataset_size"),
        ({"gradients": None, "dataset_size": 9, "record": 1}, "record"),
        ({"gradients": None, "dataset_size": 10**9}, "limit"),
        ({"dataset_size": 7}, "number of gradients"),
        ({"gradient_bound": 0.95}, "gradient 0 has norm 1"),
        ({"batch_size": 7}, "larger than dataset_size"),
        ({"batch_size": None}, "batch_size"),
        ({"noise_multiplier": 1}, "one of"),
        ({"step_size": None}, "one of"),
        ({"step_size": -1}, "step_size"),
        ({"step_size": "1e400"}, "limit"),
        ({"record": 6}, "from 0 to 5"),
        ({"divide_by": "both"}, "divide_by"),
        ({"orders": range(1, 18)}, "limit"),
    ],
)
def test_bad_input_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        audit_sgld(**{"gradients": GRADIENTS, "batch_size": 2, "step_size": 1} | change)
