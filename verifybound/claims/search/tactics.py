"""Ways to finish a task without splitting its box. Each returns steps that the checker took."""

from contextlib import suppress
from itertools import islice

from verifybound.claims.search.chain import FAILS, Chain, by_enclosure
from verifybound.claims.search.effort import spent
from verifybound.claims.search.forms import add_forms
from verifybound.claims.search.hypotheses import from_hypotheses
from verifybound.claims.search.probes import Steps, at_centre, truth
from verifybound.claims.search.ties import end_step, steps_to_ties
from verifybound.core.checker.atoms import is_call
from verifybound.core.checker.box import Span
from verifybound.core.checker.goals import DEFINED
from verifybound.core.checker.rules import Task, apply_step
from verifybound.core.language import tree
from verifybound.core.language.printer import formula_text
from verifybound.core.language.tree import functions_in

_DEEPEST = 6
_MOST_EFFORT = 400_000
_FAR_OUT = 10**6
_MOST_NESTED_ATTEMPTS = 120


def with_more_forms(task: Task) -> tuple[Steps, Task]:
    chain = Chain(task, from_hypotheses)
    add_forms(chain)
    return chain.steps, chain.task


class Finisher:
    """Tries the costlier arguments, which call on each other, within a bounded effort."""

    def __init__(self) -> None:
        self._attempts_left = _MOST_NESTED_ATTEMPTS
        self._end = spent() + _MOST_EFFORT

    def finish(self, task: Task, depth: int = 0) -> Steps | None:
        """A whole proof of a fresh task."""
        self._attempts_left -= 1
        if depth > _DEEPEST or self._attempts_left < 0 or spent() > self._end:
            return None
        if direct := by_enclosure(task):
            return direct
        if _fails_at_centre(task):
            return None
        steps, richer = with_more_forms(task)
        rest = by_enclosure(richer, len(task.forms))
        rest = rest or self.by_structure(richer, depth) or self.by_ties(richer, depth)
        return None if rest is None else steps + rest

    def by_structure(self, task: Task, depth: int = 0) -> Steps | None:
        """By cases on an absolute value, or from the hypotheses by algebra."""
        if task.forms[0].sign == DEFINED:
            return None
        with suppress(*FAILS):
            plain = task.algebra().simplified(task.forms[0].formula)
            for kink in islice((n for n in tree.walk(plain, False) if is_call(n, "abs")), 1):
                kept = " ".join(map(str, ["keep 0", *range(len(task.hypotheses))]))
                step = f"cases: {formula_text(kink.arguments[0])} >= 0"
                return (
                    Chain(task, from_hypotheses)
                    .take(kept)
                    .finish(step, lambda case: self._resolved(case, depth))
                )
        if found := from_hypotheses(task):
            return found
        for index in range(len(task.hypotheses) if len(task.hypotheses) > 1 else 0):
            (opposite,) = apply_step(task, f"refute {index}")
            if found := from_hypotheses(opposite, 2):
                return [f"refute {index}", *found]
        return None

    def _resolved(self, case: Task, depth: int) -> Steps:
        chain = Chain(case, from_hypotheses).simplify()
        return chain.keep(range(len(case.hypotheses))).finish(
            solve=lambda rest: self.finish(rest, depth + 1)
        )

    def by_ties(self, task: Task, depth: int = 0) -> Steps | None:
        """Where the two sides meet at an end of the box, by monotonicity from that end."""
        if not task.forms[0].is_inequality:
            return None
        for form, goal in enumerate(task.forms):
            if any(
                name.startswith("_") and not name.startswith("_slope")
                for name in functions_in(goal.formula)
            ):
                continue
            for name, rises in steps_to_ties(task, form):
                if found := self._all(task, end_step(task, form, name, rises), depth):
                    return found
        return None

    def by_leaving_a_limit(self, task: Task) -> Steps | None:
        """Far out toward 0 or infinity, where x·log(x) has no enclosure, from the nearer end."""
        for name, side in task.box.items():
            word = name in task.forms[0].formula.names and _toward_the_near_end(side)
            if word and (found := self._all(task, end_step(task, 0, name, word == "rises"), 0)):
                return found
        return None

    def _all(self, task: Task, step: str, depth: int) -> Steps | None:
        with suppress(*FAILS):
            if not any(map(_fails_at_centre, apply_step(task, step))):
                chain = Chain(task, from_hypotheses)
                return chain.finish(step, lambda part: self.finish(part, depth + 1))
        return None


def _toward_the_near_end(side: Span) -> str | None:
    small = max(-side.low, side.high) < 1 / _FAR_OUT
    if (small and side.low == 0) or side.high < -_FAR_OUT:
        return "falls"
    return "rises" if (small and side.high == 0) or side.low > _FAR_OUT else None


def _fails_at_centre(task: Task) -> bool:
    evaluator = at_centre(task)
    met = all(truth(known, evaluator) for known in task.hypotheses)
    return met and truth(task.forms[0], evaluator) is False
