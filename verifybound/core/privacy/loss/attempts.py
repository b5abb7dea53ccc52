"""What the grids tried so far show about a run's ε or δ.

A search chooses the directions, resolutions and groups to try. Whatever it chooses, every
enclosure here is true, so searches live outside the core.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from verifybound.core.privacy.loss.grid import Composer, Losses
from verifybound.core.privacy.loss.joining import Work
from verifybound.core.privacy.loss.quick_grid import QuickComposer
from verifybound.core.privacy.loss.weights import binary_size
from verifybound.core.privacy.mechanisms.sampled import Sampled
from verifybound.core.privacy.pairs import Direction, Term, merged
from verifybound.core.rigor.balls import log2_size, precision
from verifybound.core.rigor.doubles import kernel_allowed
from verifybound.core.rigor.enclosure import Enclosure
from verifybound.core.rigor.real import Real

UNKNOWN = Enclosure(Fraction(0), math.inf)

_MOST_GUARD_BITS = 2400


class Attempt(NamedTuple):
    """What one grid gives. It has no `losses` if the parameters are past it."""

    found: Enclosure
    losses: Losses | None
    work: Work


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
        return largest([*map(self.along, self.known)])

    @property
    def open(self) -> list[Direction]:
        """The directions that a grid might still narrow the answer by, the highest first."""
        least, ways = self.found.lower, {way: self.along(way) for way in self.known}
        wide = [way for way, at in ways.items() if at.upper > least and not at.has_digits(12)]
        return sorted(wide, key=lambda way: ways[way].upper, reverse=True)

    def attempt(self, direction: Direction, resolution: int, quick: bool = False) -> Attempt:
        """Only a `quick` grid may use the compiled kernel."""
        if self._guard_bits is None:
            return Attempt(UNKNOWN, None, Work(resolution))
        steps, bits = sum(term.steps for term in self.terms), self.fine_bits(resolution)
        kind = QuickComposer if quick and kernel_allowed() else Composer
        composer = kind(self.terms, resolution, bits)
        with precision(bits + self._guard_bits + 2 * (steps * resolution).bit_length() + 40):
            try:
                losses = composer.compose(direction)
            except OverflowError:
                return Attempt(UNKNOWN, None, composer.work)
            found = self.read(losses)
        composer.work.count_reading(len(losses.outcomes))
        self.known[direction] = intersection(self.known[direction], found)
        return Attempt(found, losses, composer.work)

    def fine_bits(self, resolution: int) -> int:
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
            Attempts(terms, self.read, self.bits, dict(unknown))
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


def largest(each: Sequence[Enclosure]) -> Enclosure:
    return Enclosure(max(found.lower for found in each), max(found.upper for found in each))


def depth_of(chance: Fraction) -> int:
    """About how many bits below 1 it lies."""
    return -log2_size(chance)


def magnitude(number: Real) -> int:
    """About |log2| of a positive number: the bits that its size can cost."""
    with precision(64):
        return abs(binary_size(number.ball()))
