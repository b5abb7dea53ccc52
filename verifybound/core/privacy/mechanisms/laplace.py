"""Laplace noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from verifybound.core.privacy.closed_forms import renyi_laplace
from verifybound.core.privacy.mechanisms.additive import Shape
from verifybound.core.privacy.mechanisms.sampled import Continuous, PlainLoss
from verifybound.core.privacy.pairs import Tails
from verifybound.core.rigor.balls import arb, plus_minus
from verifybound.core.rigor.interval import Interval
from verifybound.core.rigor.real import Real

_ZERO, _ONE = arb(0), arb(1)


@dataclass(frozen=True)
class Laplace(Continuous):
    """A sum with Laplace noise, whose scale is `noise_multiplier` times the L1 clipping norm."""

    name = "laplace"

    def shape(self) -> Shape:
        return LaplaceShape(self.noise_multiplier)

    def plain(self) -> PlainLoss:
        return _Loss(self.noise_multiplier.ball())

    def largest_loss(self) -> Interval:
        return self.noise_multiplier.interval().reciprocal()

    def renyi(self, orders: Sequence[Interval], rate: Real, reverse: bool) -> list[Interval]:
        if rate.rational != 1:
            return super().renyi(orders, rate, reverse)
        return [renyi_laplace(order, self.noise_multiplier.interval()) for order in orders]


class LaplaceShape(Shape):
    def density(self, x: arb) -> arb:
        return (-abs(x) / self.scale).exp()

    def tail(self, x: arb) -> arb:
        if x >= 0:
            return self.density(x) / 2
        # In a ball around 0, all that is used is that the density is at most 1/2.
        return 1 - self.density(x) / 2 if x < 0 else (1 + plus_minus(x / self.scale)) / 2

    def reach(self, bits: int) -> float:
        return math.log(2) * bits


class _Loss(PlainLoss):
    """y = (2x - 1)/b for an output x clipped to [0, 1], so y has atoms at ±1/b."""

    SKETCH = ((0, 1.0), (2, 1.0))

    def __init__(self, noise: arb):
        self.centre = 1 / noise
        self.scale = self.centre.min(_ONE)

    def above(self, y: arb) -> Tails:
        if y < -self.centre:
            return _ONE, _ONE
        if y > self.centre:
            return _ZERO, _ZERO
        if abs(y) < self.centre:
            return ((-self.centre - y) / 2).exp() / 2, 1 - ((y - self.centre) / 2).exp() / 2
        return None

    def reach(self, bits: int) -> tuple[float, float]:
        return 0, min(2 * math.log(2) * bits, float(2 * self.centre / self.scale))

    def chi_squared(self) -> arb:
        return (2 * self.centre.expm1() + (-2 * self.centre).expm1()) / 3

    def delta(self, epsilon: arb) -> arb:
        return -((epsilon - self.centre) / 2).min(_ZERO).expm1()

    def epsilon(self, delta: arb) -> arb:
        return (self.centre + 2 * (-delta).log1p()).max(_ZERO)
