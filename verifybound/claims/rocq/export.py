"""`export`: a certificate, or a check at a point, as a Rocq file."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import compress
from typing import Any

from verifybound.claims.recheck import read_certificate
from verifybound.claims.rocq import theorem
from verifybound.claims.rocq.document import source
from verifybound.claims.rocq.scope import Scope
from verifybound.claims.rocq.statement import Statement, comparison, statement_of
from verifybound.claims.rocq.terms import ExportError, Prop, comment
from verifybound.claims.second_opinion import confirm
from verifybound.core.checker.point import CheckResult, Verdict
from verifybound.core.checker.problem import Problem, read_problem
from verifybound.core.checker.proof_certificate import FORMAT, ProofReplay, replay_proof
from verifybound.core.language.claim import Claim
from verifybound.inputs.files import write_text
from verifybound.runtime.display import Displayed
from verifybound.runtime.errors import quoted
from verifybound.runtime.paths import PathLike
from verifybound.runtime.progress import Progress, no_progress


@dataclass(frozen=True)
class Theorem(Displayed):
    """A Rocq file. `theorem` is the name under which it proves `statement`."""

    theorem: str
    verdict: Verdict
    statement: str
    source: str = field(repr=False)


def export(
    certificate: PathLike | Mapping[str, object] | CheckResult, output: PathLike | None = None
) -> Theorem:
    """Write a proof, a refutation or a check at a point as a theorem for Rocq (Coq) to check.

    Raises ExportError, which names the function or rule, for what cannot be exported yet.

    >>> proof = verifybound.prove("log(x) <= x - 1", {"x": "(0,inf)"})
    >>> print(verifybound.export(proof.certificate).statement)
    Definition statement : Prop :=
      forall x : R,
      (* The ranges. *)
      0 < x ->
      (* Both sides are defined. *)
      0 < x /\\
      (* The comparison. *)
      ln x <= x - 1.
    """
    if isinstance(certificate, CheckResult):
        found = _of_check(certificate)
    else:
        if not isinstance(certificate, Mapping):
            certificate = read_certificate(certificate)
        found = theorem_of(certificate, replayed(certificate))
    if output is not None:
        write_text(output, found.source)
    return found


def replayed(document: Mapping[str, object], progress: Progress = no_progress) -> ProofReplay:
    if isinstance(kind := document.get("format"), str) and kind != FORMAT:
        raise ExportError(f"only a proof's certificate can be exported, and this is {quoted(kind)}")
    return confirm(replay_proof(document, progress))


@contextmanager
def _within_depth() -> Iterator[None]:
    try:
        yield
    except RecursionError as error:
        raise ExportError("the proof is nested too deeply to be exported to Rocq") from error


@_within_depth()
def theorem_of(document: Mapping[str, Any], replay: ProofReplay) -> Theorem:
    problem = read_problem(replay.claim, replay.region)
    if replay.verdict == "fails" or not problem.box:
        result = problem.check_at(replay.point)
        assert result is not None
        return _at_a_point(problem, replay.point, result)
    links = list(map(comparison, problem.claim.conclusions))
    statement = statement_of(problem, None, links, problem.claim.conditions)
    trees = document["trees"] if document["version"] > 1 else _proved_again(problem)
    return _written(problem, statement, "holds", theorem.on_a_region(statement, problem, trees))


def _proved_again(problem: Problem) -> Any:
    """The steps of version 1 do not say what they lead to."""
    from verifybound.claims.search.prove import prove

    document = prove(problem.claim, problem.region).certificate
    if document is None:
        raise ExportError("a certificate of version 1 must be proved again, and this one was not")
    return document["trees"]


@_within_depth()
def _of_check(result: CheckResult) -> Theorem:
    if result.verdict == "undecided":
        raise ExportError("the check is undecided, so there is nothing to export")
    region = {name: value.text for name, value in result.values.items()}
    return _at_a_point(Problem(result.claim, region, result.values, {}, ()), {}, result)


def _at_a_point(problem: Problem, point: Mapping[str, Fraction], result: CheckResult) -> Theorem:
    """Of a chain that fails, one failing link. Of the hypotheses, those that are met."""
    claim = problem.claim
    judged = list(zip(map(comparison, claim.conclusions), result.comparisons, strict=True))
    failing = [Prop("not", parts=(link,)) for link, each in judged if each.verdict == "fails"]
    met = list(compress(claim.conditions, (each.status == "met" for each in result.conditions)))
    statement = statement_of(problem, point, failing[:1] or [link for link, _ in judged], met)
    unmet = [each.text for each in result.conditions if each.status != "met"]
    notes = [f"Left out, as it is not known to be met here: {text}" for text in unmet]
    if unmet and failing:
        notes.append("So the comparison is false here, but the claim is not refuted.")
    return _written(problem, statement, result.verdict, theorem.at_a_point(statement), *notes)


def _written(
    problem: Problem, statement: Statement, verdict: Verdict, scope: Scope, *notes: str
) -> Theorem:
    name = f"claim_{verdict}"
    heading = comment(*_about(problem.claim, problem.region, verdict), *notes)
    return Theorem(name, verdict, str(statement), source(heading, statement, name, scope))


def _about(claim: Claim, region: Mapping[str, str], verdict: Verdict) -> Iterator[str]:
    yield f"Written by verifybound. Check it with coqc. It shows that this claim {verdict}:"
    yield from (line for line in (claim.title, claim.source, claim.statement) if line)
    yield from (f"where {name} = {meaning}" for name, meaning in claim.definitions)
    yield from (f"given {hypothesis}" for hypothesis in claim.hypotheses)
    yield from (f"for {name} = {written}" for name, written in region.items())
    yield from (f"Cited, and not proved here: {each}" for each in claim.assumptions)
