"""Seeded random descent on a comparison's margin, among the points that meet the hypotheses."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

from verifybound.claims.search.findings import Findings
from verifybound.claims.search.points import ball_ends
from verifybound.claims.search.samples import BITS, Values, may_meet
from verifybound.core.checker.box import Box, Span
from verifybound.core.language.comparison import Comparison
from verifybound.core.rigor.balls import arb, precision

# Lower is nearer to a counterexample: by how much the hypotheses are missed, then the margin.
_Score = tuple[float, float]
# A point, with each free variable's range stretched over the whole line.
Row = list[float]

_HALVINGS_TO_AN_EDGE = 10
_NEAR, _POLISHINGS, _LEAST_STRIDE = 0.02, 60, 1e-4
_FARTHEST = 30
_TINY = arb(2) ** -10_000


@dataclass
class Evolution:
    """It stops once `_found` is final. `_note` is shown every batch that meets the hypotheses."""

    _free: Box
    _conditions: tuple[Comparison, ...]
    # How many times fewer points it tries, for formulas that are slow to evaluate.
    _slowness: int
    _found: Findings
    # Adds the variables that equations give.
    _completed: Callable[[Values], Values]
    _note: Callable[[Values, Comparison], None]

    def __post_init__(self) -> None:
        self._random = random.Random(0)
        with precision(BITS):
            self._stretches = {name: _stretch(side) for name, side in self._free.items()}

    def shortfalls(self, values: Values) -> list[float]:
        missed = [0.0] * values.count
        for link in self._conditions:
            for index, (gap, margin) in enumerate(_margins(values, link)):
                if not may_meet(gap, link.sign):
                    missed[index] += max(-margin, 1e-9)
        return missed

    def lowest(self, link: Comparison, reach: float) -> Values:
        """Differential evolution, which needs no derivative and follows a narrow valley."""
        chance, count = self._random, len(self._free)
        size, spread = max(min(12 + 6 * count, 30) // self._slowness, 4), reach / 2
        rows = [[chance.uniform(-spread, spread) for _ in self._free] for _ in range(size)]
        if self._conditions:
            met = [rows[index] for index, by in enumerate(self._missed(rows)) if not by]
            rows = self._repaired(chance.choices(met, k=size), rows) if met else rows
        scores = self._scores(rows, link)
        for _ in range(min(10 + 12 * count, 46) // self._slowness):
            if self._found.are_final:
                break
            best = [rows[i] for i in sorted(range(size), key=scores.__getitem__)[: size // 4]]
            trials = []
            for row in rows:
                pull, each = chance.uniform(0.4, 1), (chance.choice(best), *chance.sample(rows, 2))
                aim = (x + pull * (a - x + b - c) for x, a, b, c in zip(row, *each, strict=True))
                trials.append([min(max(x, -reach), reach) for x in aim])
            if self._conditions:
                trials = self._repaired(rows, trials)
            for index, score in enumerate(self._scores(trials, link)):
                if score <= scores[index]:
                    rows[index], scores[index] = trials[index], score
        score, row = min(zip(scores, rows, strict=True))
        if self._conditions and not score[0] and score[1] < _NEAR:
            self._polish(link, score, row)
        return self._at_rows([row])

    def _polish(self, link: Comparison, score: _Score, row: Row) -> None:
        """Ever smaller steps from a near miss, along the hypotheses' edges and to the ends."""
        stride = 0.5
        for turn in range(_POLISHINGS // self._slowness):
            if self._found.are_final or stride < _LEAST_STRIDE:
                return
            trials = [[x + self._random.gauss(0, stride) for x in row] for _ in range(6)]
            for index, x in enumerate(row if turn % 4 == 0 else ()):
                trials.append([*row[:index], math.copysign(_FARTHEST, x), *row[index + 1 :]])
            trials = self._onto_the_edge(row, trials, 8 * stride)
            best = min(zip(self._scores(trials, link), trials, strict=True))
            stride *= 1.2 if best[0] < score else 0.6
            score, row = min((score, row), best)

    def _onto_the_edge(self, row: Row, trials: list[Row], step: float) -> list[Row]:
        """If the row lies on a hypothesis's edge, each trial moved there along one coordinate."""
        moves = [(index, sign * step) for index in range(len(row)) for sign in (1, -1)]
        missed = self._missed([_moved(row, i, by / 16) for i, by in moves])
        worst, (index, by) = max(zip(missed, moves, strict=True))
        if not worst:
            return trials
        inside, outside = ([_moved(t, index, way) for t in trials] for way in (-by, by))
        return self._repaired(inside, outside)

    def _repaired(self, inside: list[Row], trials: list[Row]) -> list[Row]:
        """A trial that misses a hypothesis goes back to its edge, where bounds are tightest."""
        bad = {i: trials[i] for i, by in enumerate(self._missed(trials)) if by}
        good: dict[int, Row] = {}
        for _ in range(_HALVINGS_TO_AN_EDGE if bad else 0):
            ends = (zip(good.get(i, inside[i]), bad[i], strict=True) for i in bad)
            halfway = [[(a + b) / 2 for a, b in pairs] for pairs in ends]
            for index, row, by in zip(bad, halfway, self._missed(halfway), strict=True):
                (bad if by else good)[index] = row
        return [good.get(index, row) for index, row in enumerate(trials)]

    def _missed(self, rows: list[Row]) -> list[float]:
        return self.shortfalls(self._at_rows(rows))

    def _scores(self, rows: list[Row], link: Comparison) -> list[_Score]:
        values = self._at_rows(rows)
        scores = [(missed, math.inf) for missed in self.shortfalls(values)]
        met = [index for index, (missed, _) in enumerate(scores) if not missed]
        values = values.only(met)
        for index, (gap, margin) in zip(met, _margins(values, link), strict=True):
            # A tie leads nowhere, but what lies beside it may.
            scores[index] = 0, margin if gap.is_finite() and gap != 0 else 1
        self._note(values, link)
        return scores

    def _at_rows(self, rows: list[Row]) -> Values:
        with precision(BITS):
            each = enumerate(self._stretches.items())
            columns = {x: [at(arb(row[i])) for row in rows] for i, (x, at) in each}
        return self._completed(Values(columns, len(rows)))


def _moved(row: Row, index: int, by: float) -> Row:
    return [x + by * (place == index) for place, x in enumerate(row)]


def _margins(values: Values, link: Comparison) -> list[tuple[arb, float]]:
    """The gap, and the gap over the size of the two sides, signed so that a failure is negative."""
    found, way = [], {"==": -1, "!=": 1}.get(link.sign)
    with precision(BITS):
        for left, right in zip(values.of(link.lhs), values.of(link.rhs), strict=True):
            gap = left - right if link.relation in (">=", ">") else right - left
            relative = float(gap.mid() / (abs(left) + abs(right) + _TINY).mid())
            margin = way * abs(relative) if way else relative
            found.append((gap, margin if math.isfinite(margin) else -2))
    return found


def _stretch(side: Span) -> Callable[[arb], arb]:
    """The whole line, mapped to the range so that it nears each end on a log scale."""
    low, high = ball_ends(side)
    has_low, has_high, is_wide = low.is_finite(), high.is_finite(), low > 0 and high > 30 * low

    def at(t: arb) -> arb:
        if has_low and has_high:
            share = 1 / (1 + (-t).exp())
            value = low * (high / low) ** share if is_wide else low + (high - low) * share
        else:
            value = low + t.exp() if has_low else high - (-t).exp() if has_high else t.sinh()
        return (value.mid() + 0.5).floor() if side.integer else value.mid()

    return at
