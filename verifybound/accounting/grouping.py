"""Proposes groups of similar steps, so that a run of many can be bracketed by two runs of few."""

import heapq
import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from verifybound.core.privacy.loss.attempts import grouped
from verifybound.core.privacy.mechanisms.sampled import Sampled
from verifybound.core.privacy.pairs import Term, merged
from verifybound.core.rigor.real import Real


class _Member(NamedTuple):
    place: int
    steps: int
    logs: tuple[float, ...]


class Groups:
    """Sampled steps, in groups that can be split further. Other steps are in none."""

    def __init__(self, terms: Sequence[Term]):
        self._heap: list[tuple[float, int, int, list[_Member]]] = []
        self._serial = count()
        kinds: dict[type, list[_Member]] = {}
        for place, (pair, steps) in enumerate(terms):
            if isinstance(pair, Sampled):
                member = _Member(place, steps, tuple(map(_log, pair.sizes)))
                kinds.setdefault(type(pair.noise), []).append(member)
        for members in kinds.values():
            self._push(members)
        self.size = sum(map(len, kinds.values()))

    def split(self, most: int) -> list[list[int]]:
        """At most that many groups of places."""
        while 0 < len(self._heap) < most and self._heap[0][0] < math.inf:
            _, _, axis, members = heapq.heappop(self._heap)
            values = [member.logs[axis] for member in members]
            middle = (min(values) + max(values)) / 2
            middle = middle if middle < max(values) else min(values)
            self._push([member for member in members if member.logs[axis] <= middle])
            self._push([member for member in members if member.logs[axis] > middle])
        return [[member.place for member in members] for *_, members in self._heap]

    def _push(self, members: list[_Member]) -> None:
        """The first group to split is the one whose sum of (τ/σ)² is least well known."""
        rates, noises = zip(*(member.logs for member in members), strict=True)
        spreads = (max(rates) - min(rates), max(noises) - min(noises))
        doubt = sum(member.steps for member in members) * -math.expm1(-2 * sum(spreads))
        urgency = math.log(doubt) + 2 * (max(rates) - min(noises)) if doubt else -math.inf
        axis = spreads.index(max(spreads))
        heapq.heappush(self._heap, (-urgency, next(self._serial), axis, members))


def at_most(terms: Sequence[Term], most: int) -> Sequence[list[Term]]:
    """A more private run and a less private one, which are this one unless it has more terms."""
    run = merged(terms)
    return (run, run) if len(run) <= most else grouped(run, Groups(run).split(most))


def _log(number: Real) -> float:
    exact = Fraction(number.rational or number.enclosure().upper)
    return math.log(exact.numerator) - math.log(exact.denominator)
