"""What every audit's result holds."""

from collections.abc import Iterable
from dataclasses import dataclass

from verifybound.audits.sampling.effort import Effort
from verifybound.core.rigor.enclosure import Enclosure
from verifybound.core.rigor.real import Real
from verifybound.estimates.estimate import Estimate, Finding
from verifybound.runtime.display import Displayed

# More than any sample can resolve.
CERTIFIED_DIGITS = 12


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
