"""The Rényi divergence between two mixtures of Gaussians with one deviation, by a sum over nodes.

In deviations z, the moment is the integral of g = φ·y^λ·w^(1 − λ), where y and w are the mixtures
over φ: sums of exponentials with positive weights and slopes of size at most s.

Discretisation. For |Im z| <= a with θ = a·s < π, each sum's modulus lies between cos(θ/2) and 1
times its value at Re z. So, as in subsampled/trapezoid.py, step h has a relative error of at most
2·exp(a²/2)·cos(θ/2)^min(1 − λ, 0)/(exp(2πa/h) − 1). A discrete Gaussian is the sum itself.

Tails. The slope of log g is within r = (λ + |1 − λ|)·s of −z. So past a node at |z| > r, the terms
sum to at most that node's over exp((|z| − r)h) − 1.
"""

import math

from verifybound.core.privacy.mechanisms.additive import Shifts
from verifybound.core.rigor.balls import arb, fmpq, plus_minus, precision, working_bits
from verifybound.core.rigor.interval import NONNEGATIVE, Interval
from verifybound.core.rigor.real import Real
from verifybound.runtime.deadline import check_deadline

_MOST_TERMS = 300_000
_GUARD_BITS = 64


def normal_divergence(
    order: Interval, noise: Real, ups: Shifts, downs: Shifts, unit: int = 0
) -> Interval:
    """With a `unit`, the noise is on the whole numbers, and a shift of 1 is that many of them."""
    if order.integer == 1:
        # The divergence rises with the order.
        gap = fmpq(1, 2 ** working_bits())
        with precision(2 * working_bits()):
            near = (Interval.around(1 + side * gap) for side in (-1, 1))
            return Interval.hull(*(normal_divergence(o, noise, ups, downs, unit) for o in near))
    nats = (working_bits() + _GUARD_BITS // 2) * math.log(2)
    with precision(working_bits() + _GUARD_BITS):
        power, sigma = order.ball(), noise.ball()
        y, w = (
            [(s := sign * size.ball() / sigma, c.ball() * (-s * s / 2).exp()) for size, c in side]
            for sign, side in ((1, ups), (-1, downs))
        )
        slope = max(abs(s).upper() for s, _ in (*y, *w))
        drift = ((power + abs(1 - power)) * slope).upper()
        if not 1e-100 < slope < drift + slope < 1e9:
            return NONNEGATIVE
        step, error = _step(power, slope, nats)
        # On a fine lattice both the moment and its normaliser are integrals, to within rounding.
        lattice = 1 / (sigma * unit) if unit else step
        is_coarse = bool(unit) and not lattice < step
        step, error = (lattice, arb(0)) if is_coarse else (step, error)
        spill = plus_minus(error) if unit else arb(0)
        last = math.ceil((float(drift) + math.sqrt(2 * nats)) / float(step)) + 1
        if last * (len(y) + len(w)) > _MOST_TERMS:
            return NONNEGATIVE
        moment = normaliser = arb(0)
        for node in range(-last, last + 1):
            check_deadline()
            z = step * node
            log_y, log_w = (sum((c * (s * z).exp() for s, c in m), arb(0)).log() for m in (y, w))
            tail = plus_minus(1 / ((abs(z) - drift) * step).expm1()) if abs(node) == last else 0
            moment += (power * log_y + (1 - power) * log_w - z * z / 2).exp() * (1 + tail)
            normaliser += (-z * z / 2).exp() * (1 + tail)
        ratio = moment / normaliser * (1 + plus_minus(error)) / (1 + plus_minus(error))
        found = (ratio * (1 + spill) / (1 + spill)).log() / (power - 1)
    return Interval.around(found).narrowed(NONNEGATIVE)


def _step(power: arb, slope: arb, nats: float) -> tuple[arb, arb]:
    """A step, and a bound on the relative error of the sum at that step or any shorter one."""
    below = (power - 1).max(arb(0)).upper()
    strip = arb(min(math.sqrt(2 * nats / (1 + float(below * slope**2) / 4)), 2 / float(slope)))
    growth = strip * strip / 2 - below * (strip * slope / 2).cos().log()
    step = (2 * arb.pi() * strip / (nats + growth)).mid()
    return step, 2 * growth.exp() / (2 * arb.pi() * strip / step).expm1()
