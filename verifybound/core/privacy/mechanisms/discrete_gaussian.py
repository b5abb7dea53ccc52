"""The discrete Gaussian: a whole number x with a chance proportional to exp(−x²/(2σ²))."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from verifybound.core.privacy.mechanisms.additive import Discrete, Shape, Shifts
from verifybound.core.privacy.mechanisms.gaussian import GaussianShape
from verifybound.core.privacy.mechanisms.normal_moments import normal_divergence
from verifybound.core.rigor.balls import arb, plus_minus, working_bits
from verifybound.core.rigor.interval import Interval

# From this σ up, tails come from the Euler-Maclaurin formula, and not term by term.
_SMOOTH = 64
_MOST_CORRECTIONS = 400


@dataclass(frozen=True)
class DiscreteGaussian(Discrete):
    """A whole sum with discrete Gaussian noise, of σ = `noise_multiplier` times `sensitivity`."""

    name = "discrete-gaussian"
    premise = (
        "Sums are whole numbers, and one record moves them by at most the sensitivity in all, "
        "as it does one count (Canonne, Kamath and Steinke 2020)."
    )
    cites = "Canonne et al. 2020"

    def shape(self) -> Shape:
        return _Shape(self.noise_multiplier, self.sensitivity)

    def largest_loss(self) -> None:
        return None

    def divergence(self, order: Interval, ups: Shifts, downs: Shifts) -> Interval:
        return normal_divergence(order, self.noise_multiplier, ups, downs, self.sensitivity)


class _Shape(GaussianShape):
    lattice = True

    def tail(self, x: arb) -> arb:
        return self._from(x + 1) / self._total if x >= 0 else 1 - self._from(-x) / self._total

    @cached_property
    def _total(self) -> arb:
        return 1 + 2 * self._from(arb(1))

    def _from(self, first: arb) -> arb:
        """The sum of the density from a whole number above 0 onward."""
        if not self.scale < _SMOOTH:
            return self._by_integral(first)
        place = int(first.unique_fmpz() or 0) if first < len(self._sums) else 0
        return self._sums[place] if place else self._by_terms(first)

    @cached_property
    def _sums(self) -> list[arb]:
        count = math.ceil(float(self.scale) * self.reach(working_bits())) + 2
        terms = (self.density(arb(x)) for x in reversed(range(count)))
        return [*accumulate(terms, initial=self._by_terms(arb(count)))][::-1]

    def _by_terms(self, first: arb) -> arb:
        """The ratio of one term to the last only falls, so a geometric series bounds the rest."""
        shrink = (-1 / (self.scale * self.scale)).exp()
        term, ratio = self.density(first), (-(first + 0.5) / (self.scale * self.scale)).exp()
        total, least = arb(0), term.mid() * arb(2) ** -working_bits()
        for _ in range(math.ceil(_SMOOTH * self.reach(working_bits()))):
            total, term, ratio = total + term, term * ratio, ratio * shrink
            if term < least:
                break
        return total + (term / (1 - ratio)).union(arb(0))

    def _by_integral(self, first: arb) -> arb:
        """The n-th derivative is (−1/σ)^n·He_n(z) times the density, at z = x/σ.

        After the correction of order n − 1, the remainder is at most 4/(2π)^n times the integral
        of the n-th derivative's size. There |He_n(z)| <= (z + √n)^n, which grows by no more than
        exp(n·t/(z + √n)) from z to z + t, and that gives a shifted Gaussian tail.
        """
        sigma, root = self.scale, (2 * arb.pi()).sqrt()
        z, density = first / sigma, self.density(first)
        total = sigma * root * super().tail(first) + density / 2
        even, odd, remainder = arb(1), z, arb.nan()
        for n in range(2, _MOST_CORRECTIONS, 2):
            total += arb.bernoulli(n) / arb.fac_ui(n) * odd * density / sigma ** (n - 1)
            size = z + arb(n).sqrt()
            # The integral of exp((n/size − z)t − t²/2) over t > 0 is below √(2π)·exp(n/2).
            bound = sigma * density * root * (size / (2 * arb.pi() * sigma)) ** n
            remainder = 4 * bound * arb(n / 2).exp()
            if remainder < total * arb(2) ** -working_bits() or not size < sigma:
                break
            even = z * odd - (n - 1) * even
            odd = z * even - n * odd
        return total + plus_minus(remainder) if z < sigma / 2 else self._by_terms(first)
