"""Bounds on a list of non-negative weights, in fixed point.

Products of integer polynomials are exact, so rounding happens only in `of` and `at`. Every
operation is monotone, so a bound on each input is a bound, the same way, on the output.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

from verifybound.core.rigor.balls import arb, floor_of, fmpz, fmpz_poly


@dataclass(slots=True)
class Weights:
    """Weight i is at most digits[i]·2^exponent if `upward`, and otherwise at least that."""

    digits: fmpz_poly
    exponent: int
    upward: bool

    @staticmethod
    def of(values: Mapping[int, arb], start: int, bits: int, upward: bool) -> "Weights":
        """From a finite ball around weight `index - start`, for each that is not zero."""
        exponent = binary_size(reduce(arb.max, map(arb.abs_upper, values.values()))) - bits
        scale, end = arb(2) ** -exponent, arb.upper if upward else arb.lower
        digits = [0] * (max(values) - start + 1)
        for index, value in values.items():
            digits[index - start] = max(floor_of(end(value * scale)), 0) + upward
        return Weights(fmpz_poly(digits), exponent, upward)

    def __len__(self) -> int:
        return int(self.digits.length())

    @property
    def bits(self) -> int:
        return int(self.digits.height_bits())

    def convolved(self, other: "Weights") -> "Weights":
        return Weights(self.digits * other.digits, self.exponent + other.exponent, self.upward)

    def plus(self, other: "Weights", offset: int) -> "Weights":
        """With `other` moved up by `offset` places."""
        exponent = max(self.exponent, other.exponent)
        digits = self.at(exponent).digits + other.at(exponent).digits.left_shift(offset)
        return Weights(digits, exponent, self.upward)

    def length_below(self, stop: int) -> int:
        return int(self.digits.truncate(stop).length())

    def part(self, first: int, stop: int) -> "Weights":
        return Weights(self.digits.truncate(stop).right_shift(first), self.exponent, self.upward)

    def every_other(self, first: int) -> "Weights":
        return Weights(fmpz_poly(self.digits.coeffs()[first::2]), self.exponent, self.upward)

    def at(self, exponent: int) -> "Weights":
        """Rounded to multiples of 2^exponent, unless it has them already."""
        if exponent <= self.exponent:
            return self
        digits = self.digits // (fmpz(1) << min(exponent - self.exponent, self.bits))
        if self.upward:
            digits += fmpz_poly([1] * len(self))
        return Weights(digits, exponent, self.upward)


def binary_size(value: arb) -> int:
    """An n with |value| < 2^n, for a finite ball."""
    mantissa, exponent = value.abs_upper().man_exp()
    return int(exponent + mantissa.bit_length())
