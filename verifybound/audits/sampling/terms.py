"""What is averaged for each order, and how its mean becomes a divergence.

With L = log(P/Q) and A = exp((order - 1) divergence), a centred term has mean |A - 1| and one
sign; an uncentred one has mean A. See proofs/monte-carlo/README.md, section 1.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from verifybound.audits.sampling.runner import Ends, Tally
from verifybound.estimates.concentration import Floats, mean_interval
from verifybound.runtime import limits
from verifybound.runtime.errors import LimitError
from verifybound.runtime.limits import ORDER, require_at_most

Flags = NDArray[np.bool_]

# 512 units of rounding, for each unit of size of a term's exponents.
EXPONENT_ROUNDING = 2.0**-44
# An order this near to 1 stands in for 1: the divergence differs by less than the rounding.
_LEAST_GAP = 2.0**-66
# Keeps a term's scale within the range of a double.
_LEAST_OCTAVE = -900
# The kernel rounds tiny values up to about 2^-1000, so a mean this small says nothing.
_LEAST_MEAN = 2.0**-900
_LN2 = math.log(2)


@dataclass(frozen=True)
class Terms:
    """One entry an order. `powers` are at most 1/2; `gaps` are order - 1."""

    powers: Floats
    mirrored: Flags
    centred: Flags
    gaps: Floats

    @staticmethod
    def of(orders: Sequence[Fraction], reverse: bool) -> "Terms":
        require_at_most(len(orders), limits.AUDITED_ORDERS, "the number of orders in an audit")
        require_at_most(math.ceil(max(orders)), ORDER, "the order")
        if min(orders) < limits.LEAST_AUDITED_ORDER:
            raise LimitError("the order is below an audit's limit of 1e-20")
        gaps = np.array([float(order - 1) for order in orders])
        gaps = np.where(np.abs(gaps) < _LEAST_GAP, _LEAST_GAP, gaps)
        small = gaps < -0.5
        powers = np.where(small, [float(order) for order in orders], -gaps)
        return Terms(powers, small == reverse, np.full(len(orders), True), gaps)

    @property
    def slopes(self) -> Floats:
        """The a of E_Q[exp(a L)] = A."""
        return np.where(self.mirrored, 1 - self.powers, self.powers)


@dataclass(frozen=True)
class Ranges:
    """What is known of each term before sampling, as logarithms.

    No sample exceeds the bound. The mean that the samples aim at is off by at most the factor
    exp(rounding), and then by the remainder. The centre is a guess, which affects only the width.
    """

    log_bounds: Floats
    log_centres: Floats
    log_remainders: Floats
    roundings: Floats

    @cached_property
    def octaves(self) -> Floats:
        """The kernel divides each term by 2 to this power."""
        return np.asarray(np.ceil((self.log_bounds + 2 * self.roundings) / _LN2))

    def means(self, tally: Tally, risk: float) -> Ends:
        """For each true mean, in the kernel's units."""
        logs = self.log_bounds + 2 * self.roundings, self.log_centres, self.log_remainders
        bound, centre, remainder = np.exp(np.array(logs) - self.octaves * _LN2)
        total, squares, slack = abs(tally.sums[..., 0]), tally.sums[..., 1], np.exp(self.roundings)
        low, high = mean_interval(tally.count, total, squares, bound, centre.clip(max=bound), risk)
        low, high = np.maximum(low / slack - remainder, 0), high * slack + remainder
        mean = total / tally.count
        return np.clip(np.where(mean < _LEAST_MEAN, 0, mean), low, high), low, high


def floored(terms: Terms, log_bounds: Floats) -> Floats:
    """Bounds raised, where they are tiny, to a size that the kernel can scale a centred term by."""
    return np.where(terms.centred, np.maximum(log_bounds, _LEAST_OCTAVE * _LN2), log_bounds)


def rounding_allowance(exponent_size: Floats) -> Floats:
    """A bound on the error in the log of a term whose exponents are at most that large."""
    return 1e-8 + EXPONENT_ROUNDING * exponent_size


def kernel_terms(terms: Terms, ranges: Ranges) -> Floats:
    columns = np.broadcast_arrays(terms.powers, ranges.octaves, terms.centred, terms.mirrored)
    return np.stack(columns, axis=-1).reshape(-1, 4)


def divergences(terms: Terms, ranges: Ranges, tally: Tally, risk: float, ceilings: Floats) -> Ends:
    """The estimates and their two ends. A ceiling, known to be at least the true divergence,
    replaces an infinity, which too few samples can give below order 1."""
    value, *ends = _divergence(terms, ranges, np.array(ranges.means(tally, risk)))
    low, high = np.minimum(*ends), np.maximum(*ends)
    ceilings = ceilings * (1 + 1e-9)
    low = np.where(np.isinf(low), ceilings, low)
    value = np.where(np.isinf(value), np.maximum(low, ceilings), value)
    return value, low, np.where(np.isinf(high), np.maximum(value, ceilings), high)


def _divergence(terms: Terms, ranges: Ranges, mean: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        log_mean = np.log(mean) + ranges.octaves * _LN2
        below_one = np.log1p(-np.exp(np.minimum(log_mean, 0)))
    centred = np.where(terms.gaps > 0, np.logaddexp(0, log_mean), below_one)
    # Adding zero turns -0.0 into 0.0.
    return np.maximum(np.where(terms.centred, centred, log_mean) / terms.gaps, 0) + 0.0
