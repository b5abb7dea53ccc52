"""Proof certificates: a claim, a region, a point, and for a proof the steps of each goal.

The steps are the proof's tree in preorder. A replay rebuilds every box from the region and the
splits, and computes every enclosure again, so the region is covered by construction.
"""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from verifybound.core.checker.certificate import CertificateError
from verifybound.core.checker.numbers import read_number
from verifybound.core.checker.point import Verdict
from verifybound.core.checker.problem import Problem, read_as_declared, read_problem
from verifybound.core.checker.rules import StepError, Task, apply_step
from verifybound.core.language.claim import Claim
from verifybound.core.language.claim_file import claim_from_data, claim_to_data
from verifybound.core.rigor.doubles import arb_alone
from verifybound.core.rigor.enclosure import exact_text
from verifybound.runtime.display import Displayed
from verifybound.runtime.errors import InputError, LimitError, quoted
from verifybound.runtime.progress import Progress, no_progress

FORMAT = "verifybound.proof-certificate"
VERSION = 2

_KEYS = {"format", "version", "claim", "region", "assumptions", "verdict", "point", "trees"}


@dataclass(frozen=True)
class ProofReplay(Displayed):
    """A proof or a refutation that has replayed. It is true only if the claim holds.

    `point` meets the hypotheses. If the verdict is fails, it is the counterexample.
    """

    claim: Claim
    region: Mapping[str, str]
    verdict: Verdict
    point: Mapping[str, Fraction]
    steps: int

    def __bool__(self) -> bool:
        return self.verdict == "holds"


def root_tasks(problem: Problem) -> list[Task]:
    hypotheses = problem.hypotheses
    return [Task((goal,), hypotheses, problem.box) for goal in problem.goals]


def proof_document(
    problem: Problem,
    verdict: Verdict,
    point: Mapping[str, Fraction],
    trees: Sequence[Sequence[str]] = (),
) -> dict[str, object]:
    document: dict[str, object] = {
        "format": FORMAT,
        "version": VERSION,
        "verdict": verdict,
        "claim": claim_to_data(problem.claim),
        "region": dict(problem.region),
        "assumptions": list(problem.claim.assumptions),
        "point": {name: exact_text(value) for name, value in point.items()},
        "trees": [list(steps) for steps in trees],
    }
    return {**document, "sha256": content_digest(document)}


def content_digest(document: Mapping[str, object]) -> str:
    """It shows an edit, even one that leaves a true claim. Soundness does not rest on it."""
    content = {key: value for key, value in document.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def replay_proof(document: Mapping[str, object], progress: Progress = no_progress) -> ProofReplay:
    """Raises CertificateError unless the certificate proves its verdict."""
    try:
        with arb_alone():
            return _replay(document, progress)
    except LimitError:
        raise
    except (InputError, RecursionError) as error:
        raise CertificateError(f"the certificate does not replay: {error}") from error


def _replay(document: Mapping[str, object], progress: Progress) -> ProofReplay:
    _require_well_formed(document)
    claim = claim_from_data(document["claim"])
    if document["assumptions"] != list(claim.assumptions):
        raise InputError("its assumptions are not those of its claim")
    region = _texts_by_name(document, "region")
    if region.keys() != claim.variables.keys():
        raise InputError("its region must give each variable of its claim")
    problem, point = read_problem(claim, region), _point(document)
    at_point = problem.check_at(point)
    if at_point is None or at_point.hypotheses != "met":
        raise InputError("its point does not meet the hypotheses within the region")
    if at_point.verdict != document["verdict"] or at_point.verdict == "undecided":
        raise InputError(f"at its point the verdict is {at_point.verdict}")
    if at_point.verdict == "holds" and document["version"] == 1:
        from verifybound.core.checker import version_1

        old = version_1.root_tasks(read_as_declared(claim, region))
        steps = _replay_trees(old, version_1.apply_step, document["trees"], progress)
    else:
        tasks = root_tasks(problem) if at_point.verdict == "holds" else []
        steps = _replay_trees(tasks, apply_step, document["trees"], progress)
    return ProofReplay(problem.claim, problem.region, at_point.verdict, point, steps)


def _require_well_formed(document: Mapping[str, object]) -> None:
    if document.get("format") != FORMAT:
        raise InputError(f"its format is {quoted(document.get('format'))}, not {FORMAT}")
    if type(document.get("version")) is not int or document["version"] not in (1, VERSION):
        found = quoted(document.get("version"))
        raise InputError(f"its version is {found}, and this release reads 1 and {VERSION}")
    for key in sorted(document.keys() ^ {*_KEYS, "sha256"}):
        raise InputError(f"{quoted(key)} is {'unknown' if key in document else 'missing'}")
    if document["sha256"] != content_digest(document):
        raise InputError("it was changed after it was written (its sha256 does not match)")


def _texts_by_name(document: Mapping[str, object], key: str) -> dict[str, str]:
    table = document[key]
    if not isinstance(table, dict) or not all(isinstance(text, str) for text in table.values()):
        raise InputError(f"its {key} must map names to text")
    return table


def _point(document: Mapping[str, object]) -> dict[str, Fraction]:
    point = {}
    for name, text in _texts_by_name(document, "point").items():
        value = read_number(text, name).rational
        if value is None:
            raise InputError("its point must be rational")
        point[name] = value
    return point


def _replay_trees(
    tasks: Sequence[Any],
    apply: Callable[[Any, str], Sequence[Any]],
    trees: object,
    progress: Progress,
) -> int:
    if not isinstance(trees, list) or not all(isinstance(steps, list) for steps in trees):
        raise InputError("its trees must be lists of steps")
    if len(trees) != len(tasks):
        raise InputError(f"it has {len(trees)} trees for {len(tasks)} goals")
    done, total = 0, sum(map(len, trees))
    for number, (root, steps) in enumerate(zip(tasks, trees, strict=True), 1):
        open_tasks = [root]
        for step in steps:
            if not open_tasks or not isinstance(step, str):
                raise InputError(f"tree {number} has a stray step, {quoted(step)}")
            try:
                open_tasks += reversed(apply(open_tasks.pop(), step))
            except StepError as error:
                raise InputError(f"tree {number}, step {quoted(step)}: {error}") from error
            done += 1
            progress(done, total)
        if open_tasks:
            raise InputError(f"tree {number} leaves {len(open_tasks)} of its tasks unproved")
    return total
