"""Poisson sampling: each record joins the batch independently."""

import math
from dataclasses import dataclass, replace

from verifybound.core.privacy.atoms import Finite, Thinned
from verifybound.core.privacy.derived import derived
from verifybound.core.privacy.mechanisms.additive import UNMOVED, Shifts, as_additive, noise_of
from verifybound.core.privacy.pairs import ALWAYS, NEVER, Term
from verifybound.core.privacy.tree import Bounds, Chance, Event, Relation, Sampling, Several
from verifybound.core.rigor import elementary
from verifybound.core.rigor.interval import ONE, Interval
from verifybound.core.rigor.real import Real
from verifybound.runtime import limits

_ONE_RECORD = Relation()


@dataclass(frozen=True)
class Poisson(Sampling):
    """An event on a Poisson sample, or on the sum of that many independent `draws` of one."""

    name = "poisson"
    assumes = "Poisson sampling (not shuffled or fixed-size batches)"
    premise = (
        "Batches are Poisson samples. Shuffled or fixed-size batches are not Poisson, and this "
        "result does not cover them."
    )
    is_independent = True
    sample_rate: Chance
    event: Event
    draws: Several = 1

    def __str__(self) -> str:
        draws = f", {self.draws} draws" * (self.draws > 1)
        return f"{self.event}, sample rate {self.sample_rate}{draws}"

    def bounds(self, relation: Relation) -> Bounds:
        rate, chances = self.sample_rate, relation.group_size * self.draws
        if chances == 1 and relation == _ONE_RECORD:
            if pair := self.event.sampled(rate):
                return Bounds.tight(pair)
            if as_additive(self.event) is None and (thinned := self._thinned()):
                return thinned
        if rate == ALWAYS and self.draws == 1:
            return self.event.bounds(relation)
        noise, shifts = noise_of(self, self.event), binomial(chances, rate)
        if rate == ALWAYS:
            return noise.bounds(Relation(relation.neighbours, chances))
        return Bounds.tight(
            noise.pair(shifts, shifts if relation.neighbours == "replace" else UNMOVED)
        )

    def _thinned(self) -> Bounds | None:
        """Sampling turns any dominating (P, Q) into ((1 − τ)Q + τP, Q) (Zhu et al. 2022)."""
        inner, rate = self.event.bounds(_ONE_RECORD), self.sample_rate
        if rate == NEVER or not any(inner.dominating):
            return Bounds((), ())
        if any(isinstance(e, Sampling) and not e.is_independent for e in self.event.walk()):
            # The theorem needs a pair that dominates on samples of every size.
            return None
        match inner.dominating, inner.attained:
            case (Term(Finite() as most, 1),), (Term(Finite() as least, 1),) if rate != ALWAYS:
                sampled = Bounds.between(Thinned(most, rate), Thinned(least, rate))
                return replace(inner, dominating=sampled.dominating, attained=sampled.attained)
        return None


def binomial(count: int, rate: Real) -> Shifts:
    limits.require_at_most(count, limits.SHIFTS, "the size of a sampled group")
    return tuple((Real.of(k), derived(_weight, count, k, rate)) for k in range(count + 1))


def _weight(count: int, chosen: int, rate: Interval) -> Interval:
    seen = elementary.whole_power(rate, chosen)
    missed = elementary.whole_power(ONE - rate, count - chosen)
    return Interval.exactly(math.comb(count, chosen)) * seen * missed
