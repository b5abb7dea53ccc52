"""Non-negative weights on the integers, held as fixed-point numbers rounded down."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass

from verifybound.rigor.balls import arb, fmpz, fmpz_poly

_ZERO = arb(0)


@dataclass(frozen=True)
class Weights:
    """Stands for true weights w(k) >= 0, of which it keeps all but a known amount.

    Invariant: kept(k) = digits[k - start] * unit is at most w(k) at every integer k, `kept`
    contains the sum of kept(k), and the sum of w(k) - kept(k) is at most `lost`'s upper end.
    Products of integer polynomials are exact, so the only errors are those moved into `lost`.
    """

    digits: fmpz_poly
    start: int
    unit: arb
    kept: arb
    lost: arb

    @staticmethod
    def of(values: Mapping[int, arb], bits: int) -> "Weights":
        """From a finite ball around each weight that is not zero."""
        total = sum(values.values(), _ZERO)
        if not values or total.is_zero():
            return Weights(fmpz_poly(), 0, arb(1), _ZERO, _ZERO)
        mantissa, exponent = total.abs_upper().man_exp()
        unit = arb(2) ** (exponent + mantissa.bit_length() - bits - len(values).bit_length())
        start = min(values)
        listed = [fmpz(0)] * (max(values) - start + 1)
        for index, value in values.items():
            scaled = (value / unit).lower()
            if scaled > 1:
                listed[index - start] = whole_part(scaled)
        digits = fmpz_poly(listed)
        kept = digits(1) * unit
        return Weights(digits, start, unit, kept, total - kept)

    def __len__(self) -> int:
        return int(self.digits.length())

    def convolved(self, other: "Weights") -> "Weights":
        lost = self.lost * (other.kept + other.lost) + self.kept * other.lost
        return Weights(
            self.digits * other.digits,
            self.start + other.start,
            self.unit * other.unit,
            self.kept * other.kept,
            lost,
        )

    def halved(self, down: arb, up: arb, bits: int) -> "Weights":
        """The weights v(k) = up * w(2k - 1) + w(2k) + down * w(2k + 1)."""
        stencil = Weights.of({-1: down, 0: arb(1), 1: up}, bits)
        spread, start = self.digits * stencil.digits, self.start + stencil.start
        digits = spread.right_shift(start % 2).deflate(2)
        unit = self.unit * stencil.unit
        # Lost weight at an even index is counted once, and at an odd one (down + up) times.
        lost = self.lost.abs_upper() * (down + up).max(arb(1)) + self.kept * stencil.lost
        return Weights(digits, (start + 1) // 2, unit, digits(1) * unit, lost)

    def rounded(self, bits: int) -> "Weights":
        """Shorter numbers, at a relative cost near 2^-bits. Tails that round to zero go."""
        excess = int(self.digits.height_bits()) - bits - len(self).bit_length()
        if excess <= 0:
            return self
        divisor = fmpz(1) << excess
        digits, unit = self.digits // divisor, self.unit * divisor
        zeros = bisect_left(
            range(digits.length()), True, key=lambda i: not digits.truncate(i + 1).is_zero()
        )
        digits = digits.right_shift(zeros)
        kept = digits(1) * unit
        return Weights(digits, self.start + zeros, unit, kept, self.lost + (self.kept - kept))

    def variance(self) -> arb:
        """Of the index under the kept weights."""
        total, slope = arb(self.digits(1)), self.digits.derivative()
        mean = slope(1) / total
        return slope.derivative()(1) / total + mean - mean * mean


def whole_part(point: arb) -> fmpz:
    """The floor of a finite ball of radius zero."""
    mantissa, exponent = point.man_exp()
    return mantissa << int(exponent) if exponent >= 0 else mantissa >> int(-exponent)
