"""How much to sample, and where."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from verifybound.estimates.estimate import Estimate
from verifybound.runtime.executor import Executor
from verifybound.runtime.progress import Progress


@dataclass(frozen=True)
class Effort:
    """Draw `samples`, or fewer if `precision` is reached. `risk` is 1 - confidence.

    The last three never change a result.
    """

    samples: int
    precision: float | None
    seed: int
    risk: float
    threads: int
    executor: Executor
    progress: Progress

    @cached_property
    def confidence(self) -> float:
        return float(1 - Fraction(repr(self.risk)))

    def is_satisfied_by(self, estimates: Iterable[Estimate]) -> bool:
        """Whether they all have the precision, if one was asked for."""
        wanted = self.precision
        return wanted is None or all(estimate.has_precision(wanted) for estimate in estimates)

    def shared_by(self, comparisons: int) -> "Effort":
        """Bonferroni's correction: all the intervals then hold together."""
        return replace(self, risk=self.risk / max(1, comparisons))
