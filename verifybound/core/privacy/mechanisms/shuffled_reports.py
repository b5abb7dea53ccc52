"""Amplification by shuffling: each record sends one locally private report, in random order."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Annotated

from verifybound.core.privacy.atoms import Finite, Outcome
from verifybound.core.privacy.pairs import NEVER, Direction, Term
from verifybound.core.privacy.tree import Bounds, Event, Relation, Several
from verifybound.core.rigor.balls import arb, precision, working_bits
from verifybound.core.rigor.interval import Interval
from verifybound.core.rigor.real import Real

_MOST_OUTCOMES = 40_000
_MOST_CLONES = 2 * 10**7
_LOWER_BITS = 448


@dataclass(frozen=True)
class ShuffledReports(Event):
    """A shuffle of that many `reports`, each from a mechanism that is `local_epsilon`-DP alone."""

    name = "shuffled-reports"
    assumes = "one pure-DP report a record, shuffled uniformly"
    premise = (
        "Each record sends one purely private report, and only their shuffle is seen (Feldman, "
        "McMillan and Talwar 2021). The lower end is that of binary randomized response."
    )
    cites = "Feldman et al. 2021"
    usual = "replace"
    reports: Several
    local_epsilon: Annotated[Real, "[0,100]"]

    def __str__(self) -> str:
        return f"{self.reports} shuffled reports, each {self.local_epsilon}-DP"

    def bounds(self, relation: Relation) -> Bounds:
        relation.require(self, "replace", groups=False)
        if self.local_epsilon == NEVER:
            return Bounds((), ())
        counted = _Counted(self.reports, self.local_epsilon)
        attained = (Term(counted, 1),) * (len(counted.window) <= _MOST_OUTCOMES)
        return Bounds((Term(_Clones(self.reports, self.local_epsilon), 1),), attained)


def _window(count: int, chance: float, bits: int) -> range:
    """Where a binomial has all but about 2^-bits of its mass."""
    nats, mean = bits * math.log(2), count * chance
    reach = math.sqrt(2 * nats * mean * (1 - chance)) + nats / max(math.log(nats / (mean + 1)), 3)
    return range(max(math.floor(mean - reach), 0), min(math.ceil(mean + reach), count) + 1)


def _masses(count: int, chance: arb, window: range) -> Iterator[arb]:
    first, odds = window[0], chance / (1 - chance)
    logs = [arb(n + 1).lgamma() for n in (count, first, count - first)]
    mass = (logs[0] - logs[1] - logs[2] + first * odds.log() + count * (-chance).log1p()).exp()
    for k in window:
        yield mass
        mass = mass * odds * (count - k) / (k + 1)


@dataclass(frozen=True)
class _Clones(Finite):
    """Each other report is, with chance e^-ε, a fair choice between the record's two versions.

    So the counts of the two versions dominate. Fewer clones can only leak more, so their number
    is rounded down to one of a few, and all that is left over counts as having none.
    """

    reports: int
    epsilon: Real

    symmetric = True

    def largest_loss(self, direction: Direction) -> Interval:
        return self.epsilon.interval()

    def outcomes(self) -> Sequence[Outcome]:
        return _clone_outcomes(self, 128 if working_bits() < 256 else 256)


@lru_cache(maxsize=2)
def _clone_outcomes(pair: _Clones, bits: int) -> list[Outcome]:
    cloned = math.exp(-float(pair.epsilon))
    others = min(pair.reports - 1, int(_MOST_CLONES / cloned))
    with precision(2 * bits + 200):
        epsilon, window = pair.epsilon.ball(), _window(others, cloned, bits)
        true, false = 1 / (1 + (-epsilon).exp()), 1 / (1 + epsilon.exp())
        chances = dict(zip(window, _masses(others, (-epsilon).exp(), window), strict=True))
        # Some is always left over, so that rounding cannot hide whether any is.
        outcomes, kept = [], 1 - arb(2) ** (-2 * bits)
        for least, stop in pairwise(_edges(window, others * cloned, bits)):
            weight = kept * sum((chances[clones] for clones in range(least, stop)), arb(0))
            halves = _window(least, 0.5, bits)
            halves = range(halves[0], least - halves[0] + 1)
            masses = [weight * mass for mass in _masses(least, arb(0.5), halves)]
            # The record's report adds to one version or the other.
            for below, here in pairwise([arb(0), *masses, arb(0)]):
                outcomes.append((true * below + false * here, false * below + true * here))
        rest = 1 - sum((p for p, _ in outcomes), arb(0))
        return [*outcomes, (rest * true, rest * false), (rest * false, rest * true)]


def _edges(window: range, mean: float, bits: int) -> list[int]:
    """Numbers of clones to round down to: close together where they are likely."""
    count = max(_MOST_OUTCOMES // len(_window(window[-1], 0.5, bits)), 3)
    if len(window) <= count:
        return [*window, window.stop]
    spread = ((2 * k + 1) / count - 1 for k in range(count))
    inner = {round(mean + math.sqrt(mean) * (2.2 * math.atanh(u) - 0.6)) for u in spread}
    return sorted({window.start, window.stop} | {edge for edge in inner if edge in window})


@dataclass(frozen=True)
class _Counted(Finite):
    """The number of ones in binary randomized response, when every other record is a zero."""

    reports: int
    epsilon: Real

    @property
    def window(self) -> range:
        return _window(self.reports, 1 / (1 + math.exp(float(self.epsilon))), 128)

    def outcomes(self) -> list[Outcome]:
        return self._bins

    @cached_property
    def _bins(self) -> list[Outcome]:
        count, window = self.reports, self.window
        with precision(_LOWER_BITS):
            growth = self.epsilon.ball().exp()
            masses = zip(window, _masses(count, 1 / (1 + growth), window), strict=True)
            bins = [(q * (k * growth + (count - k) / growth) / count, q) for k, q in masses]
            p, q = (1 - sum(side, arb(0)) for side in zip(*bins, strict=True))
            # The counts outside the window are one outcome. Rejecting it would also be sound.
            return bins + [(p, q)] * (p > 0 and q > 0)
