"""Writing a proof step by step, with the checker taking each step as it is proposed."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Self

from verifybound.claims.search.effort import spend
from verifybound.claims.search.probes import CANNOT, Steps, truth
from verifybound.core.checker.goals import DEFINED, Goal, domain_goals
from verifybound.core.checker.rules import StepError, Task, apply_step
from verifybound.core.checker.rules.logic import goal_text
from verifybound.core.language.printer import formula_text
from verifybound.core.language.tree import ONE, ZERO, Node

# A whole proof of a task, if it finds one.
Solver = Callable[[Task], Steps | None]

# What a failed attempt raises.
FAILS = (StepError, RecursionError, *CANNOT)


def by_enclosure(task: Task, first_form: int = 0) -> Steps | None:
    evaluator = task.evaluator()
    for index in reversed(range(first_form, len(task.forms))):
        if truth(task.forms[index], evaluator):
            return [f"interval {index}"]
    for index, hypothesis in enumerate(task.hypotheses):
        if truth(hypothesis, evaluator) is False:
            return [f"excluded {index}"]
    return None


def closing(task: Task, *steps: str) -> Steps | None:
    """The first of these steps that the checker takes as a whole proof."""
    for step in steps:
        with suppress(*FAILS):
            if not apply_step(task, step):
                return [step]
    return None


def needs_step(task: Task) -> str | None:
    """The step that leaves the conditions for the goal's formula to be defined."""
    goal = task.forms[0]
    with suppress(*CANNOT):
        needed = list(dict.fromkeys(domain_goals(goal.formula, task.evaluator())))
        if needed and not any(
            each.formula.size == goal.formula.size for each in needed if each.sign == DEFINED
        ):
            return f"needs: {'; '.join(map(goal_text, needed))}"
    return None


class Chain:
    """The steps so far, and the one task that they leave. A step that fails changes nothing.

    A step is its head, and any formulas that follow the colon. The rules that have a method here
    work on the newest form.
    """

    def __init__(self, task: Task, solve: Solver = lambda _: None):
        self.task, self.steps, self.solve = task, Steps(), solve

    @property
    def last(self) -> int:
        """The number of the newest form."""
        return len(self.task.forms) - 1

    @property
    def goal(self) -> Goal:
        return self.task.forms[-1]

    @property
    def newest(self) -> int:
        """The number of the newest hypothesis."""
        return len(self.task.hypotheses) - 1

    def on(self, task: Task) -> "Chain":
        """A chain for a side task of this one."""
        return Chain(task, self.solve)

    def take(self, head: str, *formulas: Node, solve: Solver | None = None) -> Self:
        """Prove all but the last of the step's tasks, and go on with that one."""
        step = f"{head}: {'; '.join(map(formula_text, formulas))}" if formulas else head
        *sides, task = self._applied(step)
        self.steps += [step, *(each for side in sides for each in self._proved(side, solve))]
        self.task = task
        return self

    def finish(self, step: str | None = None, solve: Solver | None = None) -> Steps:
        """The whole proof. With a step, all its tasks are proved."""
        tasks, head = (self._applied(step), [step]) if step else ((self.task,), [])
        return [*self.steps, *head, *(each for t in tasks for each in self._proved(t, solve))]

    def equal(self, formula: Node) -> Self:
        return self.take(f"equal {self.last}", formula)

    def simplify(self, unfold: bool = False) -> Self:
        return self.equal(self.task.algebra(unfold).simplified(self.goal.formula))

    def times(self, factor: Node, rest: Node) -> Self:
        return self.take(f"times {self.last}", factor, rest)

    def given(
        self,
        index: int,
        multiple: Node,
        rest: Node = ZERO,
        solve: Solver | None = None,
        may_vanish: bool = False,
    ) -> Self:
        """Take away a multiple of a hypothesis: strictly, if the goal needs that and it can be."""
        is_strict = self.goal.sign == self.task.hypotheses[index].sign == ">" and not may_vanish
        head = f"given {self.last} {index}{' strictly' * is_strict}"
        return self.take(head, multiple, rest, solve=solve)

    def by_multiple(self, index: int, multiple: Node = ONE) -> Solver:
        """For a side task whose goal is a multiple of a hypothesis."""
        return lambda task: self.on(task).given(index, multiple).finish()

    def have(self, goal: Goal, solve: Solver | None = None) -> Self:
        return self.take(f"have: {goal_text(goal)}", solve=solve)

    def cases(self, goal: Goal, solve: Solver | None = None) -> Self:
        """Go on where the goal given is false."""
        return self.take(f"cases: {goal_text(goal)}", solve=solve)

    def keep(self, indices: Iterable[int]) -> Self:
        return self.take(" ".join(map(str, ["keep", self.last, *indices])))

    def _applied(self, step: str) -> tuple[Task, ...]:
        spend(150 + 20 * len(step) + 15 * self.goal.formula.size)
        return apply_step(self.task, step)

    def _proved(self, task: Task, solve: Solver | None) -> Steps:
        found = by_enclosure(task)
        if found is None and task.forms[0].sign == DEFINED:
            step = needs_step(task)
            found = self.on(task).finish(step) if step else self.solve(task)
        elif found is None:
            found = (solve or self.solve)(task)
        if found is None:
            raise StepError("a task is left unproved")
        return found
