"""Both ends of a run's trade-off curve, from as fine a grid as its questions need."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Literal, NamedTuple

from verifybound.accounting import orders
from verifybound.accounting.grids import Grids
from verifybound.accounting.grouping import at_most
from verifybound.accounting.refine import Budget, affordable, excess_of
from verifybound.core.privacy.loss.attempts import (
    UNKNOWN,
    Attempts,
    depth_of,
    intersection,
    largest,
)
from verifybound.core.privacy.loss.curve import Curve
from verifybound.core.privacy.loss.reading import read_delta
from verifybound.core.privacy.loss.tight import MOST_DELTA_BITS, directions, exposure
from verifybound.core.privacy.pairs import Direction, Term
from verifybound.core.privacy.tree import Bounds
from verifybound.core.rigor.balls import arb, precision
from verifybound.core.rigor.enclosure import Enclosure, End

_FIRST_RESOLUTION = 8
_MOST_SEPARATE_STEPS = 200
_NOUGHT, _ALL = Fraction(0), Fraction(1)


class Question(NamedTuple):
    """`at` is the false-positive rate of a TPR, or the slack of μ."""

    quantity: Literal["tpr", "advantage", "mu"]
    at: Fraction = _NOUGHT


Goal = Callable[[Question, Enclosure], End]


def usual_width(found: Enclosure) -> End:
    return max(found.lower / 500, Fraction(1, 10**12))


class TradeOff:
    def __init__(self, bounds: Bounds, questions: Sequence[Question]):
        self._bounds, self._questions = bounds, questions
        least = min((question.at for question in questions if question.at), default=_ALL)
        bits = min(max(depth_of(least) + 4, 30), MOST_DELTA_BITS)
        most = at_most(orders.with_laws(bounds.dominating), _MOST_SEPARATE_STEPS)
        fewest = most if bounds.is_tight else at_most(bounds.attained, _MOST_SEPARATE_STEPS)
        self._above = _Side(most[1], _ALL, bits)
        is_one = bounds.is_tight and most[0] == most[1]
        self._below = self._above if is_one else _Side(fewest[0], bounds.share, bits)

    def refine(self, goal: Goal) -> bool:
        """Whether each side met the goal for every question."""
        sides = {id(side): side for side in (self._above, self._below)}.values()
        return all([side.refine(self._questions, goal) for side in sides])  # noqa: C419

    def answer(self, question: Question) -> Enclosure:
        return self._bounds.enclosure(self._below.answer(question), self._above.answer(question))


class _Side:
    """One product of pairs. Each answer is the larger of its two directions'."""

    def __init__(self, terms: list[Term], share: Fraction, bits: int):
        self._terms, self._share = terms, share
        self._curves: dict[Direction, Curve] = {}
        self._known: dict[tuple[Direction, Question], Enclosure] = {}
        # The advantage tells whether a grid's rounding shows.
        advantage = partial(read_delta, epsilon=arb(0))
        self._grids = Grids(
            Attempts(terms, advantage, bits, dict.fromkeys(directions(terms), UNKNOWN))
        )
        with precision(128):
            self._exposed = {way: exposure(terms, way).lower * share for way in directions(terms)}

    def answer(self, question: Question) -> Enclosure:
        return largest([self._answer(way, question) for way in self._exposed])

    def _answer(self, way: Direction, question: Question) -> Enclosure:
        (quantity, at), exposed, curve = question, self._exposed[way], self._curves.get(way)
        if (way, question) in self._known:
            return self._known[way, question]
        if quantity == "mu":
            known = Enclosure(math.inf, math.inf) if exposed > at else UNKNOWN
            found = curve.mu(at) if curve and known is UNKNOWN else known
        else:
            known = Enclosure(exposed + (1 - exposed) * at, _ALL)
            found = (curve.tpr(at) if quantity == "tpr" else curve.advantage()) if curve else known
        if not self._terms:
            found = Enclosure(known.lower, known.lower)
        # A side with a share bounds only from below, so its upper ends are kept out of the way.
        found = Enclosure(found.lower, max(found.upper, known.lower))
        return self._known.setdefault((way, question), intersection(known, found))

    def refine(self, questions: Sequence[Question], goal: Goal) -> bool:
        if not self._terms or max(self._exposed.values()) == self._share:
            return True
        resolution, ways, budget = _FIRST_RESOLUTION, list(self._exposed), Budget()
        budget.allow_for_a_replay(len(self._terms))
        while all(self._draw(way, resolution, budget) for way in ways):
            answers = {question: self.answer(question) for question in questions}
            wanted = {q: w for q, found in answers.items() if found.width > (w := goal(q, found))}
            if not wanted or (self._share < 1 and resolution > 32):
                return True
            ways = [
                way
                for way in self._exposed
                if any(self._answer(way, q).upper > answers[q].lower + wanted[q] for q in wanted)
            ]
            is_unbounded = any(found.width == math.inf for found in answers.values())
            if not ways or (is_unbounded and resolution > 64):
                break
            worst = max(excess_of(answers[q].width, width, 64) for q, width in wanted.items())
            finer = math.ceil(resolution * max(1.15 * math.sqrt(worst), 1.5))
            finer = affordable(self._grids, resolution, finer, budget.left // len(ways))
            if finer < 1.3 * resolution:
                break
            resolution = finer
        return False

    def _draw(self, way: Direction, resolution: int, budget: Budget) -> bool:
        """Whether that direction could be given a new curve."""
        could_use_doubles = not self._grids.needs_integers
        _, losses, work = self._grids.attempt(way, resolution)
        budget.spent += work.at(resolution)
        if could_use_doubles and self._grids.needs_integers:
            return self._draw(way, resolution, budget)
        if losses:
            self._curves[way] = Curve(losses, self._share)
            self._known = {key: found for key, found in self._known.items() if key[0] != way}
        return losses is not None
