"""The formula language's `dpsgd_*` functions over boxes of parameters.

Leakage rises with the rate and the steps, and falls with the noise: in each case the smaller side
is a post-processing of the larger. Each function is monotone in its last parameters too, so two
corners enclose it.

A proof records only the precision of an enclosure, so what each precision gives must not change
with the searches outside the core. The grids and probes here follow fixed rules instead.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

from verifybound.core.privacy.loss.attempts import UNKNOWN, Attempts, Search, depth_of
from verifybound.core.privacy.loss.curve import Curve
from verifybound.core.privacy.loss.tight import (
    DELTA_BITS,
    MOST_DELTA_BITS,
    directions,
    tight_delta,
    tight_epsilon,
)
from verifybound.core.privacy.mechanisms.gaussian import Gaussian
from verifybound.core.privacy.pairs import Term, merged
from verifybound.core.privacy.subsampled.least_epsilon import least_rdp_epsilon
from verifybound.core.rigor import elementary
from verifybound.core.rigor.balls import fmpq, fraction, precision, working_bits
from verifybound.core.rigor.enclosure import Enclosure
from verifybound.core.rigor.interval import NONNEGATIVE, UNIT, Interval
from verifybound.core.rigor.real import Real
from verifybound.runtime import limits

_MOST_EFFORT = 5
_MOST_WORK = 24 * 10**8
_MOST_NOISE_PROBES = 60

# A corner's rate, steps and other parameters, and the working precision.
_Solver = Callable[..., Enclosure]


def dpsgd_epsilon_over(
    rate: Interval, sigma: Interval, steps: Interval, delta: Interval
) -> Interval:
    return _over(_epsilon, rate, steps, (sigma, -1), (delta, -1))


def dpsgd_rdp_epsilon_over(
    rate: Interval, sigma: Interval, steps: Interval, delta: Interval
) -> Interval:
    return _over(least_rdp_epsilon, rate, steps, (sigma, -1), (delta, -1))


def dpsgd_delta_over(
    rate: Interval, sigma: Interval, steps: Interval, epsilon: Interval
) -> Interval:
    return _over(_delta, rate, steps, (sigma, -1), (epsilon, -1)).narrowed(UNIT)


def dpsgd_tpr_over(rate: Interval, sigma: Interval, steps: Interval, fpr: Interval) -> Interval:
    return _over(_tpr, rate, steps, (sigma, -1), (fpr, 1)).narrowed(UNIT)


def dpsgd_noise_over(
    rate: Interval, steps: Interval, epsilon: Interval, delta: Interval
) -> Interval:
    return _over(_noise, rate, steps, (epsilon, -1), (delta, -1))


def _over(
    solve: _Solver, rate: Interval, steps: Interval, *others: tuple[Interval, int]
) -> Interval:
    """Each of `others` comes with the sign of the function's slope in it."""
    limits.require_at_most(steps.enclosure().lower, limits.STEPS, "the number of steps")
    counts = elementary.ceil(steps).rational_ends()[0], elementary.floor(steps).rational_ends()[1]
    sides = [rate.rational_ends(), counts, *(x.rational_ends()[::sign] for x, sign in others)]
    least, greatest = (_at_corner(solve, *corner) for corner in zip(*sides, strict=True))
    return Interval(least.low, greatest.high)


def _at_corner(solve: _Solver, *corner: fmpq | None) -> Interval:
    numbers = [fraction(end) for end in corner if end is not None]
    if len(numbers) < len(corner) or numbers[1] > limits.STEPS:
        return NONNEGATIVE
    rate, steps, first, second = numbers
    found = solve(rate, first, math.ceil(steps), second, working_bits())
    return Interval.between(found.lower, found.upper)


def _search(bits: int, floor: Fraction = Fraction(0)) -> Search:
    """One coarse grid below 64 bits, then a width of 0.1%, and an eighth of it at each doubling.

    At the first of those, a value below `floor` is taken to be that large.
    """
    effort = min((bits // 64).bit_length(), _MOST_EFFORT)

    def search(attempts: Attempts) -> None:
        tried = {way: attempts.attempt(way, 5).work for way in attempts.open}
        while effort and attempts.open and (found := attempts.found).is_finite:
            goal = max(found.lower, floor if effort == 1 and floor else found.upper / 2)
            excess = min(found.width * 1050 * 8 ** (effort - 1) / goal, 10**4)
            last = tried[way := attempts.open[0]]
            work = last.at(last.resolution)
            factor = min(max(1.1 * math.sqrt(excess), 1.4), _MOST_WORK / work) if work else 0
            if excess <= 1 or factor < 1.4:
                return
            _, losses, tried[way] = attempts.attempt(way, math.ceil(last.resolution * factor))
            if losses is None:
                return

    return search


def _run(rate: Fraction, sigma: Fraction, steps: int) -> list[Term]:
    return merged([Term(Gaussian(Real.of(sigma)).sampled(Real.of(rate)), steps)])


@lru_cache(maxsize=2**10)
def _epsilon(rate: Fraction, sigma: Fraction, steps: int, delta: Fraction, bits: int) -> Enclosure:
    return tight_epsilon(_run(rate, sigma, steps), Real.of(delta), _search(bits, Fraction(1, 10)))


@lru_cache(maxsize=2**10)
def _delta(rate: Fraction, sigma: Fraction, steps: int, epsilon: Fraction, bits: int) -> Enclosure:
    def search(attempts: Attempts) -> None:
        for attempts.bits in DELTA_BITS:
            _search(0)(attempts)
            if attempts.found.upper * 2**attempts.bits > 1:
                return _search(bits)(attempts)
        return None

    return tight_delta(_run(rate, sigma, steps), Real.of(epsilon), search)


@lru_cache(maxsize=2**10)
def _tpr(rate: Fraction, sigma: Fraction, steps: int, fpr: Fraction, bits: int) -> Enclosure:
    run = _run(rate, sigma, steps)
    if not run or fpr == 1 or (sigma and not fpr):
        return Enclosure(fpr, fpr)
    if not sigma:
        return Enclosure(fpr, Fraction(1))
    depth = min(depth_of(fpr) + 12, MOST_DELTA_BITS)
    known = dict.fromkeys(directions(run), Enclosure(fpr, Fraction(1)))
    attempts = Attempts(run, lambda losses: Curve(losses, Fraction(1)).tpr(fpr), depth, known)
    _search(bits)(attempts)
    return attempts.found


@lru_cache(maxsize=2**10)
def _noise(rate: Fraction, epsilon: Fraction, steps: int, delta: Fraction, bits: int) -> Enclosure:
    """Secant steps propose noises. Each one that is certainly enough, or not, moves an end."""
    low, high, points = Fraction(0), UNKNOWN.upper, list[tuple[float, float]]()

    def probe(log_sigma: float, effort_bits: int) -> Enclosure:
        nonlocal low, high
        sigma = Fraction(f"{math.exp(log_sigma):.12e}")
        with precision(max(bits, 64)):
            found = _epsilon(rate, sigma, steps, delta, effort_bits)
        low = max(low, sigma) if found.lower > epsilon else low
        high = min(high, sigma) if found.upper <= epsilon else high
        return found

    if _epsilon(rate, low, steps, delta, bits).upper <= epsilon:
        return Enclosure(low, low)
    if not (delta and epsilon):
        return UNKNOWN
    place, slope, spread = 0.0, -1.5, 1.0
    for effort_bits in sorted({0, bits}):
        for _ in range(_MOST_NOISE_PROBES):
            found = probe(place, effort_bits)
            likely = min(max((found.lower + found.upper) / 2 / epsilon, Fraction(1, 1000)), 1000)
            spread, miss = float(min(found.width / epsilon, 1)), math.log(likely)
            if points and abs(place - points[-1][0]) > 0.02:
                slope = min((miss - points[-1][1]) / (place - points[-1][0]), -0.7)
            points.append((place, miss))
            place = min(max(place - miss / slope, -200), 200)
            if low and high < math.inf and not low < math.exp(place) < high:
                place = math.log(low * high) / 2
            if abs(miss) <= max(spread, 1e-11):
                break
    gaps = [max(0.7 * spread / -slope, 1e-11) * 2**step for step in range(12)]
    any(probe(place - gap, bits).lower > epsilon for gap in gaps)
    any(probe(place + gap, bits).upper <= epsilon for gap in gaps)
    return Enclosure(low, high)
