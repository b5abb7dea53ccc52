"""The discrete Laplace noise: a whole number x with a chance proportional to exp(−|x|/scale)."""

from dataclasses import dataclass

from verifybound.core.privacy.atoms import Finite, Outcome
from verifybound.core.privacy.mechanisms.additive import Discrete, Shape, Shifts
from verifybound.core.privacy.mechanisms.laplace import LaplaceShape
from verifybound.core.rigor.balls import arb
from verifybound.core.rigor.interval import NONNEGATIVE, Interval

_MOST_OUTCOMES = 100_000


@dataclass(frozen=True)
class DiscreteLaplace(Discrete):
    """A whole sum with discrete Laplace noise, of scale `noise_multiplier` times `sensitivity`."""

    name = "discrete-laplace"
    premise = "Sums are whole numbers, and one record moves them by at most the sensitivity in all."

    def shape(self) -> Shape:
        return _Shape(self.noise_multiplier, self.sensitivity)

    def largest_loss(self) -> Interval:
        return self.noise_multiplier.interval().reciprocal()

    def divergence(self, order: Interval, ups: Shifts, downs: Shifts) -> Interval:
        listed = _Listed(self, ups, downs)
        if len(listed.outputs) > _MOST_OUTCOMES:
            return NONNEGATIVE
        return listed.renyi([order], "remove")[0] or NONNEGATIVE


class _Shape(LaplaceShape):
    lattice = True

    def tail(self, x: arb) -> arb:
        far = self.density(x + 1 if x >= 0 else x) / (1 + self.density(arb(1)))
        return far if x >= 0 else 1 - far


@dataclass(frozen=True)
class _Listed(Finite):
    """The loss is constant from the outermost shifts on, so those two outputs take the tails."""

    noise: DiscreteLaplace
    ups: Shifts
    downs: Shifts

    @property
    def outputs(self) -> range:
        high, low = (max(int(s.rational or 0) for s, _ in side) for side in (self.ups, self.downs))
        return range(-low * self.noise.sensitivity, high * self.noise.sensitivity + 1)

    def outcomes(self) -> list[Outcome]:
        unit, outputs = self.noise.sensitivity, self.outputs
        shape = self.noise.shape()
        peak, gathered = (1 / (2 * shape.scale)).tanh(), -1 / (-1 / shape.scale).expm1()

        def mass(x: int, sign: int, side: Shifts) -> arb:
            parts = (c.ball() * shape.density(x - sign * unit * size.ball()) for size, c in side)
            return sum(parts, arb(0)) * peak * (gathered if x in (outputs[0], outputs[-1]) else 1)

        return [(mass(x, 1, self.ups), mass(x, -1, self.downs)) for x in outputs]
