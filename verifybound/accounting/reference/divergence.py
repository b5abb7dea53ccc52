"""Rényi divergences in mpmath, by other methods than the certified ones."""

import functools
import math
import threading
from fractions import Fraction
from itertools import pairwise
from typing import Any

import mpmath

# mpmath has no type annotations.
Float = Any

_GUARD_DIGITS = 8
_LONGEST_SERIES = 5000
# Differences above 2^-this are taken plainly, which cancels up to twice as many bits.
_PLAIN_BITS, _CANCELLED_DIGITS = 30, 18
_MOST_HALVINGS = 40

_per_thread = threading.local()


def _context(digits: int) -> Any:
    """mpmath's own context is shared with the caller and with other threads."""
    if not hasattr(_per_thread, "context"):
        _per_thread.context = mpmath.mp.clone()
    _per_thread.context.dps = digits
    return _per_thread.context


def _float(mp: Any, value: Fraction) -> Float:
    return mp.mpf(value.numerator) / value.denominator


def _decades(value: Fraction) -> int:
    """About log10 of the value's size, and at least 0."""
    return max(
        math.ceil(0.302 * (value.numerator.bit_length() - value.denominator.bit_length())), 0
    )


def laplace_divergence(order: Fraction, scale: Fraction, digits: int) -> Float:
    """As printed by Mironov (2017), with enough digits to outlast its cancellations."""
    near = [gap for gap in (order, order - 1, 2 * order - 1) if gap]
    lost = 2 * _decades(scale) + sum(_decades(1 / gap) for gap in near) + _decades(order / scale)
    mp = _context(digits + _GUARD_DIGITS + lost)
    lam, t = _float(mp, order), _float(mp, 1 / scale)
    if order == 1:
        return t + mp.exp(-t) - 1
    if 2 * order == 1:
        return t - 2 * mp.log(1 + t / 2)
    moment = (lam * mp.exp((lam - 1) * t) + (lam - 1) * mp.exp(-lam * t)) / (2 * lam - 1)
    return mp.log(moment) / (lam - 1)


@functools.lru_cache(maxsize=256)
def subsampled_gaussian_divergence(
    order: Fraction, rate: Fraction, v: Fraction, reverse: bool, digits: int
) -> Float:
    """The exact binomial series at whole forward orders, and quadrature at the rest. v is 1/σ²."""
    if rate in (0, 1):
        return _float(_context(digits + _GUARD_DIGITS), rate * order * v / 2)
    power = 1 - order if reverse else order
    lost = _decades(power**2 * v) + _decades(v) + _decades(order)
    if 0 < power < 1:
        lost += _decades(1 / (1 - rate))
    mp = _context(digits + _GUARD_DIGITS + _CANCELLED_DIGITS + lost)
    if power.denominator == 1 and 2 <= power <= _LONGEST_SERIES:
        return mp.log1p(_series_excess(mp, int(power), rate, v)) / _float(mp, order - 1)
    scaled = _float(mp, order) * _Quadrature(mp, power, rate, v).integral(digits + 3)
    bend = _float(mp, order - 1)
    return mp.log1p(bend * scaled) / bend if bend else scaled


def _series_excess(mp: Any, order: int, rate: Fraction, v: Fraction) -> Float:
    """The sum over k of the binomial weights times expm1(k(k − 1)v/2)."""
    odds, half_v = _float(mp, rate / (1 - rate)), _float(mp, v / 2)
    weight, total = _float(mp, 1 - rate) ** order, mp.zero
    for k in range(1, order + 1):
        weight *= odds * (order - k + 1) / k
        total += weight * _expm1(mp, k * (k - 1) * half_v)
    return total


class _Quadrature:
    """E[(y^p − 1 − p(y − 1))/(p(p − 1))], whose integrand is never negative."""

    def __init__(self, mp: Any, power: Fraction, rate: Fraction, v: Fraction):
        self._mp, self._power = mp, power
        self._p, self._p_less_one = _float(mp, power), _float(mp, power - 1)
        self._tau, self._rest = _float(mp, rate), _float(mp, 1 - rate)
        self._root_v = mp.sqrt(_float(mp, v))
        self._middle, self._is_high = self._root_v / 2, 2 * power > 1
        self._least_u = 2.0**-_PLAIN_BITS / (abs(self._p) + 2)

    def integral(self, digits: int) -> Float:
        mp = self._mp
        points = self._break_points(mp.sqrt(5 * digits) + 2)
        heights = [self._integrand(z) for z in points]
        tolerance = max(heights) * mp.mpf(10) ** -digits
        pieces = [
            self._piece(low, high, digits, tolerance)
            for (low, high), sides in zip(pairwise(points), pairwise(heights), strict=True)
            if max(sides) > tolerance / 10**4 or high - low <= 4
        ]
        return mp.fsum(pieces) / mp.sqrt(2 * mp.pi)

    def _piece(self, low: Float, high: Float, digits: int, tolerance: Float) -> Float:
        """Rules of twice the nodes in turn, each of which about squares the relative error."""
        middle, reach, last = (low + high) / 2, (high - low) / 2, None
        for degree in range(2, max(digits.bit_length(), 5) + 1):
            nodes = _gauss_legendre(degree, digits)
            value = reach * self._mp.fdot(
                (self._integrand(middle + reach * x), w) for x, w in nodes
            )
            change = None if last is None else abs(value - last)
            if change is not None and change**2 <= tolerance / 10**4 * max(value, change):
                return value
            last = value
        if reach < 2**-_MOST_HALVINGS:
            return last
        halves = (low, middle), (middle, high)
        return sum(self._piece(*half, digits, tolerance) for half in halves)

    def _integrand(self, z: Float) -> Float:
        mp, p, q = self._mp, self._p, self._p_less_one
        log_x = (z - self._middle) * self._root_v
        x, density = mp.exp(log_x), mp.exp(z * z / -2)
        u = self._tau * (mp.expm1(log_x) if mp.mag(log_x) < -_PLAIN_BITS else x - 1)
        if abs(u) < self._least_u:
            return density * self._small_excess(u)
        y = self._rest + self._tau * x
        log_y = mp.log(y)
        if self._is_high:
            return density * (y * (_expm1(mp, q * log_y) / q if q else log_y) - u) / p
        return density * ((_expm1(mp, p * log_y) / p if p else log_y) - u) / q

    def _small_excess(self, u: Float) -> Float:
        term = total = u * u / 2
        k = 2
        while abs(term) > self._mp.eps * total:
            term *= (self._p - k) * u / (k + 1)
            total += term
            k += 1
        return total

    def _break_points(self, reach: Float) -> list[Float]:
        """At and around every place where the integrand can peak."""
        root_v = self._root_v
        centres = [self._mp.zero, root_v, 2 * root_v, *self._peaks()]
        first, last = min(centres) - reach, max(centres) + reach
        kink = self._mp.log(self._rest / self._tau) / root_v + root_v / 2
        offsets = [
            0,
            *(sign * 4 * 2**j for j in range(int(reach).bit_length()) for sign in (1, -1)),
        ]
        inside = [c + offset for offset in offsets for c in (*centres, kink)]
        points = [first, last]
        for z in inside:
            if first < z < last and all(abs(z - taken) > 1.5 for taken in points):
                points.append(z)
        return sorted(points)

    def _peaks(self) -> list[Float]:
        """Where φ(z)·y^p peaks: the outermost roots of z = p√v·τX/y."""
        mp, pull = self._mp, self._p * self._root_v

        def pulled(z: Float) -> Float:
            sampled = self._tau * mp.exp((z - self._root_v / 2) * self._root_v)
            return pull * sampled / (self._rest + sampled)

        if abs(pull) < 1:
            return []
        if pull > 0:
            ends = [mp.zero, pull]
            for _ in range(100):
                ends = [pulled(z) for z in ends]
            return [*ends, pull]
        low, high = pull, mp.zero
        while high - low > 0.01:
            middle = (low + high) / 2
            low, high = (middle, high) if middle < pulled(middle) else (low, middle)
        return [low]


def _expm1(mp: Any, x: Float) -> Float:
    """mpmath's own is several times slower than exp, and only needed near zero."""
    return mp.expm1(x) if mp.mag(x) < -_PLAIN_BITS else mp.exp(x) - 1


@functools.lru_cache(maxsize=64)
def _gauss_legendre(degree: int, digits: int) -> list[tuple[Float, Float]]:
    """3·2^(degree − 1) nodes in [−1, 1], with their weights."""
    rule = mpmath.calculus.quadrature.GaussLegendre(mpmath.mp.clone())
    return list(rule.calc_nodes(degree, 4 * digits))
