"""The space in which a claim's hypotheses are met, as a lattice that a strategy can draw from."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from verifybound.core.checker.numbers import NumberLike, real_of
from verifybound.core.checker.point import compare
from verifybound.core.checker.problem import ranges_in
from verifybound.core.checker.values import helper_names, read_together, with_defaults
from verifybound.core.language.claim import Claim
from verifybound.core.language.comparison import Comparison
from verifybound.core.language.tree import Name
from verifybound.runtime.errors import InputError

STEPS = 10_000
MOST_DIGITS = 6

Draw = dict[str, NumberLike]

# How far an unbounded side is followed, and how close an open end at zero is approached.
_FAR = 1000.0
_NEAR = 1e-6
_ANCHOR_TRIES = 3000
_ANCHORS = 4


@dataclass(frozen=True)
class Dimension:
    """Steps 0 to STEPS of one variable. Floats only propose: `Space` checks each point exactly."""

    name: str
    low: float
    high: float
    integer: bool

    @property
    def logarithmic(self) -> bool:
        return self.low > 0 and self.high >= 50 * self.low

    @property
    def simplest(self) -> int:
        """The step to shrink toward: the one nearest to 0, or on a logarithmic scale to 1."""
        low, high = map(math.log if self.logarithmic else float, (self.low, self.high))
        return round(STEPS * min(max(-low / (high - low), 0), 1)) if low < high else 0

    def value(self, step: float, digits: int) -> int | float:
        share = step / STEPS
        if self.logarithmic:
            raw = scale = self.low ** (1 - share) * self.high**share
        else:
            raw, scale = self.low * (1 - share) + self.high * share, self.high - self.low
        short = round(raw, digits - 1 - math.floor(math.log10(scale or 1))) + 0.0
        inside = self.low if step <= 0 else self.high if step >= STEPS else short
        inside = min(max(inside, self.low), self.high)
        return round(inside) if self.integer else inside


class Space:
    def __init__(self, claim: Claim, ranges: Mapping[str, NumberLike]) -> None:
        given = with_defaults(claim, ranges)
        spans = ranges_in(given)
        self._fixed = {name: value for name, value in given.items() if name not in spans}
        claim.require_known(given.keys() - helper_names(self._fixed))
        declared = {name: variable.range for name, variable in claim.variables.items()}
        every = [*declared.items(), *spans.items()]
        bounds = [link for name, span in every for link in span.conditions(name)]
        self._conditions = (*bounds, *claim.conditions)
        whole = {name for name, span in every if span.integer}
        free = [name for name in {**declared, **spans} if name not in self._fixed]
        self.dimensions = [_dimension(name, self._conditions, name in whole) for name in free]
        # Short values recur, above all while a failure shrinks.
        self._meets = lru_cache(4096)(self._check)

    def point(self, steps: Sequence[float], digits: int) -> Draw | None:
        """The point at those steps, if it certainly meets the hypotheses."""
        pairs = zip(self.dimensions, steps, strict=True)
        point: Draw = {**{d.name: d.value(step, digits) for d, step in pairs}, **self._fixed}
        return point if self._meets(tuple(point[d.name] for d in self.dimensions)) else None

    def _check(self, free: tuple[NumberLike, ...]) -> bool:
        names = (dimension.name for dimension in self.dimensions)
        values = read_together({**dict(zip(names, free, strict=True)), **self._fixed})
        return all(compare(link, values).verdict == "holds" for link in self._conditions)

    def nearest(self, steps: Sequence[float], digits: int, anchor: int) -> Draw:
        """That point, or else one near the edge of the hypotheses, where bounds are tightest."""
        found = self.point(steps, digits)
        if found is not None:
            return found
        inside, found = self.anchors[anchor % len(self.anchors)]
        for _ in range(10):
            middle = [(a + b) / 2 for a, b in zip(inside, steps, strict=True)]
            closer = self.point(middle, max(digits, 3))
            if closer is None:
                steps = middle
            else:
                inside, found = middle, closer
        return dict(found)

    @cached_property
    def anchors(self) -> list[tuple[Sequence[float], Draw]]:
        """A few points that meet the hypotheses, the same in every run."""
        generator = random.Random(0)
        found: list[tuple[Sequence[float], Draw]] = []
        for _ in range(_ANCHOR_TRIES if self.dimensions else 1):
            # A little past each end, so that the ends themselves are tried.
            steps = [
                min(max(generator.uniform(-0.05, 1.05), 0), 1) * STEPS for _ in self.dimensions
            ]
            if (point := self.point(steps, MOST_DIGITS)) is not None:
                found.append((steps, point))
                if len(found) == _ANCHORS:
                    break
        if not found:
            raise InputError("found no point that meets the hypotheses: give narrower ranges")
        return found


def _dimension(name: str, conditions: Sequence[Comparison], integer: bool) -> Dimension:
    lows, highs = [(-math.inf, True)], [(math.inf, False)]
    for link in conditions:
        for side, other, below in ((link.lhs, link.rhs, "<"), (link.rhs, link.lhs, ">")):
            if side == Name(name) and not other.names and link.relation != "!=":
                end, closed = float(real_of(other, name)), "=" in link.relation
                if link.relation[0] in (below, "="):
                    highs.append((end, closed))
                if link.relation[0] != below:
                    lows.append((end, not closed))
    (low, low_open), (high, _) = max(lows), min(highs)
    if low == 0 and low_open:
        low = 1 if integer else high * _NEAR if high < math.inf else 1 / _FAR
    if high == math.inf:
        high = _FAR * max(abs(low), 1) if low > -math.inf else _FAR
    if low == -math.inf:
        low = -_FAR * max(abs(high), 1) if high != _FAR else -_FAR
    if not (low <= high and math.isfinite(high - low)):
        raise InputError(f"no float meets the range and the hypotheses of {name}")
    return Dimension(name, low, high, integer)
