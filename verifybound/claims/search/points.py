"""Short exact numbers inside a side: where to split it, and where to look."""

import math
from fractions import Fraction
from functools import lru_cache

from verifybound.core.checker.box import Box, Span
from verifybound.core.rigor.balls import arb, ball
from verifybound.core.rigor.enclosure import End

Assignment = dict[str, Fraction]

_LONGEST_SPLIT_BITS = 12_000


def log10(value: Fraction) -> float:
    """Of a positive number that may be beyond a float."""
    return math.log10(value.numerator) - math.log10(value.denominator)


def power_of_ten(exponent: float) -> Fraction:
    whole = math.floor(exponent)
    return Fraction(10) ** whole * Fraction(10 ** (exponent - whole))


def shortest_decimal(low: Fraction, high: Fraction) -> Fraction:
    """One with the fewest digits in [low, high], near the middle."""
    if low == high or low <= 0 <= high:
        return low if low == high else Fraction(0)
    unit = Fraction(10) ** (math.ceil(log10(high - low)) + 1)
    while not low <= (candidate := round((low + high) / 2 / unit) * unit) <= high:
        unit /= 10
    return candidate


def rounded(value: Fraction, digits: int) -> list[Fraction]:
    """Its neighbours with that many significant digits, the nearer first."""
    if not value:
        return [value]
    unit = Fraction(10) ** (math.floor(log10(abs(value))) + 1 - digits)
    both = {math.floor(value / unit) * unit, math.ceil(value / unit) * unit}
    return sorted(both, key=lambda candidate: (abs(candidate - value), candidate))


@lru_cache(maxsize=2**12)
def middle(side: Span) -> Fraction:
    """A short point of the side: halfway on a log scale if it is wide, and ever further out."""
    if side.is_point:
        return Fraction(side.low)
    found = _middle(side.low, side.high)
    if side.integer:
        return Fraction(max(min(math.floor(found), side.high - 1), side.low))
    return found


def can_split(side: Span) -> bool:
    lengths = (max(abs(end.numerator), end.denominator).bit_length() for end in side.ends)
    return not side.is_point and max(lengths, default=0) < _LONGEST_SPLIT_BITS


def ball_ends(side: Span) -> tuple[arb, arb]:
    low, high = (arb(end) if isinstance(end, float) else ball(end) for end in (side.low, side.high))
    return low, high


def centre(box: Box) -> Assignment:
    return {name: middle(side) for name, side in box.items()}


def _middle(low: End, high: End) -> Fraction:
    if low < 0 < high:
        return Fraction(0)
    if high <= 0:
        return -_middle(-high, -low)
    assert isinstance(low, Fraction)
    if isinstance(high, float):
        return Fraction(1) if low < 1 else _near(max(4 * low, low * low))
    if low == 0:
        return Fraction(1) if high > 4 else _near(high / 2 if high > 0.1 else high * high)
    if high > 4 * low:
        return _near(power_of_ten((log10(low) + log10(high)) / 2))
    # A tie at a point such as 1/3 can only be proved if the point becomes an end.
    width = high - low
    if width < 0.01:
        simple = ((low + high) / 2).limit_denominator(max(math.isqrt(int(1 / width) // 50), 1))
        if low < simple < high:
            return simple
    return about_halfway(low, high)


def about_halfway(low: Fraction, high: Fraction) -> Fraction:
    margin = (high - low) * 2 / 5
    return shortest_decimal(low + margin, high - margin)


def _near(value: Fraction) -> Fraction:
    return shortest_decimal(value * 3 / 4, value * 4 / 3)


def left_share(whole: Span, at: Fraction, root: Span) -> float:
    """The share of `whole` below `at`, on a scale that gives all of `root` a finite size."""
    low, cut, high = (_position(end, root) for end in (whole.low, at, whole.high))
    return float((cut - low) / (high - low)) if high > low else 0.5


def _position(value: End, root: Span) -> End:
    if not root.interval.is_bounded:
        if isinstance(value, float):
            return Fraction(1 if value > 0 else -1)
        return value / (1 + abs(value))
    if root.low > 0 and root.high > 100 * root.low:
        return log10(Fraction(value))
    return value
