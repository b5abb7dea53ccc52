"""Poisson sampling, with a batch that is too large cut to a random subset."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from verifybound.core.privacy.derived import derived
from verifybound.core.privacy.mechanisms.additive import noise_of
from verifybound.core.privacy.mechanisms.fixed_size import FixedSize, displacing
from verifybound.core.privacy.mechanisms.poisson import Poisson
from verifybound.core.privacy.mixtures import Either
from verifybound.core.privacy.pairs import ALWAYS, NEVER
from verifybound.core.privacy.tree import Bounds, Chance, Event, Relation, Sampling, Several
from verifybound.core.rigor.balls import arb, precision, working_bits
from verifybound.core.rigor.interval import ONE, UNIT, Interval
from verifybound.core.rigor.real import Real
from verifybound.runtime import limits


@dataclass(frozen=True)
class TruncatedPoisson(Sampling):
    """An event on a Poisson sample that is cut, at random, to at most `max_batch_size` records."""

    name = "truncated-poisson"
    assumes = "Poisson sampling, cut at random to the largest size"
    premise = (
        "Batches are Poisson samples, cut to a uniform subset when too large, and the larger of "
        "the two data sets has the given size (Ganesh 2025)."
    )
    cites = "Ganesh 2025"
    displaces = True
    dataset_size: Several
    sample_rate: Chance
    max_batch_size: Several
    event: Event

    def __str__(self) -> str:
        cut = f"at most {self.max_batch_size} in {self.dataset_size}"
        return f"{self.event}, sample rate {self.sample_rate}, {cut}"

    def bounds(self, relation: Relation) -> Bounds:
        relation.require(self, groups=False)
        size, rate, most = self.dataset_size, self.sample_rate, self.max_batch_size
        noise = noise_of(self, self.event)
        uncut = Poisson(rate, noise).bounds(relation)
        if most >= size or rate == NEVER:
            return uncut
        if rate == ALWAYS:
            return FixedSize(size, most, noise).bounds(relation)
        limits.require_at_most(most, limits.TRUNCATED_BATCH, "max_batch_size")
        # The other records fill the batch with this chance, and then the record displaces one.
        full = Real("the chance of a full batch", _Tail(size - 1, rate, most))
        over = Real("the chance of a cut", _Tail(size, rate, most + 1))
        swapped = derived(_swapped, full, over, Real.of(Fraction(most, size)))
        rare = displacing(noise, swapped, relation.neighbours)
        # When the other records are zeros, all that matters is whether the record is kept.
        kept = Poisson(derived(_kept, rate, full, swapped), noise).bounds(relation)
        return Bounds.between(Either(uncut.dominating[0].pair, rare, full), kept.attained[0].pair)


def _swapped(full: Interval, over: Interval, share: Interval) -> Interval:
    return (share * over / full).narrowed(UNIT)


def _kept(rate: Interval, full: Interval, swapped: Interval) -> Interval:
    return (ONE - full) * rate + full * swapped


@dataclass(frozen=True)
class _Tail:
    """The chance that a binomial is at least `least`, which is from 1 to `count`."""

    count: int
    rate: Real
    least: int

    def interval(self) -> Interval:
        return _tail(self, 256 * (working_bits() // 256 + 1))


@lru_cache(maxsize=64)
def _tail(tail: _Tail, bits: int) -> Interval:
    count, least = tail.count, tail.least
    with precision(bits + 2 * count.bit_length() + 32):
        rate = tail.rate.ball()
        if least > rate * count:
            return Interval.around(_falling_tail(count, rate, 1 - rate, least, bits))
        return Interval.around(1 - _falling_tail(count, 1 - rate, rate, count - least + 1, bits))


def _falling_tail(count: int, rate: arb, rest: arb, least: int, bits: int) -> arb:
    """The ratio of one term to the last only falls, so a geometric series bounds the remainder."""
    logs = [arb(n + 1).lgamma() for n in (count, least, count - least)]
    term = (logs[0] - logs[1] - logs[2] + least * rate.log() + (count - least) * rest.log()).exp()
    total, odds, small = arb(0), rate / rest, term * arb(2) ** -bits
    for k in range(least, count + 1):
        ratio = odds * (count - k) / (k + 1)
        if term < small and ratio < 1:
            return total + (term / (1 - ratio)).union(arb(0))
        total, term = total + term, term * ratio
    return total
