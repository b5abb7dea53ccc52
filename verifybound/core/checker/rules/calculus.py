"""Rules that argue from derivatives."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import partial

from verifybound.core.checker.box import Span
from verifybound.core.checker.goals import Goal, bounds
from verifybound.core.checker.rules.task import Task, Tasks, require
from verifybound.core.checker.rules.variables import without
from verifybound.core.functions.derivative import derivative, guards
from verifybound.core.functions.evaluate import Evaluator, sign_verdict
from verifybound.core.language import tree
from verifybound.core.language.tree import Name, Node, Number
from verifybound.core.rigor.interval import Interval


def mean_value(task: Task, form: str) -> Tasks:
    """f(box) lies in f(c) + Σ ∂f(box)·(box − c), for a differentiable f and a centre c."""
    goal, evaluator, failure = task.form(form), task.evaluator(), "the slopes are not enough"
    sides = {name: side for name, side in task.box.items() if name in goal.formula.names}
    require(all(side.interval.is_bounded for side in sides.values()), failure)
    if evaluator.whole:
        # The way from the centre leaves the whole numbers.
        evaluator = Evaluator(evaluator.variables)
    slopes = {x: derivative(goal.formula, x) for x, side in sides.items() if not side.is_point}
    require(all(map(evaluator.is_total, (goal.formula, *slopes.values()))), failure)
    centre = {x: Interval.exactly(Fraction(s.low + s.high) / 2) for x, s in sides.items()}
    parts = (evaluator.value(slopes[x]) * (sides[x].interval - centre[x]) for x in slopes)
    require(sign_verdict(sum(parts, Evaluator(centre).value(goal.formula)), goal.sign), failure)
    return ()


def monotone(
    task: Task, direction: str, form: str, name: str, strictly: str | None, keeping: str, text: str
) -> Tasks:
    """A function that rises along `name` is at least its value at any start below the point.

    The start is a formula in the other variables, or a number at or past the end of the range. On
    the way from it the function must be continuous, with a slope of the right sign; if that is
    strict and the way is not empty, the function is above its first value. Falling is the mirror
    image. The way need not meet a hypothesis about `name`, unless that only grows truer along it.
    """
    goal, side, start = task.form(form), task.box[name], task.read(text)
    rises, sign = direction == "rises", ">" if strictly else ">="
    require(goal.is_inequality and name not in start.names, "there is no start to move from")
    reals, along = replace(side, integer=False), partial(signed, 1 if rises else -1)
    beyond = Goal(along(tree.subtract(Name(name), start)), sign)
    before, way = list[Goal](), list[Node]()
    if isinstance(start, Number):
        require(beyond.truth(task.evaluator()), "the start is not at the end of the range")
        upward = replace(reals, low=start.value, low_open=False)
        reals = upward if rises else replace(reals, high=start.value, high_open=False)
    else:
        near = replace(reals, high=math.inf) if rises else replace(reals, low=-math.inf)
        before, way = [Goal.defined(start), beyond, *bounds(start, near)], [beyond.formula]
    kept = [task.hypotheses[int(index)] for index in keeping.split()[1:]]
    known = (*(h for h in task.hypotheses if name not in h.formula.names), *kept)
    closed, inside = task.with_side(name, reals), task.with_side(name, reals.interior)
    for each in kept:
        eases = Goal(along(tree.negate(derivative(each.formula, name))), ">=")
        require(
            each.is_inequality
            and _continuous(each.formula, name).truth(closed.evaluator())
            and Goal.defined(eases.formula).truth(inside.evaluator())
            and eases.truth(inside.evaluator()),
            "a hypothesis may be unmet on the way",
        )
    slope = along(derivative(goal.formula, name))
    on_the_way = (*known, *(Goal(gap, ">") for gap in way))
    first = closed.with_goal(Goal(goal.formula, ">=" if strictly else goal.sign), known)
    return (
        *map(task.with_goal, before),
        closed.with_goal(_continuous(goal.formula, name), (*known, *(Goal(g, ">=") for g in way))),
        inside.with_goal(Goal.defined(slope), on_the_way),
        inside.with_goal(Goal(slope, sign), on_the_way),
        first.with_side(name, Span.at(start.value))
        if isinstance(start, Number)
        else without(first, name, start),
    )


def signed(sign: int, formula: Node) -> Node:
    return formula if sign > 0 else tree.negate(formula)


def _continuous(formula: Node, name: str) -> Goal:
    return Goal.defined(formula, *dict.fromkeys(guards(formula, name)))
