"""Any mechanism that is (ε, δ)-differentially private, or purely so at δ = 0."""

from collections.abc import Sequence
from dataclasses import dataclass

from verifybound.core.privacy.atoms import Finite, Outcome
from verifybound.core.privacy.derived import derived
from verifybound.core.privacy.mechanisms.discrete_laplace import DiscreteLaplace
from verifybound.core.privacy.pairs import ALWAYS, NEVER, Direction, Pair
from verifybound.core.privacy.tree import Bounds, Chance, Event, Relation, Size
from verifybound.core.rigor import elementary
from verifybound.core.rigor.interval import ONE, Interval
from verifybound.core.rigor.real import Real


@dataclass(frozen=True)
class ApproximateDp(Event):
    """A guarantee of (ε, δ)-DP for one record, under the run's neighbours."""

    name = "dp"
    assumes = "only the guarantee is known"
    premise = (
        "Each (ε, δ) guarantee holds for one record under these neighbours. The worst mechanism "
        "with it is randomized response that may leak (Kairouz, Oh and Viswanath 2015)."
    )
    cites = "Kairouz et al. 2015"
    epsilon: Size
    delta: Chance = NEVER

    def __str__(self) -> str:
        return f"({self.epsilon}, {self.delta})-DP" if self.delta != NEVER else f"{self.epsilon}-DP"

    def bounds(self, relation: Relation) -> Bounds:
        size = relation.group_size
        if size == 1:
            return Bounds.tight(Leaky(self.epsilon, self.delta))
        # A count with discrete Laplace noise has exactly the trade-off of pure DP, at every step
        # from one data set to the next.
        pure: Pair = Leaky(NEVER, NEVER)
        if self.epsilon != NEVER:
            noise = DiscreteLaplace(derived(Interval.reciprocal, self.epsilon))
            pure = noise.pair(((Real.of(size), ALWAYS),))
        if self.delta == NEVER:
            return Bounds.tight(pure)
        epsilon = derived(Interval.__mul__, self.epsilon, Real.of(size))
        delta = derived(_for_a_group, self.epsilon, self.delta, size)
        return Bounds.between(Leaky(epsilon, delta), pure)


def _for_a_group(epsilon: Interval, delta: Interval, size: int) -> Interval:
    """δ(1 + e^ε + ... + e^((k − 1)ε)), or 1."""
    count = Interval.exactly(size)
    growth = count * elementary.expm1_ratio(count * epsilon) / elementary.expm1_ratio(epsilon)
    return elementary.minimum(delta * growth, ONE)


@dataclass(frozen=True)
class Leaky(Finite):
    """The truth with chance δ, and otherwise one bit at odds of e^ε."""

    epsilon: Real
    delta: Real

    symmetric = True

    @property
    def sizes(self) -> Sequence[Real]:
        return () if self.epsilon == NEVER else (self.epsilon,)

    @property
    def involvement(self) -> Real:
        return self.delta if self.epsilon == NEVER else ALWAYS

    def exposure(self, direction: Direction) -> Real:
        return self.delta

    def largest_loss(self, direction: Direction) -> Interval:
        return self.epsilon.interval()

    def outcomes(self) -> list[Outcome]:
        rest, epsilon = 1 - self.delta.ball(), self.epsilon.ball()
        if self.epsilon == NEVER or self.delta == ALWAYS:
            return [(rest, rest)] * (self.delta != ALWAYS)
        true, false = rest / (1 + (-epsilon).exp()), rest / (1 + epsilon.exp())
        return [(true, false), (false, true)]
