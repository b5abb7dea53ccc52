"""A finite-sample interval for a mean in [0, 1]. Section 7 of proofs/rank-filter/README.md."""

import math

import numpy as np
from numpy.typing import NDArray

from verifybound.estimates.concentration import Floats
from verifybound.estimates.estimate import Estimate

# The shares of its capital that each of the equally funded bettors stakes on every draw.
_STAKES = np.array([0.995, 0.9, 0.7, 0.5, *(2.0**-power for power in range(2, 12))])
_HALVINGS = 40


def mean_estimate(values: Floats, failure_chance: float) -> Estimate:
    """Covers the mean expectation of independent values, whatever their distributions."""
    distinct, counts = np.unique(values, return_counts=True)
    level = math.log(2 * len(_STAKES)) - math.log(failure_chance)
    low, least_rest = _least_means(np.array([distinct, 1 - distinct]), counts, level).tolist()
    size = len(values)
    return Estimate(float(values.mean()), low, 1 - least_rest, 1 - failure_chance, size, size)


def _least_means(rows: Floats, counts: NDArray[np.int64], level: float) -> Floats:
    """Betting that a row's mean is above a too low guess gains more than e^level."""
    refuted = np.zeros(len(rows))
    for halving in range(1, _HALVINGS + 1):
        guess = refuted + 2.0**-halving
        gains = np.log1p(_STAKES[:, None, None] * (rows / guess[:, None] - 1)) * counts
        refuted = np.where(np.logaddexp.reduce(gains.sum(axis=2)) >= level, guess, refuted)
    return refuted
