"""Rules that put the goal in another form. The step gives the form, and exact algebra checks it."""

from contextlib import suppress

from verifybound.core.checker.algebra import knowing
from verifybound.core.checker.atoms import TooLargeError, is_call
from verifybound.core.checker.goals import Goal
from verifybound.core.checker.rules.task import StepError, Task, Tasks, require, step_formula
from verifybound.core.functions.registry import FUNCTIONS
from verifybound.core.functions.templates import filled
from verifybound.core.language import tree
from verifybound.core.language.printer import formula_text
from verifybound.core.language.tree import Binder, Call, Node
from verifybound.runtime.errors import InputError

_MOST_WORK = 100_000


def as_read(formula: Node) -> Node:
    """An equal formula, in the shape that its text gives it."""
    with suppress(InputError):
        return step_formula(formula_text(formula))
    return formula


def kink_sides(node: Node) -> tuple[Node, Node, Node] | None:
    """For abs, min and max: a formula, their value where that is not negative, and elsewhere."""
    match node:
        case Call("abs", (inner,)):
            return inner, inner, tree.negate(inner)
        case Call("min" | "max" as function, (first, *others)):
            second = others[0] if len(others) == 1 else Call(function, tuple(others))
            sides = (first, second) if function == "max" else (second, first)
            return tree.subtract(first, second), *sides
    return None


def without_kinks(task: Task, formula: Node) -> Node:
    """With each kink whose side an enclosure shows, or a hypothesis states, taken on that side."""
    stated = {known.formula for known in task.hypotheses if known.is_inequality}

    def resolved(node: Call | Binder) -> Node:
        if (sides := kink_sides(node)) is None:
            return node
        gap, above, below = sides
        values, written = task.evaluator().value(gap), as_read(gap)
        if values.is_nonnegative or written in stated:
            return resolved(above) if isinstance(above, Call) else above
        if values.is_nonpositive or {tree.negate(written), as_read(tree.negate(gap))} & stated:
            return resolved(below) if isinstance(below, Call) else below
        return node

    has_kinks = tree.functions_in(formula) & {"abs", "min", "max"}
    return tree.rewrite(formula, resolved, into_bodies=False) if has_kinks else formula


def require_equal(task: Task, first: Node, second: Node) -> None:
    """Wherever both are defined and the hypotheses are met."""
    first, second = without_kinks(task, first), without_kinks(task, second)
    if formula_text(first) == formula_text(second):
        return
    gap = tree.subtract(first, second)
    for facts, unfold in ((task.hypotheses, False), (task.hypotheses, True), ((), True)):
        with suppress(TooLargeError):
            algebra = knowing(task.evaluator(), facts, unfold).copied(_MOST_WORK)
            if algebra.is_zero(algebra.normal(gap)):
                return
    raise StepError("the algebra does not show the two forms to be equal")


def with_ratios(formula: Node, functions: list[str]) -> Node:
    """With what vanishes in each of these functions written as a factor in front of it."""

    def rewritten(node: Call | Binder) -> Node:
        if is_call(node, *functions) and (ratio := FUNCTIONS[node.function].ratio):
            return filled(ratio, node)
        return node

    return tree.rewrite(formula, rewritten, into_bodies=False)


def equal(task: Task, form: str, ratios: str | None, text: str) -> Tasks:
    goal, new = task.form(form), task.read(text)
    old = with_ratios(goal.formula, ratios.split(",")) if ratios else goal.formula
    require_equal(task, old, new)
    return task.with_goal(Goal.defined(new)), task.with_form(Goal(new, goal.sign))


def times(task: Task, form: str, factor_text: str, text: str) -> Tasks:
    """If f = m·g, and both m and g have the sign, then so has f. For f = 0, g = 0 is enough."""
    goal, factor, new = task.form(form), task.read(factor_text), task.read(text)
    require_equal(task, goal.formula, tree.multiply(factor, new))
    signs = [] if goal.sign == "==" else [task.with_goal(Goal(factor, goal.sign))]
    return task.with_goal(Goal.defined(factor, new)), *signs, task.with_form(Goal(new, goal.sign))


def square(task: Task, form: str, first_text: str, second_text: str) -> Tasks:
    """If a ≥ 0, then a² ≥ b² gives a ≥ b, and a² > b² gives a > b."""
    goal, first, second = task.form(form), task.read(first_text), task.read(second_text)
    require(goal.is_inequality, "it needs an inequality")
    require_equal(task, goal.formula, tree.subtract(first, second))
    new = tree.subtract(*(tree.call("pow", side, tree.number(2)) for side in (first, second)))
    sides = map(task.with_goal, (Goal.defined(new), Goal(first, ">=")))
    return *sides, task.with_form(Goal(new, goal.sign))


def given(
    task: Task, form: str, index: str, strictly: str | None, multiple_text: str, text: str
) -> Tasks:
    """If f = m·h + g for a hypothesis h ≥ 0 and m ≥ 0, then f ≥ g. If h = 0, any m does.

    If h > 0 and m > 0, then f > g. If neither h nor m is 0, but g is, then f is not.
    """
    goal, known = task.form(form), task.hypotheses[int(index)]
    multiple, new = task.read(multiple_text), task.read(text)
    require(known.sign == ">" or not strictly, "the hypothesis is not strict")
    signs, sign = [], ">=" if strictly else goal.sign
    if known.sign == goal.sign == "!=":
        signs, sign = [task.with_goal(Goal(multiple, "!="))], "=="
    elif known.sign != "==":
        require(goal.is_inequality and known.is_inequality, "both must be inequalities")
        signs = [task.with_goal(Goal(multiple, ">" if strictly else ">="))]
    require_equal(task, goal.formula, tree.add(tree.multiply(multiple, known.formula), new))
    rest = task.with_form(Goal(new, sign))
    return task.with_goal(Goal.defined(multiple, new)), *signs, rest
