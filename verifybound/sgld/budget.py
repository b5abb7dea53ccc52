"""The (ε, δ) of an SGLD run."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import accumulate, groupby, pairwise

from verifybound.accounting.bounding import EPSILON, enclosed
from verifybound.accounting.epsilon import epsilon
from verifybound.accounting.refine import epsilon_search
from verifybound.accounting.stages import Training
from verifybound.core.privacy.events import Stage
from verifybound.core.privacy.loss.attempts import UNKNOWN, intersection
from verifybound.core.rigor import elementary
from verifybound.core.rigor.balls import precision
from verifybound.core.rigor.enclosure import Enclosure
from verifybound.core.rigor.interval import ZERO
from verifybound.core.rigor.multiset import Multiset
from verifybound.core.rigor.real import Real
from verifybound.sgld.setting import Setting

MOST_EXACT_STAGES = 1000
_FIRST_GROUPS, _MOST_GROUPS = 16, 2000
_BITS = 64
_PLAINLY = replace(EPSILON, search=partial(epsilon_search, spare_work=False))


def run_epsilon(setting: Setting, levels: Multiset, delta: Real) -> Enclosure:
    """`levels` enclose 1/σ² at each step size that is not 0."""
    if not levels:
        return ZERO.enclosure()
    if len(levels) <= MOST_EXACT_STAGES:
        return epsilon(stages=setting.stages, delta=delta).epsilon
    found, count = UNKNOWN, _FIRST_GROUPS
    while True:
        safer, riskier = (
            _enclosed(side, delta, found)
            for side in _bracket(setting.run.sample_rate, levels, count)
        )
        found = intersection(found, Enclosure(safer.lower, riskier.upper))
        needed = EPSILON.usual_width(found)
        if found.width <= needed or not found.is_finite or count == _MOST_GROUPS:
            return found
        # The gap between the sides falls in step with the number of groups.
        count = min(math.ceil(2 * count * found.width / needed), _MOST_GROUPS)


def _enclosed(stages: list[Stage], delta: Real, known: Enclosure) -> Enclosure:
    """With room left in the usual width for the gap between the two sides."""
    share = Fraction(1, 3) if known.is_finite else 1
    with precision(2 * _BITS):
        terms = Training(tuple(stages)).bounds
        found = enclosed(_PLAINLY, terms, delta, "tight", lambda e: EPSILON.usual_width(e) * share)
    return found[0]


def _bracket(rate: Real, levels: Multiset, count: int) -> tuple[list[Stage], list[Stage]]:
    """Each group of steps at its most noise, and at its least: more noise is post-processing."""
    safer, riskier = [], []
    with precision(_BITS):
        for group in map(levels.taken, _groups(levels, count)):
            noise, steps = elementary.sqrt(group.hull().reciprocal()).enclosure(), sum(group.counts)
            riskier.append(Stage(rate, Real.of(Fraction(noise.lower)), steps))
            if noise.is_finite:
                safer.append(Stage(rate, Real.of(Fraction(noise.upper)), steps))
    return safer, riskier


def _groups(levels: Multiset, count: int) -> Iterator[list[int]]:
    """Neighbours in v, with about equal products of their share of χ² and their spread."""
    v = [min(size, 1e300) if size > 1e-300 else 1e-300 for size in levels.rough()]
    places = sorted(range(len(v)), key=v.__getitem__)
    doubts = (
        math.sqrt(levels.counts[b] * math.expm1(min(v[b], 8)) * (1 - v[a] / v[b]))
        for a, b in pairwise(places)
    )
    totals = [*accumulate(doubts, initial=0.0)]
    scale = (count - 0.5) / totals[-1] if totals[-1] else 0
    for _, members in groupby(zip(totals, places, strict=True), key=lambda m: int(m[0] * scale)):
        yield [place for _, place in members]
