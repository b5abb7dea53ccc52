"""Where to split a box."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import product

from verifybound.claims.search import points
from verifybound.claims.search.probes import at_centre, enclosed, truth
from verifybound.core.checker.box import Span, intervals
from verifybound.core.checker.goals import DEFINED, Goal
from verifybound.core.checker.rules import Task
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.rigor.balls import arb
from verifybound.core.rigor.enclosure import exact_text
from verifybound.core.rigor.interval import Interval

_TRIES_TO_SHAVE = 3
_REFINEMENTS = 6
_LEAST_BREADTH_AT_A_TIE = 0.1
_MOST_SHAVING_STEPS = 24


def split_step(name: str, point: Fraction, point_goes_left: bool = True) -> str:
    return f"split {name} {'<=' if point_goes_left else '<'} {exact_text(point)}"


def zero_split(task: Task) -> str | None:
    """Part a variable from zero, so that it has one sign and can be divided by."""
    for name, side in task.box.items():
        if name in task.forms[0].formula.names and Fraction(0) in side and not side.is_point:
            return split_step(name, Fraction(0), point_goes_left=side.high > 0)
    return None


def shaving_split(task: Task, open_hypotheses: Sequence[Goal]) -> str | None:
    """Cut off a good part of one side, if some hypothesis rules that part out."""
    for known in open_hypotheses:
        for name, upper in product(sorted(known.formula.names), (True, False)):
            if step := _shave(task, known, name, upper):
                return step
    return None


def _shave(task: Task, known: Goal, name: str, upper: bool) -> str | None:
    side, variables = task.box[name], intervals(task.box)
    if peeling := _peeling_split(name, side):
        return peeling
    search: Span | None = side
    best, misses = None, 0
    for _ in range(_MOST_SHAVING_STEPS):
        if search is None or not points.can_split(search):
            break
        cut = points.middle(search)
        goes_left = upper or side.integer
        part = (halves := side.split(cut, goes_left))[upper]
        out = part and truth(known, Evaluator({**variables, name: part.interval})) is False
        if out and all(halves):
            best = split_step(name, cut, goes_left)
        misses += not out
        if misses >= (_TRIES_TO_SHAVE if best is None else _REFINEMENTS):
            break
        search = search.split(cut, goes_left)[bool(out) != upper]
    return best


def best_form(task: Task, whole: Evaluator, centre: Evaluator) -> int:
    """The form whose enclosure over the box comes nearest to proving it."""

    def nearness(index: int) -> tuple[float, int]:
        formula = task.forms[index].formula
        low, typical = enclosed(formula, whole).low, enclosed(formula, centre).high
        ratio = float(arb(low) / abs(arb(typical)))
        return ratio if math.isfinite(ratio) else -math.inf, index

    return max(range(len(task.forms)), key=nearness)


def widest_split(task: Task, goal: Goal) -> str | None:
    """Split the variable that is most to blame for the goal's enclosure."""
    box = task.box
    names = [x for x, side in box.items() if x in goal.formula.names and points.can_split(side)]
    if not names:
        return None
    chosen = broadest = max(names, key=lambda name: breadth(box[name]))
    if len(names) > 1 and goal.sign != DEFINED:
        chosen = _most_to_blame(task, goal, names) or broadest
    # An enclosure can blame one variable for ever for what only two of them do together.
    if breadth(box[chosen]) < breadth(box[broadest]) / 2**12:
        chosen = broadest
    return _peeling_split(chosen, box[chosen]) or split_step(chosen, points.middle(box[chosen]))


def broadest_split(task: Task, names: Sequence[str]) -> str | None:
    wide = [name for name in names if breadth(task.box[name]) > _LEAST_BREADTH_AT_A_TIE]
    chosen = max(wide, key=lambda name: breadth(task.box[name]), default=None)
    return None if chosen is None else split_step(chosen, points.middle(task.box[chosen]))


def _peeling_split(name: str, side: Span) -> str | None:
    """A side that has shrunk onto a simple closed end may have a jump there, as floor has."""
    for end in side.ends if len(side.ends) == 2 and not side.is_point else ():
        reach = 10**4 * end.denominator**2 * (side.high - side.low)
        if reach < 1 and reach < abs(end) and end in side:
            return split_step(name, end, point_goes_left=end == side.low)
    return None


def _most_to_blame(task: Task, goal: Goal, names: list[str]) -> str | None:
    whole = intervals(task.box)
    centre = at_centre(task).variables

    def harm(variables: dict[str, Interval]) -> arb:
        found = enclosed(goal.formula, Evaluator(variables))
        return arb((-found if goal.is_inequality else found - found).high).mid()

    pinned = {name: harm({**whole, name: centre[name]}) for name in names}
    if not any(value.is_finite() for value in pinned.values()):
        return max(names, key=lambda x: (harm({**centre, x: whole[x]}), breadth(task.box[x])))
    best = min(names, key=lambda name: (pinned[name], -breadth(task.box[name])))
    # If no one variable accounts for much of the harm, it comes from several together.
    return None if 8 * pinned[best] > 7 * harm(whole) else best


def breadth(side: Span) -> float:
    """The side's width relative to its size, and a little more the more decades it spans."""
    if side.low < 0 < side.high:
        return 2.0
    low, high = (side.low, side.high) if side.low >= 0 else (-side.high, -side.low)
    if isinstance(high, float):
        return 1 / (1 + max(points.log10(Fraction(low)), 0)) ** 2 if low else 2.0
    if low == 0:
        return 1 / (1 + max(-points.log10(high), 0)) ** 2
    return float((high - low) / high)
