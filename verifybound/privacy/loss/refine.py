"""Finer and finer grids, until an enclosure is narrow enough or the budget is spent.

Nothing here can make an enclosure wrong: it picks grids, and intersects what they give.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from verifybound.privacy.events import Stage
from verifybound.privacy.loss.grid import Composer, Grid
from verifybound.privacy.loss.pairs import DIRECTIONS, Direction
from verifybound.rigor.balls import arb, precision
from verifybound.rigor.enclosure import Enclosure, End
from verifybound.rigor.real import Real

# The width that would be enough, given the enclosure so far.
Goal = Callable[[Enclosure], End]
Reader = Callable[[Grid, arb], Enclosure]

# In the units of Composer.work: about ten seconds.
MOST_WORK = 10**9

# While little work is spent, this relative width is sought even if the goal asks for less.
_WISHED_WIDTH = Fraction(19, 20_000)
_SPARE_WORK = 4 * 10**7

_FIRST_RESOLUTION = 6
_MOST_GUARD_BITS = 2400
_WORK_TO_READ_A_POINT = 300


@dataclass
class Budget:
    left: int = MOST_WORK


@dataclass(frozen=True)
class _Attempt:
    resolution: int
    work: int
    found: Enclosure


def refine(
    stages: Sequence[Stage], read: Reader, bits: int, goal: Goal, budget: Budget
) -> Enclosure:
    """Encloses the larger of the two directions' values. Masses near 2^-bits matter."""
    guard = max(magnitude(s.sample_rate) + 2 * magnitude(s.noise_multiplier) for s in stages)
    if guard > _MOST_GUARD_BITS:
        return Enclosure(Fraction(0), math.inf)
    steps = sum(stage.steps for stage in stages)

    def attempt(direction: Direction, resolution: int) -> _Attempt:
        fine_bits = bits + 2 * resolution.bit_length() + 4
        with precision(fine_bits + guard + 2 * (steps * resolution).bit_length() + 24):
            composer = Composer(stages, resolution, fine_bits)
            grid = composer.compose(direction)
            found = read(grid, composer.spacing(grid.level))
        work = composer.work + _WORK_TO_READ_A_POINT * len(grid.masses)
        budget.left -= work
        return _Attempt(resolution, work, found)

    last = {direction: attempt(direction, _FIRST_RESOLUTION) for direction in DIRECTIONS}
    known = {direction: last[direction].found for direction in DIRECTIONS}
    while True:
        highest = max(DIRECTIONS, key=lambda direction: known[direction].upper)
        both = Enclosure(max(found.lower for found in known.values()), known[highest].upper)
        needed = goal(both)
        wished = needed if needed == math.inf else min(needed, both.lower * _WISHED_WIDTH)
        # A direction that is not the larger one need only be shown to stay below the other.
        slack = both.lower - known[highest].lower
        spare = _SPARE_WORK - (MOST_WORK - budget.left)
        resolution = max(
            _next_resolution(last[highest], width + slack, work) if both.width > width else 0
            for width, work in ((needed, budget.left), (wished, spare))
        )
        if not resolution:
            return both
        last[highest] = attempt(highest, resolution)
        known[highest] = intersection(known[highest], last[highest].found)


def intersection(first: Enclosure, second: Enclosure) -> Enclosure:
    return Enclosure(max(first.lower, second.lower), min(first.upper, second.upper))


def _next_resolution(last: _Attempt, width: End, work: int) -> int:
    """0 if none is affordable. Width falls as its square; work grows a little faster than it."""
    too_wide = 64 if last.found.width >= 64 * width else last.found.width / width
    factor = min(max(1.15 * math.sqrt(too_wide), 1.4), 0.8 * work / last.work)
    return math.ceil(last.resolution * factor) if factor >= 1.3 else 0


def magnitude(number: Real) -> int:
    """About |log2| of a positive number: the bits that its size can cost."""
    with precision(64):
        mantissa, exponent = number.ball().abs_upper().man_exp()
    return abs(int(exponent + mantissa.bit_length()))
