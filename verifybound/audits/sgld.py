"""One real SGLD step against Lemma 1, and against its proof's reduction to one dimension."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, Unpack

from numpy.typing import ArrayLike

from verifybound.accounting.rdp import read_orders
from verifybound.accounting.run import Run, read_run
from verifybound.audits.common import Judged, Sampling, worst
from verifybound.audits.gradients import read_gradients, read_records
from verifybound.audits.options import SamplingOptions, nearby, read_effort, takes_sampling
from verifybound.audits.rdp import certified_divergences
from verifybound.audits.sampling.batches import mixture_of
from verifybound.audits.sampling.envelope import Rate
from verifybound.audits.sampling.gaussian import require_in_range
from verifybound.audits.sampling.mixture import sample_mixture
from verifybound.claims.loading import load_claim
from verifybound.core.checker.numbers import NumberLike, read_number
from verifybound.core.checker.point import Hypotheses, compare, joint_status
from verifybound.core.checker.values import read_values
from verifybound.core.language.printer import formula_text
from verifybound.core.rigor.enclosure import Enclosure
from verifybound.core.rigor.real import Real
from verifybound.estimates.estimate import Estimate, Finding
from verifybound.runtime import limits
from verifybound.runtime.display import Displayed
from verifybound.runtime.errors import InputError, quoted
from verifybound.runtime.paths import PathLike

Divisor = Literal["expected", "realised"]

USUAL_SAMPLES = 10**5
_DIVISORS: dict[str, Divisor] = {"expected": "expected", "realised": "realised"}


@dataclass(frozen=True)
class StepResult(Displayed):
    """One order of an audited step.

    `finding` is about Lemma 1's `bound`, and `hypotheses` about its conditions.

    `reduction` is the certified divergence in one dimension, which the proof says is no smaller.
    """

    order: Real
    estimate: Estimate
    bound: Enclosure
    finding: Finding
    hypotheses: Hypotheses
    reduction: Enclosure | None
    exceeds_reduction: bool

    def __bool__(self) -> bool:
        return self.finding == "consistent" and not self.exceeds_reduction


@dataclass(frozen=True)
class Step(Displayed):
    """The step that was audited.

    `record` is the audited row of the gradients, or None for the built-in worst case."""

    run: Run
    step_size: Real
    gradient_bound: Real
    noise_multiplier: Real
    divide_by: Divisor
    record: int | None
    dimension: int


@dataclass(frozen=True)
class SgldAudit(Judged):
    """An audit of one SGLD step.

    `finding` is "violated" if any order exceeds the bound or the reduction.

    Unless `enumerated`, the estimates are of a mixture over `batches` drawn batches, whose
    exp((order - 1) divergence) is on average further from 1 than the true one: they read high,
    and so never show a violation.
    """

    step: Step
    reverse: bool
    enumerated: bool
    batches: int
    results: tuple[StepResult, ...]
    finding: Finding
    sampling: Sampling


@takes_sampling
def audit_sgld(
    gradients: ArrayLike | PathLike | None = None,
    *,
    batch_size: NumberLike | None,
    dataset_size: NumberLike | None = None,
    step_size: NumberLike | None = None,
    noise_multiplier: NumberLike | None = None,
    gradient_bound: NumberLike | None = None,
    divide_by: str = "expected",
    record: NumberLike | None = None,
    tensor: str | None = None,
    orders: NumberLike | Iterable[NumberLike] = 2,
    reverse: bool = False,
    **sampling: Unpack[SamplingOptions],
) -> SgldAudit:
    """Sample one step with and without row `record` (the last) of the per-example `gradients`.

    They are a matrix or a file of one, a row a record. With none, a worst case of `dataset_size`
    records is used. Each batch's sum is divided by the "expected" or the "realised" batch size.
    Give `step_size` or `noise_multiplier`: the square of the second is
    2 batch_size² / (step_size gradient_bound²).

    >>> step = {"dataset_size": 1000, "batch_size": 10, "step_size": 25, "samples": 4000}
    >>> verifybound.audit_sgld(**step).finding
    'consistent'
    >>> verifybound.audit_sgld(**step, divide_by="realised").finding
    'violated'
    """
    divisor = _DIVISORS.get(str(divide_by).lower().replace("ized", "ised"))
    if divisor is None:
        raise InputError(f"divide_by must be expected or realised, not {quoted(divide_by)}")
    exact_orders = read_orders(orders)
    limits.require_at_most(
        len(exact_orders), limits.AUDITED_SGLD_ORDERS, "the number of orders in an audit of SGLD"
    )
    effort = read_effort(sampling, USUAL_SAMPLES)
    realised = divisor == "realised"
    matrix = None if gradients is None else read_gradients(gradients, tensor)
    records, bound, row = read_records(matrix, dataset_size, gradient_bound, record, realised)
    if batch_size is None:
        raise InputError("batch_size is missing")
    run = read_run(dataset_size=int(records.counts.sum()) + 1, batch_size=batch_size, steps=1)
    alpha, sigma = _read_noise(step_size, noise_multiplier, run, bound)
    step = Step(run, alpha, bound, sigma, divisor, row, len(records.audited))

    rate, near_orders = nearby(run.sample_rate), tuple(map(nearby, exact_orders))
    require_in_range(rate, nearby(sigma), max(near_orders))
    batch = float(run.batch_size or 0)
    batches = mixture_of(records, Rate.of(rate), None if realised else batch, effort.seed)
    batches = batches.scaled(batch / float(sigma))
    each = effort.shared_by(len(exact_orders))
    estimates = sample_mixture(batches, rate, near_orders, each, reverse)

    reductions = certified_divergences(run, sigma, exact_orders, reverse)
    results = tuple(
        _judge(step, *row, batches.enumerated)
        for row in zip(exact_orders, estimates, reductions, strict=True)
    )
    finding = worst("violated" if r.exceeds_reduction else r.finding for r in results)
    count, drawn = len(batches.log_masses), Sampling.of(estimates, effort, len(estimates))
    return SgldAudit(step, reverse, batches.enumerated, count, results, finding, drawn)


def _read_noise(
    step_size: NumberLike | None, noise_multiplier: NumberLike | None, run: Run, bound: Real
) -> tuple[Real, Real]:
    """The step size and the noise multiplier, from either."""
    if (step_size is None) == (noise_multiplier is None):
        raise InputError("give one of step_size and noise_multiplier")
    names: dict[str, NumberLike] = {"b": run.batch_size or Fraction(0), "L": bound}
    if step_size is None:
        sigma = read_number(noise_multiplier, "noise_multiplier", "(0,inf)", run.names)
        return read_number("2*(b/(s*L))^2", "step_size", names={**names, "s": sigma}), sigma
    alpha = read_number(step_size, "step_size", "(0,inf)", run.names)
    return alpha, read_number("sqrt(2/a)*b/L", "noise_multiplier", names={**names, "a": alpha})


def _judge(
    step: Step, order: Real, estimate: Estimate, reduction: Enclosure | None, enumerated: bool
) -> StepResult:
    lemma = load_claim("sgld.lemma1")
    names: dict[str, NumberLike] = {
        "lam": order,
        "tau": step.run.sample_rate,
        "s2": read_number("s^2", "noise_multiplier", names={"s": step.noise_multiplier}),
    }
    values = read_values(lemma, names)
    hypotheses = joint_status(compare(link, values).status for link in lemma.conditions)
    bound = read_number(formula_text(lemma.conclusions[0].rhs), "bound", names=values).enclosure()
    finding = estimate.against_bound(bound)
    if finding == "violated" and not enumerated:
        finding = "inconclusive"
    exceeds = enumerated and reduction is not None and estimate.low > reduction.upper
    return StepResult(order, estimate, bound, finding, hypotheses, reduction, exceeds)
