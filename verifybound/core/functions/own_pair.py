"""A user's own mechanism, as a pair of distributions in the formula language.

The outputs are cut into cells. Each cell, taken whole, is a post-processing, which gives the
attained pair. Split in two at the ends of its range of P/Q, it gives the dominating one. Whatever
the cells miss is taken to give the record away. So any cells are sound.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache

from verifybound.core.functions import laws
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.output_cells import Cell, Cutter, Line, cells_of
from verifybound.core.functions.records import UndefinedError
from verifybound.core.language.parser import parse_distribution, parse_formula
from verifybound.core.language.printer import formula_text
from verifybound.core.language.tree import Node
from verifybound.core.privacy.atoms import Finite, Outcome
from verifybound.core.privacy.pairs import NEVER, Direction
from verifybound.core.privacy.tree import Bounds, Event, Relation
from verifybound.core.rigor.balls import arb, enclose, floor_of, precision
from verifybound.core.rigor.interval import NONNEGATIVE, Interval
from verifybound.core.rigor.real import Real
from verifybound.runtime.errors import InputError, quoted

_BITS = 160
_SURE_BITS = 16
_UNIT_BITS = 1024
_ZERO, _UNITS = arb(0), arb(1 << _UNIT_BITS)


@dataclass(frozen=True)
class GivenPair(Event):
    """Two distributions. A subclass says where to `cut` their outputs."""

    name = "pair"
    assumes = "the given pair is the mechanism's worst"
    premise = (
        "Each given pair of distributions is the output on some neighbours, and dominates the "
        "outputs on all the others."
    )
    with_record: str
    without_record: str

    def __str__(self) -> str:
        return f"{self.with_record} against {self.without_record}"

    @property
    def laws(self) -> tuple[Node, Node]:
        return _law(self.with_record), _law(self.without_record)

    @staticmethod
    @abstractmethod
    def cut(line: Line) -> list[Cell]: ...

    def bounds(self, relation: Relation) -> Bounds:
        # Replacing has no direction, so steps could face opposite ways.
        relation.require(self, "add-remove", "zero-out", groups=False)
        return _bounds(self.laws, self.cut)


@lru_cache(maxsize=64)
def _law(text: str) -> Node:
    law = parse_distribution(text)
    if law.names:
        raise InputError(f"{quoted(text)} must be one distribution, with no variables")
    evaluator = Evaluator({})
    try:
        with precision(_BITS):
            laws.require_valid(law, evaluator)
    except UndefinedError as error:
        raise InputError(str(error)) from error
    if not evaluator.total:
        raise InputError(f"{quoted(text)} cannot be shown to be a distribution")
    return law


@lru_cache(maxsize=16)
def _bounds(pair: tuple[Node, Node], cut: Cutter) -> Bounds:
    if pair[0] == pair[1]:
        return Bounds((), ())
    with precision(_BITS):
        cells, is_complete = cells_of(pair, cut)
        if is_complete and all(cell.p > 0 and cell.q > 0 for cell in cells):
            return Bounds.tight(_Table(tuple((cell.p, cell.q) for cell in cells), (NEVER, NEVER)))
        return Bounds.between(_split(cells, pair), _whole(cells))


@dataclass(frozen=True, eq=False)
class _Table(Finite):
    rows: tuple[Outcome, ...] = field(repr=False)
    exposures: tuple[Real, Real]
    # If it only dominates these two, their own divergence is a smaller bound than its infinite one.
    of: tuple[Node, Node] | None = None

    def outcomes(self) -> Sequence[Outcome]:
        return self.rows

    def exposure(self, direction: Direction) -> Real:
        return self.exposures[direction == "add"]

    def renyi(self, orders: Sequence[Interval], direction: Direction) -> list[Interval | None]:
        if self.of is None:
            return super().renyi(orders, direction)
        sides = self.of if direction == "remove" else self.of[::-1]
        return [_divergence(order, *sides) for order in orders]


def _divergence(order: Interval, first: Node, second: Node) -> Interval | None:
    formula = parse_formula(f"renyi(a, {formula_text(first)}, {formula_text(second)})")
    found = Evaluator({"a": order}).if_total(formula)
    return found and found.narrowed(NONNEGATIVE)


def _split(cells: Sequence[Cell], of: tuple[Node, Node]) -> _Table:
    """Q's mass goes to the two ends of the range so that P's is kept. Both are rounded down."""
    rows = []
    for cell in cells:
        if cell.ratios is None:
            continue
        low, high = cell.ratios
        up = (cell.p - low * cell.q) / (high - low)
        shares = ((low, (cell.q - up).lower()), (high, up.lower()))
        rows += [(_units(ratio * share), _units(share)) for ratio, share in shares if share > 0]
    # In whole units, so that each side sums to exactly 1: a grid takes what it keeps from 1.
    rows, whole = [row for row in rows if min(row) > 0], 1 << _UNIT_BITS
    remove, add = (Real.of(1 - Fraction(sum(row[i] for row in rows), whole)) for i in (0, 1))
    return _Table(tuple((arb(p) / whole, arb(q) / whole) for p, q in rows), (remove, add), of)


def _units(mass: arb) -> int:
    return floor_of((mass * _UNITS).lower())


def _whole(cells: Sequence[Cell]) -> _Table:
    """The heaviest cell takes in all that the others leave, so that nothing is dropped."""
    rows = [(cell.p, cell.q) for cell in cells if cell.ratios]
    rows = [row for row in rows if min(mass.rel_accuracy_bits() for mass in row) > _SURE_BITS]
    rows.sort(key=lambda row: row[0].min(row[1]).mid())
    alone = (
        sum((cell.p for cell in cells if cell.q.is_zero()), _ZERO),
        sum((cell.q for cell in cells if cell.p.is_zero()), _ZERO),
    )
    remove, add = (Real.of(Fraction(max(enclose(mass).lower, 0))) for mass in alone)
    p, q = (
        1 - exposed.ball() - sum((row[side] for row in rows[:-1]), _ZERO)
        for side, exposed in enumerate((remove, add))
    )
    # Rounding may hide its masses, but it is no lighter than it was.
    last = [(p.max(rows[-1][0]), q.max(rows[-1][1]))] if rows else [(p, q)] * (p > 0 and q > 0)
    return _Table((*rows[:-1], *last), (remove, add))
