"""The outputs of two distributions, cut into cells with enclosed masses and ranges of P/Q.

A density's mass on a cell is its Taylor polynomial's integral, with Lagrange's remainder. Where it
is not smooth, its range times the width will do. Floats choose only which cell to halve next.
"""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import count, pairwise
from typing import NamedTuple

from verifybound.core.functions import laws
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.records import NoDerivativeError, UndefinedError
from verifybound.core.functions.series import Expansion
from verifybound.core.language import tree
from verifybound.core.language.tree import Node
from verifybound.core.rigor.balls import arb, arb_poly, ball, plus_minus
from verifybound.core.rigor.interval import NONNEGATIVE, Interval
from verifybound.runtime.errors import LimitError

_ZERO = arb(0)
_TERMS = 20
_MOST_CELLS = 6000
_FARTHEST_BITS = 100
# Masses are sought to this, and a cell that is lighter under both is left out.
_NEGLIGIBLE = 2.0**-76
_MOST_MISSED = 2.0**-60
# The range of the loss in a cell, as a share of its typical size.
_FINENESS = 0.03
# Not laws.OUTCOME, which an expectation or a divergence inside a density would capture.
_X = "@x"


class _Model(NamedTuple):
    """Both densities about a centre. The last coefficient holds the remainder at every point."""

    centre: Fraction
    p: arb_poly
    q: arb_poly


@dataclass(frozen=True)
class Cell:
    """From `low` to just below `high`.

    `ratios` are exact, positive and apart, with P/Q between them throughout the cell. `weight` is
    a guess at the larger mass.
    """

    low: Fraction
    high: Fraction
    p: arb
    q: arb
    weight: float
    ratios: tuple[arb, arb] | None = None
    model: _Model | None = None

    @property
    def doubt(self) -> float:
        """About how much mass is lost for want of accuracy."""
        masses = [mass for mass in (self.p, self.q) if not mass.is_zero()]
        if len(masses) == 2 and self.ratios is None:
            return self.weight
        return self.weight * sum(2.0 ** -min(max(m.rel_accuracy_bits(), 0), 500) for m in masses)


def cells_of(first: Node, second: Node) -> tuple[list[Cell], bool]:
    """Disjoint cells, and whether they are single outcomes that hold all of both distributions."""
    cells, is_complete = list[Cell](), True
    for is_discrete in (True, False):
        sides = [
            [p for p in laws.parts(law) if p.is_discrete == is_discrete] for law in (first, second)
        ]
        if any(sides):
            line = _Line(sides, is_discrete)
            found = line.cells()
            cells += found
            is_complete &= is_discrete and line.outcomes == len(found)
    return cells, is_complete


class _Line:
    """The real line or the whole numbers: a density on one puts no mass on the other's cells."""

    def __init__(self, sides: list[list[laws.Part]], is_discrete: bool):
        self._is_discrete, self._evaluator = is_discrete, Evaluator({})
        self._parts = [part for side in sides for part in side]
        self._sides, self._points = sides, dict[Fraction, list[Interval]]()
        self._constants: dict[Node, str] = {}
        everywhere = tree.MINUS_INFINITY, tree.INFINITY
        self._densities = [
            self._frozen(laws.density(s, everywhere)) if s else tree.ZERO for s in sides
        ]
        self._values = {name: self._evaluator.value(node) for node, name in self._constants.items()}
        first, last = laws.support(self._parts)
        low, high = self._near(first), self._near(tree.negate(last))
        high = high and -high
        is_finite = is_discrete and low is not None and high is not None
        # How many whole numbers the two can give, if that is known.
        self.outcomes = (
            high - low + 1 if is_finite and low is not None and high is not None else None
        )

    def _frozen(self, node: Node) -> Node:
        """With each sum or integral that only normalises replaced by a name for its value."""
        if laws.OUTCOME.name in node.names:
            return self._frozen(tree.substitute(node, {laws.OUTCOME.name: tree.Name(_X)}))
        if isinstance(node, tree.Binder) and not node.names:
            return tree.Name(self._constants.setdefault(node, f"@{len(self._constants)}"))
        if isinstance(node, tree.Call):
            return tree.Call(node.function, tuple(map(self._frozen, node.arguments)))
        return node

    def _near(self, node: Node) -> Fraction | None:
        end = self._evaluator.value(node).enclosure().lower
        return end if isinstance(end, Fraction) else None

    def _edges(self) -> list[Fraction]:
        marks = {self._near(node) for p in self._parts for node in (p.low, p.high, p.centre)}
        marked = sorted(mark for mark in marks if mark is not None)
        steps = [Fraction(2) ** k for k in range(0, _FARTHEST_BITS, 2)]
        edges = {*marked, *(marked[0] - x for x in steps), *(marked[-1] + x for x in steps)}
        return sorted({Fraction(math.ceil(edge)) for edge in edges} if self._is_discrete else edges)

    def cells(self) -> list[Cell]:
        """First until the masses are accurate, and then until the losses are."""
        found = self._halved([self._cell(*ends) for ends in pairwise(self._edges())], _by_doubt)
        if self._misses_mass(found):
            found = self._halved(found, _by_bound)
        found = self._halved(found, partial(_by_loss, _typical_loss(found)))
        return [cell for cell in found if cell.p.is_finite() and (cell.p > 0 or cell.q > 0)]

    def _misses_mass(self, cells: list[Cell]) -> bool:
        held = [cell for cell in cells if cell.p > 0 or cell.q > 0]
        totals = sum((c.p.mid() for c in held), _ZERO), sum((c.q.mid() for c in held), _ZERO)
        shares = (
            sum((self._evaluator.value(p.weight).ball() for p in side), _ZERO)
            for side in self._sides
        )
        return any(
            not share - total < _MOST_MISSED for share, total in zip(shares, totals, strict=True)
        )

    def _halved(self, cells: list[Cell], urgency: Callable[[Cell], float]) -> list[Cell]:
        """While any has an urgency above 1."""
        serial, least = count(), 1 if self._is_discrete else _NEGLIGIBLE**2

        def entry(cell: Cell) -> tuple[float, int, Cell]:
            return -urgency(cell) if cell.high - cell.low > least else 0, next(serial), cell

        heap = sorted(map(entry, cells))
        while len(heap) < _MOST_CELLS and heap[0][0] < -1:
            cell = heapq.heappop(heap)[2]
            middle = (cell.low + cell.high) / 2
            middle = Fraction(math.floor(middle)) if self._is_discrete else middle
            model = cell.model if cell.doubt < _NEGLIGIBLE else None
            for ends in ((cell.low, middle), (middle, cell.high)):
                heapq.heappush(heap, entry(_within(model, *ends) if model else self._cell(*ends)))
        return [cell for *_, cell in heap]

    def _at(self, x: Fraction) -> list[Interval]:
        if x not in self._points:
            evaluator = Evaluator({**self._values, _X: Interval.exactly(x)})
            self._points[x] = [_range(evaluator, density) for density in self._densities]
        return self._points[x]

    def _cell(self, low: Fraction, high: Fraction) -> Cell:
        width = high - low
        if self._is_discrete and width == 1:
            p, q = self._at(low)
            return _cell_of(low, high, p.ball(), q.ball(), p / q)
        inside = (low, high - 1) if self._is_discrete else (low, low + width / 2, high)
        heights = (values.ball() * ball(width) for x in inside for values in self._at(x))
        weight = max(min(float(h), 1.0) if h.is_finite() else 0.0 for h in heights)
        if self._is_discrete:
            return Cell(low, high, arb.nan(), arb.nan(), weight)
        # The ends have no mass.
        box = {**self._values, _X: Interval.between(low, high, low_open=True, high_open=True)}
        evaluator = Evaluator(box)
        p, q = (_range(evaluator, density) for density in self._densities)
        plain = _cell_of(low, high, p.ball() * ball(width), q.ball() * ball(width), p / q)
        plain = replace(plain, weight=min(weight, plain.weight))
        if plain.doubt < _NEGLIGIBLE and (plain.weight < _NEGLIGIBLE or not plain.ratios):
            return plain
        over = Expansion(box, _X, _TERMS + 1, evaluator)
        try:
            sides = (
                arb_poly([*over.middle.coefficients(density)[:-1], over.coefficients(density)[-1]])
                for density in self._densities
            )
            smooth = _within(_Model(low + width / 2, *sides), low, high)
        except NoDerivativeError:
            return plain
        return smooth if smooth.doubt <= plain.doubt or smooth.doubt < _NEGLIGIBLE else plain


def _range(evaluator: Evaluator, density: Node) -> Interval:
    try:
        return evaluator.value(density).meet(NONNEGATIVE) or NONNEGATIVE
    except (UndefinedError, LimitError):
        return NONNEGATIVE


def _within(model: _Model, low: Fraction, high: Fraction) -> Cell:
    """The last power is even, so the remainder's integral lies within that of its ball."""
    left, right = ball(low - model.centre), ball(high - model.centre)
    p, q = (whole(right) - whole(left) for whole in (model.p.integral(), model.q.integral()))
    middle, offset = (left + right) / 2, plus_minus((right - left) / 2)

    def values(polynomial: arb_poly) -> Interval:
        return Interval.around(
            polynomial(middle) + polynomial.derivative()(middle + offset) * offset
        )

    # P/Q less a value near it is (P − that·Q)/Q, whose top is small.
    near = (p / q).mid() if q > 0 else _ZERO
    ratio = Interval.around(near) + values(model.p - model.q * near) / values(model.q)
    return replace(_cell_of(low, high, p, q, ratio), model=model)


def _cell_of(low: Fraction, high: Fraction, p: arb, q: arb, ratio: Interval) -> Cell:
    weight = min(float(p.max(q).upper()), 1.0) if (p + q).is_finite() else 1.0
    if not (p > 0 and q > 0 and ratio.low > 0 and ratio.is_bounded):
        return Cell(low, high, p, q, weight)
    room = 1 + arb(2) ** -16
    ratios = (arb(ratio.low) / room).lower(), (arb(ratio.high) * room).upper()
    return Cell(low, high, p, q, weight, ratios)


def _by_doubt(cell: Cell) -> float:
    return cell.doubt / _NEGLIGIBLE


def _by_bound(cell: Cell) -> float:
    """Looks for a narrow peak that the guesses missed."""
    most = cell.p.max(cell.q)
    is_open = not (cell.p > 0 or cell.q > 0 or most < _NEGLIGIBLE)
    return max(_by_doubt(cell), 1 + 1 / (2 + float(abs(cell.low))) if is_open else 0)


def _by_loss(typical: float, cell: Cell) -> float:
    if cell.ratios is None or cell.weight < _NEGLIGIBLE:
        return _by_doubt(cell)
    low, high = (float(ratio.log()) for ratio in cell.ratios)
    allowed = _FINENESS * (typical + min(abs(low), abs(high)) / 4)
    return (high - low) / allowed / (1 + (math.log(cell.weight) / 25) ** 4)


def _typical_loss(cells: list[Cell]) -> float:
    """Roughly the deviation of the loss under P, and well above the room in each range."""
    points = [(float(c.p), float((c.p.mid() / c.q.mid()).log())) for c in cells if c.ratios]
    total = sum(mass for mass, _ in points) or 1
    mean = sum(mass * loss for mass, loss in points) / total
    return max(math.sqrt(sum(mass * (loss - mean) ** 2 for mass, loss in points) / total), 2e-3)
