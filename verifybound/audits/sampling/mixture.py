"""The Rényi divergence between two mixtures over batches, by sampling their outputs."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from verifybound.audits.sampling.batches import Batches
from verifybound.audits.sampling.effort import Effort
from verifybound.audits.sampling.envelope import Rate, reaches
from verifybound.audits.sampling.gaussian import require_in_range
from verifybound.audits.sampling.proposal import Proposal, build_proposal
from verifybound.audits.sampling.runner import Draws, Ends, Tally, exact_zeros, sample
from verifybound.audits.sampling.terms import (
    EXPONENT_ROUNDING,
    Ranges,
    Terms,
    divergences,
    kernel_terms,
)
from verifybound.estimates.concentration import Floats
from verifybound.estimates.estimate import Estimate
from verifybound.runtime import limits
from verifybound.runtime.compiled import _sampling
from verifybound.runtime.errors import LimitError

# As in the kernel: the log of a mass that counts for nothing.
_NO_MASS = -1e14
_OUTPUT_COST = 300


@dataclass(frozen=True)
class MixtureSampler:
    """The batches' arrays are padded to whole stripes, and stored a dimension at a time."""

    rate: Rate
    log_masses: Floats
    lengths: Floats
    means: Floats
    shifts: Floats
    terms: Terms
    proposal: Proposal
    table: Floats
    ceilings: Floats

    @property
    def cost(self) -> int:
        return _OUTPUT_COST + self.means.size + len(self.lengths) * len(self.table)

    def draw(self, level: int, draws: Draws) -> Tally:
        cells, slots = self.proposal.cells, self.proposal.slots
        batches = self.log_masses, self.lengths, self.means, self.shifts
        sums = _sampling.mixture(level, draws, cells, slots, self.rate.pair, *batches, self.table)
        return Tally(draws[2], sums)

    def ends(self, tally: Tally, risk: float) -> Ends:
        return divergences(self.terms, self.proposal.ranges, tally, risk, self.ceilings)


def sample_mixture(
    batches: Batches,
    sample_rate: Fraction,
    orders: tuple[Fraction, ...],
    effort: Effort,
    reverse: bool = False,
) -> tuple[Estimate, ...]:
    """The divergence of the step with the record from the step without it, or the reverse.

    The batches' lengths are in deviations of the noise.
    """
    if not batches.shifts.any():
        return exact_zeros(len(orders), effort)
    return sample(plan_mixture(batches, sample_rate, orders, reverse), effort)[0]


def plan_mixture(
    batches: Batches, sample_rate: Fraction, orders: tuple[Fraction, ...], reverse: bool = False
) -> MixtureSampler:
    lengths = np.hypot.reduce(batches.shifts, axis=1, initial=0)
    spread = np.hypot.reduce(batches.means, axis=1, initial=0).max()
    require_in_range(sample_rate, 1 / Fraction(lengths.max()), max(orders))
    if spread > limits.SAMPLED_REACH:
        raise LimitError(
            "the batches' means are further apart than an audit's limit of "
            f"{limits.SAMPLED_REACH:,} deviations of the noise"
        )
    rate, terms = Rate.of(sample_rate), Terms.of(orders, reverse)
    proposal = build_proposal(terms, rate, lengths, batches.log_masses)
    reach = reaches(terms, lengths.max())
    typical = float(np.median(lengths[proposal.drawn_components]))
    error = EXPONENT_ROUNDING * (reach * (reach + spread) + batches.means.shape[1])
    ranges = _mixture_ranges(proposal.ranges, terms, rate, error, typical)
    return MixtureSampler(
        rate=rate,
        log_masses=_padded(batches.log_masses, _NO_MASS),
        lengths=_padded(lengths, 0),
        means=_padded(batches.means.T, 0),
        shifts=_padded(batches.shifts.T, 0),
        terms=terms,
        proposal=replace(proposal, ranges=ranges),
        table=kernel_terms(terms, ranges),
        ceilings=np.array([float(order) for order in orders]) * lengths.max() ** 2 / 2,
    )


def _mixture_ranges(own: Ranges, terms: Terms, rate: Rate, error: Floats, shift: float) -> Ranges:
    """The mixture's mean can be anywhere below the batches' own, so nothing is guessed of it.

    Its privacy loss comes from a difference of log densities, whose `error` does not shrink with
    it. That is allowed for as a share of the term, plus a constant; `shift` balances the two.
    """
    share = np.minimum(error / min(shift, 1), 0.25)
    roundings = own.roundings + 2 * share + 3 * (np.abs(terms.slopes) + 3) * error
    if roundings.max() > 1:
        raise LimitError("the order is past an audit's limit for batches so far apart")
    size = 16 * np.abs(terms.powers) * (1 - terms.powers) * error**2 / share
    return Ranges(
        log_bounds=own.log_bounds,
        log_centres=np.full_like(error, -np.inf),
        log_remainders=np.logaddexp(own.log_remainders, np.log(size) + 2 * np.log(rate.taken)),
        roundings=roundings,
    )


def _padded(array: Floats, filler: float) -> Floats:
    extra = np.full((*array.shape[:-1], -array.shape[-1] % _sampling.STRIPES), filler)
    return np.ascontiguousarray(np.concatenate([array, extra], axis=-1), dtype=np.float64)
