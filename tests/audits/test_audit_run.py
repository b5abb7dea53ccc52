import pytest

import verifybound
from verifybound import events as e
from verifybound.accounting.event_data import KINDS
from verifybound.audits import simulation
from verifybound.audits.run import losses

NOISES = [e.Gaussian(1.5), e.Laplace(1.5), e.DiscreteGaussian(0.8, 2), e.DiscreteLaplace(1.5)]
# Each run, with its options.
RUNS = [
    *((e.Repeated(e.Poisson(0.5, noise), 2), {}) for noise in NOISES),
    (e.Poisson(0.5, e.Composed([e.Gaussian(2), e.Gaussian(3)])), {"neighbours": "replace"}),
    (e.Stage(0.3, 0, 2), {}),
    (e.Poisson(0.3, e.Gaussian(1), 2), {"group_size": 2}),
    (e.FixedSize(5, 2, e.Gaussian(2)), {"group_size": 2}),
    (e.FixedSize(5, 2, e.Laplace(1)), {"neighbours": "replace"}),
    (e.TruncatedPoisson(6, 0.5, 2, e.Gaussian(0.5)), {}),
    (e.Shuffled(5, 2, 4, e.Gaussian(1)), {}),
    (e.GaussianMixture(1, [0, 1, 3], [0.5, 0.25, 0.25]), {}),
    (e.RandomizedResponse(0.5, 4), {"group_size": 2}),
    (e.RandomizedResponse(0.5, 4), {"neighbours": "zero-out"}),
    (e.Poisson(0.5, e.ApproximateDp(1, 0.1)), {}),
    (e.ApproximateDp(0.5), {"group_size": 3}),
    (e.Between(e.Zcdp(0.2, 0.3), e.Zcdp(1)), {}),
    (e.TreeAggregation(4, 8, 2, 3), {}),
    (e.RepeatAndSelect(e.Gaussian(1), 1.5), {}),
    (e.ShuffledReports(5, 2), {}),
]


@pytest.mark.parametrize(("event", "options"), RUNS, ids=lambda x: getattr(x, "name", ""))
def test_an_attack_reaches_the_lower_end_and_not_past_the_upper(event, options):
    audit = verifybound.audit_run(stages=event, **options, epsilon=0.25, samples=20_000)
    assert audit
    assert audit.delta.lower > 0.05
    assert audit.estimate.high - audit.estimate.low < 0.07
    # Only on a shuffle is the attack stronger than the one that is certified.
    assert audit.estimate.low < audit.delta.lower + 0.05 * isinstance(event, e.Shuffled)


def test_every_kind_is_sampled():
    """By its own simulation, and not by that of a class which it extends."""
    assert set(KINDS.values()) <= {*losses.registry, *simulation._NOISES}


@pytest.mark.parametrize("sampled", [lambda x: x, lambda x: e.Poisson(0.5, x)])
def test_an_unknown_noise_is_refused_by_name(sampled, monkeypatch):
    monkeypatch.delitem(simulation._NOISES, e.Laplace)
    with pytest.raises(verifybound.InputError, match="laplace cannot be sampled"):
        verifybound.audit_run(stages=sampled(e.Laplace(1)), samples=1)


def test_an_event_that_runs_no_times_is_left_out_of_its_batch():
    unused = e.Composed([e.Gaussian(1), e.Repeated(e.RandomizedResponse(0.5, 3), 0)])
    first, second = (
        verifybound.audit_run(
            stages=e.Poisson(0.5, event), neighbours="replace", samples=99
        ).estimate
        for event in (unused, e.Gaussian(1))
    )
    assert first == second


def test_a_mechanism_with_too_little_noise_is_caught(cli, monkeypatch):
    words = ("audit", "run", "--noise-multiplier", "2", "--samples", "20000", "--json")
    assert cli(*words).json["finding"] == "consistent"
    draw, density = simulation._NOISES[e.Gaussian]
    faulty = (lambda random, scale, size: draw(random, scale / 2, size), density)
    monkeypatch.setitem(simulation._NOISES, e.Gaussian, faulty)
    outcome = cli(*words)
    assert (outcome.status, outcome.json["finding"]) == (1, "violated")
