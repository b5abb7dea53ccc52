"""Every kind of event by name, and the shorthand for the commonest run."""

from dataclasses import dataclass
from typing import Any

from verifybound.core.privacy.mechanisms.approximate_dp import ApproximateDp
from verifybound.core.privacy.mechanisms.discrete_gaussian import DiscreteGaussian
from verifybound.core.privacy.mechanisms.discrete_laplace import DiscreteLaplace
from verifybound.core.privacy.mechanisms.fixed_size import FixedSize
from verifybound.core.privacy.mechanisms.gaussian import Gaussian
from verifybound.core.privacy.mechanisms.gaussian_mixture import GaussianMixture
from verifybound.core.privacy.mechanisms.laplace import Laplace
from verifybound.core.privacy.mechanisms.poisson import Poisson
from verifybound.core.privacy.mechanisms.randomized_response import RandomizedResponse
from verifybound.core.privacy.mechanisms.repeat_and_select import RepeatAndSelect
from verifybound.core.privacy.mechanisms.shuffled import Shuffled
from verifybound.core.privacy.mechanisms.shuffled_reports import ShuffledReports
from verifybound.core.privacy.mechanisms.tree_aggregation import TreeAggregation
from verifybound.core.privacy.mechanisms.truncated_poisson import TruncatedPoisson
from verifybound.core.privacy.mechanisms.zcdp import Zcdp
from verifybound.core.privacy.pairs import ALWAYS
from verifybound.core.privacy.tree import (
    Between,
    Bounds,
    Chance,
    Composed,
    Count,
    Event,
    Relation,
    Repeated,
    Size,
)

__all__ = [
    "ApproximateDp",
    "Between",
    "Composed",
    "DiscreteGaussian",
    "DiscreteLaplace",
    "FixedSize",
    "Gaussian",
    "GaussianMixture",
    "Laplace",
    "Poisson",
    "RandomizedResponse",
    "RepeatAndSelect",
    "Repeated",
    "Shuffled",
    "ShuffledReports",
    "Stage",
    "TreeAggregation",
    "TruncatedPoisson",
    "Zcdp",
]

# These are made from a noise multiplier alone.
MECHANISMS: dict[str, Any] = {
    kind.name: kind
    for kind in (Gaussian, Laplace, DiscreteGaussian, DiscreteLaplace, RandomizedResponse)
}


@dataclass(frozen=True)
class Stage(Event):
    """A run of steps that each release a noisy sum over a Poisson sample of the records.

    `noise_multiplier` is the Gaussian's standard deviation over the L2 clipping norm, or the
    Laplace scale over the L1 clipping norm.
    """

    name = "stage"
    sample_rate: Chance
    noise_multiplier: Size
    steps: Count
    mechanism: str = Gaussian.name

    @staticmethod
    def short_for(event: Event, steps: int) -> "Stage | None":
        """The stage that says the same as that many of the event, if there is one."""
        *_, step = event.walk()
        rate, noise = getattr(event, "sample_rate", ALWAYS), getattr(step, "noise_multiplier", None)
        if not (noise and step.name in MECHANISMS):
            return None
        plain = MECHANISMS[step.name](noise)
        is_same = event in (plain, Poisson(rate, plain))
        return Stage(rate, noise, steps, step.name) if is_same else None

    def __str__(self) -> str:
        return str(self.parts[0])

    @property
    def parts(self) -> tuple[Event, ...]:
        step = MECHANISMS[self.mechanism](self.noise_multiplier)
        step = step if self.sample_rate == ALWAYS else Poisson(self.sample_rate, step)
        return (Repeated(step, self.steps),)

    def releases(self) -> list[tuple[Event, int]]:
        return self.parts[0].releases()

    def bounds(self, relation: Relation) -> Bounds:
        return self.parts[0].bounds(relation)


EVENTS: dict[str, type[Event]] = {kind.name: kind for kind in map(globals().__getitem__, __all__)}
