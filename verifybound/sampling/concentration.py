"""A confidence interval for the mean of bounded samples that is valid at every sample count at
once, and so under any stopping rule. Proved in proofs/monte-carlo/README.md, section 4."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# The best bet depends on the variance, so the risk is shared among all of these.
_BETS = [2.0**-j for j in range(1, 21)]
# Covers the rounding of the sums, and of this module's own arithmetic.
_ROUNDING = 1e-9


def mean_interval(
    count: int, total: Floats, squares: Floats, bound: Floats, centre: Floats, risk: float
) -> tuple[Floats, Floats]:
    """The ends for independent samples in [0, bound], from their sum and their sum of squares.

    `centre` is any guess at the mean, in [0, bound], that was fixed before sampling.
    """
    price = math.log(2 * len(_BETS)) - math.log(risk)
    gross = squares + count * centre**2
    spread = (np.maximum(gross - 2 * centre * total, 0) + _ROUNDING * gross) / bound**2
    margins = [(price + (-math.log1p(-bet) - bet) * spread) / bet for bet in _BETS]
    margin = bound * np.min(margins, axis=0) * (1 + _ROUNDING) + _ROUNDING * total
    return np.maximum(total - margin, 0) / count, np.minimum((total + margin) / count, bound)
