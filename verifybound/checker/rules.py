"""The rules of a proof. Each step turns one task into the tasks that are enough to show it.

A task says: at every point of the box that meets the hypotheses, and where the first form is
defined, that form is true. At such points every later form is defined too, and implies the first.
A step is a line of text, such as `split x <= 0.5`, and is trusted for nothing.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

from verifybound.checker import rewriting
from verifybound.checker.box import Box, Side, intervals
from verifybound.checker.derivative import NoDerivativeError, derivative
from verifybound.checker.evaluate import Evaluator, UndefinedError, sign_verdict
from verifybound.checker.goals import DEFINED, Goal
from verifybound.checker.numbers import read_number
from verifybound.errors import InputError
from verifybound.language import tree
from verifybound.language.parser import parse_formula
from verifybound.language.tree import Call, Node
from verifybound.rigor.balls import precision
from verifybound.rigor.interval import Interval

FIRST_BITS = 40
MOST_BITS = 640
MOST_FORMS = 64


class StepError(ArithmeticError):
    """The step does not apply to the task."""


@dataclass(frozen=True)
class Task:
    forms: tuple[Goal, ...]
    hypotheses: tuple[Goal, ...]
    box: Box
    bits: int = FIRST_BITS

    def evaluator(self) -> Evaluator:
        return Evaluator(intervals(self.box))

    def with_side(self, name: str, side: Side) -> "Task":
        return Task(self.forms, self.hypotheses, {**self.box, name: side}, self.bits)

    def with_goal(self, goal: Goal, hypotheses: tuple[Goal, ...]) -> "Task":
        return Task((goal,), hypotheses, self.box, self.bits)


Tasks = tuple[Task, ...]


def apply_step(task: Task, step: str) -> Tasks:
    for pattern, rule in _RULES:
        if match := pattern.fullmatch(step):
            try:
                with precision(task.bits):
                    return rule(task, *match.groups())
            except (UndefinedError, NoDerivativeError, InputError, LookupError) as error:
                raise StepError(str(error)) from error
    raise StepError("there is no such rule")


def _require(condition: object, failure: str) -> None:
    if not condition:
        raise StepError(failure)


def _interval(task: Task, form: str) -> Tasks:
    """The form's enclosure over the box has the right sign."""
    _require(task.forms[int(form)].truth(task.evaluator()) is True, "the enclosure is not enough")
    return ()


def _excluded(task: Task, index: str) -> Tasks:
    """A hypothesis is false or undefined at every point of the box."""
    _require(task.hypotheses[int(index)].truth(task.evaluator()) is False, "it may be met here")
    return ()


def _refute(task: Task, index: str) -> Tasks:
    """The other hypotheses contradict this one, so no point of the box counts."""
    at = int(index)
    others = task.hypotheses[:at] + task.hypotheses[at + 1 :]
    return (task.with_goal(task.hypotheses[at].opposite, others),)


def _split(task: Task, name: str, relation: str, text: str) -> Tasks:
    point = read_number(text, "a split").rational
    if point is None:
        raise StepError("a split must be at a rational point")
    halves = task.box[name].split(point, point_goes_left=relation == "<=")
    _require(all(halves), "the point does not divide the box")
    return tuple(task.with_side(name, half) for half in halves if half)


def _precision(task: Task, bits: str) -> Tasks:
    _require(task.bits < int(bits) <= MOST_BITS, "the precision is out of range")
    return (replace(task, bits=int(bits)),)


def _with_form(task: Task, formula: Node | None, sign: str) -> Tasks:
    if formula is None or sign == DEFINED or len(task.forms) >= MOST_FORMS:
        raise StepError("the goal has no such form")
    return (replace(task, forms=(*task.forms, Goal(formula, sign))),)


REWRITINGS: dict[str, Callable[[Node, Evaluator], Node | None]] = {
    "expand": rewriting.expanded,
    "unfold": rewriting.unfolded,
    "ratios": rewriting.with_ratios,
    "clear": rewriting.cleared,
    "factor": rewriting.factored,
}


def _rewrite(task: Task, kind: str, form: str) -> Tasks:
    goal = task.forms[int(form)]
    return _with_form(task, REWRITINGS[kind](goal.formula, task.evaluator()), goal.sign)


def _divide(task: Task, form: str, term: str) -> Tasks:
    goal = task.forms[int(form)]
    return _with_form(task, rewriting.divided(goal.formula, task.evaluator(), int(term)), goal.sign)


def _given(task: Task, form: str, index: str, text: str) -> Tasks:
    """If h ≥ 0 is a hypothesis and m ≥ 0, then g − m·h ≥ 0 gives g ≥ 0. If h = 0, any m does."""
    goal, known, evaluator = task.forms[int(form)], task.hypotheses[int(index)], task.evaluator()
    multiple = parse_formula(text)
    _require(evaluator.is_total(multiple), "the multiple may be undefined")
    size, sign = evaluator.value(multiple), goal.sign
    if known.sign != "==":
        _require(goal.is_inequality and known.is_inequality, "both must be inequalities")
        _require(size.is_nonnegative, "the multiple may be negative")
        sign = ">=" if known.sign == ">" and size.is_positive else sign
    rest = tree.subtract(goal.formula, tree.multiply(multiple, known.formula))
    return _with_form(task, rewriting.expanded(rest, evaluator), sign)


def absolute_values(formula: Node) -> list[Call]:
    """The calls of abs that are outside every sum."""
    if not isinstance(formula, Call) or formula.function == "sum":
        return []
    inner = [found for part in formula.arguments for found in absolute_values(part)]
    return [*inner, formula] if formula.function == "abs" else inner


def _cases(task: Task, form: str) -> Tasks:
    """The form's first |e| is e where e ≥ 0, and −e where −e > 0."""
    goal = task.forms[int(form)]
    _require(goal.sign != DEFINED, "the goal has no cases")
    chosen = absolute_values(goal.formula)[0]
    inside = Goal(chosen.arguments[0], ">=")

    def replaced(node: Node, by: Node) -> Node:
        if not isinstance(node, Call) or node.function == "sum":
            return node
        if node == chosen:
            return by
        return Call(node.function, tuple(replaced(part, by) for part in node.arguments))

    def assuming(case: Goal) -> Task:
        resolved = Goal(replaced(goal.formula, case.formula), goal.sign)
        return task.with_goal(resolved, (*task.hypotheses, case))

    return assuming(inside), assuming(inside.opposite)


def mean_value_enclosure(formula: Node, box: Box, evaluator: Evaluator) -> Interval | None:
    """f(box) lies in f(c) + Σ ∂f(box)·(box − c), for a differentiable f and a centre c."""
    sides = {name: side for name, side in box.items() if name in formula.names}
    if not evaluator.is_total(formula) or not all(s.interval.is_bounded for s in sides.values()):
        return None
    centre = {x: Interval.exactly(Fraction(s.low + s.high) / 2) for x, s in sides.items()}
    total = Evaluator(centre).value(formula)
    for name, side in sides.items():
        if not side.is_point:
            slope = derivative(formula, name)
            if not evaluator.is_total(slope):
                return None
            total = total + evaluator.value(slope) * (side.interval - centre[name])
    return total


def _mean_value(task: Task, form: str) -> Tasks:
    goal = task.forms[int(form)]
    _require(goal.sign != DEFINED, "the goal has no slope")
    found = mean_value_enclosure(goal.formula, task.box, task.evaluator())
    _require(found is not None and sign_verdict(found, goal.sign), "the slopes are not enough")
    return ()


def _monotone(task: Task, direction: str, form: str, name: str, strictly: str | None) -> Tasks:
    """A continuous function that rises along `name` is least at the low end; one that falls, high.

    If it does so strictly and that end is open, it is above its value there. Hypotheses that
    involve `name` are dropped, as the way to the end need not meet them.
    """
    goal, side = task.forms[int(form)], task.box[name]
    rises = direction == "rises"
    end, end_open = (side.low, side.low_open) if rises else (side.high, side.high_open)
    if not (goal.is_inequality and isinstance(end, Fraction)) or side.is_point:
        raise StepError("there is no end to move to")
    _require(end_open or not strictly, "the end is closed")
    reach = replace(side, low_open=False) if rises else replace(side, high_open=False)
    _require(task.with_side(name, reach).evaluator().is_total(goal.formula), "it may be undefined")
    slope, inside = derivative(goal.formula, name), task.with_side(name, side.interior)
    _require(inside.evaluator().is_total(slope), "it may have no derivative")
    kept = tuple(known for known in task.hypotheses if name not in known.formula.names)
    moves = Goal(slope if rises else tree.negate(slope), ">" if strictly else ">=")
    at_end = Goal(goal.formula, ">=" if strictly else goal.sign)
    return inside.with_goal(moves, kept), task.with_side(name, Side.at(end)).with_goal(at_end, kept)


def _change(task: Task, old: str, new: str, meaning_text: str, inverse_text: str) -> Tasks:
    """Use the variable `new`, which stands for `meaning`, in place of `old`, which is `inverse`.

    Each point of the box has an image in the new box, at which every formula has the same value.
    """
    meaning, inverse = parse_formula(meaning_text), parse_formula(inverse_text)
    goal, evaluator = task.forms[0], task.evaluator()
    others = {name: side for name, side in task.box.items() if name != old}
    _require(new not in task.box and inverse.names <= {new, *others}, "the names do not fit")
    formulas = (meaning, inverse, *(each.formula for each in (goal, *task.hypotheses)))
    _require(not any("sum" in tree.functions_in(f) for f in formulas), "a sum could capture a name")
    round_trip = tree.subtract(tree.substitute(inverse, {new: meaning}), tree.Name(old))
    _require(evaluator.is_total(meaning) and evaluator.is_total(round_trip), "it may be undefined")
    _require(rewriting.expanded(round_trip, evaluator) == tree.ZERO, "they are not inverses")
    values = evaluator.value(meaning)
    ends = values.enclosure()
    side = Side.of(ends.lower, ends.upper, values.low_open, values.high_open, integer=False)
    if side is None or goal.sign == DEFINED:
        raise StepError("the goal cannot change its variables")
    box = {**others, new: side}

    def changed(each: Goal) -> Goal:
        formula = tree.substitute(each.formula, {old: inverse})
        if formula is each.formula:
            return each
        return Goal(rewriting.cleared(formula, Evaluator(intervals(box))) or formula, each.sign)

    return (Task((changed(goal),), tuple(map(changed, task.hypotheses)), box, task.bits),)


_INDEX = "([0-9]{1,4})"
_RULES: list[tuple[re.Pattern[str], Callable[..., Tasks]]] = [
    (re.compile(r"split (\S+) (<=?) (\S+)"), _split),
    (re.compile(f"interval {_INDEX}"), _interval),
    (re.compile(f"excluded {_INDEX}"), _excluded),
    (re.compile(f"mean-value {_INDEX}"), _mean_value),
    (re.compile(rf"(rises|falls) {_INDEX} (\S+)( strictly)?"), _monotone),
    (re.compile(f"({'|'.join(REWRITINGS)}) {_INDEX}"), _rewrite),
    (re.compile(f"divide {_INDEX} {_INDEX}"), _divide),
    (re.compile(f"given {_INDEX} {_INDEX} (.+)"), _given),
    (re.compile(r"change (\S+) to (\S+) = ([^;]+); ([^;]+)"), _change),
    (re.compile(f"cases {_INDEX}"), _cases),
    (re.compile(f"refute {_INDEX}"), _refute),
    (re.compile(f"precision {_INDEX}"), _precision),
]
