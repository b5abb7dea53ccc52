"""What `sgld_bounds` returns."""

from dataclasses import dataclass, field

from verifybound.core.checker.point import Hypotheses, Verdict
from verifybound.core.rigor.enclosure import Enclosure
from verifybound.core.rigor.real import Real
from verifybound.runtime.display import Displayed
from verifybound.sgld.coverage import StepRange
from verifybound.sgld.setting import Setting

ASSUMPTIONS = (
    "The gradient sum is divided by the expected batch size, not the realised one.",
    "Every example's gradient has norm at most the gradient bound, and the loss lies between 0 "
    "and the loss bound.",
    "Divergences of adaptive steps add (Lemma 2; Mironov 2017, Proposition 1).",
    "A step reduces to one dimension by quasi-convexity (van Erven and Harremoës 2014).",
    "Uniform stability bounds the expected gap (Theorem 2; Mou et al. 2018).",
    "Mutual information bounds the expected gap (Lemma 3; Bu, Zou and Veeravalli 2020).",
)


@dataclass(frozen=True)
class OrderResult:
    """Theorem 1 at one order: `exact` sums the steps' divergences, and `bound` is as printed.

    `hypotheses` is met if every step meets those of Lemma 1, and `coverage` says which do.
    """

    order: Real
    verdict: Verdict
    hypotheses: Hypotheses
    exact: Enclosure
    bound: Enclosure
    coverage: tuple[StepRange, ...] = field(repr=False)

    def __bool__(self) -> bool:
        return self.verdict == "holds"

    @property
    def steps_met(self) -> int:
        return sum(part.steps for part in self.coverage if part.hypotheses == "met")


@dataclass(frozen=True)
class Generalization:
    """Bounds on the expected generalization gap.

    `stability` and `information` are Theorems 2 and 3 as printed. The `_exact` bounds are the same
    arguments from the exact divergence, and are always valid. A printed bound is supported for
    this run when its `_verdict` holds: that is, when it is at least the exact one.
    """

    stability: Enclosure
    stability_exact: Enclosure
    stability_verdict: Verdict
    information: Enclosure
    information_exact: Enclosure
    information_verdict: Verdict

    def __bool__(self) -> bool:
        return self.stability_verdict == self.information_verdict == "holds"


def theorems(bounds: Generalization) -> list[tuple[str, Enclosure, Enclosure, Verdict]]:
    """Each one's name, its bound as printed, the exact bound, and its verdict."""
    return [
        ("Theorem 2", bounds.stability, bounds.stability_exact, bounds.stability_verdict),
        ("Theorem 3", bounds.information, bounds.information_exact, bounds.information_verdict),
    ]


@dataclass(frozen=True)
class SgldResult(Displayed):
    """The paper's chain for one run. `epsilon` is its ε at `delta`, if a δ was asked for."""

    _headline = ("verdict", "steps", "epsilon", "delta")
    setting: Setting
    steps: int
    step_size_sum: Enclosure
    results: tuple[OrderResult, ...]
    generalization: Generalization
    epsilon: Enclosure | None
    delta: Real | None
    notes: tuple[str, ...]
    digits: int = field(repr=False)
    cross_checks: int = field(repr=False)
    assumptions: tuple[str, ...] = ASSUMPTIONS

    def __bool__(self) -> bool:
        return self.verdict == "holds"

    @property
    def verdict(self) -> Verdict:
        """Theorem 1 at all the orders together."""
        found = {result.verdict for result in self.results}
        return "fails" if "fails" in found else "undecided" if "undecided" in found else "holds"
