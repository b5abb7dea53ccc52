"""Finding the ends of a box at which the two sides of a goal meet."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from verifybound.claims.search import points
from verifybound.claims.search.chain import Chain
from verifybound.claims.search.forms import lower_tails
from verifybound.claims.search.probes import CANNOT, enclosed, moving
from verifybound.core.checker.box import Span
from verifybound.core.checker.rules import Task
from verifybound.core.checker.rules.task import require
from verifybound.core.functions.derivative import derivative
from verifybound.core.language.tree import Node, functions_in
from verifybound.core.rigor.enclosure import exact_text


def tied_variables(task: Task, form: int) -> list[str]:
    """Those with an end at which the form seems to be zero, or to have no limit."""
    return [name for name, _ in steps_to_ties(task, form, or_unbounded=True)]


def steps_to_ties(task: Task, form: int, or_unbounded: bool = False) -> Iterator[tuple[str, bool]]:
    goal = task.forms[form]
    middle = {name: Span.at(value) for name, value in points.centre(task.box).items()}
    for name in moving(task, goal.formula):
        for rises, end in ((True, task.box[name].low), (False, task.box[name].high)):
            if isinstance(end, Fraction):
                at_end = Task((goal,), (), {**middle, name: Span.at(end)})
                if _is_nonzero(task.forms[0].formula, at_end):
                    continue
                value = enclosed(goal.formula, at_end.evaluator())
                if (value.is_bounded or or_unbounded) and not value.is_nonzero:
                    yield name, rises


def end_step(task: Task, form: int, name: str, rises: bool) -> str:
    side = task.box[name]
    end, is_open = (side.low, side.low_open) if rises else (side.high, side.high_open)
    strictly = " strictly" * (task.forms[form].sign == ">" and is_open)
    start = exact_text(end) if isinstance(end, Fraction) else "none"
    return f"{'rises' if rises else 'falls'} {form} {name}{strictly}: {start}"


def to_a_face(task: Task, form: int, name: str) -> Chain:
    """To the variable's end where the form is least, if an enclosure shows its slope's sign."""
    slope = task.evaluator().value(derivative(task.forms[form].formula, name))
    require(slope.is_nonnegative or slope.is_nonpositive, "the slope has no plain sign")
    return Chain(task).take(end_step(task, form, name, slope.is_nonnegative))


def _is_nonzero(formula: Node, at: Task) -> bool:
    """A tail that is lost in 1 − Phi(x) is no tie."""
    with suppress(*CANNOT):
        return at.evaluator().value(formula).is_nonzero or (
            "Phi" in functions_in(formula)
            and at.evaluator().value(at.algebra().simplified(lower_tails(formula, at))).is_nonzero
        )
    return False
