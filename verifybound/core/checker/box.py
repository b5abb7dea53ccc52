"""Boxes: a range with exact ends for each variable."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from verifybound.core.rigor.enclosure import End, exact_text
from verifybound.core.rigor.interval import Interval


@dataclass(frozen=True)
class Span:
    """Never empty. An infinite end is open, and an integer side's finite ends are closed."""

    low: End
    high: End
    low_open: bool = False
    high_open: bool = False
    integer: bool = False

    @staticmethod
    def of(low: End, high: End, low_open: bool, high_open: bool, integer: bool) -> "Span | None":
        """None if no number lies there."""
        if integer and isinstance(low, Fraction):
            low, low_open = Fraction(math.floor(low) + 1 if low_open else math.ceil(low)), False
        if integer and isinstance(high, Fraction):
            high = Fraction(math.ceil(high) - 1 if high_open else math.floor(high))
            high_open = False
        low_open, high_open = low_open or low == -math.inf, high_open or high == math.inf
        if low > high or (low == high and (low_open or high_open)):
            return None
        return Span(low, high, low_open, high_open, integer)

    @staticmethod
    def at(point: Fraction) -> "Span":
        return Span(point, point)

    def __str__(self) -> str:
        return exact_text(Fraction(self.low)) if self.is_point else self.bracketed

    def __hash__(self) -> int:
        return self._hash

    def __contains__(self, point: Fraction) -> bool:
        above = point > self.low if self.low_open else point >= self.low
        below = point < self.high if self.high_open else point <= self.high
        return above and below and (point.denominator == 1 or not self.integer)

    def __reduce__(self) -> tuple[object, ...]:
        # The cached interval holds flint's objects, which need not pickle.
        return Span, (self.low, self.high, self.low_open, self.high_open, self.integer)

    @cached_property
    def _hash(self) -> int:
        return hash((self.low, self.high))

    @property
    def bracketed(self) -> str:
        low, high = (
            str(e) if isinstance(e, float) else exact_text(e) for e in (self.low, self.high)
        )
        return f"{'int' * self.integer}{'[('[self.low_open]}{low},{high}{'])'[self.high_open]}"

    @property
    def ends(self) -> list[Fraction]:
        """Those that are finite."""
        return [end for end in (self.low, self.high) if not isinstance(end, float)]

    @cached_property
    def is_point(self) -> bool:
        return self.low == self.high

    @cached_property
    def interval(self) -> Interval:
        if self.is_point:
            return Interval.exactly(Fraction(self.low))
        return Interval.between(self.low, self.high, self.low_open, self.high_open)

    @property
    def interior(self) -> "Span":
        """All the reals strictly between the ends."""
        return replace(self, low_open=True, high_open=True, integer=False)

    def meet(self, other: "Span") -> "Span | None":
        low, low_open = max((self.low, self.low_open), (other.low, other.low_open))
        high, closed = min((self.high, not self.high_open), (other.high, not other.high_open))
        return Span.of(low, high, low_open, not closed, self.integer or other.integer)

    def split(self, point: Fraction, point_goes_left: bool) -> tuple["Span | None", "Span | None"]:
        """Two sides that together cover this one."""
        left = Span(-math.inf, point, True, not point_goes_left)
        right = Span(point, math.inf, point_goes_left, True)
        return self.meet(left), self.meet(right)


Box = Mapping[str, Span]


def intervals(box: Box) -> dict[str, Interval]:
    return {name: side.interval for name, side in box.items()}
