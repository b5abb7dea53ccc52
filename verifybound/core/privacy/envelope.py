"""Guarantees that bound only the Rényi divergence, and a pair that dominates what they allow."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

from verifybound.core.privacy import renyi
from verifybound.core.privacy.atoms import Finite, Outcome
from verifybound.core.privacy.pairs import Direction, Law, NoTheoremError, Pair, Term
from verifybound.core.rigor.balls import arb, ball, precision, working_bits
from verifybound.core.rigor.interval import Interval
from verifybound.core.rigor.real import Real

_BITS = 400


class RenyiBound(Pair):
    """Stands for every pair whose divergences are at most `renyi`. It has no law of its own."""

    symmetric = True

    def law(self, direction: Direction) -> Law:
        raise NoTheoremError("a bound on the Rényi divergence has no privacy-loss distribution")

    def largest_loss(self, direction: Direction) -> Interval | None:
        return None


@dataclass(frozen=True)
class Envelope(Finite):
    """The pair whose δ is piecewise linear in e^ε, through bounds at some ε >= 0.

    δ is convex in e^ε, so it stays under the chords. A bound in both directions also gives one
    at −ε, and δ is 1 at e^ε = 0. So this dominates both directions, and serves for both.
    """

    bounds: tuple[tuple[Fraction, Fraction], ...]

    @staticmethod
    def of(terms: Sequence[Term], points: Sequence[tuple[Fraction, Fraction]]) -> "Envelope":
        """`points` pair each ε with the order to convert from. Any choice is sound."""
        orders = sorted({order for _, order in points})
        most = dict(zip(orders, renyi.divergences_up(terms, orders), strict=True))
        bounds, least = [], Fraction(1)
        with precision(128):
            for epsilon, order in sorted(dict(points).items()):
                log = renyi.log_delta_up(order, most[order], Real.of(epsilon), classic=False)
                if epsilon >= 0 and (delta := Fraction(renyi.exp_up_to_one(log))) < least:
                    bounds.append((epsilon, least := delta))
        return Envelope(tuple(bounds))

    symmetric = True

    def exposure(self, direction: Direction) -> Real:
        return Real.of(self.bounds[-1][1] if self.bounds else 1)

    def _points(self) -> list[tuple[arb, arb]]:
        right = [(ball(epsilon).exp(), ball(delta)) for epsilon, delta in self.bounds]
        left = [(1 / growth, 1 - (1 - delta) / growth) for growth, delta in reversed(right)]
        return [(arb(0), arb(1)), *left, *right]

    @cached_property
    def _corners(self) -> list[int]:
        """The points at which the slope certainly rises, with the first and the last."""
        with precision(_BITS):
            points, kept = self._points(), [0]
            for place in range(1, len(points)):
                while len(kept) > 1:
                    before, corner = points[kept[-2]], points[kept[-1]]
                    steep, gentle = _fall(before, corner), _fall(corner, points[place])
                    if steep > gentle * (1 + arb(2) ** -64):
                        break
                    kept.pop()
                kept.append(place)
        return kept

    def outcomes(self) -> list[Outcome]:
        """At each corner, Q's mass is the change of slope."""
        with precision(working_bits() + _BITS):
            points = self._points()
            corners = [points[place] for place in self._corners]
            falls = [*(_fall(*chord) for chord in pairwise(corners)), arb(0)]
            masses = zip(corners[1:], (a - b for a, b in pairwise(falls)), strict=True)
            return [(growth * mass, mass) for (growth, _), mass in masses]


def _fall(left: tuple[arb, arb], right: tuple[arb, arb]) -> arb:
    return (left[1] - right[1]) / (right[0] - left[0])
