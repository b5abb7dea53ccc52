"""What a step works on.

A task says: at every point of the box that meets the hypotheses, and where the first form is
defined, that form is true. At such points every later form is defined too, and implies the first.
No rule takes a new formula to be defined: it makes a task of that.
"""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache

from verifybound.core.checker.algebra import USUAL_WORK, Algebra, knowing
from verifybound.core.checker.box import Box, Span, intervals
from verifybound.core.checker.goals import DEFINED, Goal
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.language import tree
from verifybound.core.language.parser import parse_comparisons, parse_formula
from verifybound.core.language.tree import Binder, Call, Node, Number

FIRST_BITS = 40
MOST_BITS = 1280
MOST_FORMS = 64


class StepError(ArithmeticError):
    """The step does not apply to the task."""


@dataclass(frozen=True)
class Task:
    forms: tuple[Goal, ...]
    hypotheses: tuple[Goal, ...]
    box: Box
    bits: int = FIRST_BITS
    # Tasks on one box share its enclosures.
    _evaluators: list[Evaluator] = field(
        default_factory=list, init=False, compare=False, repr=False
    )

    def __reduce__(self) -> tuple[object, ...]:
        return Task, (self.forms, self.hypotheses, self.box, self.bits)

    def evaluator(self) -> Evaluator:
        if not self._evaluators:
            whole = frozenset(name for name, side in self.box.items() if side.integer)
            self._evaluators.append(Evaluator(intervals(self.box), whole=whole))
        return self._evaluators[0]

    def algebra(self, unfold: bool = False, most_work: int = USUAL_WORK) -> Algebra:
        """A fresh one, with the hypotheses as its facts."""
        return knowing(self.evaluator(), self.hypotheses, unfold).copied(most_work)

    def form(self, index: str) -> Goal:
        """One with a sign. That a formula is defined has no other form."""
        goal = self.forms[int(index)]
        require(goal.sign != DEFINED, "the goal is only that a formula is defined")
        return goal

    def read(self, text: str) -> Node:
        formula = step_formula(text)
        require(formula.names <= self.box.keys(), "it has a name that is not a variable")
        return formula

    def read_goal(self, text: str) -> Goal:
        goal, *more = _step_goals(text)
        require(not more and goal.formula.names <= self.box.keys(), "it is not one comparison")
        return goal

    def with_side(self, name: str, side: Span) -> "Task":
        return Task(self.forms, self.hypotheses, {**self.box, name: side}, self.bits)

    def with_goal(self, goal: Goal, hypotheses: tuple[Goal, ...] | None = None) -> "Task":
        known = self.hypotheses if hypotheses is None else hypotheses
        return self._on_this_box((goal,), known)

    def with_form(self, goal: Goal) -> "Task":
        require(len(self.forms) < MOST_FORMS, "the goal has too many forms")
        return self._on_this_box((*self.forms, goal), self.hypotheses)

    def assuming(self, *goals: Goal) -> "Task":
        return self._on_this_box(self.forms, (*self.hypotheses, *goals))

    def _on_this_box(self, forms: tuple[Goal, ...], hypotheses: tuple[Goal, ...]) -> "Task":
        task = Task(forms, hypotheses, self.box, self.bits)
        object.__setattr__(task, "_evaluators", self._evaluators)
        return task


Tasks = tuple[Task, ...]


def require(condition: object, failure: str) -> None:
    if not condition:
        raise StepError(failure)


@lru_cache(maxsize=2**12)
def step_formula(text: str) -> Node:
    return folded(parse_formula(text, internal=True))


def step_number(text: str) -> Fraction:
    if not isinstance(number := step_formula(text), Number):
        raise StepError("a split or an end of a range must be rational")
    return number.value


@lru_cache(maxsize=2**10)
def _step_goals(text: str) -> list[Goal]:
    return [Goal(folded(link.gap), link.sign) for link in parse_comparisons(text, internal=True)]


def folded(formula: Node) -> Node:
    """With 2/3 as one number, as it was before it was written down."""

    def fold(node: Call | Binder) -> Node:
        match node:
            case Call("mul", (Number(top), Call("inv", (Number(bottom),)), *rest)) if bottom:
                return tree.multiply(Number(top / bottom), *rest)
        return node

    return tree.rewrite(formula, fold, into_bodies=False)
