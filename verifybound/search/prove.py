"""`prove`: a claim over a whole region, or a counterexample."""

import json
import math
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from verifybound.checker.evaluate import UndefinedError
from verifybound.checker.goals import Goal
from verifybound.checker.numbers import NumberLike, read_number
from verifybound.checker.point import CheckResult, Hypotheses, Verdict
from verifybound.checker.problem import Problem, RangeLike, read_problem
from verifybound.checker.proof_certificate import proof_document, replay_proof, root_tasks
from verifybound.checker.rules import Task
from verifybound.checker.settle import is_coarse
from verifybound.claims.loading import ClaimLike, load_claim
from verifybound.display import Displayed
from verifybound.errors import InputError
from verifybound.files import PathLike, write_text
from verifybound.jobs.executor import Executor
from verifybound.language import tree
from verifybound.language.claim import Claim
from verifybound.progress import Progress, no_progress
from verifybound.rigor.balls import precision
from verifybound.rigor.enclosure import DEFAULT_DIGITS
from verifybound.rigor.real import Real
from verifybound.search.branching import Branch, grow
from verifybound.search.findings import Findings, shortened
from verifybound.search.hunt import hunt
from verifybound.search.points import Point

DEFAULT_TIMEOUT = 300

_BATCH = 24
_MOST_OPEN_BRANCHES = 200_000
_MOST_BOXES_LISTED = 20
_NEVER = Goal(tree.number(-1), ">=")


@dataclass(frozen=True)
class ProofResult(Displayed):
    """`hypotheses` is met if some point of the region meets them, and unmet if none does.

    `counterexample` gives every variable, and `check` is the claim checked there. When undecided,
    `proved_share` roughly measures progress, and `open_boxes` are the largest of `boxes_left`.
    """

    claim: Claim
    region: Mapping[str, str]
    verdict: Verdict
    hypotheses: Hypotheses
    counterexample: Mapping[str, Real] | None = None
    check: CheckResult | None = field(default=None, repr=False)
    reason: str = ""
    steps: int = 0
    proved_share: float = 0.0
    boxes_left: int = 0
    open_boxes: tuple[Mapping[str, str], ...] = ()
    certificate: Mapping[str, object] | None = field(default=None, repr=False)

    def __bool__(self) -> bool:
        """So that `assert prove(...)` cannot pass by accident."""
        return self.verdict == "holds"

    def save_certificate(self, path: PathLike) -> None:
        if self.certificate is None:
            raise InputError("an undecided result has no certificate")
        write_text(path, json.dumps(self.certificate, indent=1, ensure_ascii=False) + "\n")


def prove(
    claim: ClaimLike,
    ranges: Mapping[str, RangeLike] | None = None,
    *,
    given: str | Iterable[str] = (),
    timeout: NumberLike = DEFAULT_TIMEOUT,
    executor: Executor | None = None,
    progress: Progress = no_progress,
) -> ProofResult:
    """Prove the claim at every point of the region that meets its hypotheses, or refute it.

    A range is text such as "(0,1]" or "int[1,64]", a pair of closed ends, or one value. `timeout`
    limits the search, in seconds. A verdict is always that of replaying the certificate.
    """
    problem = read_problem(load_claim(claim, given), {} if ranges is None else ranges)
    return prove_problem(problem, read_timeout(timeout), executor, progress)


def read_timeout(timeout: NumberLike) -> float:
    return float(read_number(timeout, "timeout", "(0,inf)"))


def prove_problem(
    problem: Problem,
    seconds: float,
    executor: Executor | None = None,
    progress: Progress = no_progress,
    seeds: Iterable[Point] = (),
) -> ProofResult:
    deadline = time.monotonic() + seconds
    _refuse_bad_fixed_values(problem)
    search = _Search(problem, hunt(problem, deadline, seeds), deadline, executor or Executor())
    found = search.found
    if found.witness is None and not found.are_final:
        if search.run([Task((_NEVER,), problem.hypotheses, problem.box)], no_progress) is not None:
            reason = "no point of the region meets the hypotheses"
            return ProofResult(problem.claim, problem.region, "undecided", "unmet", reason=reason)
    trees = None
    if found.witness is not None and not found.are_final:
        trees = search.run(root_tasks(problem), progress)
    if found.counterexample is not None:
        return _refuted(problem, shortened(problem, found.counterexample))
    if trees is None or found.witness is None:
        return search.undecided()
    return replace(_certified(problem, "holds", found.witness, trees), proved_share=1.0)


def _refuse_bad_fixed_values(problem: Problem) -> None:
    """A sample rate that is above 1 all over the region is bad input, as it is for `check`."""
    for task in root_tasks(problem)[: len(problem.conclusions)]:
        try:
            with precision(task.bits):
                task.evaluator().value(task.forms[0].formula)
        except UndefinedError as error:
            if error.bad_input:
                raise InputError(str(error)) from error


def _certified(
    problem: Problem, verdict: Verdict, point: Point, trees: Sequence[Sequence[str]] = ()
) -> ProofResult:
    document = proof_document(problem, verdict, point, trees)
    replay = replay_proof(document)
    return ProofResult(
        problem.claim,
        replay.region,
        replay.verdict,
        "met",
        steps=replay.steps,
        certificate=document,
    )


def _refuted(problem: Problem, point: Point) -> ProofResult:
    check = problem.check_at(point, DEFAULT_DIGITS)
    assert check is not None
    return replace(_certified(problem, "fails", point), counterexample=check.values, check=check)


class _Search:
    """Hands branches to the executor, round by round, and puts the steps back in order."""

    def __init__(self, problem: Problem, found: Findings, deadline: float, executor: Executor):
        self._problem, self._deadline, self._executor = problem, deadline, executor
        self.found = found
        self._open: dict[tuple[int, ...], Branch] = {}
        self._steps: dict[tuple[int, ...], list[str]] = {}
        self._timed_out = False

    def run(self, tasks: Sequence[Task], progress: Progress) -> list[list[str]] | None:
        """Each task's steps, or None if the search ended first, or found what it was after."""
        slow = is_coarse(goal.formula for task in tasks for goal in task.forms + task.hypotheses)
        work = partial(grow, dict(self._problem.box), 1 if slow else _BATCH)
        waiting = [Branch((index,), task, 1.0) for index, task in enumerate(tasks)]
        self._open, self._steps = {branch.place: branch for branch in waiting}, {}
        wants_a_witness = self.found.witness is None
        while waiting:
            current, waiting = waiting, []
            for growth in self._executor.map(work, current):
                for place, steps in growth.steps:
                    self._open.pop(place, None)
                    self._steps[place] = steps
                self._open.update((b.place, b) for b in growth.branches + growth.stuck)
                waiting += growth.branches
                for point in growth.suspects:
                    self.found.examine(self._problem, point)
                if self.found.are_final or (wants_a_witness and self.found.witness is not None):
                    return None
                self._timed_out = time.monotonic() > self._deadline
                if self._open and (self._timed_out or len(self._open) > _MOST_OPEN_BRANCHES):
                    return None
            progress(self._proved_share(), 1)
        if self._open:
            return None
        trees: list[list[str]] = [[] for _ in tasks]
        # Paths in lexicographic order are the tree in preorder.
        for place in sorted(self._steps):
            trees[place[0]] += self._steps[place]
        return trees

    def _proved_share(self) -> float:
        return max(1 - math.fsum(branch.share for branch in self._open.values()), 0.0)

    def undecided(self) -> ProofResult:
        problem, found = self._problem, self.found
        met = found.witness is not None or bool(found.undefined)
        result = ProofResult(
            problem.claim, problem.region, "undecided", "met" if met else "undecided"
        )
        if found.undefined:
            return replace(result, reason=found.undefined)
        why = "time ran out" if self._timed_out else "the search could go no further"
        largest = sorted(self._open.values(), key=lambda branch: -branch.share)[:_MOST_BOXES_LISTED]
        return replace(
            result,
            reason=why if met else f"{why} before a point that meets the hypotheses was settled",
            steps=sum(map(len, self._steps.values())),
            # Rounded down, and never to all of it.
            proved_share=min(math.floor(self._proved_share() * 1e6), 999_999) / 1e6,
            boxes_left=len(self._open),
            open_boxes=tuple({x: str(side) for x, side in b.task.box.items()} for b in largest),
        )
