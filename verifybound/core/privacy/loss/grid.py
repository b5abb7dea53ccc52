"""A run's privacy loss, rounded at random to a grid in a way that bounds δ from both sides.

A loss between two grid points is rounded to one of them, with the chances that keep E[e^-loss]
under P. Sums of rounded losses may be rounded again by the same rule. Call the result X.

Upper: P(X = x) and e^-x P(X = x) form a pair from which the true pair can be made by
post-processing, so its δ is at least the true δ. Composing keeps that, and adds the X's.
Lower: X is computed from the output, so X >= t is a test, and δ >= P(X >= t) - e^ε Q(X >= t).

An outcome that is discarded has loss +∞ for the upper bound, and fails every test. Which points
make up the grid affects only the width, so all sizes here are free choices.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from verifybound.core.privacy.loss.joining import (
    CUTS_PER_DEVIATION,
    Factors,
    Grid,
    Joiner,
    Points,
    add_layer,
    level_for,
    next_level,
    usable_variance,
)
from verifybound.core.privacy.loss.layers import Layer
from verifybound.core.privacy.loss.weights import Weights
from verifybound.core.privacy.pairs import Direction, Law, Pair, Term
from verifybound.core.rigor.balls import arb, floor_of, working_bits
from verifybound.runtime.deadline import check_deadline

_ONE, _HALF, _CHANCE = arb(1), arb(0.5), arb(0.5, 0.5)
_WORK_OF_A_CALL = 4000


@dataclass(frozen=True)
class Losses:
    """A whole run. An outcome has the loss place·spacing, a kept P-mass, and a tilted weight.

    The mass lies in its ball, and the tilted weight is a bound from above, as is `lost`: the
    P-mass that is not kept. That includes `exposed`, the chance of an infinite loss.
    `bits` is the precision to read it at.
    """

    outcomes: list[tuple[int, arb, arb]]
    spacing: arb
    lost: arb
    exposed: arb
    bits: int = field(default_factory=working_bits)


def exposed_mass(terms: Sequence[Term], direction: Direction) -> arb:
    chances = ((pair.exposure(direction), steps) for pair, steps in terms)
    return arb(1) - math.prod((1 - c.ball()) ** n for c, n in chances if c.rational != 0)


def kept_mass(layers: Iterable[Layer]) -> arb:
    masses = (layer.masses for layer in layers)
    return sum((each.digits(1) * arb(2) ** each.exponent for each in masses), arb(0))


class Composer(Joiner[Layer]):
    """With Arb's cells and exact integers: any parameters, and any number of bits."""

    def compose(self, direction: Direction) -> Losses:
        layers = self._join_all(self._terms, direction).layers
        finest, outcomes = min(layers, default=0), []
        for level, layer in layers.items():
            masses, tilted = layer.masses, layer.tilted
            unit, tilted_unit = arb(2) ** masses.exponent, arb(2) ** tilted.exponent
            shift = level - finest
            outcomes += [
                ((layer.start + i) << shift, digit * unit, tilted.digits[i] * tilted_unit)
                for i, digit in enumerate(masses.digits.coeffs())
                if digit
            ]
        lost, exposed = 1 - kept_mass(layers.values()), exposed_mass(self._terms, direction)
        return Losses(outcomes, self._spacing(finest), lost, exposed)

    def _stencil(self, points: Points) -> Layer:
        return _layer_of(points, self._bits_for(1))

    def _count_product(self, factors: Factors[Layer], product: Layer) -> None:
        self.work.linear += len(product) * product.masses.bits * len(factors)

    def _count_halving(self, layer: Layer, bits: int) -> None:
        self.work.linear += _WORK_OF_A_CALL + len(layer) * bits // 2

    def one_step(self, pair: Pair, direction: Direction) -> Grid[Layer]:
        law, tail_bits = pair.law(direction), self._tail_bits
        landmarks = law.landmarks(CUTS_PER_DEVIATION * self._resolution, tail_bits)
        mean, variance = law.moments()
        variance = usable_variance(variance, abs(landmarks[0]).max(abs(landmarks[-1])))
        finest = level_for(variance)
        spacing = self._spacing(finest)
        cuts = self._cuts(landmarks, mean, finest, law.lumpy)
        points: defaultdict[int, Points] = defaultdict(dict)
        for cut, mass, weight in _rounded_cells(law, sorted(cuts), spacing, arb(2) ** -tail_bits):
            layer, index = points[cuts[cut]], cut >> (cuts[cut] - finest)
            earlier = layer.get(index)
            layer[index] = (mass + earlier[0], weight + earlier[1]) if earlier else (mass, weight)
        each = law.effort * (2500 + working_bits() ** 2 // 64)
        self.work.linear += (len(cuts) + len(landmarks) // 4) * each
        bits, layers = self._bits_for(1), dict[int, Layer]()
        for level, found in points.items():
            add_layer(layers, level, _layer_of(found, bits).rounded(bits))
        return Grid(layers, 1, variance)

    def _cuts(self, landmarks: list[arb], mean: arb, finest: int, lumpy: bool) -> dict[int, int]:
        """Grid points near the landmarks, in units of the finest spacing, with their levels."""
        spacing = self._spacing(finest)
        centre, cuts = floor_of(mean / spacing + _HALF), {}
        for number, loss in enumerate(landmarks):
            place, level = floor_of(loss / spacing + _HALF), finest
            while abs(place - centre) >> (level - finest) >= self._length // 2:
                level = next_level(level)
            stride = 1 << (level - finest)
            # An atom needs a cut on each side of it, and may sit on a third.
            reach = 2 if number in (0, len(landmarks) - 1) else int(lumpy)
            for offset in range(-reach, reach + 1):
                cuts[((place + stride // 2) // stride + offset) * stride] = level
        return cuts


def _rounded_cells(
    law: Law, cuts: Iterable[int], spacing: arb, negligible: arb
) -> Iterator[tuple[int, arb, arb]]:
    """For each end x of each cell: the P-mass sent to it, and e^x times the Q-mass."""
    growths = ((cut, (cut * spacing).exp()) for cut in cuts)
    edges = ((cut, growth, *tails) for cut, growth in growths if (tails := law.above(growth)))
    for (left, low, p_left, q_left), (right, high, p_right, q_right) in pairwise(edges):
        check_deadline()
        p, q = p_left - p_right, q_left - q_right
        # Any cell may be discarded. A wide, light one would only swamp the tilted weights.
        if not (p > 0 and (q * high).is_finite()) or (p < negligible and high > 2 * low):
            continue
        # The chance u of going up solves (1 - u)/low + u/high = q/p, and lies in [0, 1].
        up = (_ONE - low * q / p) / (_ONE - low / high)
        up = up if up.is_finite() and up.rad() < _ONE else _CHANCE
        down = _ONE - up
        yield left, p * down, q * down * low
        yield right, p * up, q * up * high


def _layer_of(points: Points, bits: int) -> Layer:
    start = min(points)
    masses = Weights.of({index: mass for index, (mass, _) in points.items()}, start, bits, False)
    tilted = Weights.of({index: tilt for index, (_, tilt) in points.items()}, start, bits, True)
    return Layer(start, masses, tilted)
