"""Noise added to a sum of records, each of norm at most 1.

The noise is symmetric and log-concave, so no test tells a shifted vector from an unshifted one
better than a threshold does on one number. A way of sampling therefore only has to say how far
the record can move the sum, with what chances. proofs/mechanisms has the argument.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from verifybound.core.privacy.derived import derived
from verifybound.core.privacy.mechanisms.noiseless import Noiseless
from verifybound.core.privacy.pairs import ALWAYS, NEVER, NoTheoremError, Pair
from verifybound.core.privacy.tree import Bounds, Event, Relation, Several, Size
from verifybound.core.rigor.balls import arb
from verifybound.core.rigor.interval import ONE, Interval
from verifybound.core.rigor.real import Real

# Sizes of shifts, each with its chance.
Shifts = tuple[tuple[Real, Real], ...]
UNMOVED: Shifts = ((NEVER, ALWAYS),)


class Shape(ABC):
    """The noise around 0, within one `precision` block.

    A record moves the sum by up to `unit`. On a `lattice` the noise and the shifts are whole.
    """

    lattice = False

    def __init__(self, multiplier: Real, unit: int = 1):
        self.scale, self.unit = multiplier.ball() * unit, unit

    @abstractmethod
    def density(self, x: arb) -> arb:
        """Up to a constant factor."""

    @abstractmethod
    def tail(self, x: arb) -> arb:
        """The chance of noise above x, which is whole on a lattice."""

    @abstractmethod
    def reach(self, bits: int) -> float:
        """How many scales hold all but 2^-bits of the noise."""


@dataclass(frozen=True)
class Additive(Event):
    noise_multiplier: Size

    def __str__(self) -> str:
        return f"{self.name} noise {self.noise_multiplier}"

    def bounds(self, relation: Relation) -> Bounds:
        reach = relation.group_size * (2 if relation.neighbours == "replace" else 1)
        return Bounds.tight(self.pair(sometimes(reach, ALWAYS)))

    def pair(self, ups: Shifts, downs: Shifts = UNMOVED) -> Pair:
        """P is the noise moved up by one of `ups`, and Q is it moved down by one of `downs`."""
        ups, downs = (tuple(s for s in side if s[1].rational != 0) for side in (ups, downs))
        if self.noise_multiplier.rational == 0 or UNMOVED == ups == downs:
            return Noiseless(moved(ups), moved(downs))
        return self.noisy_pair(ups, downs)

    def noisy_pair(self, ups: Shifts, downs: Shifts) -> Pair:
        from verifybound.core.privacy.mechanisms.shifted import Shifted

        return Shifted(self, ups, downs)

    @abstractmethod
    def shape(self) -> Shape: ...

    @abstractmethod
    def largest_loss(self) -> Interval | None:
        """Of a shift by one record. If bounded, log density is linear on each side of 0."""

    def divergence(self, order: Interval, ups: Shifts, downs: Shifts) -> Interval:
        """The Rényi divergence of that pair."""
        raise NoTheoremError(
            f"the Rényi divergence does not cover subsampled {self.name.title()} steps: it needs "
            "sample_rate 1; epsilon's tight method takes any rate"
        )

    @classmethod
    def pooled(cls, releases: "list[tuple[Additive, int]]") -> "list[tuple[Additive, int]]":
        """The same releases of one batch, with their counts, perhaps as fewer."""
        return releases


@dataclass(frozen=True)
class Discrete(Additive):
    """Whole noise on a whole sum, at a scale of `noise_multiplier` times `sensitivity`."""

    assumes = "whole sums, with the sensitivity in L1"
    sensitivity: Several = 1

    def __str__(self) -> str:
        return f"{super().__str__()}, sensitivity {self.sensitivity}"


def sometimes(shift: int, chance: Real) -> Shifts:
    return (NEVER, derived(rest, chance)), (Real.of(shift), chance)


def rest(chance: Interval) -> Interval:
    return ONE - chance


def moved(shifts: Shifts) -> Real:
    """The chance of a shift other than 0."""
    still = [chance for shift, chance in shifts if shift.rational == 0]
    if len(shifts) == 2 and len(still) == 1:
        return next(chance for shift, chance in shifts if shift.rational != 0)
    return derived(_none_of, *still)


def _none_of(*chances: Interval) -> Interval:
    return sum((-chance for chance in chances), ONE)


def as_additive(event: Event) -> Additive | None:
    """The one noisy sum that an event on one batch amounts to, if it does."""
    releases = [(part, count) for part, count in event.releases() if count]
    noises = [(part, count) for part, count in releases if isinstance(part, Additive)]
    if len(noises) < len(releases) or len({type(noise) for noise, _ in noises}) != 1:
        return None
    for found in (noises, noises[0][0].pooled(noises)):
        if len(found) == 1 and found[0][1] == 1:
            return found[0][0]
    return None


def noise_of(sampling: Event, event: Event) -> Additive:
    if (noise := as_additive(event)) is None:
        names = [part.name + f" {n} times" * (n > 1) for part, n in event.releases()[:3]]
        raise NoTheoremError(
            f"{sampling.name} sampling has no theorem for {' with '.join(names) or 'nothing'}: "
            "it takes one noisy sum, or several Gaussian ones"
        )
    return noise
