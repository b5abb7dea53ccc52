"""The Rényi divergence of the Poisson-subsampled Gaussian, by sampling its noise."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

import numpy as np

from verifybound.audits.sampling.effort import Effort
from verifybound.audits.sampling.envelope import Rate
from verifybound.audits.sampling.proposal import Proposal, build_proposal
from verifybound.audits.sampling.runner import Draws, Ends, Tally, exact_zeros, sample
from verifybound.audits.sampling.terms import Terms, divergences, kernel_terms
from verifybound.estimates.concentration import Floats
from verifybound.estimates.estimate import Estimate
from verifybound.runtime import limits
from verifybound.runtime.compiled import _sampling
from verifybound.runtime.errors import LimitError

USUAL_SAMPLES = 10**6
# Past this 1 - A, it is A itself that must be known to a small relative error.
_MOST_CENTRED = 0.6
_DRAW_COST = 7


@dataclass(frozen=True)
class GaussianSampler:
    rate: Rate
    shift: float
    steps: int
    terms: Terms
    proposal: Proposal
    table: Floats
    ceilings: Floats

    @property
    def cost(self) -> int:
        return _DRAW_COST + len(self.table)

    def draw(self, level: int, draws: Draws) -> Tally:
        proposal = self.proposal.cells, self.proposal.slots
        sums = _sampling.gaussian(level, draws, *proposal, self.rate.pair, self.shift, self.table)
        return Tally(draws[2], sums)

    def ends(self, tally: Tally, risk: float) -> Ends:
        value, low, high = divergences(self.terms, self.proposal.ranges, tally, risk, self.ceilings)
        return value * self.steps, low * self.steps, high * self.steps


def sample_gaussian(
    sample_rate: Fraction,
    noise_multiplier: Fraction,
    orders: tuple[Fraction, ...],
    effort: Effort,
    steps: int = 1,
    reverse: bool = False,
) -> tuple[Estimate, ...]:
    if not sample_rate or not steps:
        return exact_zeros(len(orders), effort)
    sampler = plan_gaussian(sample_rate, noise_multiplier, orders, steps, bool(reverse))
    return sample(sampler, effort)[0]


@lru_cache(maxsize=8)
def plan_gaussian(
    sample_rate: Fraction,
    noise_multiplier: Fraction,
    orders: tuple[Fraction, ...],
    steps: int = 1,
    reverse: bool = False,
) -> GaussianSampler:
    require_in_range(sample_rate, noise_multiplier, max(orders))
    rate, shift = Rate.of(sample_rate), float(1 / noise_multiplier)
    terms = Terms.of(orders, reverse)
    component = np.array([shift]), np.zeros(1)
    proposal = build_proposal(terms, rate, *component)
    far = (terms.gaps < 0) & (proposal.ranges.log_centres > np.log(_MOST_CENTRED))
    if far.any():
        terms = replace(terms, centred=~far)
        proposal = build_proposal(terms, rate, *component)
    # Subsampling cannot raise a divergence above the plain Gaussian's.
    ceilings = np.array([float(order) for order in orders]) * shift**2 / 2
    table = kernel_terms(terms, proposal.ranges)
    return GaussianSampler(rate, shift, steps, terms, proposal, table, ceilings)


def require_in_range(sample_rate: Fraction, noise_multiplier: Fraction, order: Fraction) -> None:
    if order + 2 > limits.SAMPLED_REACH * noise_multiplier:
        raise LimitError(
            f"(order + 2) / noise_multiplier is above an audit's limit of {limits.SAMPLED_REACH:,}"
        )
    if sample_rate < limits.LEAST_SIGNAL * max(Fraction(1), noise_multiplier):
        raise LimitError(
            "sample_rate / max(1, noise_multiplier) is below an audit's limit of 1e-100"
        )
    if 0 < 1 - sample_rate < limits.LEAST_SIGNAL:
        raise LimitError("1 - sample_rate is below an audit's limit of 1e-100, and is not 0")
