"""Branch and bound, in batches whose results do not depend on where they run."""

import math
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction

from verifybound.claims.search import points, splitting
from verifybound.claims.search.chain import FAILS, by_enclosure, closing, needs_step
from verifybound.claims.search.effort import spend, spent
from verifybound.claims.search.points import Assignment
from verifybound.claims.search.probes import Steps, at_centre, enclosed, moving, truth
from verifybound.claims.search.samples import cost, sampled
from verifybound.claims.search.tactics import Finisher
from verifybound.claims.search.ties import Ties, to_a_face
from verifybound.core.checker.box import Box
from verifybound.core.checker.goals import DEFINED, Goal
from verifybound.core.checker.rules import StepError, Task, apply_step
from verifybound.core.checker.rules.task import MOST_BITS
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.rigor.balls import precision
from verifybound.core.rigor.doubles import arb_alone
from verifybound.runtime.deadline import OutOfTime, deadline

# What is known of each variable's sign, which is what the algebra's forms depend on.
Signs = tuple[tuple[bool, ...], ...]

_MOST_ZERO_SPLITS = 3
_MOST_EFFORT = 150_000


@dataclass(frozen=True)
class Branch:
    """An open task. `place` is its path from the root, and `share` its part of the region."""

    place: tuple[int, ...]
    task: Task
    share: float
    signs: Signs | None = None
    # When to stop, on the wall clock that workers share. It is no part of a journal's key.
    stop_at: float = field(default=math.inf, init=False, compare=False)

    def until(self, stop_at: float) -> "Branch":
        object.__setattr__(self, "stop_at", stop_at)
        return self


@dataclass(frozen=True)
class Growth:
    """The steps found for some branches, and the branches left.

    `suspects` are points that may refute the claim, and `stuck` branches cannot be split.
    """

    steps: tuple[tuple[tuple[int, ...], Steps], ...]
    branches: tuple[Branch, ...]
    stuck: tuple[Branch, ...]
    suspects: tuple[Assignment, ...]
    effort: int


@dataclass(frozen=True)
class _Move:
    """`steps` lead to `tasks`, which are the last that they leave open in preorder."""

    steps: Steps
    tasks: tuple[Task, ...] = ()
    signs: Signs | None = None


def grow(region: Box, batch: int, start: Branch) -> Growth:
    """Work on `batch` branches, breadth first, from this one down."""
    try:
        with deadline(start.stop_at - time.time()), arb_alone():
            return _grown(region, batch, start)
    except OutOfTime as error:
        raise TimeoutError from error


def _grown(region: Box, batch: int, start: Branch) -> Growth:
    waiting, stuck, suspects = deque([start]), list[Branch](), list[Assignment]()
    steps: list[tuple[tuple[int, ...], Steps]] = []
    before = spent()
    while waiting and len(steps) < batch and not suspects and spent() - before < _MOST_EFFORT:
        branch = waiting.popleft()
        spend(sum(1_000 + 30 * cost(goal.formula) for goal in branch.task.forms[:3]))
        with precision(branch.task.bits):
            move = _next_move(branch, suspects)
        if move is None:
            stuck.append(branch)
            continue
        steps.append((branch.place, move.steps))
        shares = _shares(branch, move.tasks, region)
        waiting += (
            Branch((*branch.place, index), task, share, move.signs)
            for index, (task, share) in enumerate(zip(move.tasks, shares, strict=True))
        )
    return Growth(tuple(steps), tuple(waiting), tuple(stuck), tuple(suspects), spent() - before)


def _shares(branch: Branch, tasks: tuple[Task, ...], region: Box) -> list[float]:
    box = branch.task.box
    if len(tasks) != 2 or tasks[0].box == box:
        return [branch.share / max(len(tasks), 1)] * len(tasks)
    name = next(name for name in box if tasks[0].box[name] != box[name])
    cut = Fraction(tasks[0].box[name].high) + Fraction(box[name].integer, 2)
    left = points.left_share(box[name], cut, region[name])
    return [branch.share * left, branch.share * (1 - left)]


def _signs(box: Box) -> Signs:
    return tuple(
        (side.is_point, side.low >= 0, side.high <= 0, side.interval.is_nonzero)
        for side in box.values()
    )


def _next_move(branch: Branch, suspects: list[Assignment]) -> _Move | None:
    task = branch.task
    whole, signs = task.evaluator(), _signs(task.box)
    if done := by_enclosure(task):
        return _Move(done)
    if task.forms[0].sign == DEFINED and (move := _by_conditions(task)):
        return move
    centre = at_centre(task)
    unmet = [known for known in task.hypotheses if truth(known, centre) is False]
    true_at_centre = truth(task.forms[0], centre)
    if true_at_centre is False and not unmet:
        suspects.append(points.centre(task.box))
    open_hypotheses = [known for known in task.hypotheses if not truth(known, whole)]
    if _needs_new_forms(branch, signs, centre) and (move := _with_new_forms(task, signs)):
        return move
    if step := splitting.shaving_split(task, open_hypotheses):
        return _applied(task, step, signs)
    if true_at_centre is False and unmet:
        step = splitting.widest_split(task, unmet[0].opposite)
    if step is None:
        form = splitting.best_form(task, whole, centre)
        by_slopes = (f"mean-value {index}" for index in dict.fromkeys((form, 0)))
        if true_at_centre is not False and (done := closing(task, *by_slopes)):
            return _Move(done)
        ties = Ties(task)
        if true_at_centre is not False and (move := _without_splitting(ties, form, centre, signs)):
            return move
        step = _split(branch, ties, form, open_hypotheses)
    return None if step is None else _applied(task, step, signs)


def _by_conditions(task: Task) -> _Move | None:
    """The conditions for a formula to be defined are enough, but some ask too much."""
    move = _applied(task, needs_step(task) or "", None)
    samples = sampled(task.box, task.hypotheses, slow=True)
    return None if not move or any(samples.violations(t.forms[0]) for t in move.tasks) else move


def _needs_new_forms(branch: Branch, signs: Signs, centre: Evaluator) -> bool:
    """A variable that has only become fixed is not worth the algebra, unless there is a tie."""
    if branch.signs is None or [s[1:] for s in signs] != [s[1:] for s in branch.signs]:
        return True
    return signs != branch.signs and not enclosed(branch.task.forms[0].formula, centre).is_nonzero


def _with_new_forms(task: Task, signs: Signs) -> _Move | None:
    chain, done = Finisher().with_more_forms(task)
    if done:
        return _Move(chain.steps + done)
    holding_zero = sum(Fraction(0) in side and not side.is_point for side in task.box.values())
    if holding_zero <= _MOST_ZERO_SPLITS and (step := splitting.zero_split(task)):
        return _applied(task, step, None)
    return _Move(chain.steps, (chain.task,), signs) if chain.steps else None


def _without_splitting(ties: Ties, form: int, centre: Evaluator, signs: Signs) -> _Move | None:
    task, whole = ties.task, ties.task.evaluator()
    if any(ties.of(form, or_unbounded=True)) and (done := Finisher().by_ties(ties)):
        return _Move(done)
    at_an_end = not all(side.is_point or points.can_split(side) for side in task.box.values())
    is_unbounded = not enclosed(task.forms[0].formula, whole).is_bounded
    if (at_an_end or is_unbounded) and (done := Finisher().by_leaving_a_limit(task)):
        return _Move(done)
    for index in dict.fromkeys((form, 0)):
        for name in moving(task, task.forms[index].formula):
            with suppress(*FAILS):
                face = (chain := to_a_face(task, index, name)).task
                if all(h in face.hypotheses or truth(h, face.evaluator()) for h in task.hypotheses):
                    return _Move(chain.steps, (face,))
    goal = task.forms[form]
    if goal.sign != DEFINED and task.bits < MOST_BITS:
        noise, spread = enclosed(goal.formula, centre), enclosed(goal.formula, whole)
        rounding_rules = 16 * (noise.high - noise.low) > spread.high - spread.low
        if not noise.is_nonzero and (rounding_rules or all(s.is_point for s in task.box.values())):
            return _applied(task, f"precision {2 * task.bits}", signs)
    return None


def _split(branch: Branch, ties: Ties, form: int, open_hypotheses: list[Goal]) -> str | None:
    task, tied = branch.task, [name for name, _ in ties.of(form, or_unbounded=True)]
    # Every other level. No other variable's split can close a tie, however much it is blamed.
    if len(branch.place) % 2 == 0 and (step := splitting.broadest_split(task, tied)):
        return step
    for goal in (task.forms[form], task.forms[0], *(known.opposite for known in open_hypotheses)):
        if step := splitting.widest_split(task, goal):
            return step
    return None


def _applied(task: Task, step: str, signs: Signs | None) -> _Move | None:
    with suppress(StepError):
        return _Move([step], apply_step(task, step), signs)
    return None
