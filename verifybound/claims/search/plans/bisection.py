"""Depth-first bisection with Taylor forms, for a goal that holds with some room to spare."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from verifybound.claims.search import points, splitting
from verifybound.claims.search.chain import FAILS, by_enclosure, closing
from verifybound.claims.search.effort import spend
from verifybound.claims.search.points import Assignment
from verifybound.claims.search.probes import Steps, at_centre, enclosed, in_preorder, moving, truth
from verifybound.claims.search.samples import microseconds, takes_digits
from verifybound.claims.search.situation import Offer, Pending, Plan, Situation
from verifybound.claims.search.ties import to_a_face
from verifybound.core.checker.goals import DEFINED
from verifybound.core.checker.rules import Task, apply_step
from verifybound.core.checker.rules.polynomials import MOST_TAYLOR_TERMS, degrees
from verifybound.core.checker.rules.task import MOST_BITS
from verifybound.core.functions.derivative import derivative
from verifybound.core.language.tree import Name
from verifybound.core.rigor.balls import arb, precision
from verifybound.core.rigor.interval import Interval

# Steps, the tasks that they leave, and the variable that they split.
_Move = tuple[Steps, tuple[Task, ...], str]

_ORDER = 10
# Splits of one variable on the way to one box. Past that the goal is taken to be tight there.
_DEEPEST = 26
_DEAR, _PLAIN_SPLITS = 10_000, 8
_MOST_DECADES = 60
_MOST_COEFFICIENTS = 20_000


@dataclass
class Stuck(Exception):
    """At a point where the goal seems false, or else tight."""

    point: Assignment
    is_false: bool = False


def bisection(here: Situation, weight: float = 1) -> Iterator[Offer]:
    # One that is sure to end is progress, and is not held against the plans above it.
    yield partial(Pending, _boxes(here.task), weight, min(2 * weight, 1))


def _boxes(root: Task) -> Iterator[Plan | None]:
    """It works a box at a time."""
    # Each box has its path from the root, and the variable of each split on the way.
    waiting: list[tuple[tuple[int, ...], tuple[str, ...], Task]] = [((), (), root)]
    steps: dict[tuple[int, ...], Steps] = {}
    while waiting:
        (place, splits, task), move = waiting.pop(), None
        with precision(task.bits), suppress(*FAILS):
            move = _move(task, splits)
        if move is None:
            raise Stuck(points.centre(task.box))
        steps[place], parts, name = move
        boxes = [((*place, index), (*splits, name), part) for index, part in enumerate(parts)]
        # The half that is nearer to failing comes first, so that a lost cause ends early.
        waiting += sorted(boxes, key=lambda box: -_room(box[2])) if name else boxes
        yield None if waiting else Plan(tuple(in_preorder(steps)))


def _room(task: Task) -> arb:
    with precision(task.bits):
        return arb(enclosed(task.forms[0].formula, task.evaluator()).low).mid()


def _move(task: Task, splits: tuple[str, ...]) -> _Move | None:
    goal, done = task.forms[0], by_enclosure(task)
    cost = microseconds(goal.formula, task.evaluator())
    spend(100 + cost)
    if done:
        return done, (), ""
    names = moving(task, goal.formula)
    doubtful = [h for h in task.hypotheses if not truth(h, task.evaluator())]
    if cost > _DEAR and sum(map(bool, splits)) < _PLAIN_SPLITS * len(names) and not doubtful:
        # A series, a slope or a value at the centre would each cost as much again.
        broadest = max(names, key=lambda name: splitting.breadth(task.box[name]))
        if points.can_split(side := task.box[broadest]) and side.interval.is_bounded:
            plain = splitting.split_step(broadest, points.middle(side))
            return [plain], apply_step(task, plain), broadest
    centre = at_centre(task)
    is_true = truth(goal, centre)
    unmet = [known for known in doubtful if truth(known, centre) is False]
    spend(cost * (4 + len(names)))
    if is_true is False and not unmet:
        raise Stuck(points.centre(task.box), is_false=True)
    # A Taylor form needs some digits of the value at the centre, not just its sign.
    is_blurred = is_true and enclosed(goal.formula, centre).ball().rel_accuracy_bits() < 6
    needs_digits = is_true is None or (is_blurred and task.bits < 160)
    if needs_digits and not unmet and goal.sign != DEFINED:
        if task.bits >= (MOST_BITS // 2 if takes_digits(goal.formula) else 160):
            return None
        finer = f"precision {2 * task.bits}"
        return [finer], apply_step(task, finer), ""
    step = None
    if is_true and goal.is_inequality:
        if done := _closed(task, names):
            return done, (), ""
        with suppress(*FAILS):
            blocked = frozenset().union(*(known.formula.names for known in doubtful))
            slopes = {x: task.evaluator().value(derivative(goal.formula, x)) for x in names}
            for name in (name for name in names if name not in blocked):
                with suppress(*FAILS):
                    chain = to_a_face(task, 0, name)
                    spend(3 * cost)
                    return chain.steps, (chain.task,), ""
            step = _steepest_split(task, slopes)
    blamed = unmet[0].opposite if unmet and is_true is False else goal
    for each in (blamed, *(known.opposite for known in doubtful)):
        step = step or splitting.widest_split(task, each)
    if step is None or _is_exhausted(task, name := step.split()[1], splits):
        return None
    return [step], apply_step(task, step), name


def _closed(task: Task, names: list[str]) -> Steps | None:
    formula = task.forms[0].formula
    is_bounded = all(task.box[name].interval.is_bounded for name in names)
    tries = []
    if len(names) == 1 and is_bounded:
        order = min(task.bits // 4, MOST_TAYLOR_TERMS) if task.bits > 100 else _ORDER
        tries.append(f"taylor 0 {names[0]} {order if takes_digits(formula) else 3}")
        spend(20 * order * min(formula.size, 200) // _ORDER)
    elif is_bounded and names:
        tries.append("mean-value 0")
    if (size := polynomial_size(task)) and size < _MOST_COEFFICIENTS and len(names) > 1:
        tries.append("coefficients 0")
        spend(3 * size)
    return closing(task, *tries)


def _is_exhausted(task: Task, name: str, splits: tuple[str, ...]) -> bool:
    """Splits toward zero and infinity square the end, so they soon go past all use."""
    side = task.box[name]
    at, is_open_ended = abs(points.middle(side)), 0 in side.ends or len(side.ends) < 2
    is_extreme = is_open_ended and at != 0 and abs(points.log10(at)) > _MOST_DECADES
    return is_extreme or splits.count(name) >= _DEEPEST


def polynomial_size(task: Task) -> int:
    """How many Bernstein coefficients the goal has: 0 unless it is a polynomial."""
    size = 1
    for atom, degree in degrees(task.forms[0].formula).items():
        if atom.names and not isinstance(atom, Name):
            return 0
        if isinstance(atom, Name) and not task.box[atom.name].is_point:
            size *= degree + 1
    return size


def _steepest_split(task: Task, slopes: dict[str, Interval]) -> str | None:
    """Along the variable whose slope is least certain over its width."""
    doubt = {}
    for name, slope in slopes.items():
        side = task.box[name]
        if len(slopes) == 1 or not (slope.is_bounded and side.interval.is_bounded):
            return None
        width = Interval.exactly(Fraction(side.high - side.low))
        doubt[name] = arb(((slope - slope + abs(slope)) * width).high).mid()
    chosen = max(doubt, key=lambda name: doubt[name], default=None)
    return chosen and splitting.split_step(chosen, points.middle(task.box[chosen]))
