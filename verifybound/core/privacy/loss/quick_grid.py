"""The grids of grid.py with their layers in doubles. See "Layers" in proofs/certified-kernel.

The doubles follow, within a known factor, an exact computation that grid.py's argument covers.
So no mass is lost to rounding, and only what is discarded counts as lost.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from verifybound.core.privacy.loss.grid import Composer, Losses, exposed_mass, kept_mass
from verifybound.core.privacy.loss.joining import (
    CUTS_PER_DEVIATION,
    Factors,
    Grid,
    Joiner,
    Points,
    add_layer,
    level_for,
    usable_variance,
)
from verifybound.core.privacy.loss.layers import Layer
from verifybound.core.privacy.loss.weights import Weights
from verifybound.core.privacy.mechanisms.quick_gaussian import QuickLaw
from verifybound.core.privacy.pairs import Direction, Pair, Term
from verifybound.core.rigor.balls import arb
from verifybound.core.rigor.doubles import balls, intervals
from verifybound.runtime.compiled import kernel_level
from verifybound.runtime.compiled._certified import Cuts, DoubleLayer

# The kernel holds no mass below 2^-450.
MOST_MASS_BITS = 430

_WORK_OF_A_STEP, _WORK_OF_A_CUT = 12_000, 40
_WORK_OF_A_CALL = 1000
_PRODUCTS_PER_WORK = 80

_ZERO, _ONE = arb(0), arb(1)


@dataclass(frozen=True)
class _Grid(Grid[DoubleLayer]):
    """The exact masses sum to at least `kept`."""

    kept: arb


class QuickComposer(Joiner[DoubleLayer]):
    """`compose` raises OverflowError if doubles cannot hold the weights."""

    def __init__(self, terms: Sequence[Term], resolution: int, bits: int):
        super().__init__(terms, resolution, bits)
        self._exact = Composer(terms, resolution, bits)
        self._exact.work = self.work
        self._path = kernel_level()
        self._dropped = _ZERO

    def compose(self, direction: Direction) -> Losses:
        grid = self._join_all(self._terms, direction)
        finest, outcomes = min(grid.layers, default=0), []
        for level, layer in grid.layers.items():
            # (1 - u)^±n is within 2nu of 1 while nu <= 1/2.
            slack = arb(1, layer.roundings * arb(2) ** -52)
            outcomes += [
                (place << (level - finest), slack * mass, slack * tilted)
                for place, (mass, tilted) in enumerate(layer.weights(), layer.start)
                if mass
            ]
        exposed = exposed_mass(self._terms, direction)
        return Losses(outcomes, self._spacing(finest), 1 - _kept(grid), exposed)

    def one_step(self, pair: Pair, direction: Direction) -> _Grid:
        law = pair.quick_law(direction)
        grid = self._from_balls(law) if law and law.suits_a_grid else None
        if grid and 1 - grid.kept < arb(2) ** (3 - self._tail_bits):
            return grid
        exact = self._exact.one_step(pair, direction)
        layers = {level: self._in_doubles(layer) for level, layer in exact.layers.items()}
        return self._tidied(layers, exact.variance, kept_mass(exact.layers.values()))

    def _from_balls(self, law: QuickLaw) -> _Grid | None:
        landmarks = law.landmarks(CUTS_PER_DEVIATION * self._resolution, self._tail_bits)
        extent = max(map(abs, landmarks[:: len(landmarks) - 1].rough()))
        mean, rough_variance = law.moments()
        variance = usable_variance(arb(rough_variance), arb(extent))
        if not variance > 0:
            return None
        finest = level_for(variance)
        density = self._resolution * Fraction(2) ** -finest
        cuts = Cuts(landmarks * balls([density], landmarks), mean * density, finest, self._length)
        self.work.fixed += _WORK_OF_A_STEP
        self.work.linear += _WORK_OF_A_CUT * len(cuts)
        if len(cuts) < 2:
            return None
        growths = (cuts.places() * balls([1 / density], landmarks)).exp()
        low, high = growths[:-1], growths[1:]
        p, q = (tails[:-1] - tails[1:] for tails in law.above(growths))
        # Sending the mass `up` to the top keeps q = (p - up)/low + up/high.
        up = high * (p - low * q) / (high - low)
        down, ratio = p - up, q / p
        light, wide = 2.0 ** -self._bits_for(1), math.log(2) * density
        layers, kept = cuts.layers((down, down * ratio * low), (up, up * ratio * high), light, wide)
        (total,) = intervals(kept)
        return self._tidied(layers, variance, arb(total.low)) if total else None

    def _tidied(self, found: dict[int, DoubleLayer], variance: arb, kept: arb) -> _Grid:
        self._dropped, layers = _ZERO, dict[int, DoubleLayer]()
        for level, layer in found.items():
            add_layer(layers, level, self._rounded(layer, self._bits_for(1)))
        return _Grid(layers, 1, variance, _at_least(kept - 2 * self._dropped))

    def _join(self, first: Grid[DoubleLayer], second: Grid[DoubleLayer]) -> _Grid:
        """A dropped mass is at most twice its double, and may be missed on both sides."""
        self._dropped = _ZERO
        grid = super()._join(first, second)
        kept = _at_least(_kept(first) * _kept(second) - 4 * self._dropped)
        return _Grid(grid.layers, grid.steps, grid.variance, kept)

    def _rounded(self, layer: DoubleLayer, bits: int) -> DoubleLayer:
        found = layer.rounded(bits)
        self._dropped += found.dropped
        return found

    def _in_doubles(self, layer: Layer) -> DoubleLayer:
        masses, tilted = (_doubles(each, len(layer)) for each in (layer.masses, layer.tilted))
        return DoubleLayer(layer.start, masses, tilted, 3, self._path)

    def _stencil(self, points: Points) -> DoubleLayer:
        masses, tilted = ([_double(points[i][side]) for i in (-1, 0, 1)] for side in (0, 1))
        return DoubleLayer(-1, masses, tilted, 4, self._path).rounded(MOST_MASS_BITS)

    def _count_product(self, factors: Factors[DoubleLayer], product: DoubleLayer) -> None:
        self.work.fixed += 3 * _WORK_OF_A_CALL
        products = sum(len(x) * len(y) for x, y in factors if x and y)
        self.work.square += products // _PRODUCTS_PER_WORK

    def _count_halving(self, layer: DoubleLayer, bits: int) -> None:
        self.work.fixed += _WORK_OF_A_CALL // 2
        self.work.linear += len(layer) // 2


def _kept(grid: Grid[DoubleLayer]) -> arb:
    assert isinstance(grid, _Grid)
    return grid.kept


def _at_least(mass: arb) -> arb:
    return mass.lower() if mass > 0 else _ZERO


def _doubles(weights: Weights, length: int) -> list[float]:
    return [_truncated(int(weights.digits[i]), weights.exponent) for i in range(length)]


def _double(value: arb) -> float:
    if not (value > 0 and value.rel_accuracy_bits() >= 56):
        raise OverflowError("a weight is not known well enough")
    return _truncated(*map(int, value.mid().man_exp()))


def _truncated(digits: int, exponent: int) -> float:
    """The first 53 bits of digits·2^exponent, which are exact in any rounding mode."""
    excess = max(digits.bit_length() - 53, 0)
    if digits and not -900 < exponent + digits.bit_length() < 900:
        raise OverflowError("a weight is out of range")
    return math.ldexp(digits >> excess, exponent + excess)
