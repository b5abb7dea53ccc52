"""Ways to finish a task without splitting its box. Each returns steps that the checker took."""

import time
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from verifybound.checker import polynomial as poly
from verifybound.checker import rewriting
from verifybound.checker.box import Side
from verifybound.checker.derivative import NoDerivativeError, derivative
from verifybound.checker.evaluate import Evaluator, UndefinedError, sign_verdict
from verifybound.checker.goals import DEFINED, Goal
from verifybound.checker.rules import (
    MOST_FORMS,
    StepError,
    Task,
    absolute_values,
    apply_step,
    mean_value_enclosure,
)
from verifybound.errors import InputError
from verifybound.language.printer import formula_text
from verifybound.language.tree import Node, functions_in
from verifybound.rigor.interval import REALS, Interval
from verifybound.search import points

Steps = list[str]

_MOST_DIVISIONS = 3
_MOST_MULTIPLES = 12
_DEEPEST = 6
_FAR_OUT = 10**6
_MOST_NESTED_ATTEMPTS = 120
# Ordinary claims stay far below this. It keeps a search from running long past its timeout.
_MOST_CPU_SECONDS = 2.0

_CANNOT = (UndefinedError, NoDerivativeError, InputError)


def enclosed(formula: Node, evaluator: Evaluator) -> Interval:
    """All the reals, if the evaluator has nothing to say."""
    with suppress(*_CANNOT):
        return evaluator.value(formula)
    return REALS


def truth(goal: Goal, evaluator: Evaluator) -> bool | None:
    with suppress(InputError):
        return goal.truth(evaluator)
    return None


def at_centre(task: Task) -> Evaluator:
    return Evaluator({x: Interval.exactly(value) for x, value in points.centre(task.box).items()})


def by_enclosure(task: Task, evaluator: Evaluator, first_form: int = 0) -> Steps | None:
    for index, hypothesis in enumerate(task.hypotheses):
        if truth(hypothesis, evaluator) is False:
            return [f"excluded {index}"]
    for index in reversed(range(first_form, len(task.forms))):
        if truth(task.forms[index], evaluator):
            return [f"interval {index}"]
    return None


def by_mean_value(task: Task, form: int, evaluator: Evaluator) -> Steps | None:
    goal = task.forms[form]
    with suppress(*_CANNOT):
        found = (
            None
            if goal.sign == DEFINED
            else mean_value_enclosure(goal.formula, task.box, evaluator)
        )
        if found is not None and sign_verdict(found, goal.sign):
            return [f"mean-value {form}"]
    return None


def with_more_forms(task: Task) -> tuple[Steps, Task]:
    """The task with its goal also rewritten in every way that gives something new."""
    steps: Steps = []

    def derive(step: str) -> int | None:
        nonlocal task
        if len(task.forms) < MOST_FORMS - _DEEPEST:
            with suppress(StepError):
                (richer,) = apply_step(task, step)
                if richer.forms[-1] not in task.forms:
                    task = richer
                    steps.append(step)
                return task.forms.index(richer.forms[-1])
        return None

    plain, ratios, unfolded = (derive(f"{kind} 0") for kind in ("expand", "ratios", "unfold"))
    if "Phi" in functions_in(task.forms[0].formula):
        derive("tails 0")
    for form in dict.fromkeys((plain, unfolded)):
        if form is not None:
            derive(f"factor {form if (over := derive(f'clear {form}')) is None else over}")
    for form in dict.fromkeys((plain, ratios)):
        for term in range(_MOST_DIVISIONS if form is not None else 0):
            derive(f"divide {form} {term}")
    return steps, task


class Finisher:
    """Tries the costlier arguments, which call on each other, within a bounded effort."""

    def __init__(self) -> None:
        self._attempts_left = _MOST_NESTED_ATTEMPTS
        self._deadline = time.thread_time() + _MOST_CPU_SECONDS

    def finish(self, task: Task, depth: int = 0) -> Steps | None:
        """A whole proof of a fresh task."""
        self._attempts_left -= 1
        if depth > _DEEPEST or self._attempts_left < 0 or time.thread_time() > self._deadline:
            return None
        if direct := by_enclosure(task, task.evaluator()):
            return direct
        if _fails_at_centre(task):
            return None
        steps, richer = with_more_forms(task)
        rest = by_enclosure(richer, richer.evaluator(), len(task.forms))
        rest = rest or self.by_structure(richer, depth) or self.by_ties(richer, depth)
        return None if rest is None else steps + rest

    def by_structure(self, task: Task, depth: int = 0) -> Steps | None:
        """By cases on an absolute value, or from the hypotheses by algebra."""
        if task.forms[0].sign == DEFINED:
            return None
        for form in reversed(range(min(len(task.forms), 2))):
            if absolute_values(task.forms[form].formula) and (
                found := self._all(task, f"cases {form}", depth)
            ):
                return found
        if found := _from_hypotheses(task, 0, 3):
            return found
        for index in range(len(task.hypotheses) if len(task.hypotheses) > 1 else 0):
            (opposite,) = apply_step(task, f"refute {index}")
            if found := _from_hypotheses(opposite, 0, 2):
                return [f"refute {index}", *found]
        return None

    def by_ties(self, task: Task, depth: int = 0) -> Steps | None:
        """Where the two sides meet at an end of the box, by monotonicity from that end."""
        if not task.forms[0].is_inequality:
            return None
        for form, goal in enumerate(task.forms):
            if any(
                name.startswith("_") and name != "_slope" for name in functions_in(goal.formula)
            ):
                continue
            for step in _steps_to_ties(task, form):
                if found := self._all(task, step, depth):
                    return found
        return None

    def by_leaving_a_limit(self, task: Task) -> Steps | None:
        """Far out toward 0 or infinity, where x·log(x) has no enclosure, from the nearer end."""
        for name, side in task.box.items():
            word = name in task.forms[0].formula.names and _toward_the_near_end(side)
            if word and (found := self._all(task, f"{word} 0 {name}", 0)):
                return found
        return None

    def by_monotonicity(
        self, task: Task, form: int, evaluator: Evaluator
    ) -> tuple[Steps, Task] | None:
        """Steps that leave only one face of the box, if that loses nothing."""
        goal = task.forms[form]
        for name, side in task.box.items():
            if side.is_point or name not in goal.formula.names or not goal.is_inequality:
                continue
            with suppress(StepError, *_CANNOT):
                slope = evaluator.value(derivative(goal.formula, name))
                if slope.is_nonnegative or slope.is_nonpositive:
                    rises = slope.is_nonnegative
                    strictly = goal.sign == ">" and (side.low_open if rises else side.high_open)
                    step = f"{'rises' if rises else 'falls'} {form} {name}{' strictly' * strictly}"
                    moves, face = apply_step(task, step)
                    apply_step(moves, "interval 0")
                    dropped = (h for h in task.hypotheses if h not in face.hypotheses)
                    if all(truth(known, face.evaluator()) for known in dropped):
                        return [step, "interval 0"], face
        return None

    def _all(self, task: Task, step: str, depth: int) -> Steps | None:
        try:
            parts = apply_step(task, step)
        except StepError:
            return None
        if any(map(_fails_at_centre, parts)):
            return None
        steps = [step]
        for part in parts:
            found = self.finish(part, depth + 1)
            if found is None:
                return None
            steps += found
        return steps


def _toward_the_near_end(side: Side) -> str | None:
    small = max(-side.low, side.high) < 1 / _FAR_OUT
    if (small and side.low == 0) or side.high < -_FAR_OUT:
        return "falls"
    return "rises" if (small and side.high == 0) or side.low > _FAR_OUT else None


def _fails_at_centre(task: Task) -> bool:
    evaluator = at_centre(task)
    met = all(truth(known, evaluator) for known in task.hypotheses)
    return met and truth(task.forms[0], evaluator) is False


def tied_variables(task: Task, form: int) -> list[str]:
    """Those with an end at which the form seems to be zero, or to have no limit."""
    return [step.split()[2] for step in _steps_to_ties(task, form, or_unbounded=True)]


def _steps_to_ties(task: Task, form: int, or_unbounded: bool = False) -> Iterator[str]:
    goal = task.forms[form]
    middle = {name: Side.at(value) for name, value in points.centre(task.box).items()}
    for name, side in task.box.items():
        if side.is_point or name not in goal.formula.names:
            continue
        for word, end, is_open in (
            ("rises", side.low, side.low_open),
            ("falls", side.high, side.high_open),
        ):
            if isinstance(end, Fraction):
                at_end = Task((goal,), (), {**middle, name: Side.at(end)}).evaluator()
                if _is_nonzero(task.forms[0].formula, at_end):
                    continue
                value = enclosed(goal.formula, at_end)
                if (value.is_bounded or or_unbounded) and not value.is_nonzero:
                    yield f"{word} {form} {name}{' strictly' * (goal.sign == '>' and is_open)}"


def _is_nonzero(formula: Node, evaluator: Evaluator) -> bool:
    """A tail that is lost in 1 − Phi(x) is no tie."""
    with suppress(*_CANNOT):
        return evaluator.value(formula).is_nonzero or (
            "Phi" in functions_in(formula)
            and evaluator.value(rewriting.with_tails(formula, evaluator)).is_nonzero
        )
    return False


def _from_hypotheses(task: Task, form: int, depth: int) -> Steps | None:
    """Take away multiples of hypotheses, each of which cancels terms of the goal."""
    evaluator = task.evaluator()
    for index, known in enumerate(task.hypotheses):
        if not known.formula.names & task.forms[form].formula.names:
            continue
        for multiple in _cancelling_multiples(task.forms[form], known, evaluator):
            step = f"given {form} {index} {multiple}"
            with suppress(StepError):
                (richer,) = apply_step(task, step)
                newest = len(task.forms)
                if truth(richer.forms[newest], evaluator):
                    return [step, f"interval {newest}"]
                if depth == 1 or not _is_no_longer(
                    richer.forms[newest], task.forms[form], evaluator
                ):
                    continue
                if rest := _from_hypotheses(richer, newest, depth - 1):
                    return [step, *rest]
    return None


def _is_no_longer(new: Goal, old: Goal, evaluator: Evaluator) -> bool:
    with suppress(*_CANNOT):
        terms = [len(rewriting.terms_of(goal.formula, evaluator)) for goal in (new, old)]
        return terms[0] <= min(terms[1], 4)
    return False


def _cancelling_multiples(goal: Goal, known: Goal, evaluator: Evaluator) -> list[str]:
    """Those that cancel a term and bring in no function that the two do not share."""
    found: list[str] = []
    with suppress(*_CANNOT):
        wanted, offered = (rewriting.terms_of(g.formula, evaluator) for g in (goal, known))
        quotients = [
            (poly.merged(term, other, -1), coefficient / other_coefficient)
            for term, coefficient in wanted[:_MOST_MULTIPLES]
            for other, other_coefficient in offered[:_MOST_MULTIPLES]
            if term or other
        ]
        for term, coefficient in dict.fromkeys(quotients):
            # A multiple with a variable in it has to cancel two terms to be worth a try.
            worthwhile = not term or quotients.count((term, coefficient)) > 1
            if worthwhile and (coefficient > 0 or known.sign == "=="):
                found.append(formula_text(poly.term_as_tree(term, coefficient)))
    return found[:_MOST_MULTIPLES]
