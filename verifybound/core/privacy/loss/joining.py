"""Adds up the rounded losses of a run's steps, whatever arithmetic holds their layers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, TypeVar

from verifybound.core.privacy.loss.layers import Layer
from verifybound.core.privacy.loss.weights import binary_size
from verifybound.core.privacy.pairs import Direction, Pair, Term
from verifybound.core.rigor.balls import arb
from verifybound.runtime.compiled._certified import DoubleLayer
from verifybound.runtime.deadline import check_deadline

# A unit of resolution buys one grid point across a deviation of the loss, and these many points
# in a layer and cuts across a deviation of the noise.
POINTS_PER_LAYER = 24
CUTS_PER_DEVIATION = 2
# Each layer spans four times the last, so this bounds how many there are.
_MOST_DEVIATIONS = 2**26


L = TypeVar("L", Layer, DoubleLayer)
Factors = Sequence[tuple[L | None, L | None]]
# The mass and the tilted weight at each place.
Points = dict[int, tuple[arb, arb]]


@dataclass(frozen=True)
class Grid(Generic[L]):
    """The spacing doubles with each level: the bulk is held finely and far tails coarsely."""

    layers: dict[int, L]
    steps: int
    variance: arb


@dataclass
class Work:
    """A grid's cost in units of about 10 ns, by how it grows with the resolution.

    It is counted, so that budgets do not depend on the clock.
    """

    resolution: int
    fixed: int = 0
    linear: int = 0
    square: int = 0

    def count_reading(self, outcomes: int) -> None:
        self.linear += 400 * outcomes

    def at(self, resolution: int) -> int:
        finer = resolution / self.resolution
        return round(self.fixed + finer * (self.linear + finer * self.square))


class Joiner(ABC, Generic[L]):
    """Builds grids within one `precision` block. Errors fall as the resolution squared.

    About 2^-bits of mass is lost to rounding and to cut tails.
    """

    def __init__(self, terms: Sequence[Term], resolution: int, bits: int):
        self._terms = terms
        self._resolution = resolution
        self._length = POINTS_PER_LAYER * resolution
        self._bits = bits
        self._steps = sum(term.steps for term in terms)
        self._tail_bits = bits + self._steps.bit_length()
        self._stencils: dict[int, L] = {}
        self.work = Work(resolution)

    @abstractmethod
    def one_step(self, pair: Pair, direction: Direction) -> Grid[L]: ...

    @abstractmethod
    def _stencil(self, points: Points) -> L: ...

    @abstractmethod
    def _count_product(self, factors: Factors[L], product: L) -> None: ...

    @abstractmethod
    def _count_halving(self, layer: L, bits: int) -> None: ...

    def _rounded(self, layer: L, bits: int) -> L:
        return layer.rounded(bits)

    def _spacing(self, level: int) -> arb:
        return arb(2) ** level / self._resolution

    def _bits_for(self, steps: int) -> int:
        """What a block loses is lost again for each copy of it in the run."""
        return self._bits + (self._steps // steps * self._length).bit_length()

    def _join_all(self, terms: Sequence[Term], direction: Direction) -> Grid[L]:
        if len(terms) == 1:
            return self._repeat(self.one_step(terms[0].pair, direction), terms[0].steps)
        half = len(terms) // 2
        first, second = (self._join_all(part, direction) for part in (terms[:half], terms[half:]))
        return self._join(first, second)

    def _repeat(self, power: Grid[L], times: int) -> Grid[L]:
        total = None
        while True:
            times, odd = divmod(times, 2)
            if odd:
                total = power if total is None else self._join(total, power)
            if total is not None and not times:
                return total
            power = self._join(power, power)

    def _join(self, first: Grid[L], second: Grid[L]) -> Grid[L]:
        """Each pair of outcomes is added in the coarser of their two layers."""
        steps = first.steps + second.steps
        bits = self._bits_for(steps)
        levels = sorted(first.layers.keys() | second.layers.keys())
        below_first = self._finer(first.layers, levels, bits)
        below_second = below_first if second is first else self._finer(second.layers, levels, bits)
        layers: dict[int, L] = {}
        for level in levels:
            check_deadline()
            a, b = first.layers.get(level), second.layers.get(level)
            finer_a, finer_b = below_first.get(level), below_second.get(level)
            if second is first:
                factors = [(a, _sum(a, finer_a, finer_a))]
            else:
                factors = [(a, _sum(b, finer_b)), (finer_a, b)]
            if product := _sum(*(x.convolved(y) for x, y in factors if x and y)):
                self._count_product(factors, product)
                add_layer(layers, level, self._rounded(product, bits))
        variance = first.variance + second.variance
        return Grid(self._thinned(layers, level_for(variance), bits), steps, variance)

    def _finer(self, layers: dict[int, L], levels: Iterable[int], bits: int) -> dict[int, L]:
        """For each level, all the finer layers rounded to it."""
        found: dict[int, L] = {}
        for below, level in pairwise(levels):
            if finer := _sum(found.get(below), layers.get(below)):
                add_layer(found, level, self._coarsened(finer, below, level, bits))
        return found

    def _thinned(self, layers: dict[int, L], finest: int, bits: int) -> dict[int, L]:
        """No layer is left finer than `finest`, or too long: the excess moves to a coarser one."""
        done: dict[int, L] = {}
        while layers:
            layer = layers.pop(level := min(layers))
            if level < finest:
                add_layer(layers, finest, self._coarsened(layer, level, finest, bits))
                continue
            if (excess := len(layer) - self._length) > 0:
                first = min(max(layer.middle() - self._length // 2, 0), excess)
                stop, coarser = first + self._length, next_level(level)
                for tail in filter(None, (layer.part(0, first), layer.part(stop, len(layer)))):
                    add_layer(layers, coarser, self._coarsened(tail, level, coarser, bits))
                layer = layer.part(first, stop)
            add_layer(done, level, layer)
        return done

    def _coarsened(self, layer: L, level: int, coarser: int, bits: int) -> L:
        for each in range(level, coarser):
            if each not in self._stencils:
                self._stencils[each] = self._stencil(stencil_weights(self._spacing(each)))
            self._count_halving(layer, bits)
            layer = self._rounded(layer.halved(self._stencils[each]), bits)
        return layer


def stencil_weights(spacing: arb) -> Points:
    """An odd place goes down or up with down + up = 1 and down·e^h + up·e^-h = 1."""
    growth = spacing.exp()
    down, up = 1 / (1 + growth), 1 / (1 + 1 / growth)
    return {-1: (down, down / growth), 0: (arb(1), arb(1)), 1: (up, up * growth)}


def usable_variance(variance: arb, extent: arb) -> arb:
    """Raised, if need be, so that losses as large as `extent` take few layers."""
    if not (variance + extent).is_finite():
        raise OverflowError("rounding hides the size of a loss")
    return variance.max((extent / _MOST_DEVIATIONS) ** 2).mid()


def _sum(*layers: L | None) -> L | None:
    total: L | None = None
    for layer in filter(None, layers):
        total = total.plus(layer) if total else layer
    return total


def add_layer(layers: dict[int, L], level: int, layer: L) -> None:
    if total := _sum(layers.pop(level, None), layer):
        layers[level] = total


def level_for(variance: arb) -> int:
    return binary_size(variance.sqrt()) - 1


def next_level(level: int) -> int:
    """Tails use even levels, so that those of different stages line up."""
    return level + 2 - level % 2
