"""Pairs made from other pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

from verifybound.core.privacy.derived import derived
from verifybound.core.privacy.pairs import Direction, Law, Pair, Tails
from verifybound.core.rigor import elementary
from verifybound.core.rigor.balls import arb
from verifybound.core.rigor.interval import ONE, Interval
from verifybound.core.rigor.real import Real


@dataclass(frozen=True)
class Symmetrised(Pair):
    """The symmetric pair whose δ(ε), for ε >= 0, is that of removal in `pair`.

    It has the positive losses of `pair`, their mirror image, and the rest of its mass at 0. So
    `pair` must have no infinite loss, and P(L > 0) + Q(L > 0) <= 1. It is never attained.
    """

    pair: Pair

    symmetric = True

    @property
    def sizes(self) -> Sequence[Real]:
        return self.pair.sizes

    @property
    def involvement(self) -> Real:
        return self.pair.involvement

    def law(self, direction: Direction) -> Law:
        return _Mirrored(self.pair.law("remove"))

    def largest_loss(self, direction: Direction) -> Interval | None:
        return self.pair.largest_loss("remove")

    def one_step_delta(self, epsilon: arb) -> arb:
        return self.pair.one_step_delta(epsilon)

    def one_step_epsilon(self, delta: arb) -> arb:
        return self.pair.one_step_epsilon(delta)

    def renyi(self, orders: Sequence[Interval], direction: Direction) -> list[Interval | None]:
        """A bound: the two directions' moments, less 1 each, add up to more than this one's."""
        both = zip(self.pair.renyi(orders, "remove"), self.pair.renyi(orders, "add"), strict=True)
        return [_joined(o, [(ONE, a), (ONE, b)]) for o, (a, b) in zip(orders, both, strict=True)]


def _joined(order: Interval, parts: Sequence[tuple[Interval, Interval | None]]) -> Interval | None:
    """The divergence whose moment less 1 is the weighted sum of the parts' moments less 1."""
    bend, total = order - ONE, Interval.exactly(0)
    for weight, divergence in parts:
        if divergence is None:
            return None
        total += weight * divergence * elementary.expm1_ratio(bend * divergence)
    return total * elementary.log1p_ratio(bend * total) if (bend * total).low > -1 else None


class _Mirrored(Law):
    def __init__(self, law: Law):
        self._law, self.lumpy, self.effort = law, law.lumpy, law.effort

    def above(self, growth: arb) -> Tails:
        if growth >= 1:
            return self._law.above(growth)
        # The mirror image of the losses at or below this one. None sits on a cut that is clear.
        tails = self._law.above(1 / growth) if growth < 1 else None
        return tails and (1 - tails[1], 1 - tails[0])

    def landmarks(self, per_scale: int, bits: int) -> list[arb]:
        positive = [loss for loss in self._law.landmarks(per_scale, bits) if loss > 0]
        return [*(-loss for loss in reversed(positive)), arb(0), *positive]

    def moments(self) -> tuple[arb, arb]:
        return self._law.moments()


@dataclass(frozen=True)
class Either(Pair):
    """`rare` with that chance and otherwise `usual`, where the output shows which it was."""

    usual: Pair
    rare: Pair
    chance: Real

    @property
    def symmetric(self) -> bool:
        return self.usual.symmetric and self.rare.symmetric

    @property
    def sizes(self) -> Sequence[Real]:
        return self.usual.sizes

    @property
    def involvement(self) -> Real:
        return derived(_blend, self.usual.involvement, self.rare.involvement, self.chance)

    def exposure(self, direction: Direction) -> Real:
        exposures = (pair.exposure(direction) for pair in (self.usual, self.rare))
        return derived(_blend, *exposures, self.chance)

    def law(self, direction: Direction) -> Law:
        return _Blended(self.usual.law(direction), self.rare.law(direction), self.chance.ball())

    def largest_loss(self, direction: Direction) -> Interval | None:
        usual, rare = self.usual.largest_loss(direction), self.rare.largest_loss(direction)
        return usual and rare and elementary.maximum(usual, rare)

    def renyi(self, orders: Sequence[Interval], direction: Direction) -> list[Interval | None]:
        chance = self.chance.interval()
        each = (orders, self.usual.renyi(orders, direction), self.rare.renyi(orders, direction))
        return [_joined(o, [(ONE - chance, a), (chance, b)]) for o, a, b in zip(*each, strict=True)]


def _blend(usual: Interval, rare: Interval, chance: Interval) -> Interval:
    return usual + chance * (rare - usual)


class _Blended(Law):
    def __init__(self, usual: Law, rare: Law, chance: arb):
        self._usual, self._rare, self._chance = usual, rare, chance
        self.lumpy, self.effort = usual.lumpy or rare.lumpy, usual.effort + rare.effort

    def _mean(self, usual: tuple[arb, arb], rare: tuple[arb, arb]) -> tuple[arb, arb]:
        rest = 1 - self._chance
        return rest * usual[0] + self._chance * rare[0], rest * usual[1] + self._chance * rare[1]

    def above(self, growth: arb) -> Tails:
        usual, rare = self._usual.above(growth), self._rare.above(growth)
        return usual and rare and self._mean(usual, rare)

    def landmarks(self, per_scale: int, bits: int) -> list[arb]:
        laws = (self._usual,) if self._chance * 2**bits < 1 else (self._usual, self._rare)
        return sorted(loss for law in laws for loss in law.landmarks(per_scale, bits))

    def moments(self) -> tuple[arb, arb]:
        mean, variance = self._mean(self._usual.moments(), self._rare.moments())
        return mean.mid(), variance.mid()
