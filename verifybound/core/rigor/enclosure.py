"""Enclosures: pairs of exact rationals that contain a true value."""

import math
import re
import sys
from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction

DEFAULT_DIGITS = 17

# Past 2^±this, an end is rounded outward: its rational would be too long to print.
LARGEST_EXPONENT = 2**17
HUGE = Fraction(1 << LARGEST_EXPONENT)
TINY = 1 / HUGE

# A longer number is written with an exponent.
_PLAIN_DIGITS = 16
_LARGEST_FLOAT = Fraction(sys.float_info.max)
_FORMAT = re.compile(r"((?:.?[<>^])?(?:[1-9]\d*)?)(?:\.(\d+))?([efg%]?)")

# A float here is only ever an infinity.
End = Fraction | float


@dataclass(frozen=True)
class Enclosure:
    """An interval that contains a true value. Its ends are exact, or ±math.inf.

    >>> from fractions import Fraction
    >>> third = Enclosure(Fraction(1, 3), Fraction(1, 3))
    >>> f"{third:.3f}", third.upper_float
    ('[0.333, 0.334]', 0.33333333333333337)
    """

    lower: End
    upper: End

    def __post_init__(self) -> None:
        for end in (self.lower, self.upper):
            if isinstance(end, float) and not math.isinf(end):
                raise TypeError("the ends of an enclosure are exact: a float is not")
        if self.lower > self.upper:
            raise ArithmeticError("an enclosure's lower end is above its upper end")

    def __contains__(self, value: End) -> bool:
        return self.lower <= value <= self.upper

    def __str__(self) -> str:
        return self.text(12)

    def __repr__(self) -> str:
        return f"Enclosure({self})"

    def __format__(self, spec: str) -> str:
        """As for a float, with the types e, f, g and %, but the ends are rounded outward."""
        if not (parts := _FORMAT.fullmatch(spec)):
            raise ValueError(f"an enclosure takes a format such as .3f or .2e, not {spec!r}")
        layout, places, kind = parts.groups()
        if places is None and not kind:
            return format(str(self), layout)
        digits = 6 if places is None else int(places)
        lower = format_rounded(self.lower, digits, kind, ROUND_FLOOR)
        upper = format_rounded(self.upper, digits, kind, ROUND_CEILING)
        return format(lower if lower == upper else f"[{lower}, {upper}]", layout)

    def _repr_html_(self) -> str:
        return self.text(DEFAULT_DIGITS)

    @property
    def lower_float(self) -> float:
        """A float that is at most the true value."""
        return 0.0 - float_up(-self.lower)

    @property
    def upper_float(self) -> float:
        """A float that is at least the true value."""
        return float_up(self.upper)

    @property
    def is_finite(self) -> bool:
        return not isinstance(self.lower, float) and not isinstance(self.upper, float)

    @property
    def is_extreme(self) -> bool:
        """Whether the value is too large, or too close to zero, for its digits to be held."""
        return self.lower >= HUGE or self.upper <= -HUGE or -TINY <= self.lower < self.upper <= TINY

    @property
    def width(self) -> End:
        if self.lower == self.upper:
            return Fraction(0)
        return self.upper - self.lower if self.is_finite else math.inf

    def overlaps(self, other: "Enclosure") -> bool:
        return self.lower <= other.upper and other.lower <= self.upper

    def has_digits(self, digits: int) -> bool:
        """Whether the width is below a hundredth of a unit in that significant digit."""
        lower, upper = self.lower, self.upper
        if isinstance(lower, float) or isinstance(upper, float):
            return lower == upper
        low, high = lower.numerator * upper.denominator, upper.numerator * lower.denominator
        return bool((high - low) * 10 ** (digits + 2) <= min(abs(low), abs(high)))

    def text(self, digits: int) -> str:
        lower, upper = decimal_down(self.lower, digits), decimal_up(self.upper, digits)
        return lower if lower == upper else f"[{lower}, {upper}]"

    def to_json(self, digits: int = DEFAULT_DIGITS) -> dict[str, str]:
        return {"lower": decimal_down(self.lower, digits), "upper": decimal_up(self.upper, digits)}


def decimal_down(value: End, digits: int) -> str:
    """The largest decimal of that many significant digits that is at most `value`."""
    return _decimal(value, digits, ROUND_FLOOR)


def decimal_up(value: End, digits: int) -> str:
    """The least decimal of that many significant digits that is at least `value`."""
    return _decimal(value, digits, ROUND_CEILING)


def float_up(value: End) -> float:
    """The least float that is at least `value`, both in binary and as the decimal it prints as."""
    if isinstance(value, float):
        return value
    found = float(max(-_LARGEST_FLOAT, min(value, _LARGEST_FLOAT)))
    while found < math.inf and min(Fraction(found), Fraction(repr(found))) < value:
        found = math.nextafter(found, math.inf)
    return found


def format_rounded(value: End, places: int, kind: str, rounding: str) -> str:
    """`value` in the format .{places}{kind}, rounded by ROUND_FLOOR or ROUND_CEILING."""
    if isinstance(value, float) or kind in ("", "g"):
        return _decimal(value, max(places, 1), rounding)
    if kind == "e":
        mantissa, power = f"{Decimal(_decimal(value, places + 1, rounding)):.{places}e}".split("e")
        return f"{mantissa}e{int(power) if value else 0:+03d}"
    scaled = value * 10 ** (places + 2 * (kind == "%"))
    units = Decimal(math.floor(scaled) if rounding == ROUND_FLOOR else math.ceil(scaled))
    return f"{Decimal(f'{units}e-{places}'):f}" + "%" * (kind == "%")


def exact_text(value: Fraction) -> str:
    """Text that reads back as exactly `value`: a decimal if there is one, else a quotient."""
    numerator, denominator = value.numerator, value.denominator
    if denominator == 1 and abs(numerator) < 10**_PLAIN_DIGITS:
        return str(numerator)
    if pow(10, denominator.bit_length(), denominator):
        return f"{Decimal(numerator)}/{Decimal(denominator)}"
    return decimal_down(value, numerator.bit_length() + denominator.bit_length() + 1)


def _decimal(value: End, digits: int, rounding: str) -> str:
    if isinstance(value, float):
        if not math.isinf(value):
            raise TypeError("only exact numbers are rounded outward")
        return "inf" if value > 0 else "-inf"
    context = Context(prec=digits, rounding=rounding, Emax=MAX_EMAX, Emin=MIN_EMIN)
    quotient = context.divide(Decimal(value.numerator), Decimal(value.denominator))
    shortest = context.normalize(quotient)
    if -5 < shortest.adjusted() < _PLAIN_DIGITS:
        return format(shortest, "f")
    return format(shortest, "e").replace("e+", "e")
