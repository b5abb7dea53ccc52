import math
from fractions import Fraction

import numpy as np
import pytest

import verifybound
from tests.core.privacy.mechanisms import brute_force as brute
from verifybound.core.functions.output_cells import Line, cells_of
from verifybound.core.language.parser import parse_distribution
from verifybound.core.rigor.balls import fmpq
from verifybound.core.rigor.interval import Interval
from verifybound.events import DistributionPair, Gaussian, Laplace, Poisson, Repeated
from verifybound.runtime.errors import InputError

SAMPLED = DistributionPair("mixture(0.99, normal(0, 1), 0.01, normal(1, 1))", "normal(0, 1)")
X, K = brute.LINE, np.arange(60.0)
FACTORIALS = np.array([math.factorial(k) for k in range(60)], dtype=float)


@pytest.mark.parametrize(
    ("first", "second", "p", "q"),
    [
        ("laplace(0, 0.75)", "laplace(0.5, 1)", np.exp(-abs(X) / 0.75), np.exp(-abs(X - 0.5))),
        ("uniform(0, 2)", "uniform(0.5, 3.5)", 1.0 * (abs(X - 1) < 1), 1.0 * (abs(X - 2) < 1.5)),
        (
            "density(x^2, x, 0, 1)",
            "uniform(0, 1)",
            X * X * (abs(X - 0.5) < 0.5),
            1.0 * (abs(X - 0.5) < 0.5),
        ),
        ("poisson(4)", "poisson(3)", 4**K / FACTORIALS, 3**K / FACTORIALS),
        ("binomial_law(2, 0.5)", "bernoulli(0.25)", np.array([1.0, 2, 1]), np.array([3.0, 1, 0])),
        (
            "mixture(0.5, bernoulli(1), 0.5, uniform(0, 1))",
            "uniform(0, 1)",
            np.array([1.0, 1]),
            np.array([0.0, 1]),
        ),
    ],
    ids=range(6),
)
def test_a_pair_against_its_densities(first, second, p, q):
    bounds = brute.bounds_of(DistributionPair(first, second))
    for steps, (way, sign) in zip((1, 1, 2, 2), [("remove", 1), ("add", -1)] * 2, strict=True):
        run, value = (
            bounds.times(steps),
            brute.hockey_stick(*[p / p.sum(), q / q.sum()][::sign], 0.25, steps),
        )
        least, most = (brute.grid_delta(side, way, 0.25) for side in (run.attained, run.dominating))
        assert least.lower - 5e-5 <= value <= most.upper + 5e-5 < least.lower + 0.005


@pytest.mark.parametrize(
    ("own", "built_in", "steps"),
    [
        (SAMPLED, Poisson(0.01, Gaussian(1)), 100),
        (
            Poisson(0.1, DistributionPair("laplace(1/3, 1)", "laplace(0, 1)")),
            Poisson(0.1, Laplace(3)),
            20,
        ),
    ],
    ids=range(2),
)
def test_a_built_in_mechanism_written_out_has_the_usual_width(own, built_in, steps):
    found, truth = (
        verifybound.epsilon(stages=Repeated(e, steps), delta=1e-5) for e in (own, built_in)
    )
    assert found.epsilon.overlaps(truth.epsilon)
    assert found.epsilon.width <= 0.002


def test_a_finite_pair_is_exact():
    coins = DistributionPair("bernoulli(0.75)", "bernoulli(0.25)")
    assert float(verifybound.epsilon(stages=coins, delta=0).upper) == pytest.approx(math.log(3))


def test_an_expectation_inside_a_density_has_its_own_variable():
    law = parse_distribution("density(expect(x + y, y, uniform(0, 1)), x, 0, 1)")
    density, _ = Line((law, law), is_discrete=False).densities(Interval.exactly(Fraction(1, 4)))
    assert Fraction(3, 4) in density.enclosure()
    assert density.width() < 1e-6


def test_no_outcome_is_lost_where_the_count_of_trials_is_only_enclosed():
    pair = DistributionPair("binomial_law(floor(sqrt(2)^2), 0.1)", "bernoulli(0.2)")
    # Two successes have chance 0.01, and give the record away.
    assert verifybound.epsilon(stages=pair, delta=1e-5).upper == math.inf


@pytest.mark.parametrize(
    ("cut", "cause"),
    [
        (lambda line: [line.cell(fmpq(0), fmpq(1))] * 2, "overlap"),
        (lambda line: [line.model(fmpq(0), fmpq(1)).cell(fmpq(0), fmpq(2))], "outside its model"),
    ],
)
def test_the_core_refuses_cells_that_would_count_too_much_mass(cut, cause):
    pair = parse_distribution("uniform(0, 1)"), parse_distribution("uniform(0, 2)")
    with pytest.raises(ValueError, match=cause):
        cells_of(pair, cut)


def test_the_divergence_is_the_pairs_own():
    (found,) = verifybound.rdp(stages=DistributionPair("normal(1, 2)", "normal(0, 2)"), orders=3)
    assert 0.374 < found.lower < found.upper == pytest.approx(0.375)


@pytest.mark.parametrize(
    "pair",
    [
        ("mixture(0.5, laplace(1, 1), 0.5, uniform(0, 2))", "laplace(0, 1)"),
        ("normal(1, 1)", "normal(0, 1)"),
        ("mixture(0.5, poisson(4), 0.5, binomial_law(5, 0.3))", "discrete_laplace(0, 2)"),
        ("discrete_gaussian(0.5, 1)", "bernoulli(0.5)"),
    ],
    ids=range(4),
)
def test_an_audit_samples_it(pair):
    audit = verifybound.audit_run(stages=DistributionPair(*pair), epsilon=0.1, samples=10_000)
    assert audit
    assert audit.delta.lower > 0.1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("normal(0, -1)", "scale must be above 0"),
        ("normal(m, 1)", "no variables"),
        ("1 + 1", "distribution"),
        ("normal(0, 1), normal(0, 1)) + kl(normal(0, 1)", "expected|distribution"),
        ("mixture(0.5, normal(0, 1), 0.4, normal(1, 1))", "sum to 1"),
        (3, "must be text"),
    ],
)
def test_what_is_not_a_distribution_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        verifybound.epsilon(stages=DistributionPair(text, "normal(0, 1)"), delta=1e-5)


def test_a_pair_has_no_direction_under_replace():
    with pytest.raises(InputError, match="pair has no theorem for replace"):
        verifybound.epsilon(stages=SAMPLED, neighbours="replace", delta=1e-5)
