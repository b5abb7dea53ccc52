"""Any claim at a point, with each divergence in it replaced by its confidence interval."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Unpack

from verifybound.audits import distributions
from verifybound.audits.common import Judged, Sampling, worst
from verifybound.audits.options import SamplingOptions, read_effort, takes_sampling
from verifybound.audits.sampling.effort import Effort
from verifybound.audits.sampling.elementary import sample_bernoulli, sample_delta
from verifybound.audits.sampling.gaussian import USUAL_SAMPLES, sample_gaussian
from verifybound.audits.sampling.laplace import sample_laplace
from verifybound.claims.loading import ClaimLike, load_claim
from verifybound.core.checker.numbers import NumberLike
from verifybound.core.checker.point import ComparisonResult, Hypotheses, compare, joint_status
from verifybound.core.checker.values import read_values
from verifybound.core.functions import laws
from verifybound.core.functions.evaluate import Evaluator, sign_verdict
from verifybound.core.functions.records import Function, UndefinedError
from verifybound.core.functions.registry import FUNCTIONS
from verifybound.core.language.claim import Claim
from verifybound.core.language.comparison import Comparison
from verifybound.core.language.printer import formula_text
from verifybound.core.language.tree import Binder, Name, functions_in, walk
from verifybound.core.rigor import balls
from verifybound.core.rigor.interval import NONNEGATIVE, Interval
from verifybound.core.rigor.real import Real
from verifybound.estimates.estimate import Estimate, Finding
from verifybound.runtime import limits
from verifybound.runtime.display import Displayed
from verifybound.runtime.errors import InputError

_BITS = 512
_BITS_FOR_A_SEARCH = 80
# An argument known to this many digits is a point, as far as a float can tell.
_POINT_DIGITS = 125

# Where a side lies if every estimate is right. Its ends are exact or infinite.
Side = Estimate[Fraction | float]
_Call = tuple[str, tuple[Fraction, ...]]

# Each takes its function's arguments, and then the effort.
_SAMPLERS: dict[str, Callable[..., Estimate]] = {
    "renyi_subsampled_gaussian": lambda a, rate, sd, e: sample_gaussian(rate, sd, (a,), e)[0],
    "renyi_gaussian": lambda a, sd, e: sample_gaussian(Fraction(1), sd, (a,), e)[0],
    "renyi_laplace": lambda a, scale, e: sample_laplace((1 / scale,), (a,), e)[0][0],
    "renyi_bernoulli": sample_bernoulli,
    "gaussian_delta": sample_delta,
}


@dataclass(frozen=True)
class SampledCall(Displayed):
    """One estimate. For a user's own distributions, `function` is the whole call."""

    function: str
    arguments: tuple[float, ...]
    estimate: Estimate


@dataclass(frozen=True)
class AuditedComparison(Judged):
    """The sides are None unless they are certainly defined."""

    text: str
    finding: Finding
    lhs: Side | None = None
    rhs: Side | None = None
    reason: str = ""


@dataclass(frozen=True)
class ClaimAudit(Judged):
    """A claim, tested by sampling its divergences.

    `finding` is about the inequality, and is never a proof. `hypotheses` are certified.

    `not_sampled` names the mechanisms' functions whose certified enclosures were used instead.
    """

    claim: Claim
    values: Mapping[str, Real]
    finding: Finding
    hypotheses: Hypotheses
    comparisons: tuple[AuditedComparison, ...]
    conditions: tuple[ComparisonResult, ...]
    divergences: tuple[SampledCall, ...]
    not_sampled: tuple[str, ...]
    sampling: Sampling


@takes_sampling
def audit_claim(
    claim: ClaimLike,
    values: Mapping[str, NumberLike] | None = None,
    given: str | Iterable[str] = (),
    **sampling: Unpack[SamplingOptions],
) -> ClaimAudit:
    """Whether the claim is true over the whole of its divergences' intervals ("consistent"),
    false over the whole of them ("violated"), or neither. They all hold with `confidence`.

    >>> values = {"lam": 2, "tau": 0.01, "s2": 4}
    >>> audit_claim("sgld.lemma1", values, samples=100_000).finding
    'consistent'
    """
    loaded = load_claim(claim, given)
    point = read_values(loaded, values or {})
    effort = read_effort(sampling, USUAL_SAMPLES)
    conditions = tuple(compare(link, point) for link in loaded.conditions)
    calls, own = _calls_in(loaded, point, effort), _own_calls_in(loaded, point)
    each = effort.shared_by(len(calls) + len(own))
    estimates = _sample_all(calls, each)
    with balls.precision(_BITS_FOR_A_SEARCH):
        found = {x: distributions.estimate(x, _evaluator(point), each) for x in own}
    of_own = {node: estimate for node, estimate in found.items() if estimate}
    names = {node: Name(f"estimate {index}") for index, node in enumerate(of_own)}
    ranges = {names[x].name: distributions.between(e.low, e.high) for x, e in of_own.items()}
    conclusions = [
        replace(x, lhs=distributions.named(x.lhs, names), rhs=distributions.named(x.rhs, names))
        for x in loaded.conclusions
    ]
    not_sampled = _never_sampled(conclusions)

    def look_up(name: str, *arguments: Interval) -> Interval:
        found = estimates.get((name, _points(arguments)))
        if found is None:
            not_sampled.add(name)
            return FUNCTIONS[name].enclose(*arguments)
        return Interval.between(Fraction(found.low), Fraction(found.high))

    links = tuple(
        _audit_link(link, point, _functions(look_up), effort, ranges) for link in conclusions
    )
    sampled = [SampledCall(name, tuple(map(float, at)), x) for (name, at), x in estimates.items()]
    sampled += [SampledCall(formula_text(node), (), x) for node, x in of_own.items()]
    return ClaimAudit(
        claim=loaded,
        values=point,
        finding=worst(link.finding for link in links),
        hypotheses=joint_status(condition.status for condition in conditions),
        comparisons=links,
        conditions=conditions,
        divergences=tuple(sampled),
        not_sampled=tuple(sorted(not_sampled)),
        sampling=Sampling.of((call.estimate for call in sampled), effort, len(sampled)),
    )


def _calls_in(claim: Claim, point: Mapping[str, Real], effort: Effort) -> list[_Call]:
    """The distinct divergences, counted before any is sampled so that they can share the risk."""
    calls: dict[_Call, None] = {}

    def note(name: str, *arguments: Interval) -> Interval:
        if points := _points(arguments):
            calls[name, points] = None
            limits.require_at_most(
                len(calls), limits.AUDITED_DIVERGENCES, "the number of divergences to sample"
            )
        return NONNEGATIVE

    for link in claim.conclusions:
        _audit_link(link, point, _functions(note), effort, {})
    return list(calls)


def _own_calls_in(claim: Claim, point: Mapping[str, Real]) -> list[Binder]:
    """Those with users' own distributions that have a value, outside the bodies of binders."""
    parts = (part for link in claim.conclusions for part in walk(link.gap, into_bodies=False))
    own = (x for x in parts if isinstance(x, Binder) and x.function in distributions.FUNCTIONS)
    found = []
    for node in dict.fromkeys(own):
        with suppress(UndefinedError), balls.precision(_BITS_FOR_A_SEARCH // 2):
            found += [node] * _evaluator(point).is_total(node)
    return found


def _evaluator(point: Mapping[str, Real]) -> Evaluator:
    return Evaluator({name: value.interval() for name, value in point.items()})


def _sample_all(calls: list[_Call], each: Effort) -> dict[_Call, Estimate]:
    def progress(finished: int, done: float, total: float) -> None:
        each.progress(finished + done / total, len(calls))

    return {
        (name, points): _SAMPLERS[name](*points, replace(each, progress=partial(progress, index)))
        for index, (name, points) in enumerate(calls)
    }


def _points(arguments: tuple[Interval, ...]) -> tuple[Fraction, ...]:
    """The arguments as rationals, or nothing if one is past a float or is a range, as when it
    holds an estimate."""
    ends = [argument.enclosure() for argument in arguments]
    most = limits.AUDITED_MAGNITUDE
    if all(-most < end.lower < most and end.has_digits(_POINT_DIGITS) for end in ends):
        return tuple(Fraction(end.lower) for end in ends)
    return ()


def _functions(replacement: Callable[..., Interval]) -> dict[str, Function]:
    sampled = {n: replace(FUNCTIONS[n], enclose=partial(replacement, n)) for n in _SAMPLERS}
    return {**FUNCTIONS, **sampled}


def _never_sampled(links: Iterable[Comparison]) -> set[str]:
    used = {name for link in links for name in functions_in(link.gap)}
    built_in = used & FUNCTIONS.keys() - _SAMPLERS.keys() - laws.NAMES
    return {name for name in built_in if FUNCTIONS[name].mechanism} | used & distributions.FUNCTIONS


def _audit_link(
    link: Comparison,
    point: Mapping[str, Real],
    functions: Mapping[str, Function],
    effort: Effort,
    estimated: Mapping[str, Interval],
) -> AuditedComparison:
    try:
        with balls.precision(_BITS):
            box = {**_evaluator(point).variables, **estimated}
            evaluator = Evaluator(box, functions)
            evaluator.effort.most_bits = _BITS_FOR_A_SEARCH // 2
            truth = sign_verdict(evaluator.value(link.gap), link.sign)
            ends = (evaluator.value(side).enclosure() for side in (link.lhs, link.rhs))
            lhs, rhs = (Estimate.spanning(side, effort.confidence) for side in ends)
    except UndefinedError as error:
        if error.bad_input:
            raise InputError(str(error)) from error
        return AuditedComparison(link.text, "inconclusive", reason=str(error))
    if not evaluator.total:
        reason = evaluator.effort.doubt or "it may be undefined here"
        return AuditedComparison(link.text, "inconclusive", reason=reason)
    if truth is None:
        return AuditedComparison(link.text, "inconclusive", lhs, rhs, "the two sides overlap")
    return AuditedComparison(link.text, "consistent" if truth else "violated", lhs, rhs)
