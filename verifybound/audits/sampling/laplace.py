"""The Rényi divergence of the Laplace mechanism in many dimensions, by sampling its noise.

The noise's coordinates are independent, so each is averaged apart and their divergences are
added. That is the average over every recombination of the drawn coordinates, and its weights do
not grow with the dimension. See proofs/monte-carlo/README.md, section 6.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from verifybound.audits.sampling.effort import Effort
from verifybound.audits.sampling.envelope import log_centred_term
from verifybound.audits.sampling.runner import Draws, Ends, Tally, exact_zeros, sample
from verifybound.audits.sampling.terms import (
    Ranges,
    Terms,
    divergences,
    floored,
    kernel_terms,
    rounding_allowance,
)
from verifybound.estimates.concentration import Floats
from verifybound.estimates.estimate import Estimate
from verifybound.runtime import limits
from verifybound.runtime.compiled import _sampling
from verifybound.runtime.errors import LimitError

# Past this min(order, 1 - order) times the shift, A is small and is averaged uncentred.
_MOST_CENTRED = 1.5
_DRAW_COST = 14


@dataclass(frozen=True)
class LaplaceSampler:
    """`terms` and `ranges` have a row a coordinate and a column an order."""

    shifts: Floats
    terms: Terms
    ranges: Ranges
    table: Floats

    @property
    def cost(self) -> int:
        return _DRAW_COST * len(self.shifts) + len(self.table)

    def draw(self, level: int, draws: Draws) -> Tally:
        sums, largest_loss = _sampling.laplace(level, draws, self.shifts, self.table)
        return Tally(draws[2], sums.reshape(len(self.shifts), -1, 2), largest_loss)

    def ends(self, tally: Tally, risk: float) -> Ends:
        each, ceilings = risk / len(self.shifts), self.shifts[:, None]
        value, low, high = divergences(self.terms, self.ranges, tally, each, ceilings)
        return value.sum(axis=0), low.sum(axis=0), high.sum(axis=0)


def sample_laplace(
    shifts: tuple[Fraction, ...], orders: tuple[Fraction, ...], effort: Effort
) -> tuple[tuple[Estimate, ...], float]:
    """The estimates, and the largest privacy loss among the outputs drawn.

    A shift is the distance between the two means in one coordinate, over the noise's scale.
    """
    if not any(shifts):
        return exact_zeros(len(orders), effort), 0.0
    estimates, tally = sample(plan_laplace(tuple(filter(None, shifts)), orders), effort)
    return estimates, tally.largest_loss


def plan_laplace(
    exact_shifts: tuple[Fraction, ...], orders: tuple[Fraction, ...]
) -> LaplaceSampler:
    _require_in_range(exact_shifts, orders)
    shifts = np.array([float(shift) for shift in exact_shifts])
    terms, column = Terms.of(orders, reverse=False), shifts[:, None]
    decay = terms.powers * column
    # A centred term is largest where the loss is: at one end of its range or the other.
    ends = [log_centred_term(terms, loss) - np.logaddexp(0, loss) for loss in (shifts, -shifts)]
    centred_bounds = math.log(3) + np.maximum(*ends).T
    uncentred_bounds = math.log(3) + 2 * terms.powers * np.log(np.maximum(1, column / 2)) - decay
    terms = replace(terms, centred=decay <= _MOST_CENTRED)
    log_bounds = floored(terms, np.where(terms.centred, centred_bounds, uncentred_bounds))
    nothing = np.full_like(log_bounds, -np.inf)
    roundings = rounding_allowance((np.abs(terms.powers) + 2) * column)
    ranges = Ranges(log_bounds, log_centres=nothing, log_remainders=nothing, roundings=roundings)
    return LaplaceSampler(shifts, terms, ranges, kernel_terms(terms, ranges))


def _require_in_range(shifts: tuple[Fraction, ...], orders: tuple[Fraction, ...]) -> None:
    if len(shifts) * len(orders) > limits.LAPLACE_TERMS:
        raise LimitError(
            f"coordinates times orders is above an audit's limit of {limits.LAPLACE_TERMS:,}"
        )
    if (max(orders) + 2) * max(shifts) > limits.SAMPLED_REACH**2:
        raise LimitError(
            "(order + 2) times a shift over the scale is above an audit's limit of 1e12"
        )
    if min(shifts) < limits.LEAST_SIGNAL:
        raise LimitError("a coordinate's shift over the scale is below an audit's limit of 1e-100")
