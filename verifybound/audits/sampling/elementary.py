"""Samplers for the two divergences of claims that are simple enough to need no kernel of their
own. See proofs/monte-carlo/README.md, section 7."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verifybound.audits.sampling.effort import Effort
from verifybound.audits.sampling.envelope import LOG_SQRT_2PI, log_centred_term
from verifybound.audits.sampling.runner import Draws, Ends, Tally, exact_zeros, sample
from verifybound.audits.sampling.terms import Ranges, Terms, divergences, rounding_allowance
from verifybound.estimates.concentration import Floats
from verifybound.estimates.estimate import Estimate
from verifybound.runtime import limits
from verifybound.runtime.compiled import _sampling
from verifybound.runtime.errors import LimitError

_NUMPY_COST = 30
_LN2 = math.log(2)
# Below this a float loses digits, so a smaller δ is only said to be between 0 and this.
_LEAST_DELTA = 1e-300


@dataclass(frozen=True)
class BernoulliSampler:
    """A fair coin picks the outcome. `values` are the two weighted terms, in the kernel's units."""

    terms: Terms
    ranges: Ranges
    values: Floats
    ceiling: Floats
    cost: int = _NUMPY_COST

    def draw(self, level: int, draws: Draws) -> Tally:
        return tally_of(self.values[(uniforms(level, draws) < 0.5).astype(int)])

    def ends(self, tally: Tally, risk: float) -> Ends:
        return divergences(self.terms, self.ranges, tally, risk, self.ceiling)


@dataclass(frozen=True)
class DeltaSampler:
    """Noise is drawn past the point where the loss is ε, by an exponential of mean `gap`."""

    shift: float
    gap: float
    log_peak: float
    ranges: Ranges
    cost: int = _NUMPY_COST

    def draw(self, level: int, draws: Draws) -> Tally:
        past = -self.gap * np.log(uniforms(level, draws))
        log_weights = self.log_peak - self.ranges.octaves * _LN2 - (past - self.gap) ** 2 / 2
        return tally_of(-np.expm1(-self.shift * past) * np.exp(log_weights))

    def ends(self, tally: Tally, risk: float) -> Ends:
        scaled = np.array(self.ranges.means(tally, risk))
        value, low, high = np.minimum(scaled * 2.0**self.ranges.octaves, 1)
        return value, np.where(low < _LEAST_DELTA, 0, low), np.maximum(high, _LEAST_DELTA)


def sample_bernoulli(order: Fraction, p: Fraction, q: Fraction, effort: Effort) -> Estimate:
    """D(Bernoulli(p) ‖ Bernoulli(q)), for 0 < q < 1."""
    if p == q:
        return exact_zeros(1, effort)[0]
    if any(0 < size < limits.LEAST_SIGNAL for size in (abs(p - q), p, q, 1 - p, 1 - q)):
        raise LimitError("p and q are nearer to 0, 1 or each other than an audit's limit of 1e-100")
    terms, outcomes = Terms.of([order], reverse=False), ((p, q), (1 - p, 1 - q))
    logs = np.array([_log_outcome(terms, mine, other) for mine, other in outcomes]) + _LN2
    nothing, size = np.array([-np.inf]), np.array([500 * (float(order) + 2)])
    ranges = Ranges(logs.max(keepdims=True), nothing, nothing, rounding_allowance(size))
    ceiling = np.array([max(_log(mine / other) for mine, other in outcomes if mine)])
    sampler = BernoulliSampler(terms, ranges, np.exp(logs - ranges.octaves * _LN2), ceiling)
    return sample(sampler, effort)[0][0]


def sample_delta(epsilon: Fraction, sigma: Fraction, effort: Effort) -> Estimate:
    """The Gaussian's δ(ε): the mean of 1 - exp(ε - L) over outputs whose loss L is above ε."""
    exact_threshold = epsilon * sigma - 1 / (2 * sigma)
    if abs(exact_threshold) > limits.SAMPLED_REACH or min(sigma, 1 / sigma) <= limits.LEAST_SIGNAL:
        raise LimitError("the arguments of gaussian_delta are beyond an audit's limits")
    threshold, shift = float(exact_threshold), float(1 / sigma)
    # The weight peaks where the exponential's rate, 1/gap, equals threshold + gap.
    gap = math.exp(-math.asinh(threshold / 2))
    log_peak = math.log(gap) + 1 - (threshold + gap) ** 2 / 2 - LOG_SQRT_2PI
    log_bound = np.array([log_peak + math.log(min(1, shift * (gap + 1)))])
    nothing, size = np.array([-np.inf]), np.array([(abs(threshold) + 40) ** 2])
    ranges = Ranges(log_bound, nothing, log_bound - 30, rounding_allowance(size))
    return sample(DeltaSampler(shift, gap, log_peak, ranges), effort)[0][0]


def _log_outcome(terms: Terms, mine: Fraction, other: Fraction) -> float:
    if not mine:
        return _log(other) + math.log(abs(terms.gaps[0]))
    return _log(other) + float(log_centred_term(terms, np.array([_log(mine / other)]))[0, 0])


def _log(ratio: Fraction) -> float:
    return math.log1p(ratio - 1) if 2 * ratio > 1 else math.log(ratio)


def uniforms(level: int, draws: Draws) -> Floats:
    seed, first, count = draws
    words = _sampling.words(level, seed, 0, first, count)[0]
    found: Floats = ((words >> np.uint64(12)).astype(np.float64) + 0.5) * 2.0**-52
    return found


def tally_of(values: Floats) -> Tally:
    return Tally(len(values), np.array([[values.sum(), (values**2).sum()]]))
