"""Arb's power series, with their traps closed."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest

from flint import ctx

from verifybound.core.rigor.balls import arb, arb_poly, arb_series, precision, working_bits

_LARGEST_WHOLE_POWER = 2**32


class NotAnalyticError(ArithmeticError):
    """A constant term may lie where the function has no power series."""


@contextmanager
def terms(length: int) -> Iterator[None]:
    """flint cuts every series at one length for all threads, which the precision's lock guards."""
    with precision(working_bits()):
        before, ctx.cap = ctx.cap, length
        try:
            yield
        finally:
            ctx.cap = before


def coefficients(series: arb_series, length: int) -> list[arb]:
    """flint reads a coefficient past the known ones as an exact zero."""
    if series.prec < length:
        raise ArithmeticError("a power series is shorter than it was taken to be")
    known = series.coeffs()[:length]
    return known + [arb(0)] * (length - len(known))


def above_zero(x: arb_series) -> arb_series:
    if not x[0] > 0:
        raise NotAnalyticError
    return x


def reciprocal(x: arb_series) -> arb_series:
    return -above_zero(-x).inv() if x[0] < 0 else above_zero(x).inv()


def _whole(value: arb) -> int | None:
    is_whole = value.is_exact() and value.is_integer() and abs(value) < _LARGEST_WHOLE_POWER
    return int(value.fmpq().p) if is_whole else None


def power(base: arb_series, exponent: arb_series) -> arb_series:
    """flint's own power is nan at a base that may be zero, whatever the exponent."""
    whole = _whole(exponent[0]) if exponent.length() <= 1 else None
    if whole is None:
        return (exponent * above_zero(base).log()).exp()
    result = arb_series([1], prec=min(base.prec, exponent.prec))
    factor = reciprocal(base) if whole < 0 else base
    for bit in f"{abs(whole):b}":
        result = result * result * factor if bit == "1" else result * result
    return result


def ball_power(base: arb, exponent: arb) -> arb:
    return base * base if exponent == 2 else base**exponent


def integral_of_product(outer: arb_series, inner: arb_series, length: int) -> arb_series:
    """The integral from 0 of outer·inner′."""
    slope = arb_poly(coefficients(inner, length)).derivative()
    product = arb_poly(coefficients(outer, length - 1)) * slope
    return arb_series(product.integral().coeffs()[:length], prec=length)


def narrowed(over: arb_series, at_middle: arb_series, offset: arb, length: int) -> arb_series:
    """Coefficients over a range, each also by Taylor's formula from the middle of the range."""
    wide = coefficients(over, length)
    shifted = arb_poly([*coefficients(at_middle, length - 1), wide[-1]])(arb_poly([offset, 1]))
    pairs = zip_longest(wide, shifted.coeffs(), fillvalue=arb(0))
    return arb_series([y if y.rad() < x.rad() else x for x, y in pairs], prec=length)


def hyperbolic(x: arb_series, sign: int) -> arb_series:
    """cosh for 1, and sinh for −1."""
    return (x.exp() + sign * (-x).exp()) / 2
