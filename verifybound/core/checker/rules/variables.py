"""Rules that bring in a variable, or take one out. Together they change variables."""

from verifybound.core.checker.box import Span
from verifybound.core.checker.goals import Goal, bounds
from verifybound.core.checker.rules.task import StepError, Task, Tasks, folded, require, step_number
from verifybound.core.language import tree
from verifybound.core.language.parser import is_variable_name
from verifybound.core.language.tree import Name, Node


def let(
    task: Task, form: str, name: str, opening: str, low: str, high: str, closing: str, text: str
) -> Tasks:
    """A new variable stands for a formula, which is defined and lies in the variable's range."""
    goal, meaning = task.form(form), task.read(text)
    require(is_variable_name(name) and name not in task.box, "the name is not a new one")
    first, last = (
        float(end) if end in ("inf", "-inf") else step_number(end) for end in (low, high)
    )
    side = Span.of(first, last, opening == "(", closing == ")", integer=False)
    if side is None:
        raise StepError("the range is empty")

    def named(each: Goal) -> Goal:
        return Goal(with_name(each.formula, meaning, name), each.sign)

    known = (*map(named, task.hypotheses), Goal(tree.subtract(Name(name), meaning), "=="))
    sides = map(task.with_goal, (Goal.defined(meaning), *bounds(meaning, side)))
    return *sides, task.with_goal(named(goal), known).with_side(name, side)


def with_name(formula: Node, part: Node, name: str) -> Node:
    return tree.rewrite(folded(formula), lambda n: Name(name) if n == part else n, False)


def put(task: Task, form: str, name: str, text: str) -> Tasks:
    """A variable equals a formula in the others, so that can stand in its place."""
    goal, value = task.form(form), task.read(text)
    require(name not in value.names, "the formula has the variable in it")
    same = Goal(tree.subtract(Name(name), value), "==")
    rest = without(task.with_goal(goal), name, value)
    return task.with_goal(Goal.defined(value)), task.with_goal(same), rest


def without(task: Task, name: str, value: Node) -> Task:
    """The task at the points where the variable has that value."""
    known = [each.substituted(name, value) for each in task.hypotheses]
    box = {other: side for other, side in task.box.items() if other != name}
    goal = task.forms[0].substituted(name, value)
    return Task((goal,), (*known, *bounds(value, task.box[name])), box, task.bits)


def keep(task: Task, form: str, listed: str) -> Tasks:
    """Fewer hypotheses make a stronger task."""
    known = tuple(task.hypotheses[int(index)] for index in listed.split())
    return (task.with_goal(task.forms[int(form)], known),)
