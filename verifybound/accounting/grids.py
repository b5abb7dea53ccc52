"""Chooses the arithmetic of each grid, and foresees its work. Either gives a true enclosure."""

import math
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from verifybound.core.privacy.loss.attempts import Attempt, Attempts
from verifybound.core.privacy.loss.joining import POINTS_PER_LAYER, Work
from verifybound.core.privacy.loss.quick_grid import MOST_MASS_BITS
from verifybound.core.privacy.pairs import Direction
from verifybound.core.rigor.balls import precision
from verifybound.core.rigor.doubles import kernel_allowed
from verifybound.core.rigor.enclosure import End

_MOST_ROUNDINGS = 2**42
# Longer layers multiply faster as integer polynomials, unless there are many cells to save on.
_MOST_RESOLUTION = 400
_MANY_TERMS = 16
_FAR_BELOW = 1000
_SLOWER_IN_INTEGERS, _COMPARED_AT = 12, 60


class Grids:
    """In doubles, until they overflow or their rounding shows in the width."""

    def __init__(self, attempts: Attempts, needs_integers: bool = False):
        self.attempts, self.needs_integers = attempts, needs_integers
        self._latest = Work(1), False
        # The width that rounding added, for each unit of resolution, when it was last measured.
        self._rounding: dict[Direction, End] = {}

    def attempt(self, direction: Direction, resolution: int) -> Attempt:
        in_doubles = self._suits_doubles(resolution)
        tried = self.attempts.attempt(direction, resolution, quick=in_doubles)
        if in_doubles:
            self.needs_integers = self._shows_rounding(direction, tried)
        self._latest = tried.work, in_doubles
        return tried

    def likely_work(self, resolution: int) -> int:
        """Of a grid like the latest, at that resolution."""
        work, in_doubles = self._latest
        if in_doubles and not self._suits_doubles(resolution):
            return _SLOWER_IN_INTEGERS * work.at(_COMPARED_AT) * resolution // _COMPARED_AT
        return work.at(resolution)

    def _suits_doubles(self, resolution: int) -> bool:
        """Whether they would be faster, and could hold the masses that matter."""
        terms, bits = self.attempts.terms, self.attempts.fine_bits(resolution)
        roundings = sum(term.steps for term in terms) * POINTS_PER_LAYER * resolution
        return (
            kernel_allowed()
            and not self.needs_integers
            and bits + roundings.bit_length() <= MOST_MASS_BITS
            and roundings <= _MOST_ROUNDINGS
            and (resolution <= _MOST_RESOLUTION or len(terms) > _MANY_TERMS)
        )

    def _shows_rounding(self, direction: Direction, tried: Attempt) -> bool:
        """Reads the grid again as if nothing were rounded, only to compare widths."""
        run, width, resolution = tried.losses, tried.found.width, tried.work.resolution
        if not run:
            return True
        tried.work.count_reading(len(run.outcomes))
        if self._rounding.get(direction, math.inf) * resolution * _FAR_BELOW < width:
            return False
        unrounded = [(place, mass.mid(), tilted.mid()) for place, mass, tilted in run.outcomes]
        # The ends of that reading may cross, and then the rounding is all of the width.
        with precision(run.bits), suppress(ArithmeticError):
            best = self.attempts.read(replace(run, outcomes=unrounded)).width
            if best < width < math.inf:
                self._rounding[direction] = (width - best) / resolution
            return width > best * Fraction(5, 4)
        return True
