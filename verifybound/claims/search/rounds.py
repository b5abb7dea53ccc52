"""Branch and bound over the executor, a batch of boxes at a time."""

import math
import time
from collections.abc import Callable, Generator
from functools import partial

from verifybound.claims.search.branching import Branch, grow
from verifybound.claims.search.points import Assignment
from verifybound.claims.search.probes import Steps, in_preorder
from verifybound.claims.search.variables import natural_variables
from verifybound.core.checker.rules import Task
from verifybound.core.checker.settle import is_coarse
from verifybound.runtime.deadline import seconds_left
from verifybound.runtime.executor import Executor

_BATCH = 24
_LONGEST_TRIAL = 5_000
_MOST_OPEN_BRANCHES = 50_000


class Rounds:
    """Hands one task's branches to the executor, and puts the steps back in order."""

    def __init__(self, task: Task, executor: Executor, examine: Callable[[Assignment], None]):
        self._task, self._executor, self._examine = task, executor, examine
        self.open: dict[tuple[int, ...], Branch] = {(): Branch((), task, 1.0)}
        self.steps: dict[tuple[int, ...], Steps] = {}

    def run(self) -> Generator[int, None, Steps | None]:
        """Yields the effort of each batch, and returns a proof if it finds one."""
        # With a rate such as b/n as one variable the region is larger, so that try may fail.
        steps, natural = natural_variables(self._task)
        if steps:
            trial = Rounds(natural, self._executor, self._examine)
            if rest := (yield from trial._grow(gives_up=True)):
                return steps + rest
        return (yield from self._grow(gives_up=False))

    def _grow(self, gives_up: bool) -> Generator[int, None, Steps | None]:
        task, waiting = self._task, list(self.open.values())
        slow = is_coarse(goal.formula for goal in task.forms + task.hypotheses)
        work, stop_at = partial(grow, task.box, 1 if slow else _BATCH), time.time() + seconds_left()
        while waiting:
            current, waiting = [branch.until(stop_at) for branch in waiting], []
            for growth in self._executor.map(work, current):
                for place, steps in growth.steps:
                    self.open.pop(place, None)
                    self.steps[place] = steps
                self.open.update((b.place, b) for b in growth.branches + growth.stuck)
                waiting += growth.branches
                is_lost = growth.suspects or growth.stuck or len(self.steps) > _LONGEST_TRIAL
                if (gives_up and is_lost) or len(self.open) > _MOST_OPEN_BRANCHES:
                    return None
                for point in growth.suspects:
                    self._examine(point)
                yield growth.effort
        return None if self.open else in_preorder(self.steps)

    def proved_share(self) -> float:
        return max(1 - math.fsum(branch.share for branch in self.open.values()), 0.0)
