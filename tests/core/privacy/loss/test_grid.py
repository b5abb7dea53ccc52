"""Grids against closed forms and direct integration.

Many are absurdly coarse, so that a rounding in the wrong direction is large enough to show.
"""

from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, partial, reduce

import mpmath
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from verifybound.core.privacy.events import Stage
from verifybound.core.privacy.loss.attempts import intersection
from verifybound.core.privacy.loss.grid import Composer
from verifybound.core.privacy.loss.quick_grid import QuickComposer
from verifybound.core.privacy.loss.reading import read_delta, read_epsilon
from verifybound.core.privacy.tree import Composed, Relation
from verifybound.core.rigor.balls import ball, precision
from verifybound.core.rigor.real import Real

DIRECTIONS = st.sampled_from(["remove", "add"])
MECHANISMS = st.sampled_from(["gaussian", "laplace"])
RESOLUTIONS = st.sampled_from([1, 2, 3, 12])
BITS = st.sampled_from([1, 4, 12, 30])
RATES = st.sampled_from(["1e-4", "0.01", "0.2", "0.5", "0.9", "1"]).map(Fraction)
NOISES = st.sampled_from(["0.1", "0.4", "0.7", "1", "2.5", "30"]).map(Fraction)
EPSILONS = st.sampled_from(["0", "0.001", "0.03", "0.4", "1.5", "6"]).map(Fraction)

mp = mpmath.mp.clone()
mp.dps = 25


def real(value):
    return mp.mpf(value.numerator) / value.denominator


class Step:
    """The two output laws, written from their densities and not from the loss."""

    def __init__(self, rate, noise, mechanism, direction, arithmetic=mp):
        self.stage = Stage(Real.of(rate), Real.of(noise), 1, mechanism)
        self.mp = arithmetic
        self.rate, self.noise = (arithmetic.mpf(real(x)) for x in (rate, noise))
        self.gaussian, self.removes = mechanism == "gaussian", direction == "remove"

    def _density(self, x):
        return (
            self.mp.npdf(x, 0, self.noise)
            if self.gaussian
            else self.mp.exp(-abs(x) / self.noise) / 2 / self.noise
        )

    def _above(self, x):
        if self.gaussian:
            return self.mp.ncdf(-x / self.noise)
        return self.mp.exp(-x / self.noise) / 2 if x > 0 else 1 - self.mp.exp(x / self.noise) / 2

    def _pair(self, plain, shifted):
        mixed = (1 - self.rate) * plain + self.rate * shifted
        return (mixed, plain) if self.removes else (plain, mixed)

    def densities(self, x):
        return self._pair(self._density(x), self._density(x - 1))

    def crossing(self, growth):
        """The output at which p = growth·q, if there is one."""
        shifted = ((growth if self.removes else 1 / growth) - 1 + self.rate) / self.rate
        if shifted <= 0:
            return None
        x = 0.5 + self.mp.log(shifted) * (self.noise**2 if self.gaussian else self.noise / 2)
        return x if self.gaussian or 0 < x < 1 else None

    def delta(self, growth):
        if (x := self.crossing(growth)) is None:
            return max(1 - growth, 0)
        side = 1 if self.removes else -1
        p, q = self._pair(self._above(side * x), self._above(side * (x - 1)))
        return p - growth * q


def two_step_delta(settings, growth):
    """And its error. The integrand is in floats, whose rounding is far below that."""
    first, second = (Step(*setting) for setting in settings)
    outer, inner = (Step(*setting, mpmath.fp) for setting in settings)

    def integrand(x):
        p, q = outer.densities(float(x))
        return p * inner.delta(float(growth) * q / p) if min(p, q) > 1e-200 else 0

    cuts = {centre + first.noise * z for centre in (0, 1) for z in (-40, -8, -3, 0, 3, 8, 40)}
    # The integrand has a kink where the second step's threshold leaves its range of losses.
    ratios = [p / q for p, q in map(second.densities, (mp.mpf(-(10**6)), mp.mpf(10**6)))]
    cuts |= {x for ratio in ratios if (x := first.crossing(growth / ratio)) and abs(x) < 100}
    with mp.workdps(14):
        return mp.quad(integrand, sorted(cuts), method="gauss-legendre", maxdegree=4, error=True)


def terms_of(stages):
    return Composed(tuple(stages)).bounds(Relation()).dominating


def on_both_grids(read, stages, direction, resolution, bits, at):
    """What integers and doubles show together, so that an error in either is seen."""
    with precision(160):
        runs = both_grids(terms_of(stages), direction, resolution, bits)
        return reduce(intersection, (read(run, ball(at)) for run in runs))


@lru_cache(maxsize=200)
def both_grids(terms, direction, resolution, bits):
    runs = [Composer(terms, resolution, bits).compose(direction)]
    with suppress(OverflowError):
        runs.append(QuickComposer(terms, resolution, bits).compose(direction))
    return runs


grid_delta = partial(on_both_grids, read_delta)


def assert_contains(found, value, error=1e-22):
    assert real(found.lower) - error <= value <= real(found.upper) + error


@given(RATES, NOISES, MECHANISMS, DIRECTIONS, RESOLUTIONS, BITS, EPSILONS)
@example(Fraction(1), Fraction(1), "laplace", "remove", 12, 30, Fraction(1, 2))
@example(Fraction(1, 2), Fraction(1, 1000), "gaussian", "remove", 3, 30, Fraction(6))
def test_one_step_contains_the_exact_delta(
    rate, noise, mechanism, direction, resolution, bits, epsilon
):
    step = Step(rate, noise, mechanism, direction)
    found = grid_delta([step.stage], direction, resolution, bits, epsilon)
    assert_contains(found, step.delta(mp.exp(real(epsilon))))


@pytest.mark.parametrize("direction", ["remove", "add"])
@pytest.mark.parametrize(
    ("first", "second", "epsilon"),
    [
        (("0.2", "1", "gaussian"), ("0.2", "1", "gaussian"), "0.3"),
        (("0.001", "0.5", "gaussian"), ("0.001", "0.5", "gaussian"), "0.001"),
        (("0.01", "0.6", "gaussian"), ("0.9", "4", "gaussian"), "0.5"),
        (("0.3", "0.8", "laplace"), ("0.3", "0.8", "laplace"), "0.2"),
        (("0.5", "2", "gaussian"), ("1", "1", "laplace"), "0"),
    ],
)
def test_two_steps_contain_the_integral(first, second, epsilon, direction):
    settings = [
        (Fraction(q), Fraction(noise), kind, direction) for q, noise, kind in (first, second)
    ]
    value, error = two_step_delta(settings, mp.exp(mp.mpf(epsilon)))
    assert error < value * 1e-5
    stages = [Step(*setting).stage for setting in settings]
    if first == second:
        stages = [Stage(stages[0].sample_rate, stages[0].noise_multiplier, 2, first[2])]
    for resolution, bits in [(1, 2), (2, 30), (5, 6), (60, 40)]:
        found = grid_delta(stages, direction, resolution, bits, Fraction(epsilon))
        assert_contains(found, value, error + 1e-13)
    assert real(found.width) < value / 200


@given(
    st.lists(st.tuples(NOISES, st.sampled_from([1, 2, 7, 100, 12345])), min_size=1, max_size=3),
    DIRECTIONS,
    RESOLUTIONS,
    BITS,
    st.sampled_from(["1e-30", "1e-9", "1e-5", "0.01", "0.6", "0.999"]).map(Fraction),
)
def test_unsampled_gaussians_contain_the_closed_form(run, direction, resolution, bits, delta):
    stages = [Stage(Real.of(1), Real.of(noise), steps) for noise, steps in run]
    found = on_both_grids(read_epsilon, stages, direction, resolution, bits, delta)
    shift = mp.sqrt(real(sum(steps / noise**2 for noise, steps in run)))

    def exact(epsilon):
        e = real(epsilon)
        return mp.ncdf(shift / 2 - e / shift) - mp.exp(e) * mp.ncdf(-shift / 2 - e / shift)

    assert found.lower == 0 or exact(found.lower) >= real(delta)
    assert not found.is_finite or exact(found.upper) <= real(delta)


@given(RATES, NOISES, MECHANISMS, DIRECTIONS, st.sampled_from([3, 50, 4097]), EPSILONS)
def test_coarse_and_fine_grids_overlap(rate, noise, mechanism, direction, steps, epsilon):
    stages = [Stage(Real.of(rate), Real.of(noise), steps, mechanism)]
    fine = grid_delta(stages, direction, 7, 24, epsilon)
    assert fine.overlaps(grid_delta(stages, direction, 1, 3, epsilon))
    assert fine.overlaps(grid_delta(stages, direction, 2, 24, epsilon))


def test_the_width_falls_as_the_resolution_squared():
    stages = [Stage(Real.of(Fraction(1, 1000)), Real.of(Fraction(4, 5)), 1000)]
    coarse, fine = (grid_delta(stages, "remove", r, 36, Fraction(1, 5)) for r in (6, 24))
    assert 10 < coarse.width / fine.width < 25
