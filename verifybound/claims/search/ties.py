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
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.language.tree import functions_in
from verifybound.core.rigor.enclosure import exact_text


class Ties:
    """The ends at which the goal is not seen to differ from zero, with the others at the centre."""

    def __init__(self, task: Task):
        self.task, self._ends = task, list[tuple[str, bool, Evaluator]]()
        centre = {name: Span.at(value) for name, value in points.centre(task.box).items()}
        for name in moving(task, task.forms[0].formula):
            for end in task.box[name].ends:
                at_end = Task(task.forms[:1], (), {**centre, name: Span.at(end)})
                if not _is_nonzero(at_end):
                    self._ends.append((name, end == task.box[name].low, at_end.evaluator()))

    def of(self, form: int, or_unbounded: bool = False) -> Iterator[tuple[str, bool]]:
        """Each variable where the form seems to be zero, and whether that is at its low end."""
        formula = self.task.forms[form].formula
        for name, is_low, at_end in (end for end in self._ends if end[0] in formula.names):
            value = enclosed(formula, at_end)
            if (value.is_bounded or or_unbounded) and not value.is_nonzero:
                yield name, is_low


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


def _is_nonzero(at: Task) -> bool:
    """A tail that is lost in 1 − Phi(x) is no tie."""
    formula = at.forms[0].formula
    with suppress(*CANNOT):
        if "Phi" in functions_in(formula) and not at.evaluator().value(formula).is_nonzero:
            formula = at.algebra().simplified(lower_tails(formula, at))
        return at.evaluator().value(formula).is_nonzero
    return False
