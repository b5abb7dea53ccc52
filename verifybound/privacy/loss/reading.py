"""ε and δ of one direction, read off its grid. See grid.py for why each end is a bound."""

import math
from collections.abc import Iterator
from fractions import Fraction

from verifybound.privacy.loss.grid import Grid
from verifybound.rigor.balls import arb, enclose
from verifybound.rigor.enclosure import Enclosure

_ZERO, _ONE = arb(0), arb(1)


def read_delta(grid: Grid, spacing: arb, epsilon: arb) -> Enclosure:
    growth = epsilon.exp()
    lower = upper = _ZERO
    for p, least_q, most_q in _tests(grid, spacing):
        upper = upper.max((p - growth * least_q).upper())
        lower = lower.max((p - growth * most_q).lower())
    # All P-mass that is not kept counts in full, as if its loss were +∞.
    upper += 1 - grid.masses.kept
    return Enclosure(max(enclose(lower).lower, Fraction(0)), min(enclose(upper).upper, Fraction(1)))


def read_epsilon(grid: Grid, spacing: arb, delta: arb) -> Enclosure:
    """p - e^ε q <= δ must hold for every test, so e^ε is the largest (p - δ)/q, or 1."""
    spare = delta - (1 - grid.masses.kept)
    lower = upper = _ONE
    for p, least_q, most_q in _tests(grid, spacing):
        if not p < spare:
            upper = upper.max(((p - spare) / least_q).upper())
            lower = lower.max(((p - delta) / most_q).lower())
    return Enclosure(
        max(enclose(lower.log()).lower, Fraction(0)),
        enclose(upper.log()).upper if spare > 0 else math.inf,
    )


def _tests(grid: Grid, spacing: arb) -> Iterator[tuple[arb, arb, arb]]:
    """For each t, three masses of K >= t: kept P, its Q in the dominating pair, and the true Q.

    The last is rounded up: tilted weight lost at k >= t is worth at most e^(-th) of Q-mass.
    The best event of the dominating pair is K >= t for some t, as its loss is Kh.
    """
    masses, tilted = grid.masses, grid.tilted
    top = max(masses.start + len(masses), tilted.start + len(tilted))
    # Tilted weight far above the masses is not walked over: it joins the lost weight.
    top = min(top, masses.start + 2 * len(masses))
    beyond = tilted.digits.right_shift(min(max(top - tilted.start, 0), len(tilted)))
    lost = (tilted.lost + beyond(1) * tilted.unit).abs_upper()
    growth, discount = spacing.exp(), (-top * spacing).exp()
    p = least_q = q = _ZERO
    for t in range(top - 1, masses.start - 1, -1):
        discount *= growth
        mass = masses.digits[t - masses.start] * masses.unit
        p += mass
        least_q += mass * discount
        if 0 <= t - tilted.start < len(tilted):
            q += tilted.digits[t - tilted.start] * tilted.unit * discount
        if not p.is_zero():
            yield p, least_q, q + lost * discount
