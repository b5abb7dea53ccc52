"""A confidence interval for the mean of bounded samples that is valid at every sample count at
once, and so under any stopping rule. Proved in proofs/monte-carlo/README.md, section 4."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# The best bet depends on the variance, so each end's risk is shared among all of these, with one
# share over for the large bets.
_BETS = np.array([2.0**-j for j in range(1, 21)])
_PENALTIES = np.array([-math.log1p(-bet) - bet for bet in _BETS])
_LARGE_BETS = 400
# Covers the rounding of the sums, and of this module's own arithmetic.
_ROUNDING = 1e-9


def mean_interval(
    count: int, total: Floats, squares: Floats, bound: Floats, centre: Floats, risk: float
) -> tuple[Floats, Floats]:
    """The ends for independent samples in [0, bound], from their sum and their sum of squares.

    `centre` is any guess at the mean, in [0, bound], that was fixed before sampling.
    """
    price = math.log(2 * (len(_BETS) + 1)) - math.log(risk)
    gross = squares + count * centre**2
    spread = (np.maximum(gross - 2 * centre * total, 0) + _ROUNDING * gross) / bound**2
    margins = (price + _PENALTIES * spread[..., None]) / _BETS
    margin = bound * margins.min(axis=-1) * (1 + _ROUNDING) + _ROUNDING * total
    least = np.maximum(total - margin, total - _large_bet_margin(total, squares, bound, price))
    return np.maximum(least, 0) / count, np.minimum((total + margin) / count, bound)


def _large_bet_margin(total: Floats, squares: Floats, bound: Floats, price: float) -> Floats:
    """A lower end needs only that no sample is negative, so it stays tight under a loose bound."""
    price += math.log(_LARGE_BETS)
    spread = np.maximum(squares / bound**2, 4.0**-_LARGE_BETS)
    bet = 2.0 ** np.clip(np.round(np.log2(2 * price / spread) / 2), 1, _LARGE_BETS)
    margin: Floats = bound * (price / bet + bet * spread / 2) * (1 + _ROUNDING) + _ROUNDING * total
    return margin
