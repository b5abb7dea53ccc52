"""Proposes finer and finer grids, until an enclosure is narrow enough or the budget is spent."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from verifybound.accounting.grids import Grids
from verifybound.accounting.grouping import Groups
from verifybound.core.privacy.loss.attempts import Attempts, Search, depth_of
from verifybound.core.privacy.loss.tight import DELTA_BITS, MOST_DELTA_BITS
from verifybound.core.privacy.pairs import Direction, Term
from verifybound.core.rigor.doubles import kernel_allowed
from verifybound.core.rigor.enclosure import Enclosure, End

# The width that would be enough, given the enclosure so far.
Goal = Callable[[Enclosure], End]

# In the units of joining.Work: about ten seconds.
MOST_WORK = 12 * 10**8
_MOST_SCALE_OF_A_REPLAY = 48
# While less work than this is spent, this relative width is sought whatever the goal.
_SPARE_WORK = 4 * 10**7
_WISHED_WIDTH = Fraction(19, 20_000)

_SPARE_BITS = 4
_FIRST_RESOLUTION = 5
_MOST_FIRST_RESOLUTION = 100
_FIRST_GROUPS = 16
# Of a bracket's width. The rest is the gap between its sides, which falls as 1/groups.
_GRIDS_SHARE = Fraction(1, 3)


@dataclass
class Budget:
    spent: int = 0
    scale: int = 1

    @property
    def left(self) -> int:
        return MOST_WORK * self.scale - self.spent

    def allow_for_a_replay(self, stages: int) -> None:
        """It has no kernel, and must still reach the width that the kernel did on many stages."""
        if not kernel_allowed():
            self.scale = min(max(stages, 1), _MOST_SCALE_OF_A_REPLAY)


def _any_width(found: Enclosure) -> End:
    """The goal that the first, coarse grid meets."""
    return math.inf


def epsilon_search(goal: Goal, spare_work: bool = True) -> Search:
    """Without `spare_work` it stops at the goal, however cheap a finer grid would be."""
    spent = 0 if spare_work else _SPARE_WORK
    # At the greatest depth one end stays open, and a finer grid would not close it.
    return lambda tries: refine(
        Grids(tries), goal if tries.bits < MOST_DELTA_BITS else _any_width, Budget(spent)
    )


def delta_search(goal: Goal) -> Search:
    def search(attempts: Attempts) -> None:
        def aim(found: Enclosure) -> End:
            return goal(found) if found.upper * 2**attempts.bits > 1 else math.inf

        grids, budget = Grids(attempts), Budget()
        for attempts.bits in DELTA_BITS:
            if attempts.bits > DELTA_BITS[0]:
                # Once δ is found, no more depth is needed than its own, and the kernel has little.
                refine(grids, _any_width, budget)
                if least := attempts.found.lower:
                    attempts.bits = min(attempts.bits, depth_of(Fraction(least)) + _SPARE_BITS)
            refine(grids, aim, budget)
            is_settled = aim(found := attempts.found) < math.inf or found.width <= goal(found)
            if is_settled or budget.left < 3 * budget.spent:
                break

    return search


def refine(grids: Grids, goal: Goal, budget: Budget) -> None:
    attempts, groups = grids.attempts, Groups(grids.attempts.terms)
    budget.allow_for_a_replay(groups.size)
    if groups.size <= 2 * _FIRST_GROUPS or not attempts.open:
        _refine_grids(grids, goal, budget)
        return
    sketch = _sketch(grids, groups, budget)
    count = _FIRST_GROUPS
    while attempts.open and (found := attempts.found).width > (needed := goal(found)):
        plan = sketch.plan(needed, budget.left) if sketch else None
        if plan is None or (plan.groups and plan.groups < 1.3 * count):
            return
        if not plan.groups:
            _refine_grids(grids, goal, budget, plan.resolution)
            return
        count, aim = plan.groups, partial(_share_of_goal, goal, needed)
        _bracket(grids, groups.split(count), aim, budget, plan.resolution)


def _share_of_goal(goal: Goal, needed: End, side: Enclosure) -> End:
    return min(goal(side), needed) * _GRIDS_SHARE


def _bracket(
    grids: Grids, groups: list[list[int]], aim: Goal, budget: Budget, first: int
) -> list[Grids]:
    # Each side has half of what is left, so that neither starves the other.
    shares = [Budget(budget.spent + budget.left // 2, budget.scale) for _ in range(2)]
    sides = [Grids(side, grids.needs_integers) for side in grids.attempts.bracket(groups)]
    for side, share in zip(sides, shares, strict=True):
        _refine_grids(side, aim, share, first)
    grids.needs_integers |= any(side.needs_integers for side in sides)
    budget.spent += budget.left - sum(share.left for share in shares)
    return sides


class _Plan(NamedTuple):
    """With no groups, every stage stays apart."""

    groups: int
    resolution: int


@dataclass(frozen=True)
class _Sketch:
    """What a first bracket shows of a long schedule: its riskier side, and the gap to the other."""

    terms: Sequence[Term]
    grouped: int
    side: Grids
    gap: End

    def plan(self, needed: End, work: int) -> _Plan | None:
        """The cheapest way to that width, or else to the least that is affordable."""
        width, steps = self.side.attempts.found.width, sum(term.steps for term in self.terms)
        grid_excess, gap_excess = (excess_of(each, needed, 10**4) for each in (width, self.gap))
        apart = _joins(term.steps for term in self.terms)
        side_joins = _joins(term.steps for term in self.side.attempts.terms)
        while True:
            count = math.ceil(_FIRST_GROUPS * gap_excess / (0.95 - _GRIDS_SHARE))
            count = max(count, 2 * _FIRST_GROUPS)
            ungrouped = len(self.terms) - self.grouped
            sides = 2 * (count * (1 + (steps // count).bit_length()) + ungrouped)
            plans = {
                _Plan(0, _resolution_for(grid_excess)): apart,
                _Plan(count, _resolution_for(grid_excess / _GRIDS_SHARE)): sides,
            }
            cost, plan = min(
                (joins * self.side.likely_work(plan.resolution) // side_joins, plan)
                for plan, joins in plans.items()
            )
            if cost <= 0.8 * work:
                return plan._replace(resolution=min(plan.resolution, _MOST_FIRST_RESOLUTION))
            if max(grid_excess, gap_excess) < 1:
                return None
            grid_excess, gap_excess = grid_excess / 1.25, gap_excess / 1.25


def _sketch(grids: Grids, groups: Groups, budget: Budget) -> _Sketch | None:
    first, terms = groups.split(_FIRST_GROUPS), grids.attempts.terms
    safer, riskier = _bracket(grids, first, _any_width, budget, _FIRST_RESOLUTION)
    low, high = safer.attempts.found.upper, riskier.attempts.found.upper
    gap = math.inf if math.inf in (low, high) else max(high - low, Fraction(0))
    return _Sketch(terms, groups.size, riskier, gap) if riskier.likely_work(1) else None


def _joins(counts: Iterable[int]) -> int:
    """About how many joins those stages take, with each first grid counted as one."""
    return sum(steps.bit_length() + steps.bit_count() for steps in counts)


def _resolution_for(excess: float) -> int:
    return max(math.ceil(1.1 * _FIRST_RESOLUTION * math.sqrt(excess)), _FIRST_RESOLUTION)


def _refine_grids(grids: Grids, goal: Goal, budget: Budget, first: int = _FIRST_RESOLUTION) -> None:
    """The leading direction starts at the resolution `first`, and any other at the coarsest."""
    attempts, last = grids.attempts, dict[Direction, tuple[int, Enclosure]]()

    def attempt(direction: Direction, resolution: int) -> bool:
        could_use_doubles = not grids.needs_integers
        found, losses, work = grids.attempt(direction, resolution)
        last[direction] = resolution, found
        budget.spent += work.at(resolution)
        if not (could_use_doubles and grids.needs_integers):
            return losses is not None
        if resolution > _FIRST_RESOLUTION and attempts.found.width <= goal(attempts.found):
            return True
        return attempt(direction, affordable(grids, _FIRST_RESOLUTION, resolution, budget.left))

    while untried := [way for way in attempts.open if way not in last]:
        if not attempt(untried[0], _FIRST_RESOLUTION if last else first):
            return
    while (ways := attempts.open) and (needed := goal(both := attempts.found)) < math.inf:
        # If the other direction is still in the running, it will want a share of the work.
        spare = min(_SPARE_WORK - budget.spent, budget.left) // len(ways)
        (before, found), known = last[ways[0]], attempts.known[ways[0]]
        resolution = max(
            affordable(grids, before, math.ceil(before * _finer_by(found, both, width)), work)
            for width, work in ((needed, budget.left), (both.lower * _WISHED_WIDTH, spare))
        )
        if resolution < 1.3 * before or not attempt(ways[0], resolution):
            return
        if resolution > 4 * before and attempts.known[ways[0]] == known:
            return


def _finer_by(last: Enclosure, both: Enclosure, width: End) -> float:
    """0 if no finer grid is needed. The width falls as the square of the resolution."""
    if both.width <= width:
        return 0
    if last.is_finite:
        # A direction that is not the larger need only be shown to stay below the other.
        width = max(width, 2 * (both.lower + width - (last.upper - last.width / 4)))
    return max(1.1 * math.sqrt(excess_of(last.width, width)), 1.4)


def affordable(grids: Grids, tried: int, wanted: int, work: int) -> int:
    """The finest resolution up to `wanted` that is likely to fit in that much work."""
    return tried + bisect_right(range(tried + 1, wanted + 1), 0.9 * work, key=grids.likely_work)


def excess_of(width: End, wanted: End, most: int = 100) -> float:
    """How many times too wide, as far as that can be trusted to predict the next try."""
    if width == math.inf:
        return min(most, 100)
    return most if width >= most * wanted else float(width / wanted)
