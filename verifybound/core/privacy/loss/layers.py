"""The law of a rounded loss on one evenly spaced stretch of grid."""

from bisect import bisect_left
from dataclasses import dataclass

from verifybound.core.privacy.loss.weights import Weights


@dataclass(slots=True)
class Layer:
    """Place i is the outcome "the loss was rounded to x = (start + i)·h in this layer".

    `masses` bounds its P-mass from below, and `tilted` bounds e^x times its Q-mass from above.
    The tilt makes the two alike in shape, so that a large ε needs no more bits. Any places may
    be discarded from both at once: grid.py says what becomes of them.
    """

    start: int
    masses: Weights
    tilted: Weights

    def __len__(self) -> int:
        return len(self.masses)

    def convolved(self, other: "Layer") -> "Layer":
        """Independent runs: their losses add, and the tilt factors over the sum."""
        masses, tilted = self.masses.convolved(other.masses), self.tilted.convolved(other.tilted)
        return Layer(self.start + other.start, masses, tilted)

    def plus(self, other: "Layer") -> "Layer":
        """Disjoint sets of outcomes, at the same spacing."""
        if other.start < self.start:
            return other.plus(self)
        offset = other.start - self.start
        masses = self.masses.plus(other.masses, offset)
        return Layer(self.start, masses, self.tilted.plus(other.tilted, offset))

    def part(self, first: int, stop: int) -> "Layer":
        masses, tilted = self.masses.part(first, stop), self.tilted.part(first, stop)
        return Layer(self.start + first, masses, tilted)

    def halved(self, stencil: "Layer") -> "Layer":
        """At twice the spacing. The stencil is 1 at 0, and says at ±1 where odd places go."""
        spread = self.convolved(stencil)
        odd = spread.start % 2
        masses, tilted = spread.masses.every_other(odd), spread.tilted.every_other(odd)
        return Layer((spread.start + odd) // 2, masses, tilted)

    def rounded(self, bits: int) -> "Layer":
        """With masses in multiples of 2^-bits, and without the tails in which they vanish."""
        masses = self.masses.at(-bits)
        first = bisect_left(range(1, len(masses) + 1), 1, key=masses.length_below)
        kept = Layer(self.start, masses, self.tilted).part(first, len(masses))
        tilted = kept.tilted.at(kept.tilted.exponent + kept.tilted.bits - masses.bits - 1)
        return Layer(kept.start, kept.masses, tilted)

    def middle(self) -> int:
        """The mean place, by mass."""
        digits = self.masses.digits
        return int(digits.derivative()(1) // digits(1))
