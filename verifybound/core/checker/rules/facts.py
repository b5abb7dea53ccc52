"""Rules that use what is known of one function or binder."""

import math
from dataclasses import replace
from fractions import Fraction

from verifybound.core.checker.box import Span
from verifybound.core.checker.goals import Goal
from verifybound.core.checker.rules.forms import require_equal
from verifybound.core.checker.rules.task import StepError, Task, Tasks, require
from verifybound.core.functions.registry import BINDINGS, FUNCTIONS
from verifybound.core.functions.templates import filled_comparisons
from verifybound.core.language import tree
from verifybound.core.language.parser import is_variable_name
from verifybound.core.language.tree import Binder, Call, Name, Node, is_infinite


def through(task: Task, form: str, function: str, first_text: str, second_text: str) -> Tasks:
    """If g rises strictly, then a − b has the sign of g(a) − g(b)."""
    goal, first, second = task.form(form), task.read(first_text), task.read(second_text)
    require(FUNCTIONS[function].increasing, "the function does not rise strictly")
    require_equal(task, goal.formula, tree.subtract(first, second))
    new = tree.subtract(tree.call(function, first), tree.call(function, second))
    return task.with_goal(Goal.defined(new)), task.with_form(Goal(new, goal.sign))


def fact(task: Task, name: str, text: str) -> Tasks:
    """A comparison that the function's record cites, wherever its conditions are met."""
    if not isinstance(node := task.read(text), Call):
        raise StepError("it is not a function")
    cited = FUNCTIONS[node.function].facts[name]
    conditions = [Goal.of(link) for link in filled_comparisons(cited.conditions, node)]
    defined = Goal.defined(node, *(each.formula for each in conditions))
    statements = map(Goal.of, filled_comparisons(cited.statement, node))
    return *map(task.with_goal, (defined, *conditions)), task.assuming(*statements)


def _extremum(task: Task, text: str) -> tuple[Binder, int]:
    node = task.read(text)
    if not isinstance(node, Binder) or not BINDINGS[node.function].extremum:
        raise StepError("it is not a supremum or an infimum")
    return node, BINDINGS[node.function].extremum


def _between_limits(node: Binder, value: Node) -> list[Goal]:
    low, high = node.arguments
    gaps = ((low, tree.subtract(value, low)), (high, tree.subtract(high, value)))
    return [Goal(gap, ">=") for limit, gap in gaps if not is_infinite(limit)]


def witness(task: Task, binder_text: str, text: str) -> Tasks:
    """A supremum is at least its body at any point between its limits; an infimum, at most."""
    (node, sign), value = _extremum(task, binder_text), task.read(text)
    gap = tree.multiply(tree.number(sign), tree.subtract(node, node.at(value)))
    sides = (Goal.defined(gap, value), *_between_limits(node, value))
    return *map(task.with_goal, sides), task.assuming(Goal(gap, ">="))


def every(task: Task, form: str, name: str, binder_text: str, text: str) -> Tasks:
    """What bounds the body at every point between the limits bounds its supremum, or infimum."""
    goal, (node, sign), bound = task.form(form), _extremum(task, binder_text), task.read(text)
    require(goal.sign == ">=", "a supremum need not be attained")
    require(is_variable_name(name) and name not in task.box, "the name is not a new one")
    require_equal(task, goal.formula, tree.subtract(bound, tree.multiply(tree.number(sign), node)))
    gap = tree.subtract(bound, tree.multiply(tree.number(sign), node.at(Name(name))))
    inside = task.with_goal(Goal(gap, ">=")).assuming(*_between_limits(node, Name(name)))
    everywhere = Span(-math.inf, math.inf, True, True)
    return task.with_goal(Goal.defined(node, bound)), inside.with_side(name, everywhere)


def last_term(task: Task, text: str) -> Tasks:
    """A finite sum that is not empty is its last term and the sum of the others."""
    node = task.read(text)
    if (
        not isinstance(node, Binder)
        or node.function != "sum"
        or any(map(is_infinite, node.arguments))
    ):
        raise StepError("it is not a finite sum")
    first, last = node.arguments
    others = node.over(node.body, first, tree.subtract(last, tree.ONE))
    sides = Goal.defined(node), Goal(tree.subtract(last, first), ">=")
    same = Goal(tree.subtract(node, tree.add(others, node.at(last))), "==")
    return *map(task.with_goal, sides), task.assuming(same)


def induct(task: Task, form: str, name: str) -> Tasks:
    """Induction on a whole variable from its low end, without the hypotheses about it."""
    goal, side = task.form(form), task.box[name]
    if not (side.integer and isinstance(side.low, Fraction)) or side.is_point:
        raise StepError("the variable is not a whole one with a least value")
    known = tuple(each for each in task.hypotheses if name not in each.formula.names)
    following = goal.substituted(name, tree.add(Name(name), tree.ONE))
    base = task.with_goal(goal, known).with_side(name, Span.at(side.low))
    step = task.with_side(name, replace(side, high=side.high - 1)).with_goal(following, known)
    return task.with_goal(Goal.defined(goal.formula), known), base, step.assuming(goal)
