"""The search for a structured proof: tactics reduce a task to others, and bisection ends them.

The plans for a task share the effort spent on it. Earlier plans get more, and work on a formula
that has grown counts double, so that no plan which leads nowhere can starve the rest.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from verifybound.claims.search.chain import FAILS
from verifybound.claims.search.effort import spend, spent
from verifybound.claims.search.plans.bisection import Stuck
from verifybound.claims.search.plans.order import offers
from verifybound.claims.search.points import Assignment
from verifybound.claims.search.probes import Steps, truth
from verifybound.claims.search.samples import Values, is_slow, sampled
from verifybound.claims.search.situation import Offer, Pending, Plan, Situation
from verifybound.core.checker.goals import Goal
from verifybound.core.checker.rules import Task, apply_step
from verifybound.core.language.tree import functions_in
from verifybound.core.rigor.balls import precision

_DEEPEST = 70
_LARGEST_FORMULA = 4_000
# The effort that a plan gets before the next is made, and how much less each later one gets.
_HEAD_START = 30_000
_WEIGHTS = (1, 3, 5, 8, 12)
_GROWTH = 1.25
# The share of the work on a task that is forgotten once it is proved.
_REFUND = 0.8


@dataclass(eq=False)
class _Attempt:
    """A plan under way: its steps, with the head of each task's proof and that task's node."""

    weight: float
    parts: list["str | _Node"] = field(default_factory=list)
    pending: Pending | None = None
    work: float = 0

    def open(self) -> list["_Node"]:
        return [part for part in self.parts if isinstance(part, _Node) and part.proof is None]


@dataclass(eq=False)
class _Node:
    here: Situation
    offers: Iterator[Offer] | None
    attempts: list[_Attempt] = field(default_factory=list)
    plans: list[Plan | Pending] = field(default_factory=list)
    proof: Steps | None = None
    work: float = 0

    @property
    def has_failed(self) -> bool:
        return self.proof is None and self.offers is None and not self.attempts


class Prover:
    """It remembers its work, so that a later call goes on from the last."""

    def __init__(self) -> None:
        self._nodes: dict[object, _Node] = {}
        self._samples: dict[object, Values] = {}
        # Points at which bisection found some task to be false, or tight.
        self.suspects: list[Assignment] = []
        self.tight: list[Assignment] = []

    def proof(self, task: Task, units: float) -> Steps | None:
        (head, root), end = self._node_for(task), spent() + units
        while root.proof is None and not root.has_failed and spent() < end:
            self._advance(root, (), math.inf)
        return root.proof and head + root.proof

    def has_given_up(self, task: Task) -> bool:
        return self._node_for(task)[1].has_failed

    def samples(self, task: Task) -> Values:
        slow = any(is_slow(goal.formula) for goal in (task.forms[-1], *task.hypotheses))
        key = (tuple(task.box.items()), task.hypotheses, slow)
        if key not in self._samples:
            self._samples[key] = sampled(task.box, task.hypotheses, slow)
        return self._samples[key]

    def _node_for(self, task: Task) -> tuple[Steps, _Node]:
        head, task = _trimmed(task)
        key = (task.forms, task.hypotheses, tuple(task.box.items()), task.bits)
        if key not in self._nodes:
            here = Situation(task, self.samples(task))
            self._nodes[key] = _Node(here, offers(here))
        return head, self._nodes[key]

    def _advance(self, node: _Node, path: tuple[_Node, ...], size_above: float) -> float:
        """Do one piece of work below the node, and say what it counts for."""
        before, size = spent(), node.here.formula.size
        spend(5)
        best = min(node.attempts, key=lambda a: (a.work + _HEAD_START) * a.weight, default=None)
        weight = _weight(len(node.plans)) * node.here.reluctance
        is_time = best is None or (best.work + _HEAD_START) * best.weight > _HEAD_START * weight
        if best is None or (node.offers is not None and is_time):
            best = self._new_attempt(node, weight)
            work = float(spent() - before)
        elif pending := best.pending:
            self._resume(node, best, pending)
            best.work += spent() - before
            work = (spent() - before) * pending.charge
        else:
            work, below = 5, best.open()
            # The main task is last, and the likeliest to fail.
            child = min(reversed(below), key=lambda each: each.work, default=None)
            if child in (node, *path) or len(path) > _DEEPEST:
                node.attempts.remove(best)
                return work
            if child is not None and not child.has_failed:
                size_here = size if node.here.is_irreducible else size_above
                work += self._advance(child, (*path, node), size_here)
            work = max(work, -best.work)
            best.work += work
        if best is not None and not best.pending:
            _settle(node, best)
        node.work += work
        if node.proof is not None:
            return work - _REFUND * node.work
        return work * (2 if node.here.is_irreducible and size > _GROWTH * size_above + 4 else 1)

    def _resume(self, node: _Node, attempt: _Attempt, pending: Pending) -> None:
        try:
            with precision(node.here.task.bits):
                if plan := next(pending.work):
                    attempt.parts, attempt.pending = self._parts_of(plan), None
        except (Stuck, StopIteration, *FAILS) as end:
            node.attempts.remove(attempt)
            if isinstance(end, Stuck):
                node.here.stuck_at = end.point
                (self.suspects if end.is_false else self.tight).append(end.point)

    def _parts_of(self, plan: Plan) -> list[str | _Node]:
        parts: list[str | _Node] = []
        for part in plan.parts:
            head, last = ([], part) if isinstance(part, str) else self._node_for(part)
            parts += [*head, last]
        return parts

    def _new_attempt(self, node: _Node, weight: float) -> _Attempt | None:
        with precision(node.here.task.bits):
            for offer in node.offers or ():
                with suppress(*FAILS):
                    plan = offer()
                    if isinstance(plan, Pending):
                        attempt = _Attempt(weight * plan.weight, pending=plan)
                    elif plan not in node.plans and all(map(self._is_plausible, plan.tasks)):
                        attempt = _Attempt(weight, self._parts_of(plan))
                    else:
                        continue
                    node.plans.append(plan)
                    node.attempts.append(attempt)
                    return attempt
        node.offers = None
        return None

    def _is_plausible(self, task: Task) -> bool:
        task = _trimmed(task)[1]
        goal = task.forms[0]
        return goal.formula.size < _LARGEST_FORMULA and not self.samples(task).violations(goal)


def _settle(node: _Node, attempt: _Attempt) -> None:
    if not (below := attempt.open()):
        each = ([part] if isinstance(part, str) else part.proof for part in attempt.parts)
        node.proof = [step for steps in each for step in steps or ()]
    elif any(child.has_failed for child in below):
        node.attempts.remove(attempt)


def _weight(rank: int) -> float:
    return _WEIGHTS[rank] if rank < len(_WEIGHTS) else _WEIGHTS[-1] * (rank - 3)


def _is_spent(known: Goal, goal: Goal) -> bool:
    """What a witness says of a supremum is of no use to a goal that has none."""
    return not goal.formula.nesting and bool({"sup", "infimum"} & functions_in(known.formula))


def _trimmed(task: Task) -> tuple[Steps, Task]:
    """With its newest form alone, and without the hypotheses that add nothing to the box."""
    evaluator, known = task.evaluator(), task.hypotheses
    with precision(task.bits):
        kept = [
            index
            for index, each in enumerate(known)
            if each not in known[:index]
            and not _is_spent(each, task.forms[-1])
            and not (truth(each, evaluator) and evaluator.is_total(each.formula))
        ]
    if len(task.forms) == 1 and len(kept) == len(known):
        return [], task
    step = " ".join(map(str, ["keep", len(task.forms) - 1, *kept]))
    return [step], apply_step(task, step)[0]
