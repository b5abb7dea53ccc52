"""Certificates of `epsilon`, `delta`, `calibrate` and `risk`. docs/accounting.md has the format.

One holds each run, and the bounds stated of it. A replay trusts no number in it: it accounts for
the run again, in ball arithmetic alone, until its own enclosure lies within the stated one.
"""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from verifybound.accounting import bounding
from verifybound.accounting.bounding import Method, Verdict, until_clear_of, verdict_on
from verifybound.accounting.calibrate import Calibration
from verifybound.accounting.epsilon import WHY_WIDE, read_method
from verifybound.accounting.recipe import read_training
from verifybound.accounting.results import DeltaResult, EpsilonResult, assumptions_of
from verifybound.accounting.risk import RiskResult
from verifybound.accounting.run import read_rational
from verifybound.accounting.run_file import run_document
from verifybound.accounting.stages import Training
from verifybound.accounting.trade_off import Question, TradeOff
from verifybound.core.checker.certificate import CertificateError
from verifybound.core.checker.numbers import read_number
from verifybound.core.language.toml import require_version
from verifybound.core.privacy.loss.attempts import intersection
from verifybound.core.privacy.pairs import NoTheoremError
from verifybound.core.rigor.balls import bits_for, precision
from verifybound.core.rigor.doubles import arb_alone
from verifybound.core.rigor.enclosure import Enclosure, End, decimal_down, decimal_up, exact_text
from verifybound.core.rigor.real import Real
from verifybound.runtime import limits
from verifybound.runtime.display import Displayed
from verifybound.runtime.errors import InputError, quoted
from verifybound.runtime.progress import Progress, no_progress

FORMAT = "verifybound-accounting"
VERSION = 1

_DIGITS, _BITS = 8, bits_for(34)
_TINY = Fraction(1, 10**1000)
_QUANTITIES = {"epsilon": bounding.EPSILON, "delta": bounding.DELTA}
# The range of each quantity's `at`.
_RANGES = {
    "epsilon": "[0,1)",
    "delta": "[0,inf)",
    "tpr": "[0,1]",
    "advantage": "[0,0]",
    "mu": "[1e-300,1)",
}
_KEYS = {"quantity", "at", "method", "lower", "upper", "claim", "verdict"}


@dataclass(frozen=True)
class Statement(Displayed):
    """A bound on one quantity of a run. `at` is the δ, ε, false-positive rate or slack."""

    quantity: str
    at: Real
    enclosure: Enclosure
    method: Method = "tight"
    claim: Real | None = None
    verdict: Verdict | None = None


@dataclass(frozen=True)
class ReplayedRun(Displayed):
    """A run whose statements were confirmed, with what they assume."""

    statements: tuple[Statement, ...]
    training: Training = field(repr=False)
    assumptions: tuple[str, ...]


@dataclass(frozen=True)
class AccountingReplay(Displayed):
    """The replay of an accounting certificate. `verdict` is that of its claims together, if any."""

    runs: tuple[ReplayedRun, ...]

    @property
    def verdict(self) -> Verdict | None:
        found = {statement.verdict for run in self.runs for statement in run.statements}
        return next((word for word in ("fails", "undecided", "holds") if word in found), None)

    def __bool__(self) -> bool:
        return self.verdict in (None, "holds")


def certificate_of(results: Iterable[Any]) -> dict[str, object]:
    runs: dict[Training, list[dict[str, object]]] = {}
    for result in results:
        runs.setdefault(result.training, []).extend(
            _written(statement, WHY_WIDE in result.notes) for statement in _statements(result)
        )
    entries = [{"run": run_document(run), "statements": stated} for run, stated in runs.items()]
    return {"format": FORMAT, "version": VERSION, "runs": entries}


def _statements(result: EpsilonResult | DeltaResult | Calibration | RiskResult) -> list[Statement]:
    if isinstance(result, RiskResult):
        return [
            *(Statement("tpr", rate.fpr, rate.tpr) for rate in result.results),
            Statement("advantage", Real.of(0), result.advantage),
            Statement("mu", result.slack, result.mu),
        ]
    judged: tuple[Real | None, Verdict | None] = (
        (result.target, "holds")
        if isinstance(result, Calibration)
        else (result.claim, result.verdict)
    )
    if isinstance(result, DeltaResult):
        return [Statement("delta", result.epsilon, result.delta, result.method, *judged)]
    return [Statement("epsilon", result.delta, result.epsilon, result.method, *judged)]


def _written(statement: Statement, is_wide: bool) -> dict[str, object]:
    """A little wider than found, so that another grid can confirm it, but with the same verdict."""
    found, claim = statement.enclosure, statement.claim
    spare = min(found.width / 8, found.lower / 10**4) if found.is_finite else 0
    if is_wide and found.lower < math.inf:
        # The work ran out, so a replay cannot count on a finer grid.
        spare = min(found.width / 2, found.lower / 10)
    least, most = found.lower - spare, found.upper + spare
    # A longer exponent could not be read back.
    lower = decimal_down(least if least > _TINY else Fraction(0), _DIGITS)
    upper = decimal_up(most and max(most, _TINY), _DIGITS)
    if claim and verdict_on(Enclosure(_end(lower), _end(upper)), claim) != statement.verdict:
        lower, upper = (
            exact_text(end) if isinstance(end, Fraction) else "inf"
            for end in (found.lower, found.upper)
        )
    written = {"quantity": statement.quantity, "at": statement.at.text, "method": statement.method}
    judged = {"claim": claim.text, "verdict": statement.verdict} if claim else {}
    return {**written, "lower": lower, "upper": upper, **judged}


def _end(text: Any) -> End:
    return math.inf if text == "inf" else read_rational(text, "an end", "[0,inf)")


def replay_accounting(
    document: Mapping[str, Any], progress: Progress = no_progress
) -> AccountingReplay:
    try:
        require_version(document, VERSION, "accounting certificate")
        entries = _list(_table(document, {"format", "version", "runs"}).get("runs"))
        runs = []
        for done, entry in enumerate(entries):
            progress(done, len(entries))
            run = _table(_table(entry, {"run", "statements"}).get("run"))
            training, stated = read_training({"run": run}), _list(entry.get("statements"))
            with arb_alone():
                runs.append(_replayed(training, [*map(_read, stated)]))
    except InputError as error:
        raise CertificateError(str(error)) from error
    return AccountingReplay(tuple(runs))


def _table(value: object, keys: set[str] | None = None) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError("the certificate has something else where an object belongs")
    if keys and (unknown := [key for key in value if key not in keys]):
        raise InputError(f"the certificate has the unknown key {quoted(unknown[0])}")
    return value


def _list(value: object) -> list[Any]:
    if not isinstance(value, list) or not value:
        raise InputError("the certificate needs a list of runs, each with a list of statements")
    limits.require_at_most(len(value), limits.QUESTIONS + 2, "the count of statements")
    return value


def _read(entry: object) -> Statement:
    data = _table(entry, _KEYS)
    if not isinstance(quantity := data.get("quantity"), str) or quantity not in _RANGES:
        raise InputError(f"{quoted(quantity)} is not a quantity that a certificate can state")
    lower, upper = _end(data.get("lower")), _end(data.get("upper"))
    if lower > upper:
        raise InputError(f"the lower end of {quantity} is above its upper end")
    at, stated = read_number(data.get("at"), "at", _RANGES[quantity]), Enclosure(lower, upper)
    claim = read_number(data["claim"], "claim", "[0,inf)") if "claim" in data else None
    verdict = verdict_on(stated, claim) if claim else None
    if data.get("verdict") != verdict:
        raise InputError(f"the verdict on {quantity} does not follow from its bounds")
    return Statement(quantity, at, stated, read_method(data.get("method")), claim, verdict)


def _replayed(training: Training, statements: list[Statement]) -> ReplayedRun:
    risks: list[tuple[Question, Statement]] = []
    assumptions: dict[str, None] = {}
    for statement in statements:
        order = None
        if statement.quantity in _QUANTITIES:
            order = _confirm_budget(training, statement)
        else:
            at = read_rational(statement.at, "at", "[0,1]")
            risks.append((Question(statement.quantity, at), statement))  # type: ignore[arg-type]
        assumptions |= dict.fromkeys(assumptions_of(training, statement.method, order))
    if risks:
        goals = {question: until_clear_of(statement.enclosure) for question, statement in risks}
        trade_off = TradeOff(training.bounds, list(goals))
        trade_off.refine(lambda question, found: goals[question](found))
        for question, statement in risks:
            _require_within(trade_off.answer(question), statement)
    return ReplayedRun(tuple(statements), training, tuple(assumptions))


def _confirm_budget(training: Training, statement: Statement) -> Fraction | None:
    """The Rényi order that it took, if any."""
    stated, quantity, at = statement.enclosure, _QUANTITIES[statement.quantity], statement.at
    usual, clear, bounds = quantity.usual_width, until_clear_of(stated), training.bounds
    # The first pass is how the bounds were found. Only a closed form gains from the last.
    for bits, goal in ((_BITS, usual), (_BITS, clear), (bounding.BITS_FOR_A_CLOSE_CLAIM, clear)):
        with precision(bits):
            found, order, sides = bounding.enclosed(quantity, bounds, at, statement.method, goal)
            if found.upper > stated.upper and not order and goal is clear:
                # A stated upper end may have come from the Rényi bound.
                with suppress(NoTheoremError):
                    bound, order, _ = quantity.by_renyi(bounds.dominating, at, "rdp")
                    found = intersection(found, bound)
        is_last = goal is clear and not any(side.has_digits(17) for side in sides)
        if _is_within(found, stated) or is_last:
            break
    _require_within(found, statement)
    return order


def _is_within(found: Enclosure, stated: Enclosure) -> bool:
    return stated.lower <= found.lower and found.upper <= stated.upper


def _require_within(found: Enclosure, statement: Statement) -> None:
    if not _is_within(found, statement.enclosure):
        raise InputError(
            f"{statement.quantity} at {statement.at} is stated to be in "
            f"{statement.enclosure.text(_DIGITS)}, but the replay shows only {found.text(_DIGITS)}"
        )
