"""Gaussian noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from verifybound.core.privacy.closed_forms import gaussian_delta, inverse_variance
from verifybound.core.privacy.mechanisms.additive import Additive, Shape, Shifts
from verifybound.core.privacy.mechanisms.normal_moments import normal_divergence
from verifybound.core.privacy.mechanisms.quick_gaussian import QuickLaw
from verifybound.core.privacy.mechanisms.sampled import Continuous, PlainLoss
from verifybound.core.privacy.pairs import Direction, Tails
from verifybound.core.privacy.subsampled.box import subsampled_gaussian
from verifybound.core.rigor.balls import arb, normal_cdf, working_bits
from verifybound.core.rigor.interval import POSITIVE, Interval
from verifybound.core.rigor.real import Real

_MOST_NEWTON_STEPS = 200
_ZERO, _HALF = arb(0), arb(0.5)


@dataclass(frozen=True)
class Gaussian(Continuous):
    """A sum with Gaussian noise, of deviation `noise_multiplier` times the L2 clipping norm."""

    name = "gaussian"

    def shape(self) -> Shape:
        return GaussianShape(self.noise_multiplier)

    def divergence(self, order: Interval, ups: Shifts, downs: Shifts) -> Interval:
        return normal_divergence(order, self.noise_multiplier, ups, downs)

    def plain(self) -> PlainLoss:
        return _Loss(self.noise_multiplier.ball())

    def quick_law(self, rate: Real, direction: Direction) -> QuickLaw:
        return QuickLaw(rate, self.noise_multiplier, direction)

    def largest_loss(self) -> None:
        return None

    def renyi(self, orders: Sequence[Interval], rate: Real, reverse: bool) -> list[Interval]:
        v = inverse_variance(self.noise_multiplier.interval())
        return subsampled_gaussian(orders, rate.interval(), v, reverse)

    @classmethod
    def pooled(cls, releases: list[tuple[Additive, int]]) -> list[tuple[Additive, int]]:
        """They are one release, in which the 1/σ² add."""
        parts = tuple((noise.noise_multiplier, count) for noise, count in releases)
        if any(noise.rational == 0 for noise, _ in parts):
            return [(Gaussian(Real.of(0)), 1)]
        return [(Gaussian(Real("pooled noise", _PooledNoise(parts))), 1)]


@dataclass(frozen=True)
class _PooledNoise:
    parts: tuple[tuple[Real, int], ...]

    def interval(self) -> Interval:
        total = sum((count / noise.ball() ** 2 for noise, count in self.parts), _ZERO)
        return Interval.around(total.rsqrt())


class GaussianShape(Shape):
    @cached_property
    def _per_width(self) -> arb:
        return 1 / (self.scale * arb(2).sqrt())

    def density(self, x: arb) -> arb:
        x *= self._per_width
        return (-x * x).exp()

    def tail(self, x: arb) -> arb:
        return (x * self._per_width).erfc() / 2

    def reach(self, bits: int) -> float:
        return math.sqrt(2 * math.log(2) * bits)


class _Loss(PlainLoss):
    """y is normal with deviation 1/σ, and mean -1/(2σ²) under μ₀ or +1/(2σ²) under μ₁."""

    SKETCH = tuple((z, math.exp(-z * z / 2)) for z in range(-7, 8))

    def __init__(self, noise: arb):
        self.scale = 1 / noise
        self.centre = self.scale * self.scale / 2
        self._noise, self._to_erfc = noise, noise / arb(2).sqrt()

    def above(self, y: arb) -> Tails:
        under_0, under_1 = (y + self.centre) * self._to_erfc, (y - self.centre) * self._to_erfc
        return under_0.erfc() * _HALF, under_1.erfc() * _HALF

    def reach(self, bits: int) -> tuple[float, float]:
        deviations = math.sqrt(2 * math.log(2) * bits)
        return deviations, deviations

    def chi_squared(self) -> arb:
        return (2 * self.centre).expm1()

    def delta(self, epsilon: arb) -> arb:
        sigma = Interval.around(self._noise).narrowed(POSITIVE)
        return gaussian_delta(Interval.around(epsilon), sigma).ball()

    def epsilon(self, delta: arb) -> arb:
        """Newton's method proposes a root; δ falls with ε, so two signs prove the bracket."""
        noise = self._noise
        # log δ(ε) is concave, so the steps fall to the root from where the first term alone is δ.
        root = ((arb(2).sqrt() * (2 * delta).mid().erfcinv() + 1 / (2 * noise)) / noise).mid()
        radius = root
        for _ in range(_MOST_NEWTON_STEPS):
            value, slope = self.delta(root), root.exp() * normal_cdf(-self.scale / 2 - root * noise)
            step = (value / delta).log() * value / slope
            if not step.is_finite():
                break
            root, radius = (root + step).mid(), step.abs_upper()
            if not step < 0:
                break
        radius = radius.max(abs(root) * arb(2) ** -working_bits())
        for widening in (4, 2**8, 2**24):
            low, high = (root - widening * radius).lower(), (root + widening * radius).upper()
            if self.delta(low) > delta > self.delta(high):
                return low.max(_ZERO).union(high.max(_ZERO))
        return arb.nan()
