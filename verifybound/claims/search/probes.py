"""Evaluations for the search, which takes an error to mean that nothing is known."""

from contextlib import suppress

from verifybound.claims.search import points
from verifybound.core.checker.goals import Goal
from verifybound.core.checker.rules import Task
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.records import NoDerivativeError, UndefinedError
from verifybound.core.language.tree import Node
from verifybound.core.rigor.interval import REALS, Interval
from verifybound.runtime.errors import InputError

Steps = list[str]

CANNOT = (UndefinedError, NoDerivativeError, InputError)


def in_preorder(steps: dict[tuple[int, ...], Steps]) -> Steps:
    """The steps of a tree, from those at each path from its root."""
    return [step for place in sorted(steps) for step in steps[place]]


def enclosed(formula: Node, evaluator: Evaluator) -> Interval:
    """All the reals, if the evaluator has nothing to say."""
    with suppress(*CANNOT):
        return evaluator.value(formula)
    return REALS


def truth(goal: Goal, evaluator: Evaluator) -> bool | None:
    with suppress(InputError):
        return goal.truth(evaluator)
    return None


def moving(task: Task, formula: Node) -> list[str]:
    """The formula's variables that are not fixed."""
    return [name for name, side in task.box.items() if name in formula.names and not side.is_point]


def at_centre(task: Task) -> Evaluator:
    return Evaluator({x: Interval.exactly(value) for x, value in points.centre(task.box).items()})
