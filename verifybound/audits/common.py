"""What every audit takes, and what its result holds."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from verifybound.audits.sampling.effort import Effort
from verifybound.core.checker.numbers import NumberLike, read_integer, read_number
from verifybound.core.rigor.enclosure import Enclosure
from verifybound.core.rigor.real import Real
from verifybound.estimates.estimate import Estimate, Finding
from verifybound.inputs.options import read_confidence, read_seed
from verifybound.runtime import limits
from verifybound.runtime.display import Displayed
from verifybound.runtime.errors import LimitError
from verifybound.runtime.executor import Executor
from verifybound.runtime.progress import Progress
from verifybound.runtime.threads import thread_count

# More than any sample can resolve.
CERTIFIED_DIGITS = 12
# With a precision and no sample count, an audit gives up after this many times its usual count.
_PATIENCE = 1000
_NEARBY_BITS = 512


def read_effort(
    usual_samples: int,
    samples: NumberLike | None,
    precision: NumberLike | None,
    seed: NumberLike,
    confidence: NumberLike,
    threads: int | None,
    executor: Executor | None,
    progress: Progress,
) -> Effort:
    risk = 1 - nearby(read_confidence(confidence))
    if risk < limits.LEAST_RISK:
        raise LimitError("confidence is above the limit of 1 - 1e-100")
    if samples is None:
        samples = usual_samples * (1 if precision is None else _PATIENCE)
    wanted = None if precision is None else float(read_number(precision, "precision", "[1e-9,1)"))
    count, first = read_integer(samples, "samples", 1, limits.SAMPLES), read_seed(seed)
    executor = executor or Executor()
    threads = thread_count(1 if threads is None and executor.workers > 1 else threads)
    return Effort(count, wanted, first, float(risk), threads, executor, progress)


def nearby(number: Real) -> Fraction:
    """The number if it is rational, or else a rational far nearer to it than any float."""
    if number.rational is not None:
        return number.rational
    return Fraction(number.enclosure(_NEARBY_BITS).lower)


@dataclass(frozen=True)
class Sampling(Displayed):
    """What was drawn. All of the audit's `intervals` hold together with `confidence`."""

    samples: int
    seed: int
    confidence: float
    intervals: int
    precision: float | None
    precision_met: bool

    @staticmethod
    def of(estimates: Iterable[Estimate], effort: Effort, intervals: int) -> "Sampling":
        found = tuple(estimates)
        samples = max((estimate.samples for estimate in found), default=0)
        met = effort.is_satisfied_by(found)
        return Sampling(samples, effort.seed, effort.confidence, intervals, effort.precision, met)


class Judged(Displayed):
    """A result that is true only if its finding is "consistent", so that `assert` tests it."""

    finding: Finding

    def __bool__(self) -> bool:
        return self.finding == "consistent"


@dataclass(frozen=True)
class OrderResult(Displayed):
    """One order's estimate beside its certified value, which is None if it is out of reach."""

    order: Real
    estimate: Estimate
    rdp: Enclosure | None

    @property
    def agrees(self) -> bool | None:
        return None if self.rdp is None else self.estimate.agrees_with(self.rdp)

    def __bool__(self) -> bool:
        return bool(self.agrees)


def worst(findings: Iterable[Finding]) -> Finding:
    return min(findings, key=("violated", "inconclusive", "consistent").index)
