"""Moments of any real power by the trapezoid rule, with every error bounded.

A is the integral of g(z) = φ(z)·y(z)^p. Floats only choose the grid: the bounds hold for any.

Discretisation. g is analytic for |Im z| ≤ a if θ = a√v < π. There |φ| grows by at most
exp(a²/2), and cos(θ/2)·y(Re z) ≤ |y(z)| ≤ y(Re z). So on each line of the strip |g| integrates
to at most M = A·exp(a²/2)·cos(θ/2)^min(p, 0), and the infinite sum with step h is within
2M/(exp(2πa/h) − 1) of A (Trefethen and Weideman 2014, Theorem 5.1).

Tails. The slope of log g is −z + p√v·r(z), where r = τX/y rises from 0 to 1. Past the last
node R it is at most −(R − max(p, 0)√v), and before the first node −L at least
L + min(p, 0)√v·r(−L). If that rate c is positive, the terms that are left out sum to at most
the end term over exp(ch) − 1.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, repeat
from operator import mul

from verifybound.core.rigor.balls import arb, arb_mat, fmpq, log2_size, plus_minus, precision
from verifybound.runtime.deadline import check_deadline

_NODES_AT_ONCE = 512


@dataclass(frozen=True)
class _Grid:
    """The nodes are step·j for j from `first` to `last`."""

    strip: float
    step: float
    first: int
    last: int
    bits: int


def log_moments(
    powers: Sequence[fmpq], rate: fmpq, v: fmpq, bits: int, most_work: int
) -> list[arb]:
    """log A for each power, to about 2^-bits absolutely.

    It is nan if that takes over `most_work` nodes, each counted by its length in 128-bit words.
    """
    grid = _choose_grid(min(powers), max(powers), rate, v, bits)
    if grid is None or (grid.last - grid.first) * max(grid.bits / 128, 1) > most_work:
        return [arb.nan()] * len(powers)
    with precision(grid.bits):
        integrand = _Integrand(rate, v, grid)
        sums = integrand.sums(powers)
        errors = integrand.errors(powers)
        scale = arb(grid.step) / (2 * arb.pi()).sqrt()
        scale /= 1 + plus_minus(_relative_discretisation_error(min(powers), v, grid))
        return [((total + error) * scale).log() for total, error in zip(sums, errors, strict=True)]


def _relative_discretisation_error(least_power: fmpq, v: fmpq, grid: _Grid) -> arb:
    strip = arb(grid.strip)
    angle = strip * arb(v).sqrt()
    if not angle < arb.pi():
        return arb.nan()
    growth = (strip * strip / 2 + min(least_power, fmpq(0)) * (angle / 2).cos().log()).exp()
    return 2 * growth / (2 * arb.pi() * strip / grid.step).expm1()


class _Integrand:
    """y^p·exp(−z²/2) at the nodes."""

    def __init__(self, rate: fmpq, v: fmpq, grid: _Grid):
        self._grid = grid
        self._step = arb(grid.step)
        self._root_v = arb(v).sqrt()
        self._unsampled = arb(1 - rate)
        self._sampled_at_zero = arb(rate) * arb(-v / 2).exp()

    def _logs(self, indices: range) -> list[tuple[arb, arb]]:
        """log y and −z²/2."""
        check_deadline()
        stride, half_square = self._step * self._root_v, self._step * self._step / -2
        first = self._sampled_at_zero * (stride * indices[0]).exp()
        sampled = accumulate(repeat(stride.exp()), mul, initial=first)
        nodes = zip(indices, sampled, strict=False)
        return [((self._unsampled + part).log(), half_square * (j * j)) for j, part in nodes]

    def sums(self, powers: Sequence[fmpq]) -> list[arb]:
        """Powers share work as y^p = y^⌊p⌋·y^(p − ⌊p⌋): a matrix product gives every pair."""
        indices = range(self._grid.first, self._grid.last + 1)
        starts = range(0, len(indices), _NODES_AT_ONCE)
        blocks = (self._logs(indices[start : start + _NODES_AT_ONCE]) for start in starts)
        if len(powers) == 1:
            p = arb(powers[0])
            return [sum(((p * y + weight).exp() for logs in blocks for y, weight in logs), arb(0))]
        wholes: dict[int, int] = {}
        parts: dict[tuple[int, int], int] = {}
        cells = []
        for power in powers:
            whole, rest = divmod(int(power.p), int(power.q))
            row = wholes.setdefault(whole, len(wholes))
            cells.append((row, parts.setdefault((rest, int(power.q)), len(parts))))
        whole_balls, part_balls = [arb(k) for k in wholes], [arb(fmpq(*f)) for f in parts]
        totals = arb_mat(len(wholes), len(parts))
        for logs in blocks:
            left = [(k * log_y + weight).exp() for k in whole_balls for log_y, weight in logs]
            right = [(f * log_y).exp() for log_y, _ in logs for f in part_balls]
            totals += arb_mat(len(wholes), len(logs), left) * arb_mat(len(logs), len(parts), right)
        return [totals[cell] for cell in cells]

    def errors(self, powers: Sequence[fmpq]) -> list[arb]:
        """Balls that contain each power's two cut tails."""
        first, last, zero = self._grid.first, self._grid.last, fmpq(0)
        ends = (self._logs(range(end, end + 1))[0] for end in (first, last))
        (left_log, left_weight), (right_log, right_weight) = ends
        sampled_share = 1 - self._unsampled / left_log.exp()
        left_decay = -first * self._step + min(*powers, zero) * self._root_v * sampled_share
        right_decay = last * self._step - max(*powers, zero) * self._root_v
        if not (left_decay > 0 and right_decay > 0):
            return [arb.nan()] * len(powers)
        left_weight -= (left_decay * self._step).expm1().log()
        right_weight -= (right_decay * self._step).expm1().log()
        return [
            plus_minus((p * left_log + left_weight).exp() + (p * right_log + right_weight).exp())
            for p in map(arb, powers)
        ]


def _choose_grid(least: fmpq, most: fmpq, rate: fmpq, v: fmpq, bits: int) -> _Grid | None:
    if log2_size(v) > 60:
        return None
    root_v = max(math.sqrt(float(arb(v))), 1e-150)
    below, above = max(-float(arb(least)), 0.0), max(float(arb(most)), 0.0)
    nats = (bits + 2) * math.log(2)
    reach = math.sqrt(2 * nats) + 0.5

    def step_for(strip: float) -> float:
        growth = strip**2 / 2 - below * math.log(math.cos(strip * root_v / 2))
        return 2 * math.pi * strip / (nats + growth)

    widest = min(math.sqrt(2 * nats / (1 + below * root_v**2 / 4)), 3.1 / root_v)
    strip = max((widest, 0.85 * widest, 0.7 * widest), key=step_for) if below else widest
    step = step_for(strip)
    first = -math.ceil((_peak_distance(below, rate, root_v) + reach) / step)
    last = math.ceil((above * root_v + reach) / step)
    # Rounding errors grow with the size of the exponents, and with the count of terms.
    exponents = (2 + below + above) * (2 + root_v + step * (last - first)) ** 2
    working = bits + 8 + math.ceil(math.log2(exponents))
    return _Grid(strip, step, first, last, working)


def _peak_distance(negated_power: float, rate: fmpq, root_v: float) -> float:
    """About how far left of zero the integrand of a negative power peaks."""
    if not negated_power:
        return 0.0
    log_odds = float(arb(rate / (1 - rate)).log()) - root_v**2 / 2
    distance = 0.0
    while 2 * distance < negated_power * root_v * (
        1 + math.tanh((log_odds - distance * root_v) / 2)
    ):
        distance += 0.5 + distance / 16
    return distance
