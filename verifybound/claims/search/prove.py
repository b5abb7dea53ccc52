"""`prove`: a claim over a whole region, or a counterexample."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from verifybound.claims.loading import ClaimLike, load_claim
from verifybound.claims.search.campaign import Campaign
from verifybound.claims.search.diagnosis import diagnose
from verifybound.claims.search.findings import shortened
from verifybound.claims.search.points import Assignment
from verifybound.claims.second_opinion import confirm
from verifybound.core.checker.numbers import NumberLike, read_number
from verifybound.core.checker.point import CheckResult, Hypotheses, Verdict
from verifybound.core.checker.problem import Problem, RangeLike, read_problem
from verifybound.core.checker.proof_certificate import proof_document, replay_proof, root_tasks
from verifybound.core.functions.records import UndefinedError
from verifybound.core.language.claim import Claim
from verifybound.core.rigor.balls import precision
from verifybound.core.rigor.doubles import arb_alone
from verifybound.core.rigor.enclosure import DEFAULT_DIGITS
from verifybound.core.rigor.real import Real
from verifybound.inputs.files import write_text
from verifybound.runtime.deadline import OutOfTime, deadline
from verifybound.runtime.display import Displayed
from verifybound.runtime.errors import InputError
from verifybound.runtime.executor import Executor
from verifybound.runtime.paths import PathLike
from verifybound.runtime.progress import Progress, no_progress

DEFAULT_TIMEOUT = 300

_MOST_BOXES_LISTED = 20
_SECONDS_TO_CONFIRM = 1


@dataclass(frozen=True)
class ProofResult(Displayed):
    """A claim's verdict over a region. It is true only if the claim holds.

    `hypotheses` is met if some point of the region meets them, and unmet if none does.
    `counterexample` gives every variable, and `check` is the claim checked there. When undecided,
    `unproved` names the parts left, `tight` says where samples show the two sides to meet, and
    `advice` what may help; `proved_share` roughly measures progress, and `open_boxes` are the
    largest of `boxes_left`.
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
    unproved: tuple[str, ...] = ()
    tight: tuple[str, ...] = ()
    advice: str = ""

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
    latex: bool = False,
) -> ProofResult:
    """Prove the claim at every point of the region that meets its hypotheses, or refute it.

    A range is text such as "(0,1]" or "int[1,64]", a pair of closed ends, or one value. `timeout`
    limits the work, in seconds. A verdict is always that of replaying the certificate.

    >>> verifybound.prove("log(x) <= x - 1", {"x": "(0,inf)"}).verdict
    'holds'
    """
    problem = read_problem(load_claim(claim, given, latex=latex), {} if ranges is None else ranges)
    return prove_problem(problem, read_timeout(timeout), executor, progress)


def read_timeout(timeout: NumberLike) -> float:
    return float(read_number(timeout, "timeout", "(0,inf)"))


def prove_problem(
    problem: Problem,
    seconds: float,
    executor: Executor | None = None,
    progress: Progress = no_progress,
    seeds: Iterable[Assignment] = (),
) -> ProofResult:
    campaign = Campaign(problem, executor or Executor())
    found = campaign.found
    with suppress(OutOfTime, TimeoutError), deadline(seconds), arb_alone():
        _refuse_bad_fixed_values(problem)
        trees = campaign.run(progress, seeds)
        if found.counterexample is not None:
            found.counterexample = shortened(problem, found.counterexample)
            return _refuted(problem, found.counterexample)
        if trees is None or found.witness is None:
            return _undecided(campaign, timed_out=False)
        return replace(_certified(problem, "holds", found.witness, trees), proved_share=1.0)
    if found.counterexample is not None:
        with suppress(OutOfTime), deadline(_SECONDS_TO_CONFIRM), arb_alone():
            return _refuted(problem, found.counterexample)
    return _undecided(campaign, timed_out=True)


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
    problem: Problem, verdict: Verdict, point: Assignment, trees: Sequence[Sequence[str]] = ()
) -> ProofResult:
    document = proof_document(problem, verdict, point, trees)
    replay = confirm(replay_proof(document))
    result = ProofResult(problem.claim, replay.region, replay.verdict, "met")
    return replace(result, steps=replay.steps, certificate=document)


def _refuted(problem: Problem, point: Assignment) -> ProofResult:
    check = problem.check_at(point, DEFAULT_DIGITS)
    assert check is not None
    return replace(_certified(problem, "fails", point), counterexample=check.values, check=check)


def _undecided(campaign: Campaign, timed_out: bool) -> ProofResult:
    problem, found = campaign.problem, campaign.found
    met = found.witness is not None or bool(found.undefined)
    result = ProofResult(problem.claim, problem.region, "undecided", "met" if met else "undecided")
    if campaign.is_vacuous:
        reason = "no point of the region meets the hypotheses"
        return replace(result, hypotheses="unmet", reason=reason)
    if found.undefined:
        return replace(result, reason=found.undefined)
    why = "time ran out" if timed_out else "the search could go no further"
    left = [each.rounds for each in campaign.fronts if each.proof is None]
    branches = sorted((b for rounds in left for b in rounds.open.values()), key=lambda b: -b.share)
    boxes = dict.fromkeys(tuple((x, str(side)) for x, side in b.task.box.items()) for b in branches)
    result = replace(
        result,
        reason=why if met else f"{why} before a point that meets the hypotheses was settled",
        steps=sum(len(steps) for rounds in left for steps in rounds.steps.values()),
        # Rounded down, and never to all of it.
        proved_share=min(math.floor(campaign.proved_share() * 1e6), 999_999) / 1e6,
        boxes_left=len(boxes),
        open_boxes=tuple(map(dict, list(boxes)[:_MOST_BOXES_LISTED])),
    )
    with suppress(OutOfTime), deadline(_SECONDS_TO_CONFIRM / 2):
        return replace(result, **diagnose(campaign, timed_out)._asdict())
    return result
