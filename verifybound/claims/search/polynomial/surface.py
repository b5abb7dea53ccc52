"""Rational points on a polynomial equation that no variable can be solved for without a root."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from itertools import islice, product

from verifybound.claims.search.effort import spend
from verifybound.claims.search.points import Assignment
from verifybound.claims.search.polynomial.system import System
from verifybound.claims.search.situation import on_its_own
from verifybound.core.checker.box import Box, Span
from verifybound.core.checker.rules.calculus import signed
from verifybound.core.checker.rules.task import require
from verifybound.core.language import tree
from verifybound.core.language.tree import Name, Node
from verifybound.core.rigor.balls import fmpq, fmpq_poly, fraction, rational

_MOST_TRIED, _MOST_BASES = 4_000, 8
_HIGHEST_HEIGHT = 40


class Surface:
    """Where the formula is zero. Its points need not lie in the box, but mostly do."""

    def __init__(self, formula: Node, box: Box):
        system = System(on_its_own(formula, box))
        self.names = [node.name for node in system.nodes if isinstance(node, Name)]
        require(len(self.names) == len(system.nodes), "it is not a polynomial")
        self._system, self._polynomial = system, system.goal
        self._sides = [box[name] for name in self.names]

    def branches(self) -> tuple[str, list[Node]]:
        """A variable and, if its degree is 2, its two values as formulas in the others."""
        degrees = [int(degree) for degree in self._polynomial.degrees()]
        if 2 not in degrees:
            return self.names[0], []
        index = degrees.index(2)
        slope = self._polynomial.derivative(index)
        twice_a, b, c = (
            p.subs({index: 0}) for p in (slope.derivative(index), slope, self._polynomial)
        )
        written = self._system.tree
        root = tree.call("sqrt", written(b**2 - 2 * twice_a * c))
        each = (tree.add(written(-b), signed(sign, root)) for sign in (1, -1))
        return self.names[index], [tree.divide(top, written(twice_a)) for top in each]

    def points(self) -> Iterator[Assignment]:
        """With simple numbers for all but the last variable, and rational roots for that."""
        for start in islice(self._starts(), _MOST_TRIED):
            across = self._crossings([*start, fmpq(0)], [fmpq(0)] * len(start) + [fmpq(1)])
            yield from (point for point in across if point[self.names[-1]] in self._sides[-1])

    @cached_property
    def simple_points(self) -> list[Assignment]:
        return list(islice(self.points(), _MOST_BASES))

    def near(self, point: Assignment) -> Assignment | None:
        """A chord from one rational point of a quadric meets it in another, in any direction."""
        aim = [rational(point[name]) for name in self.names]

        def distance(other: Assignment) -> Fraction:
            return sum(((other[name] - point[name]) ** 2 for name in self.names), Fraction(0))

        if not self._polynomial(*aim):
            return point
        if self._polynomial.total_degree() > 2 or not self.simple_points:
            return None
        base = max(self.simple_points, key=distance)
        start = [rational(base[name]) for name in self.names]
        found = self._crossings(start, [end - x for x, end in zip(start, aim, strict=True)])
        return {**point, **min(found, key=distance, default=base)}

    def _crossings(self, start: list[fmpq], way: list[fmpq]) -> list[Assignment]:
        """The rational points on a line."""
        spend(20 + 5 * len(self._polynomial))
        line = [fmpq_poly([x, slope]) for x, slope in zip(start, way, strict=True)]
        along = fmpq_poly([])
        for powers, coefficient in self._polynomial.terms():
            along += math.prod(
                (x ** int(n) for x, n in zip(line, powers, strict=True)), start=coefficient
            )
        return [
            {name: fraction(x(root)) for name, x in zip(self.names, line, strict=True)}
            for root, _ in sorted(along.roots() if along else [])
        ]

    def _starts(self) -> Iterator[list[fmpq]]:
        """By height, with one denominator for all, as the points of a sphere have."""
        seen = set()
        for height in range(1, _HIGHEST_HEIGHT):
            for denominator in range(1, height + 1):
                each = (_numerators(side, denominator, height) for side in self._sides[:-1])
                for start in islice(product(*each), _MOST_TRIED // 8):
                    spend(1)
                    if math.gcd(denominator, *start) == 1 and (denominator, start) not in seen:
                        seen.add((denominator, start))
                        yield [fmpq(numerator, denominator) for numerator in start]


def _numerators(side: Span, denominator: int, count: int) -> list[int]:
    """Those within that many of the number in the range that is nearest to zero."""
    nearest = math.floor(min(max(side.low, 0), side.high) * denominator)
    each = (nearest + sign * step for step in range(count + 1) for sign in (1, -1))
    spend(4 * count)
    return [n for n in dict.fromkeys(each) if Fraction(n, denominator) in side]
