"""Intervals of real numbers with exact end points, each open or closed.

An end is a rational, or a ball of radius zero (which can be far too large or small for a
rational, or infinite). Rationals stay exact while they are short, so ties stay ties.
Rounding only ever moves an end outward, so an open end stays truthfully open.
"""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import reduce
from typing import Final

from verifybound.core.rigor.balls import arb, ctx, end_down, end_up, fmpq, fraction, rational
from verifybound.core.rigor.enclosure import Enclosure, End

Point = fmpq | arb

INFINITY = arb.pos_inf()
MINUS_INFINITY = arb.neg_inf()
_ZERO, _ONE, _BALL_OF_ZERO = fmpq(0), fmpq(1), arb(0)
_EXACT_FOR_EACH_BIT = 32


def longest_exact_bits() -> int:
    """A longer rational becomes a ball. It grows with the precision, as a tie may need it."""
    return _EXACT_FOR_EACH_BIT * ctx.prec


def down(value: Point) -> Point:
    """An exact point at or below everything in `value`."""
    if isinstance(value, fmpq):
        if value.height_bits() <= _EXACT_FOR_EACH_BIT * ctx.prec:
            return value
        value = arb(value)
    return value.lower() if value.is_finite() else MINUS_INFINITY


def up(value: Point) -> Point:
    """An exact point at or above everything in `value`."""
    if isinstance(value, fmpq):
        if value.height_bits() <= _EXACT_FOR_EACH_BIT * ctx.prec:
            return value
        value = arb(value)
    return value.upper() if value.is_finite() else INFINITY


def is_infinite(point: Point) -> bool:
    return isinstance(point, arb) and not point.is_finite()


def _negated(point: Point) -> Point:
    return -point if isinstance(point, fmpq) else point.neg(exact=True)


def _point(end: End) -> Point:
    if isinstance(end, float):
        return INFINITY if end > 0 else MINUS_INFINITY
    return rational(end)


def _exported(point: Point, outward: Callable[[arb], End]) -> End:
    if isinstance(point, fmpq):
        return fraction(point)
    return outward(point) if point.is_finite() else math.inf if point > 0 else -math.inf


class Interval:
    """A set that contains every value of a quantity. Its predicates are True only if certain."""

    __slots__ = ("_high_sign", "_low_sign", "high", "high_open", "low", "low_open")

    def __init__(self, low: Point, high: Point, low_open: bool = False, high_open: bool = False):
        self.low: Final = low
        self.high: Final = high
        self.low_open: Final = low_open
        self.high_open: Final = high_open
        # Nearly every operation asks for these, and flint's comparisons are slow.
        if isinstance(low, fmpq):
            self._low_sign = 0 if not low else 1 if low.p > 0 else -1
        else:
            self._low_sign = 1 if low > _BALL_OF_ZERO else 0 if low >= _BALL_OF_ZERO else -1
        if isinstance(high, fmpq):
            self._high_sign = 0 if not high else 1 if high.p > 0 else -1
        else:
            self._high_sign = -1 if high < _BALL_OF_ZERO else 0 if high <= _BALL_OF_ZERO else 1

    @staticmethod
    def exactly(value: Fraction | int) -> "Interval":
        point = rational(value)
        return Interval(point, point)

    @staticmethod
    def between(low: End, high: End, low_open: bool = False, high_open: bool = False) -> "Interval":
        return Interval(_point(low), _point(high), low_open, high_open)

    @staticmethod
    def around(value: Point) -> "Interval":
        return Interval(down(value), up(value))

    @staticmethod
    def joined(parts: Iterable["Interval"]) -> "Interval":
        return reduce(Interval.hull, parts)

    def __repr__(self) -> str:
        return f"{'[('[self.low_open]}{self.low}, {self.high}{'])'[self.high_open]}"

    @property
    def exact(self) -> fmpq | None:
        """The one rational in the interval, if it is a rational point."""
        low, high = self.low, self.high
        return low if isinstance(low, fmpq) and isinstance(high, fmpq) and low == high else None

    @property
    def integer(self) -> int | None:
        value = self.exact
        return int(value.p) if value is not None and value.q == 1 else None

    @property
    def is_bounded(self) -> bool:
        return not is_infinite(self.low) and not is_infinite(self.high)

    @property
    def is_nonnegative(self) -> bool:
        return self._low_sign >= 0

    @property
    def is_positive(self) -> bool:
        return self._low_sign > 0 or (self.low_open and self._low_sign == 0)

    @property
    def is_nonpositive(self) -> bool:
        return self._high_sign <= 0

    @property
    def is_negative(self) -> bool:
        return self._high_sign < 0 or (self.high_open and self._high_sign == 0)

    @property
    def is_zero(self) -> bool:
        return self._low_sign >= 0 >= self._high_sign

    @property
    def is_nonzero(self) -> bool:
        return self.is_positive or self.is_negative

    def is_within(self, other: "Interval") -> bool:
        return self._starts_within(other) and self._ends_within(other)

    def _starts_within(self, other: "Interval") -> bool:
        if self._low_sign > other._low_sign or is_infinite(other.low):
            return True
        if self._low_sign < other._low_sign:
            return False
        return self.low > other.low if other.low_open > self.low_open else self.low >= other.low

    def _ends_within(self, other: "Interval") -> bool:
        if self._high_sign < other._high_sign or is_infinite(other.high):
            return True
        if self._high_sign > other._high_sign:
            return False
        if other.high_open > self.high_open:
            return self.high < other.high
        return self.high <= other.high

    def meet(self, other: "Interval") -> "Interval | None":
        """A set that contains the intersection, or None if that is certainly empty."""
        first = self if self._starts_within(other) else other
        last = self if self._ends_within(other) else other
        if first.low >= last.high and (first.low_open or last.high_open or first.low > last.high):
            return None
        if first is last:
            return first
        return Interval(first.low, last.high, first.low_open, last.high_open)

    def narrowed(self, other: "Interval") -> "Interval":
        """The meet of two enclosures of one quantity."""
        both = self.meet(other)
        if both is None:
            raise ArithmeticError(f"two enclosures of one quantity are apart: {self}, {other}")
        return both

    def hull(self, other: "Interval") -> "Interval":
        first = other if self._starts_within(other) else self
        last = other if self._ends_within(other) else self
        low, low_open, high, high_open = first.low, first.low_open, last.high, last.high_open
        # A rational and a ball that are very close may have no certain order.
        if first is self and not other._starts_within(self):
            low, low_open = down(arb(self.low).min(arb(other.low))), False
        if last is self and not other._ends_within(self):
            high, high_open = up(arb(self.high).max(arb(other.high))), False
        return Interval(low, high, low_open, high_open)

    def ball(self) -> arb:
        """A ball that contains the interval. A wide one spills past the ends."""
        if self.low is self.high:
            return arb(self.low)
        return arb(self.low).union(arb(self.high)) if self.is_bounded else arb.nan()

    def width(self) -> arb:
        """Roughly, to steer a search."""
        return arb(self.high - self.low).mid() if self.is_bounded else INFINITY

    def ends(self) -> tuple[End, End]:
        """Exact numbers at or outside the ends."""
        return _exported(self.low, end_down), _exported(self.high, end_up)

    def enclosure(self) -> Enclosure:
        return Enclosure(*self.ends())

    def rational_ends(self) -> tuple[fmpq | None, fmpq | None]:
        """The same for flint, with None where there is no bound."""
        if isinstance(self.low, fmpq) and isinstance(self.high, fmpq):
            return self.low, self.high
        low, high = (None if isinstance(end, float) else rational(end) for end in self.ends())
        return low, high

    def __neg__(self) -> "Interval":
        return Interval(_negated(self.high), _negated(self.low), self.high_open, self.low_open)

    def __abs__(self) -> "Interval":
        if self.is_nonnegative:
            return self
        if self.is_nonpositive:
            return -self
        above, below = self._halves()
        return above.hull(-below)

    def __add__(self, other: "Interval") -> "Interval":
        # An infinite sum is not a finite ball, so `down` and `up` make it the right infinity.
        return Interval(
            down(self.low + other.low),
            up(self.high + other.high),
            self.low_open or other.low_open,
            self.high_open or other.high_open,
        )

    def __sub__(self, other: "Interval") -> "Interval":
        return Interval(
            down(self.low - other.high),
            up(self.high - other.low),
            self.low_open or other.high_open,
            self.high_open or other.low_open,
        )

    def __mul__(self, other: "Interval") -> "Interval":
        x, y = (self, other) if self._low_sign >= 0 else (other, self)
        if x._low_sign < 0:
            if x._high_sign <= 0 or y._high_sign <= 0:
                return -x * -y
            above, below = x._halves()
            return (above * y).hull(-below * -y)
        # From here on x ≥ 0, so each end of y is stretched by x.high, or shrunk by x.low.
        if x._high_sign <= 0 or y._low_sign >= 0 >= y._high_sign:
            return ZERO
        if y._low_sign < 0:
            low, low_open = down(x.high * y.low), x.high_open or y.low_open
        elif x._low_sign and y._low_sign:
            low, low_open = down(x.low * y.low), x.low_open or y.low_open
        else:
            low, low_open = _ZERO, x.is_positive and y.is_positive
        if y._high_sign > 0:
            high, high_open = up(x.high * y.high), x.high_open or y.high_open
        elif x._low_sign and y._high_sign:
            high, high_open = up(x.low * y.high), x.low_open or y.high_open
        else:
            high, high_open = _ZERO, x.is_positive and y.is_negative
        return Interval(low, high, low_open, high_open)

    def __truediv__(self, other: "Interval") -> "Interval":
        return self * other.reciprocal()

    def reciprocal(self) -> "Interval":
        """Contains 1/x for every x here but zero."""
        if self._low_sign < 0:
            return -(-self).reciprocal() if self._high_sign <= 0 else REALS
        if self._high_sign <= 0:
            return REALS
        high = up(_ONE / self.low) if self._low_sign else INFINITY
        if is_infinite(self.high):
            return Interval(_ZERO, high, True, self.low_open)
        return Interval(down(_ONE / self.high), high, self.high_open, self.low_open)

    def _halves(self) -> tuple["Interval", "Interval"]:
        """The parts above and below zero, of an interval with zero inside."""
        return (
            Interval(_ZERO, self.high, False, self.high_open),
            Interval(self.low, _ZERO, self.low_open, False),
        )


def at_most(bound: Interval) -> Interval:
    """The numbers that are no larger than some number in `bound`."""
    return Interval(MINUS_INFINITY, bound.high, False, bound.high_open)


ZERO = Interval.exactly(0)
ONE = Interval.exactly(1)
REALS = Interval(MINUS_INFINITY, INFINITY)
POSITIVE = Interval(_ZERO, INFINITY, low_open=True)
NONNEGATIVE = Interval(_ZERO, INFINITY)
UNIT = Interval(_ZERO, _ONE)
OPEN_UNIT = Interval(_ZERO, _ONE, True, True)
