"""Two mixtures of one noise: P moved up by random shifts, and Q moved down.

The noise is log-concave, so P/Q rises with the output, and the best tests are thresholds.
Reflecting the output swaps the two sides.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from verifybound.core.privacy.derived import derived
from verifybound.core.privacy.mechanisms.additive import Additive, Shifts, moved
from verifybound.core.privacy.pairs import Direction, Law, Pair, Tails, moments_of
from verifybound.core.rigor import elementary
from verifybound.core.rigor.balls import arb, floor_of, working_bits
from verifybound.core.rigor.interval import ZERO, Interval
from verifybound.core.rigor.real import Real

_MOST_ROOT_STEPS = 400
_ZERO, _ONE = arb(0), arb(1)

_Mixture = list[tuple[arb, arb]]


@dataclass(frozen=True)
class Shifted(Pair):
    """The noise and every chance are above 0."""

    noise: Additive
    ups: Shifts
    downs: Shifts

    @property
    def symmetric(self) -> bool:
        return self.ups == self.downs or len(self.ups) == len(self.downs) == 1

    @property
    def sizes(self) -> Sequence[Real]:
        return self.noise.noise_multiplier, self.involvement

    @property
    def involvement(self) -> Real:
        return derived(elementary.maximum, moved(self.ups), moved(self.downs))

    def _sides(self, direction: Direction) -> tuple[Shifts, Shifts]:
        return (self.ups, self.downs) if direction == "remove" else (self.downs, self.ups)

    def law(self, direction: Direction) -> Law:
        return _ShiftedLaw(self.noise, *self._sides(direction))

    def largest_loss(self, direction: Direction) -> Interval | None:
        """The loss far up, where each shift multiplies the density by a fixed factor."""
        ups, downs = self._sides(direction)
        if (slope := self.noise.largest_loss()) is not None:
            return _log_growth(ups, slope) - _log_growth(downs, -slope)
        if moved(ups).rational != 0 or moved(downs).rational == 1:
            return None
        return -elementary.log1p(-moved(downs).interval())

    def renyi(self, orders: Sequence[Interval], direction: Direction) -> list[Interval]:
        return [self.noise.divergence(order, *self._sides(direction)) for order in orders]


def _log_growth(shifts: Shifts, slope: Interval) -> Interval:
    if len(shifts) == 1:
        return shifts[0][0].interval() * slope
    parts = (chance.interval() * elementary.exp(size.interval() * slope) for size, chance in shifts)
    return elementary.log(sum(parts, ZERO))


class _ShiftedLaw(Law):
    def __init__(self, noise: Additive, ups: Shifts, downs: Shifts):
        self._shape = shape = noise.shape()
        self.lumpy, self.effort = shape.lattice, 2 + len(ups) + len(downs)
        self._p = [(size.ball() * shape.unit, chance.ball()) for size, chance in ups]
        self._q = [(-size.ball() * shape.unit, chance.ball()) for size, chance in downs]
        # A bounded loss is constant outside the shifts. Any other is followed far into the tails.
        self._is_flat = noise.largest_loss() is not None
        margin = _ZERO if self._is_flat else shape.scale * shape.reach(working_bits() + 8)
        low = min(centre.lower() for centre, _ in self._q) - margin
        high = max(centre.upper() for centre, _ in self._p) + margin
        self._low, self._high = low.lower(), high.upper()
        if shape.lattice:
            self._low, self._high = self._low.floor(), self._high.ceil()
        self._least, self._most = self._loss(self._low), self._loss(self._high)
        self._recent = [(self._high, self._most.mid()), (self._low, self._least.mid())]

    def _density(self, mixture: _Mixture, x: arb) -> arb:
        return sum((chance * self._shape.density(x - centre) for centre, chance in mixture), _ZERO)

    def _loss(self, x: arb) -> arb:
        return (self._density(self._p, x) / self._density(self._q, x)).log()

    def _tails(self, x: arb) -> tuple[arb, arb]:
        p, q = (
            sum((chance * self._shape.tail(x - centre) for centre, chance in mixture), _ZERO)
            for mixture in (self._p, self._q)
        )
        return p, q

    def above(self, growth: arb) -> Tails:
        loss = growth.log()
        if not self._least < loss < self._most:
            if not (loss < self._least or loss > self._most):
                return None
            limit, edge = (_ONE, self._low) if loss < self._least else (_ZERO, self._high)
            p, q = (limit, limit) if self._is_flat else self._tails(edge)
            # The threshold is somewhere past the edge. Above it, Q is less than P/growth.
            return p.union(limit), (q if limit else q.min(p / growth)).union(limit)
        root = self._root(loss.mid())
        if self._shape.lattice:
            below = root.floor()
            return self._tails(below) if self._loss(below) < loss < self._loss(below + 1) else None
        for slack in (12, 40, working_bits() // 2):
            radius = (abs(root) + self._shape.scale) * arb(2) ** (slack - working_bits())
            left, right = (root - radius).lower(), (root + radius).upper()
            if self._loss(left) < loss < self._loss(right):
                return self._tails(left.union(right))
        return None

    def _root(self, loss: arb) -> arb:
        """Only a proposal: secant steps from the last two points, kept within a bracket."""
        low, high, points = self._low, self._high, self._recent
        scale = self._shape.scale.mid()
        tolerance = 2**-24 if self._shape.lattice else scale * arb(2) ** (-working_bits() * 3 // 4)
        start, stride = points[-1], arb.pos_inf()
        for _ in range(_MOST_ROOT_STEPS):
            (before, was), (x, value) = points[-2:]
            guess = (x + (loss - value) * (x - before) / (value - was)).mid()
            if abs(guess - x) < tolerance or high - low < tolerance:
                x = guess if low <= guess <= high else x
                break
            if not (low < guess < high and abs(guess - x) < stride * 0.75):
                guess = ((low + high) / 2).mid()
            stride, value = abs(guess - x), self._loss(guess).mid()
            low, high = (guess, high) if value < loss else (low, guess)
            points = [points[-1], (guess, value)]
        self._recent = [start, points[-1]] if points[-1] is not start else points
        return x

    def _places(self, per_scale: int, bits: int) -> list[arb]:
        """Outputs at even steps, around each of P's parts that has weight."""
        scale, least = self._shape.scale.mid(), arb(2) ** -bits
        stride = (scale.min(self._high - self._low) / per_scale).mid()
        stride = stride.floor().max(_ONE) if self._shape.lattice else stride
        steps: set[int] = set()
        first, last = (floor_of(end / stride) for end in (self._low, self._high))
        for centre, chance in self._p:
            if not chance < least:
                depth = bits + min(math.ceil(float(chance.log().mid()) / math.log(2)), 0)
                reach = floor_of(scale * self._shape.reach(max(depth, 1)) / stride) + 2
                middle = floor_of(centre / stride)
                steps.update(range(max(middle - reach, first), min(middle + reach, last + 1) + 1))
        return [(stride * step).max(self._low).min(self._high).mid() for step in sorted(steps)]

    def landmarks(self, per_scale: int, bits: int) -> list[arb]:
        return [self._loss(x).mid() for x in self._places(per_scale, bits)]

    def moments(self) -> tuple[arb, arb]:
        places = self._places(2, 40)
        tails = [_ONE, *(self._tails(x)[0].mid() for x in places[:-1]), _ZERO]
        masses = (abs(more - less) for more, less in pairwise(tails))
        return moments_of([(m, self._loss(x).mid()) for m, x in zip(masses, places, strict=True)])
