"""Each noise under each way of sampling, against every small data set."""

import itertools
import math
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cache

import mpmath
import numpy as np
import pytest

import verifybound
from tests.core.privacy.mechanisms import brute_force as brute
from verifybound import events
from verifybound.core.privacy.mechanisms.tree_aggregation import squared_sensitivity
from verifybound.core.rigor.balls import arb, precision
from verifybound.core.rigor.real import Real

RELATIONS = ("add-remove", "replace", "zero-out")
SCALE, EPSILON = 1.25, 0.375
# The event, and the chances of its sums on a data set of up to four records.
SAMPLINGS = {
    "none": (lambda step: step, lambda records: {sum(records): 1}),
    "poisson": (lambda step: events.Poisson(0.3, step), lambda data: brute.poisson(data, 0.3)),
    "fixed-size": (
        lambda step: events.FixedSize(4, 2, step),
        lambda data: brute.fixed_size(data, 2),
    ),
    "truncated": (
        lambda step: events.TruncatedPoisson(4, 0.4, 2, step),
        lambda data: brute.poisson(data, 0.4, 2),
    ),
}


@cache
def law_of(sums, mechanism):
    return brute.noisy(dict(sums), mechanism, SCALE)


@cache
def delta_between(first, second, mechanism, steps):
    return brute.hockey_stick(law_of(first, mechanism), law_of(second, mechanism), EPSILON, steps)


def worst(sums_of, mechanism, relation, group, steps):
    """δ in each direction, over all neighbours. Many data sets have the same sums."""
    pairs = [
        [tuple(sorted(sums_of(data).items())) for data in pair]
        for pair in brute.neighbours(4, relation, group)
    ]
    return {
        way: max(delta_between(*pair[::sign], mechanism, steps) for pair in pairs)
        for way, sign in (("remove", 1), ("add", -1))
    }


CASES = [
    *itertools.product(brute.NOISES, SAMPLINGS, RELATIONS, [1]),
    *itertools.product(["gaussian", "discrete-laplace"], list(SAMPLINGS)[:3], RELATIONS, [2]),
]


@pytest.mark.parametrize(("mechanism", "sampling", "relation", "group"), CASES)
def test_the_worst_data_sets_lie_between_the_ends(mechanism, sampling, relation, group):
    sampled, sums_of = SAMPLINGS[sampling]
    event = sampled({"kind": mechanism, "noise_multiplier": SCALE})
    options = {"neighbours": relation, "group_size": group}
    bounds = brute.bounds_of(event, **options)
    is_known = sampling in ("none", "poisson") or (sampling, relation) == (
        "fixed-size",
        "add-remove",
    )
    assert bounds.is_tight == is_known
    for steps in (1, 2):
        truth, run = worst(sums_of, mechanism, relation, group, steps), bounds.times(steps)
        for way, value in truth.items():
            most = brute.grid_delta(run.dominating, way, EPSILON, 8)
            least = most if is_known else brute.grid_delta(run.attained, way, EPSILON, 8)
            assert least.lower - brute.ERROR <= value <= most.upper + brute.ERROR
            assert max(least.width, most.width) < 0.012
        if steps == 1:
            found = verifybound.delta(stages=event, epsilon=EPSILON, **options)
            assert found.lower - brute.ERROR <= max(truth.values()) <= found.upper + brute.ERROR
            assert found.delta.has_digits(12) or not is_known


@pytest.mark.parametrize("mechanism", ["gaussian", "discrete-gaussian", "discrete-laplace"])
@pytest.mark.parametrize(
    ("relation", "group"), [("add-remove", 1), ("add-remove", 2), ("replace", 1)]
)
@pytest.mark.parametrize("reverse", [False, True])
def test_divergences_of_sampled_sums(mechanism, relation, group, reverse):
    pair = (1,) * group, () if relation == "add-remove" else (-1,) * group
    laws = [brute.noisy(brute.poisson(data, 0.3), mechanism, SCALE) for data in pair]
    run = {"mechanism": mechanism, "neighbours": relation, "group_size": group, "steps": 2}
    orders = (0.5, 1, 2.5)
    found = verifybound.rdp(
        **run, sample_rate=0.3, noise_multiplier=SCALE, orders=orders, reverse=reverse, digits=12
    )
    for order, each in zip(orders, found, strict=True):
        truth = 2 * brute.renyi(*laws[:: -1 if reverse else 1], order)
        assert float(each.upper) == pytest.approx(truth, rel=1e-9)


@pytest.mark.parametrize("sampling", ["fixed-size", "truncated"])
@pytest.mark.parametrize("order", [0.5, 1, 3])
def test_divergences_with_no_tight_pair_bracket_the_worst(sampling, order):
    sampled, sums_of = SAMPLINGS[sampling]
    event = sampled(events.Gaussian(2))
    (found,) = verifybound.rdp(stages=event, neighbours="replace", orders=order)
    pairs = brute.neighbours(4, "replace")
    laws = [[brute.noisy(sums_of(data), "gaussian", 2) for data in pair] for pair in pairs]
    truth = max(brute.renyi(*pair[::sign], order) for pair in laws for sign in (1, -1))
    assert found.lower - 1e-9 <= truth <= found.upper < 4 * truth


@pytest.mark.parametrize("relation", ["zero-out", "replace"])
@pytest.mark.parametrize("mechanism", brute.NOISES)
def test_a_shuffle_of_two_records(mechanism, relation):
    outputs = (
        np.arange(-24.0, 25) if "discrete" in mechanism else np.arange(-14, 14, 1 / 8) + 1 / 16
    )

    def epoch(first, second):
        one, other = (brute.noisy({x: 1}, mechanism, SCALE, outputs) for x in (first, second))
        return (np.outer(one, other) + np.outer(other, one)).ravel() / 2

    laws = epoch(1, -1), epoch(0 if relation == "zero-out" else -1, -1)
    for epochs in (1, 2):
        event = events.Shuffled(2, 1, 2 * epochs, {"kind": mechanism, "noise_multiplier": SCALE})
        bounds = brute.bounds_of(event, neighbours=relation)
        for way, sign in (("remove", 1), ("add", -1)):
            value = brute.hockey_stick(*laws[::sign], EPSILON, epochs)
            lower = brute.grid_delta(bounds.attained, way, EPSILON, 8).lower
            assert 0.7 * value < lower <= value + 1e-3
            assert value <= brute.grid_delta(bounds.dominating, way, EPSILON, 8).upper + 1e-3


def test_part_of_an_epoch_may_miss_the_record():
    found = verifybound.delta(stages=events.Shuffled(10, 3, 2, events.Gaussian(0)), epsilon=5)
    assert (found.lower, found.upper) == (Fraction(3, 5), 1)


@pytest.mark.parametrize("steps", [1, 2])
def test_a_mixture_of_gaussians(steps):
    event = events.GaussianMixture(SCALE, [0, 0.5, 2], [0.5, 0.3, 0.2])
    laws = [brute.noisy(sums, "gaussian", SCALE) for sums in ({0: 0.5, 0.5: 0.3, 2: 0.2}, {0: 1})]
    for way, sign in (("remove", 1), ("add", -1)):
        found = brute.grid_delta(brute.bounds_of(event).times(steps).dominating, way, EPSILON)
        value = brute.hockey_stick(*laws[::sign], EPSILON, steps)
        assert found.lower - brute.ERROR <= value <= found.upper + brute.ERROR < value * 1.02


def test_gaussians_on_one_sample_pool_their_noise():
    several = events.Composed([events.Gaussian(2), events.Repeated(events.Gaussian(4), 12)])
    one, pooled = (
        verifybound.epsilon(stages=events.Poisson(0.1, step), delta=1e-5)
        for step in (events.Gaussian(1), several)
    )
    assert pooled.epsilon.overlaps(one.epsilon)
    assert pooled.epsilon.has_digits(20)


def test_independent_batches_in_one_step_leak_more_than_one_draw():
    found = verifybound.epsilon(stages=events.Poisson(0.05, events.Gaussian(1), 4), delta=1e-5)
    laws = [brute.noisy(brute.poisson(data, 0.05), "gaussian", 1) for data in ((1,) * 4, ())]
    assert brute.hockey_stick(*laws, float(found.upper)) == pytest.approx(1e-5, rel=1e-3)
    assert found.lower > 4.55


@pytest.mark.parametrize("sigma", ["0.2", "3", "63", "64", "700"])
def test_the_discrete_gaussians_tails_are_its_sums(sigma):
    with precision(140), mpmath.workdps(50):
        shape = events.DiscreteGaussian(Real.of(Fraction(sigma))).shape()
        scale = mpmath.mpf(sigma)

        def total(first):
            """Term by term, in decimals. The ratio of each to the last shrinks by one factor."""
            with localcontext(prec=50):
                half = Decimal("-0.5") / Decimal(sigma) ** 2
                term, ratio, shrink = ((half * k).exp() for k in (first**2, 2 * first + 1, 2))
                found = 0
                for _ in range(int(13 * scale) + 9):
                    found, term, ratio = found + term, term * ratio, ratio * shrink
            return mpmath.mpf(str(found))

        whole = 1 + 2 * total(1)
        for x in (0, int(3 * scale) + 1, int(40 * scale)):
            found = shape.tail(arb(x))
            assert abs(found / arb(str(total(x + 1) / whole)) - 1) < 1e-33
            assert (found + shape.tail(arb(-x - 1))).contains(1)


def test_discrete_noise_with_a_large_sensitivity_nears_the_continuous():
    for name in ("gaussian", "laplace"):
        run = {"noise_multiplier": 2, "sample_rate": 0.5, "delta": 1e-3, "steps": 1}
        fine = verifybound.epsilon(**run, mechanism=f"discrete-{name}", sensitivity=10**6)
        assert float(fine.upper) == pytest.approx(verifybound.epsilon(**run, mechanism=name).upper)


@pytest.mark.parametrize("steps", [1, 2, 7, 8, 11, 13])
def test_a_trees_sensitivity_is_the_worst_of_all_patterns(steps):
    nodes = [range(i, i + 2**h) for h in range(5) for i in range(0, steps - 2**h + 1, 2**h)]
    for most, gap in itertools.product([1, 2, 3, 5], [1, 2, 3, 4]):
        patterns = (
            pattern
            for count in range(most + 1)
            for pattern in itertools.combinations(range(steps), count)
            if all(b - a >= gap for a, b in itertools.pairwise(pattern))
        )
        truth = max(sum(sum(t in node for t in each) ** 2 for node in nodes) for each in patterns)
        assert squared_sensitivity(steps, most, gap) == truth


@pytest.mark.parametrize(("relation", "shift"), [("zero-out", 1), ("replace", 2)])
def test_a_tree_is_one_gaussian(relation, shift):
    # Two steps have two leaves and a root, and a record in both moves them by 1, 1 and 2.
    found = verifybound.delta(
        stages=events.TreeAggregation(3, 2, 2), neighbours=relation, epsilon=0
    )
    assert float(found.upper) == pytest.approx(math.erf(shift * math.sqrt(6) / 3 / math.sqrt(8)))
