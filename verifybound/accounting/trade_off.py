"""Both ends of a run's trade-off curve, from as fine a grid as its questions need."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from verifybound.accounting import orders, refine
from verifybound.accounting.grouping import Groups
from verifybound.core.privacy.loss.attempts import UNKNOWN, Attempts, grouped, intersection
from verifybound.core.privacy.loss.curve import Curve
from verifybound.core.privacy.loss.grid import Losses
from verifybound.core.privacy.loss.tight import MOST_DELTA_BITS, directions, exposure
from verifybound.core.privacy.pairs import Direction, Term, merged
from verifybound.core.privacy.tree import Bounds
from verifybound.core.rigor.balls import precision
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
        depth = least.denominator.bit_length() - least.numerator.bit_length()
        bits = min(max(depth + 4, 30), MOST_DELTA_BITS)
        most = _few(orders.with_laws(bounds.dominating))
        fewest = most if bounds.is_tight else _few(bounds.attained)
        self._above = _Side(most[1], _ALL, bits)
        is_one = bounds.is_tight and most[0] == most[1]
        self._below = self._above if is_one else _Side(fewest[0], bounds.share, bits)

    def refine(self, goal: Goal) -> bool:
        """Whether each side met the goal for every question."""
        sides = {id(side): side for side in (self._above, self._below)}.values()
        return all([side.refine(self._questions, goal) for side in sides])  # noqa: C419

    def answer(self, question: Question) -> Enclosure:
        return self._bounds.enclosure(self._below.answer(question), self._above.answer(question))


def _few(terms: Sequence[Term]) -> Sequence[list[Term]]:
    """A more private run and a less private one, which are this one unless it is very varied."""
    run = merged(terms)
    if len(run) <= _MOST_SEPARATE_STEPS:
        return run, run
    return grouped(run, Groups(run).split(_MOST_SEPARATE_STEPS))


class _Side:
    """One product of pairs. Each answer is the larger of its two directions'."""

    def __init__(self, terms: list[Term], share: Fraction, bits: int):
        self._terms, self._share = terms, share
        self._curves: dict[Direction, Curve] = {}
        self._known: dict[tuple[Direction, Question], Enclosure] = {}
        self._attempts = Attempts(
            terms, self._keep, bits, dict.fromkeys(directions(terms), UNKNOWN)
        )
        with precision(128):
            self._exposed = {way: exposure(terms, way).lower * share for way in directions(terms)}

    def _keep(self, losses: Losses) -> Enclosure:
        self._latest = Curve(losses, self._share)
        return UNKNOWN

    def answer(self, question: Question) -> Enclosure:
        ways = [self._answer(way, question) for way in self._exposed]
        return Enclosure(max(way.lower for way in ways), max(way.upper for way in ways))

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
        resolution, ways, left = _FIRST_RESOLUTION, list(self._exposed), refine.MOST_WORK
        while True:
            work = 0
            for way in ways:
                if not (outcome := self._attempts.attempt(way, resolution)):
                    return False
                self._curves[way], work = self._latest, work + outcome[1]
                self._known = {key: found for key, found in self._known.items() if key[0] != way}
            answers = {question: self.answer(question) for question in questions}
            excess = {q: _ratio(found.width, goal(q, found)) for q, found in answers.items()}
            if (worst := max(excess.values())) <= 1 or (self._share < 1 and resolution > 32):
                return True
            ways = [
                way
                for way in self._exposed
                if any(
                    ratio > 1
                    and self._answer(way, q).upper > answers[q].lower + goal(q, answers[q])
                    for q, ratio in excess.items()
                )
            ]
            left -= work
            factor = min(max(1.15 * math.sqrt(worst), 1.5), 0.9 * left / work)
            if (
                factor < 1.3
                or not ways
                or (
                    any(not found.is_finite and found.width for found in answers.values())
                    and resolution > 64
                )
            ):
                return False
            resolution = math.ceil(resolution * factor)


def _ratio(width: End, wanted: End) -> float:
    return 0 if width <= wanted else 64 if width >= 64 * wanted else float(width / wanted)
