"""ε and δ of one direction, read off its layers. See grid.py for why each end is a bound."""

import math
from collections.abc import Iterator
from fractions import Fraction
from operator import itemgetter

from verifybound.core.privacy.loss.grid import Losses
from verifybound.core.rigor.balls import arb, enclose
from verifybound.core.rigor.enclosure import Enclosure

_ZERO, _ONE = arb(0), arb(1)


def read_delta(run: Losses, epsilon: arb) -> Enclosure:
    growth = epsilon.exp()
    lower, upper = run.exposed.lower(), _ZERO
    for p, least_q, most_q in tests_of(run):
        upper = upper.max((p - growth * least_q).upper())
        lower = lower.max((run.exposed + p - growth * most_q).lower())
    return Enclosure(
        max(enclose(lower).lower, Fraction(0)),
        min(enclose(upper + run.lost).upper, Fraction(1)),
    )


def read_epsilon(run: Losses, delta: arb) -> Enclosure:
    """p - e^ε q <= δ must hold for every test, so e^ε is the largest (p - δ)/q, or 1."""
    spare = delta - run.lost
    lower = upper = _ONE
    for p, least_q, most_q in tests_of(run):
        if not p < spare:
            upper = upper.max(((p - spare) / least_q).upper())
            lower = lower.max(((run.exposed + p - delta) / most_q).lower())
    return Enclosure(
        max(enclose(lower.log()).lower, Fraction(0)),
        enclose(upper.log()).upper if spare > 0 else math.inf,
    )


def tests_of(run: Losses) -> Iterator[tuple[arb, arb, arb]]:
    """Takes in outcomes from the largest loss down, which passes through every event X >= t.

    For each event so made: its kept P-mass, the Q-mass of that in the dominating pair, and an
    upper bound on the event's true Q-mass.
    """
    p = least_q = most_q = _ZERO
    for place, mass, tilted in sorted(run.outcomes, key=itemgetter(0), reverse=True):
        discount = (run.spacing * -place).exp()
        p += mass
        least_q += mass * discount
        most_q += tilted * discount
        yield p, least_q, most_q
