"""What the grids tried so far show about a run's ε or δ.

A search chooses the directions, resolutions and groups to try. Whatever it chooses, every
enclosure here is true, so searches live outside the core.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

from verifybound.core.privacy.loss.grid import Composer, Losses
from verifybound.core.privacy.loss.joining import Work
from verifybound.core.privacy.loss.quick_grid import QuickComposer, suits_doubles
from verifybound.core.privacy.loss.weights import binary_size
from verifybound.core.privacy.mechanisms.sampled import Sampled
from verifybound.core.privacy.pairs import Direction, Term, merged
from verifybound.core.rigor.balls import precision
from verifybound.core.rigor.enclosure import Enclosure
from verifybound.core.rigor.real import Real

UNKNOWN = Enclosure(Fraction(0), math.inf)

_MOST_GUARD_BITS = 2400
_WORK_TO_READ_A_POINT = 400
_SLOWER_IN_INTEGERS, _COMPARED_AT = 12, 60


@dataclass
class Attempts:
    """`read` gives one direction's ε or δ, which post-processing cannot raise.

    `known` encloses it for each direction, and masses near 2^-bits matter.
    """

    terms: Sequence[Term]
    read: Callable[[Losses], Enclosure]
    bits: int
    known: dict[Direction, Enclosure]
    brackets: list[tuple["Attempts", "Attempts"]] = field(default_factory=list)
    needs_integers: bool = False
    _latest: tuple[Work, bool] = field(default=(Work(1), False), init=False)

    def along(self, direction: Direction) -> Enclosure:
        found = self.known[direction]
        for safer, riskier in self.brackets:
            if direction in safer.known:
                ends = safer.along(direction).lower, riskier.along(direction).upper
                found = intersection(found, Enclosure(*ends))
        return found

    @property
    def found(self) -> Enclosure:
        """Of the larger of the directions' values."""
        ways = [*map(self.along, self.known)]
        return Enclosure(max(way.lower for way in ways), max(way.upper for way in ways))

    @property
    def open(self) -> list[Direction]:
        """The directions that a grid might still narrow the answer by, the highest first."""
        least, ways = self.found.lower, {way: self.along(way) for way in self.known}
        wide = [way for way, at in ways.items() if at.upper > least and not at.has_digits(12)]
        return sorted(wide, key=lambda way: ways[way].upper, reverse=True)

    def attempt(
        self, direction: Direction, resolution: int, quick: bool = False
    ) -> tuple[Enclosure, int] | None:
        """What that grid gives, and its work. None if the parameters are past any grid.

        Only a `quick` grid may use the compiled kernel. It calls `read` twice, and the last counts.
        """
        if self._guard_bits is None:
            return None
        steps = sum(term.steps for term in self.terms)
        extra_bits = self._guard_bits + 2 * (steps * resolution).bit_length() + 40
        with precision(self._fine_bits(resolution) + extra_bits):
            in_doubles = quick and self._suits_doubles(resolution)
            compose = self._in_doubles if in_doubles else self._in_integers
            try:
                found, work = compose(direction, resolution)
            except OverflowError:
                return None
        self._latest = work, in_doubles
        self.known[direction] = intersection(self.known[direction], found)
        return found, work.at(resolution)

    def likely_work(self, resolution: int) -> int:
        """Of a quick grid like the latest, at that resolution."""
        work, in_doubles = self._latest
        if in_doubles and not self._suits_doubles(resolution):
            return _SLOWER_IN_INTEGERS * work.at(_COMPARED_AT) * resolution // _COMPARED_AT
        return work.at(resolution)

    def _in_integers(self, direction: Direction, resolution: int) -> tuple[Enclosure, Work]:
        exact = Composer(self.terms, resolution, self._fine_bits(resolution))
        return self._read(exact.compose(direction), exact.work), exact.work

    def _in_doubles(self, direction: Direction, resolution: int) -> tuple[Enclosure, Work]:
        """Sets `needs_integers` if they overflow, or if their rounding shows in the width."""
        doubles = QuickComposer(self.terms, resolution, self._fine_bits(resolution))
        try:
            run = doubles.compose(direction)
        except OverflowError:
            self.needs_integers = True
            return UNKNOWN, doubles.work
        unrounded = [(place, mass.mid(), tilted.mid()) for place, mass, tilted in run.outcomes]
        best = self._read(replace(run, outcomes=unrounded), doubles.work)
        found = self._read(run, doubles.work)
        self.needs_integers = found.width > best.width * Fraction(5, 4)
        return found, doubles.work

    def _suits_doubles(self, resolution: int) -> bool:
        bits = self._fine_bits(resolution)
        return not self.needs_integers and suits_doubles(self.terms, resolution, bits)

    def _read(self, run: Losses, work: Work) -> Enclosure:
        work.linear += _WORK_TO_READ_A_POINT * len(run.outcomes)
        return self.read(run)

    def _fine_bits(self, resolution: int) -> int:
        return self.bits + 2 * resolution.bit_length() + 4

    @cached_property
    def _guard_bits(self) -> int | None:
        sizes = [term.pair.sizes for term in self.terms]
        guard = 2 * max((sum(map(magnitude, numbers)) for numbers in sizes), default=0)
        is_positive = all(s.rational or s.enclosure().lower > 0 for each in sizes for s in each)
        return guard if sizes and is_positive and guard <= _MOST_GUARD_BITS else None

    def bracket(self, groups: Sequence[Sequence[int]]) -> tuple["Attempts", "Attempts"]:
        """Attempts at a more private run and a less private one, which count towards this one."""
        unknown = dict.fromkeys(self.open or self.known, UNKNOWN)
        safer, riskier = (
            Attempts(terms, self.read, self.bits, dict(unknown), needs_integers=self.needs_integers)
            for terms in grouped(self.terms, groups)
        )
        self.brackets.append((safer, riskier))
        return safer, riskier


Search = Callable[[Attempts], None]


def grouped(terms: Sequence[Term], groups: Sequence[Sequence[int]]) -> tuple[list[Term], ...]:
    """A more private run and a less private one, with one term for each group of places."""
    rest = dict(enumerate(terms))
    safer, riskier = [], []
    for group in groups:
        members = {place: pair for place in group if isinstance(pair := rest[place].pair, Sampled)}
        steps = sum(rest.pop(place).steps for place in members)
        least, most = Sampled.bracket([*members.values()])
        safer.append(Term(least, steps))
        riskier.append(Term(most, steps))
    return merged([*safer, *rest.values()]), merged([*riskier, *rest.values()])


def intersection(first: Enclosure, second: Enclosure) -> Enclosure:
    return Enclosure(max(first.lower, second.lower), min(first.upper, second.upper))


def magnitude(number: Real) -> int:
    """About |log2| of a positive number: the bits that its size can cost."""
    with precision(64):
        return abs(binary_size(number.ball()))
