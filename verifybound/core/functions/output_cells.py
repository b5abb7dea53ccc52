"""Cells of the outputs of two distributions, with enclosed masses and ranges of P/Q.

A density's mass on a cell is its Taylor polynomial's integral, with Lagrange's remainder. Where it
is not smooth, its range times the width will do. The caller chooses the cells.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from verifybound.core.functions import laws
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.exponents import gathered
from verifybound.core.functions.records import NoDerivativeError, UndefinedError
from verifybound.core.functions.series import Expansion
from verifybound.core.language import tree
from verifybound.core.language.tree import Node
from verifybound.core.rigor.balls import arb, arb_poly, fmpq, plus_minus
from verifybound.core.rigor.interval import NONNEGATIVE, Interval
from verifybound.runtime.errors import LimitError

# It is even, so the remainder's integral lies within that of its ball.
_LAST_POWER = 20
_ROOM = arb(1 + 2**-16)
# Not laws.OUTCOME, which an expectation or a divergence inside a density would capture.
_X = "@x"


class Cell(NamedTuple):
    """From `low` to just below `high`.

    `ratios` are exact, positive and apart, with P/Q between them throughout the cell.
    """

    low: fmpq
    high: fmpq
    p: arb
    q: arb
    ratios: tuple[arb, arb] | None = None


def _cell(low: fmpq, high: fmpq, p: arb, q: arb, ratio: Interval) -> Cell:
    if not (p > 0 and q > 0 and ratio.low > 0 and ratio.is_bounded):
        return Cell(low, high, p, q)
    return Cell(low, high, p, q, ((ratio.low / _ROOM).lower(), (ratio.high * _ROOM).upper()))


class Model:
    """Both densities about a cell's middle. The last coefficient holds the remainder throughout."""

    def __init__(self, low: fmpq, high: fmpq, p: arb_poly, q: arb_poly):
        self._low, self._high, self._centre = low, high, (low + high) / 2
        self._p, self._q, self._integrals = p, q, (p.integral(), q.integral())

    def cell(self, low: fmpq, high: fmpq) -> Cell:
        if not self._low <= low < high <= self._high:
            raise ValueError("a cell lies outside its model")
        left, right = arb(low - self._centre), arb(high - self._centre)
        p, q = (whole(right) - whole(left) for whole in self._integrals)
        middle, offset = (left + right) / 2, plus_minus((right - left) / 2)

        def values(polynomial: arb_poly) -> Interval:
            slope = polynomial.derivative()(middle + offset)
            return Interval.around(polynomial(middle) + slope * offset)

        # P/Q less a value near it is (P − that·Q)/Q, whose top is small.
        near = (p / q).mid() if q > 0 else arb(0)
        ratio = Interval.around(near) + values(self._p - self._q * near) / values(self._q)
        return _cell(low, high, p, q, ratio)


class Line:
    """The real line or the whole numbers: a density on one puts no mass on the other's cells."""

    def __init__(self, pair: tuple[Node, Node], is_discrete: bool):
        self.is_discrete = is_discrete
        self.sides = [[p for p in laws.parts(law) if p.is_discrete == is_discrete] for law in pair]
        self._constants: dict[Node, str] = {}
        everywhere, outcome = (
            (tree.MINUS_INFINITY, tree.INFINITY),
            {laws.OUTCOME.name: tree.Name(_X)},
        )
        densities = (laws.density(side, everywhere) for side in self.sides)
        frozen = [self._frozen(tree.substitute(each, outcome)) for each in densities]
        self._values = {name: Evaluator({}).value(node) for node, name in self._constants.items()}
        self._densities = [gathered(each, _X, Evaluator(self._values)) for each in frozen]

    def _frozen(self, node: Node) -> Node:
        """With each constant part, such as a normalising integral, as a name for its value."""
        if node.depth and not node.names:
            return tree.Name(self._constants.setdefault(node, f"@{len(self._constants)}"))
        if isinstance(node, tree.Call):
            return tree.Call(node.function, tuple(map(self._frozen, node.arguments)))
        return node

    def densities(self, outcomes: Interval) -> list[Interval]:
        evaluator = Evaluator({**self._values, _X: outcomes})
        return [_range(evaluator, density) for density in self._densities]

    def cell(self, low: fmpq, high: fmpq) -> Cell:
        """By the densities' ranges. Among the whole numbers, only a single one has known masses."""
        if self.is_discrete and (high - low != 1 or low.q != 1):
            return Cell(low, high, arb.nan(), arb.nan())
        # On the real line the ends have no mass.
        inside = Interval(low, low) if self.is_discrete else Interval(low, high, True, True)
        p, q = self.densities(inside)
        return _cell(low, high, p.ball() * (high - low), q.ball() * (high - low), p / q)

    def model(self, low: fmpq, high: fmpq) -> Model | None:
        """Where both densities are smooth."""
        over = Expansion({**self._values, _X: Interval(low, high, True, True)}, _X, _LAST_POWER + 1)
        try:
            p, q = (
                arb_poly([*over.middle.coefficients(density)[:-1], over.coefficients(density)[-1]])
                for density in self._densities
            )
        except NoDerivativeError:
            return None
        return None if self.is_discrete else Model(low, high, p, q)

    def is_filled_by(self, cells: list[Cell]) -> bool:
        """Whether those disjoint cells, each with mass, are all the outcomes there can be."""
        first, last = map(Evaluator({}).value, laws.support(self.sides[0] + self.sides[1]))
        return self.is_discrete and (last - first).high < len(cells)


def _range(evaluator: Evaluator, density: Node) -> Interval:
    try:
        return evaluator.value(density).meet(NONNEGATIVE) or NONNEGATIVE
    except (UndefinedError, LimitError):
        return NONNEGATIVE


# Chooses cells from those that a line and its models give.
Cutter = Callable[[Line], list[Cell]]


def cells_of(pair: tuple[Node, Node], cut: Cutter) -> tuple[list[Cell], bool]:
    """Disjoint cells, and whether they are single outcomes that hold all of both distributions."""
    cells, is_complete = list[Cell](), True
    for line in (Line(pair, is_discrete=True), Line(pair, is_discrete=False)):
        if any(line.sides):
            found = [
                cell for cell in cut(line) if cell.p.is_finite() and (cell.p > 0 or cell.q > 0)
            ]
            ends = [end for cell in found for end in (cell.low, cell.high)]
            if any(later < end for end, later in pairwise(ends)):
                raise ValueError("the cells overlap, or are out of order")
            cells += found
            is_complete &= line.is_filled_by(found)
    return cells, is_complete
