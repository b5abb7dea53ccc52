"""One problem's whole search: the hunt, the prover and branch and bound take turns."""

from collections.abc import Generator, Iterable
from itertools import count

from verifybound.claims.search.effort import spent
from verifybound.claims.search.findings import Findings
from verifybound.claims.search.hunt import Hunt
from verifybound.claims.search.points import Assignment
from verifybound.claims.search.probes import Steps
from verifybound.claims.search.prover import Prover
from verifybound.claims.search.rounds import Rounds
from verifybound.claims.search.samples import is_slow
from verifybound.core.checker.goals import Goal
from verifybound.core.checker.problem import Problem
from verifybound.core.checker.proof_certificate import root_tasks
from verifybound.core.checker.rules import Task
from verifybound.core.language import tree
from verifybound.runtime.executor import Executor
from verifybound.runtime.progress import Progress

_FIRST_EFFORT, _LARGEST_EFFORT = 150_000, 4_000_000
# The prover keeps all that it has tried in memory.
_MOST_EFFORT_FOR_THE_PROVER = 60_000_000
_MOST_SWEEPS = 12
_NEVER = Goal(tree.number(-1), ">=")


class Front:
    """The work on one goal."""

    def __init__(self, task: Task, prover: Prover, rounds: Rounds):
        self.task, self.rounds, self._prover = task, rounds, prover
        self.proof: Steps | None = None
        self._branching: Generator[int, None, Steps | None] | None = rounds.run()
        self._prover_left, self._credit = _MOST_EFFORT_FOR_THE_PROVER, 0.0
        # A mechanism has tight enclosures and no usable algebra, which suits branch and bound.
        formula = task.forms[0].formula
        self.is_opaque = is_slow(formula) and not formula.nesting

    @property
    def is_over(self) -> bool:
        return self.proof is not None or (self._branching is None and self._prover_left <= 0)

    def by_plans(self, effort: int) -> None:
        if self.proof is None and self._prover_left > 0:
            before = spent()
            self.proof = self._prover.proof(self.task, effort // (8 if self.is_opaque else 1))
            self._prover_left -= spent() - before
            self._prover_left *= not self._prover.has_given_up(self.task)

    def by_branching(self, effort: int, found: Findings) -> None:
        self._credit += effort * (2 if self.is_opaque else 0.25)
        try:
            while not (self.proof or found.are_final) and self._branching and self._credit > 0:
                self._credit -= next(self._branching)
        except StopIteration as end:
            self.proof, self._branching = end.value, None


class Campaign:
    def __init__(self, problem: Problem, executor: Executor):
        self.problem, self.found, self._executor = problem, Findings(), executor
        self.prover, self.fronts = Prover(), list[Front]()
        self.is_vacuous = False

    def run(self, progress: Progress, seeds: Iterable[Assignment]) -> list[Steps] | None:
        """Each goal's proof, or None if the search ended without, or found a counterexample."""
        problem, found, hunt = self.problem, self.found, Hunt(self.problem, self.found)

        def front(task: Task) -> Front:
            return Front(task, self.prover, Rounds(task, self._executor, hunt.examine))

        self.fronts = list(map(front, root_tasks(problem)))
        # Trying to prove a falsehood finds a point that meets the hypotheses, or shows none does.
        nowhere = front(Task((_NEVER,), problem.hypotheses, problem.box))
        hunt.glance(seeds)
        allowed, sweeps = 0.0, 0
        for turn in count():
            effort = min(_FIRST_EFFORT * 2**turn, _LARGEST_EFFORT)
            working = self.fronts if found.witness is not None else [nowhere]
            allowed += effort * (2 if any(each.is_opaque for each in working) else 0.5) * bool(turn)
            for each in working:
                if not found.are_final:
                    each.by_plans(effort)
                while self.prover.suspects:
                    hunt.examine(self.prover.suspects.pop())
            for each in working if turn else ():
                each.by_branching(effort, found)
            is_open = not found.are_final and any(each.proof is None for each in working)
            if is_open and sweeps < _MOST_SWEEPS and allowed >= 0:
                before = spent()
                hunt.sweep(sweeps)
                allowed, sweeps = allowed - (spent() - before), sweeps + 1
            progress(self.proved_share(), 1)
            self.is_vacuous = nowhere.proof is not None
            is_lost = turn >= _MOST_SWEEPS // 3 and any(f.is_over and not f.proof for f in working)
            is_lost = is_lost and (working is self.fronts) == (found.witness is not None)
            if found.are_final or self.is_vacuous or is_lost:
                return None
            if all(each.proof is not None for each in self.fronts):
                return [each.proof for each in self.fronts if each.proof]
        return None

    def proved_share(self) -> float:
        shares = [each.rounds.proved_share() for each in self.fronts if each.proof is None]
        return min(shares, default=1.0 if self.fronts else 0.0)
