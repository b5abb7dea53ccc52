"""The trade-off between a membership attack's two rates, read off a grid.

Take the grid's outcomes from the largest loss down. The kept masses trace a concave polygon that
no test passes, once the lost mass is added. The tests themselves trace points that are reached.
"""

from bisect import bisect_left
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from statistics import NormalDist

from verifybound.core.privacy.loss.grid import Losses
from verifybound.core.privacy.loss.reading import tests_of
from verifybound.core.rigor.balls import arb, ball, enclose, precision
from verifybound.core.rigor.enclosure import Enclosure

_ZERO, _ONE = arb(0), arb(1)
_QUANTILE_BITS = 64
_NORMAL = NormalDist()


class Curve:
    """One direction's curve. The true run shows these outputs with at least the chance `share`.

    With a share below 1, only the lower ends mean anything.
    """

    def __init__(self, run: Losses, share: Fraction):
        self._bits = run.bits
        with precision(run.bits):
            tests, weight = [(_ZERO, _ZERO, _ZERO), *tests_of(run)], ball(share)
            # Points (FPR, TPR), each rounded to its own safe side.
            self._bounding = [(q.lower().max(_ZERO), (p + run.lost).upper()) for p, q, _ in tests]
            self._reached = [
                ((weight * q).upper(), (weight * (p + run.exposed)).lower()) for p, _, q in tests
            ]

    def tpr(self, fpr: Fraction) -> Enclosure:
        """The most that a test with at most that false-positive rate can find."""
        with precision(self._bits):
            rate = ball(fpr)
            lower = enclose(_height([*self._reached, (_ONE, _ONE)], rate.lower(), _ZERO)).lower
            upper = enclose(_height(self._bounding, rate.upper(), _ONE)).upper
        return Enclosure(max(lower, fpr), min(max(upper, fpr), Fraction(1)))

    def advantage(self) -> Enclosure:
        with precision(self._bits):
            lower = reduce(arb.max, ((p - q).lower() for q, p in self._reached))
            upper = reduce(arb.max, ((p - q).upper() for q, p in self._bounding))
            ends = enclose(lower).lower, enclose(upper).upper
        return Enclosure(max(ends[0], Fraction(0)), min(ends[1], Fraction(1)))

    def mu(self, slack: Fraction) -> Enclosure:
        """The least μ whose Gaussian δ(ε), plus the slack, covers this δ(ε) at every ε >= 0."""
        with precision(self._bits):
            spare = ball(slack)
            # Any one point gives a lower end, so floats pick the one that seems to need the most.
            hardest = max(self._reached, key=lambda point: _rough_need(point[0], point[1] - spare))
            lower = max(enclose(mu).lower for mu in _needs([hardest], spare))
            upper = enclose(reduce(arb.max, map(arb.upper, _needs(self._bounding, spare)))).upper
        return Enclosure(max(lower, Fraction(0)), max(upper, Fraction(0)))


def _height(points: list[tuple[arb, arb]], rate: arb, beyond: arb) -> arb:
    """On the chord between two neighbours that lie on either side of the rate."""
    place = bisect_left(points, True, key=lambda point: point[0] > rate)
    if place == len(points):
        return beyond
    (q0, p0), (q1, p1) = points[place - 1 : place + 1]
    return p0 + (p1 - p0) * (rate - q0) / (q1 - q0) if q0 <= rate < q1 else beyond


def _needs(points: list[tuple[arb, arb]], slack: arb) -> Iterator[arb]:
    """The μ that each point needs.

    Left of the antidiagonal the point must lie under the Gaussian's curve. Right of it, only the
    tangent of slope 1 binds, which asks no more. A point near it gets a ball around both.
    """
    farthest = _ZERO
    for q, most in points:
        p = most - slack
        if p <= q:
            continue
        if not p + q <= 1:
            farthest = farthest.max(p - q)
        if not p + q > 1:
            need = _quantile(p) - _quantile(q)
            yield need if p + q <= 1 else need.union(_ZERO)
    yield -2 * _quantile((1 - farthest) / 2)


def _rough_need(q: arb, p: arb) -> float:
    alarm, hit = float(q), float(p)
    if alarm + hit > 1:
        alarm, hit = (1 - hit + alarm) / 2, (1 + hit - alarm) / 2
    return _rough_quantile(hit) - _rough_quantile(alarm)


def _rough_quantile(chance: float) -> float:
    return _NORMAL.inv_cdf(min(chance, 1 - 2**-53) if chance > 1e-300 else 1e-300)


def _quantile(chance: arb) -> arb:
    with precision(_QUANTILE_BITS):
        return -arb(2).sqrt() * (2 * chance).erfcinv()
