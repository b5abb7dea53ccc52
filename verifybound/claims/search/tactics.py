"""Ways to finish a task without splitting its box. Each returns steps that the checker took."""

from contextlib import suppress
from functools import partial

from verifybound.claims.search.chain import FAILS, Chain, by_enclosure
from verifybound.claims.search.effort import spent
from verifybound.claims.search.forms import add_forms
from verifybound.claims.search.hypotheses import from_hypotheses
from verifybound.claims.search.probes import Steps, at_centre, moving, truth
from verifybound.claims.search.ties import Ties, end_step
from verifybound.core.checker.atoms import is_call
from verifybound.core.checker.goals import DEFINED
from verifybound.core.checker.rules import Task, apply_step
from verifybound.core.language import tree
from verifybound.core.language.printer import formula_text
from verifybound.core.language.tree import functions_in

_DEEPEST = 6
_MOST_EFFORT = 100_000
_FAR_OUT = 10**6


class Finisher:
    """Tries the costlier arguments, which call on each other, within a bounded effort."""

    def __init__(self) -> None:
        self._end = spent() + _MOST_EFFORT

    def with_more_forms(self, task: Task, depth: int = 0) -> tuple[Chain, Steps | None]:
        """The way to them, and the rest of a proof if that takes no split."""
        add_forms(chain := Chain(task, from_hypotheses))
        rest = by_enclosure(chain.task, len(task.forms)) or self._by_structure(chain.task, depth)
        return chain, rest or self.by_ties(Ties(chain.task), depth)

    def _finish(self, depth: int, task: Task) -> Steps | None:
        if depth > _DEEPEST or spent() > self._end or _fails_at_centre(task):
            return None
        chain, rest = self.with_more_forms(task, depth)
        return rest and chain.steps + rest

    def _by_structure(self, task: Task, depth: int) -> Steps | None:
        """By cases on an absolute value, or from the hypotheses by algebra."""
        if task.forms[0].sign == DEFINED:
            return None
        with suppress(*FAILS):
            plain = task.algebra().simplified(task.forms[0].formula)
            if kinks := [node for node in tree.walk(plain, False) if is_call(node, "abs")]:
                step = f"cases: {formula_text(kinks[0].arguments[0])} >= 0"
                return Chain(task, from_hypotheses).finish(step, partial(self._resolved, depth))
        if found := from_hypotheses(task):
            return found
        for index in range(len(task.hypotheses) if len(task.hypotheses) > 1 else 0):
            (opposite,) = apply_step(task, f"refute {index}")
            if found := from_hypotheses(opposite, 2):
                return [f"refute {index}", *found]
        return None

    def _resolved(self, depth: int, case: Task) -> Steps:
        plain = case.algebra().simplified(case.forms[0].formula)
        chain = Chain(case, from_hypotheses).take("equal 0", plain)
        return chain.keep(range(len(case.hypotheses))).finish(
            solve=partial(self._finish, depth + 1)
        )

    def by_ties(self, ties: Ties, depth: int = 0) -> Steps | None:
        """Where the two sides meet at an end of the box, by monotonicity from that end."""
        for form, goal in enumerate(ties.task.forms):
            internal = [name for name in functions_in(goal.formula) if name.startswith("_")]
            if goal.is_inequality and all(name.startswith("_slope") for name in internal):
                for name, rises in ties.of(form):
                    if found := self._from_an_end(ties.task, form, name, rises, depth):
                        return found
        return None

    def by_leaving_a_limit(self, task: Task) -> Steps | None:
        """Far out toward 0 or infinity, where x·log(x) has no enclosure, from the nearer end."""
        for name in moving(task, task.forms[0].formula):
            side = task.box[name]
            is_small = max(-side.low, side.high) < 1 / _FAR_OUT
            rises = (is_small and side.high == 0) or side.low > _FAR_OUT
            falls = (is_small and side.low == 0) or side.high < -_FAR_OUT
            if (rises or falls) and (found := self._from_an_end(task, 0, name, rises, 0)):
                return found
        return None

    def _from_an_end(
        self, task: Task, form: int, name: str, rises: bool, depth: int
    ) -> Steps | None:
        step = end_step(task, form, name, rises)
        with suppress(*FAILS):
            if not any(map(_fails_at_centre, apply_step(task, step))):
                return Chain(task, from_hypotheses).finish(step, partial(self._finish, depth + 1))
        return None


def _fails_at_centre(task: Task) -> bool:
    evaluator = at_centre(task)
    met = all(truth(known, evaluator) for known in task.hypotheses)
    return met and truth(task.forms[0], evaluator) is False
