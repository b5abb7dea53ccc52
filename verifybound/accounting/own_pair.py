"""Where to cut the outputs of a user's own pair of distributions. Any cells are sound."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from heapq import heappop, heappush
from itertools import count, pairwise
from typing import NamedTuple

from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.output_cells import Cell, Line, Model
from verifybound.core.functions.own_pair import GivenPair
from verifybound.core.rigor.balls import arb, fmpq
from verifybound.core.rigor.interval import Interval

_MOST_CELLS = 6000
_FARTHEST_BITS = 100
# Masses are sought to this, and a cell that is lighter under both is left out.
_NEGLIGIBLE = 2.0**-76
_NARROWEST = fmpq(1, 2**152)
_MOST_MISSED = 2.0**-60
# The range of the loss in a cell, as a share of its typical size.
_FINENESS = 0.028


@dataclass(frozen=True)
class DistributionPair(GivenPair):
    """A mechanism's output with the record and without it, on its worst neighbours."""

    @staticmethod
    def cut(line: Line) -> list[Cell]:
        """First until the masses are accurate, and then until the losses are."""
        cutter = _Cutter(line)
        found = cutter.halved([cutter.piece(*ends) for ends in pairwise(_edges(line))], _by_doubt)
        if _misses_mass(line, [piece.cell for piece in found]):
            found = cutter.halved(found, _by_bound)
        found = cutter.halved(found, partial(_by_loss, _typical_loss([x.cell for x in found])))
        return sorted((piece.cell for piece in found), key=lambda cell: cell.low)


class _Piece(NamedTuple):
    """`weight` is a guess at the larger mass, and `error` at the masses' own uncertainty."""

    cell: Cell
    weight: float
    error: float
    model: Model | None

    @property
    def doubt(self) -> float:
        """About how much mass is lost: all of it, if both have some and their ratio is unknown."""
        is_known = self.cell.ratios or self.cell.p.is_zero() or self.cell.q.is_zero()
        return self.error if is_known else self.weight


def _piece(cell: Cell, model: Model | None = None, guess: float = 1.0) -> _Piece:
    most = cell.p.max(cell.q)
    weight = min(float(most.upper()), guess) if most.is_finite() else guess
    masses = [mass for mass in (cell.p, cell.q) if not mass.is_zero()]
    vagueness = sum([2.0 ** -min(max(mass.rel_accuracy_bits(), 0), 500) for mass in masses])
    return _Piece(cell, weight, weight * vagueness, model)


class _Cutter:
    def __init__(self, line: Line):
        self._line = line
        self._at = cache(lambda x: line.densities(Interval(x, x)))

    def piece(self, low: fmpq, high: fmpq) -> _Piece:
        line, width = self._line, high - low
        plain = _piece(line.cell(low, high))
        if 2 * plain.weight < _NEGLIGIBLE or (line.is_discrete and width == 1):
            return plain
        inside = (low, high - 1) if line.is_discrete else (low, low + width / 2, high)
        heights = (values.ball() * width for x in inside for values in self._at(x))
        guess = max(min(float(h), 1.0) if h.is_finite() else 0.0 for h in heights)
        plain = _piece(plain.cell, guess=guess)
        is_settled = (plain.weight if plain.cell.ratios else plain.doubt) < _NEGLIGIBLE
        if line.is_discrete or is_settled or not (model := line.model(low, high)):
            return plain
        smooth = _piece(model.cell(low, high), model)
        return smooth if smooth.doubt <= plain.doubt or smooth.error < _NEGLIGIBLE else plain

    def halved(self, pieces: list[_Piece], urgency: Callable[[_Piece], float]) -> list[_Piece]:
        """While any has an urgency above 1."""
        serial, least = count(), 1 if self._line.is_discrete else _NARROWEST

        def entry(piece: _Piece) -> tuple[float, int, _Piece]:
            is_wide = piece.cell.high - piece.cell.low > least
            return -urgency(piece) if is_wide else 0, next(serial), piece

        heap = sorted(map(entry, pieces))
        while len(heap) < _MOST_CELLS and heap[0][0] < -1:
            cell, _, error, model = heappop(heap)[2]
            middle = (cell.low + cell.high) / 2
            middle = fmpq(middle.floor()) if self._line.is_discrete else middle
            for ends in ((cell.low, middle), (middle, cell.high)):
                if model and error < _NEGLIGIBLE:
                    heappush(heap, entry(_piece(model.cell(*ends), model)))
                else:
                    heappush(heap, entry(self.piece(*ends)))
        return [piece for *_, piece in heap]


def _edges(line: Line) -> list[fmpq]:
    nodes = (x for side in line.sides for p in side for x in (p.low, p.high, p.centre))
    marks = (Evaluator({}).value(node).rational_ends()[0] for node in nodes)
    marked = sorted(mark for mark in marks if mark is not None)
    steps = [2**k for k in range(0, _FARTHEST_BITS, 2)]
    edges = {*marked, *(marked[0] - x for x in steps), *(marked[-1] + x for x in steps)}
    return sorted({fmpq(edge.ceil()) for edge in edges} if line.is_discrete else edges)


def _misses_mass(line: Line, cells: list[Cell]) -> bool:
    held = [cell for cell in cells if cell.p > 0 or cell.q > 0]
    totals = sum(cell.p.mid() for cell in held), sum(cell.q.mid() for cell in held)
    shares = (
        sum((Evaluator({}).value(part.weight).ball() for part in side), arb(0))
        for side in line.sides
    )
    return not all(a - b < _MOST_MISSED for a, b in zip(shares, totals, strict=True))


def _by_doubt(piece: _Piece) -> float:
    return piece.doubt / _NEGLIGIBLE


def _by_bound(piece: _Piece) -> float:
    """Looks for a narrow peak that the guesses missed."""
    low, _, p, q, _ = piece.cell
    is_open = not (p > 0 or q > 0 or p.max(q) < _NEGLIGIBLE)
    return max(_by_doubt(piece), 1 + 1 / (2 + float(abs(low))) if is_open else 0)


def _by_loss(typical: float, piece: _Piece) -> float:
    if piece.cell.ratios is None or piece.weight < _NEGLIGIBLE:
        return _by_doubt(piece)
    low, high = (float(ratio.log()) for ratio in piece.cell.ratios)
    allowed = _FINENESS * (typical + min(abs(low), abs(high)) / 4)
    return (high - low) / allowed / (1 + (math.log(piece.weight) / 25) ** 4)


def _typical_loss(cells: list[Cell]) -> float:
    """Roughly the deviation of the loss under P, and well above the room in each range."""
    points = [(float(c.p), float((c.p.mid() / c.q.mid()).log())) for c in cells if c.ratios]
    total = sum(mass for mass, _ in points) or 1
    mean = sum(mass * loss for mass, loss in points) / total
    return max(math.sqrt(sum(mass * (loss - mean) ** 2 for mass, loss in points) / total), 2e-3)
