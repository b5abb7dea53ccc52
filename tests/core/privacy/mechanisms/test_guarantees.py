"""Randomized response, and stages of which only a guarantee is known."""

import math
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest

import verifybound
from tests.core.privacy.mechanisms import brute_force as brute
from verifybound import events
from verifybound.accounting.orders import with_laws
from verifybound.core.rigor.balls import arb, precision

EPSILON = 0.375
LEAKY = np.array([0.01, 0.99 / (1 + math.exp(-1)), 0.99 / (1 + math.e), 0])
FINITE = [
    (events.RandomizedResponse(0.6, 3), "replace", [0.6, 0.2, 0.2], [0.2, 0.6, 0.2]),
    (events.RandomizedResponse(0.6, 3), "zero-out", [0.6, 0.2, 0.2], [1 / 3] * 3),
    (events.RandomizedResponse(0, 3), "zero-out", [1, 0, 0], [1 / 3] * 3),
    (events.ApproximateDp(1, 0.01), "replace", LEAKY, LEAKY[::-1]),
    (
        events.Poisson(0.4, events.ApproximateDp(1, 0.01)),
        "add-remove",
        0.4 * LEAKY + 0.6 * LEAKY[::-1],
        LEAKY[::-1],
    ),
    (events.Poisson(0.4, events.Gaussian(0)), "add-remove", [0.6, 0.4], [1, 0]),
    (events.Poisson(0.4, events.Laplace(0)), "replace", [0.6, 0.4, 0], [0.6, 0, 0.4]),
]


@pytest.mark.parametrize(("event", "relation", "p", "q"), FINITE)
@pytest.mark.parametrize("steps", [1, 2])
def test_finite_mechanisms_against_their_tables(event, relation, p, q, steps):
    laws, run = [np.array(p, float), np.array(q, float)], events.Repeated(event, steps)
    bounds, values = brute.bounds_of(run, neighbours=relation), []
    assert bounds.is_tight
    for way, sign in (("remove", 1), ("add", -1)):
        found = brute.grid_delta(bounds.dominating, way, EPSILON)
        values.append(brute.hockey_stick(*laws[::sign], EPSILON, steps))
        assert found.lower - 1e-12 <= values[-1] <= found.upper + 1e-12 < values[-1] + 0.005
        (half,) = verifybound.rdp(stages=run, neighbours=relation, orders=0.75, reverse=sign < 0)
        assert float(half.upper) == pytest.approx(steps * brute.renyi(*laws[::sign], 0.75))
    whole = verifybound.delta(stages=run, neighbours=relation, epsilon=EPSILON)
    assert whole.lower - 1e-12 <= max(values) <= whole.upper + 1e-12


def test_a_guarantee_gives_itself_back_exactly():
    twice = events.Repeated(events.ApproximateDp("0.1", "0.001"), 2)
    assert verifybound.epsilon(stages=twice, delta="0.001999", claim="0.2")
    assert verifybound.epsilon(stages=twice, delta="0.001998").lower == math.inf
    assert verifybound.delta(stages=twice, epsilon="0.2").upper == Fraction("0.001999")
    assert verifybound.epsilon(stages=events.ApproximateDp(1), group_size=3, delta=0).upper == 3


def test_a_group_pays_the_textbook_price():
    leaky, most = events.ApproximateDp(1, 1e-6), 1e-6 * (1 + math.e + math.e**2)
    assert float(verifybound.delta(stages=leaky, group_size=3, epsilon=3).upper) == pytest.approx(
        most
    )
    group, wider = (
        verifybound.epsilon(rho=r, group_size=k, delta=1e-6) for r, k in ((1, 3), (9, 1))
    )
    assert group.epsilon == wider.epsilon


def test_noiseless_stages_count_at_both_ends():
    noisy = {"sample_rate": 0.01, "noise_multiplier": 1, "steps": 100}
    stages = [noisy, {"sample_rate": "6e-6", "noise_multiplier": 0, "steps": 1}]
    mixed, rest = (
        verifybound.epsilon(stages=stages, delta=1e-5),
        verifybound.epsilon(**noisy, delta=4e-6),
    )
    assert mixed.epsilon.width < 0.002
    assert mixed.epsilon.overlaps(rest.epsilon)


def test_zcdp_covers_a_mechanism_that_is_worse_than_the_gaussian():
    guarantee = verifybound.epsilon(rho=0.07, delta=1e-10, claim=2.285)
    count = verifybound.epsilon(
        mechanism="discrete-gaussian", noise_multiplier="0.14^-0.5", delta=1e-10
    )
    assert 2.2795 < guarantee.lower < 2.285 < count.lower < guarantee.upper < 2.3874
    assert guarantee.verdict == "undecided"


@pytest.mark.parametrize("steps", [1, 2])
@pytest.mark.parametrize("way", ["remove", "add"])
def test_the_envelope_lies_between_a_mechanism_and_the_conversion(steps, way):
    ((pair, _),) = with_laws(brute.bounds_of(events.Zcdp(0.32)).dominating)
    terms = brute.bounds_of(events.Repeated(events.Gaussian(1), steps)).dominating
    found = brute.grid_delta([terms[0]._replace(pair=pair)], way, EPSILON)
    # Each of these is 0.32-zCDP.
    counts = [brute.noisy({x: 1}, "discrete-gaussian", 1.25) for x in (0, 1)]
    bit = np.array([1, math.exp(0.8)]) / (1 + math.exp(0.8))
    for laws in (counts, (bit, bit[::-1])):
        assert brute.hockey_stick(*laws, EPSILON, steps) < found.lower
    if steps == 1:
        assert float(found.upper) == pytest.approx(
            verifybound.delta(rho=0.32, epsilon=EPSILON).upper, rel=0.01
        )


def test_zcdp_composes_with_steps_that_have_no_divergence():
    laplace = events.Stage(0.1, 1, 10, "laplace")
    both = verifybound.epsilon(stages=[laplace, events.Zcdp(0.02)], delta=1e-5)
    gaussian = verifybound.epsilon(stages=[laplace, events.Gaussian(5)], delta=1e-5)
    apart = [verifybound.epsilon(stages=part, delta=5e-6) for part in (laplace, events.Zcdp(0.02))]
    assert gaussian.epsilon.lower - 0.002 < both.lower < gaussian.upper < both.upper
    assert both.upper < 0.9 * sum(part.upper for part in apart)


@pytest.mark.parametrize(
    ("shape", "mean", "generating"),
    [
        (None, 1, lambda x: np.exp(x - 1)),
        (None, 10, lambda x: np.exp(10 * (x - 1))),
        (1, 4, lambda x: x / (4 - 3 * x)),
        (0, 9 / math.log(10), lambda x: np.log(1 - 0.9 * x) / math.log(0.1)),
    ],
)
def test_the_best_of_many_runs_stays_within_its_bounds(shape, mean, generating):
    def best(law):
        return np.diff(generating(np.concatenate([[0], np.cumsum(law)])), prepend=0)

    laws = [best(np.array(law)) for law in ([0.2, 0.2, 0.6], [0.2, 0.6, 0.2])]
    single = [np.array(law) for law in ([0.2, 0.2, 0.6], [0.2, 0.6, 0.2])]
    for steps in (1, 2):
        run = events.Repeated(
            events.RepeatAndSelect(events.RandomizedResponse(0.6, 3), mean, shape), steps
        )
        found = verifybound.delta(stages=run, epsilon=1)
        some = (1 - generating(0.0)) ** steps
        assert found.lower == pytest.approx(some * brute.hockey_stick(*single, 1, steps), rel=0.02)
        for sign in (1, -1):
            assert brute.hockey_stick(*laws[::sign], 1, steps) <= found.upper
            (bound,) = verifybound.rdp(stages=run, orders=3.25)
            assert steps * brute.renyi(*laws[::sign], 3.25) <= bound.upper


@pytest.mark.parametrize("steps", [1, 2])
def test_shuffled_bits_lie_between_the_ends(steps):
    def ones(records):
        flip, law = 1 / (1 + math.e), np.ones(1)
        for record in records:
            law = np.convolve(law, [flip, 1 - flip] if record else [1 - flip, flip])
        return law

    pairs = [[ones([x, *[1] * k, *[0] * (19 - k)]) for x in (1, 0)] for k in range(20)]
    bounds = brute.bounds_of(events.Repeated(events.ShuffledReports(20, 1), steps))
    clones = [
        [
            math.comb(19, c)
            * math.exp(-c)
            * (1 - 1 / math.e) ** (19 - c)
            / 2**c
            * (chance * math.comb(c, a) + (1 - chance) * (math.comb(c, a - 1) if a else 0))
            for c in range(20)
            for a in range(c + 2)
        ]
        for chance in (1 / (1 + math.e), 1 / (1 + 1 / math.e))
    ]
    for way, sign in (("remove", 1), ("add", -1)):
        values = [brute.hockey_stick(*pair[::sign], 0.125, steps) for pair in pairs]
        least, most = (
            brute.grid_delta(side, way, 0.125) for side in (bounds.attained, bounds.dominating)
        )
        assert least.lower - 1e-12 <= values[0] <= least.upper + 1e-12
        assert (
            max(values)
            < most.lower - 1e-12
            <= brute.hockey_stick(*map(np.array, clones), 0.125, steps)
            <= most.upper + 1e-12
        )


def test_sampling_keeps_the_chance_that_a_run_releases_nothing():
    bit = events.ApproximateDp(1)
    sometimes = events.Poisson(0.5, events.Between(events.RepeatAndSelect(bit, 1), bit))
    found, always = (
        verifybound.delta(stages=e, epsilon=0) for e in (sometimes, events.Poisson(0.5, bit))
    )
    assert float(found.lower) == pytest.approx((1 - 1 / math.e) * float(always.lower))


@pytest.mark.parametrize(
    "left_out", ["1e-9", "1e-60", "exp(-138)"], ids=["plain", "beyond the precision", "irrational"]
)
def test_a_rate_next_to_one_keeps_the_loss_of_being_left_out(left_out):
    # Only Q gives 2, with chance 1/4, so adding the record has the loss log(1/left_out) there.
    pair = events.DistributionPair("binomial_law(1, 0.5)", "binomial_law(2, 0.5)")
    run = events.Poisson(f"1 - {left_out}", pair)
    chance = math.exp(-138) if "exp" in left_out else float(left_out)
    found = verifybound.epsilon(stages=run, delta=0.01, claim=1)
    assert found.verdict != "holds"
    assert found.lower - 1e-12 <= math.log(0.96 / chance) <= found.upper + 1e-12
    assert verifybound.delta(stages=run, epsilon=3).upper >= 0.25 * (1 - chance * math.e**3) - 1e-15
    assert verifybound.epsilon(stages=run, delta=0).upper >= -math.log(chance) - 1e-12


def test_an_order_just_below_one_has_a_finite_divergence():
    (found,) = verifybound.rdp(stages=events.ApproximateDp(1, 0.1), orders="1 - exp(-60)")
    assert float(found.upper) == pytest.approx(-math.log(0.9) * math.exp(60), rel=1e-12)


def test_the_clones_lose_no_mass_however_little_is_left_over():
    ((pair, _),) = brute.bounds_of(events.ShuffledReports(250, "1e-5")).dominating
    *listed, (p, q), mirrored = pair.outcomes()
    with precision(500):
        assert (p / q).log().overlaps(arb("1e-5"))
        assert sum(mass for mass, _ in listed) < 1
        assert sum(mass for mass, _ in (*listed, (p, q), mirrored)).contains(1)


@pytest.mark.parametrize(
    "ask",
    [
        lambda run: verifybound.epsilon(stages=run, delta=1e-5),
        lambda run: verifybound.rdp(stages=run, orders=2),
        lambda run: verifybound.risk(stages=run),
    ],
)
def test_a_between_the_wrong_way_round_is_bad_input(ask):
    with pytest.raises(verifybound.InputError, match="leaks more than its riskier"):
        ask(events.Repeated(events.Between(events.ApproximateDp(2), events.ApproximateDp(1)), 2))


def test_a_sampled_pair_keeps_an_exposure_far_below_its_rounding():
    pair = events.DistributionPair("binomial_law(1, 0.11)", "binomial_law(2, 1e-70)")
    run = events.Repeated(events.Poisson(0.57, events.Poisson("1e-45", pair)), 2)
    # To first order, either step shows a 1, which without the record is far rarer.
    assert Fraction("1.254e-46") * (1 - Fraction(1, 10**20)) < (
        verifybound.delta(stages=run, epsilon="1e-25").upper
    )
    ((table, _),) = brute.bounds_of(pair).dominating
    with precision(2000):
        for side, way in enumerate(("remove", "add")):
            assert sum(row[side] for row in table.outcomes()) + table.exposure(way).ball() == 1


def test_a_pair_that_overlaps_by_less_than_its_rounding_has_a_finite_divergence():
    pair = events.DistributionPair("binomial_law(1, 1e-70)", "binomial_law(2, 1 - 1e-70)")
    truth = -2 * math.log((1 + math.sqrt(2)) * 1e-70)
    with suppress(verifybound.LimitError):
        assert verifybound.rdp(stages=pair, orders=0.5, digits=3)[0].lower <= truth + 1e-9
    assert verifybound.delta(stages=pair, epsilon=1).lower > 0.999
