"""Arb balls, with python-flint's traps closed.

A comparison of balls is True only when it is certain, so `not (a < b)` says nothing.
Balls never leave a `precision` block: results hold an Enclosure.
"""

import math
import threading
from collections.abc import Iterator
from fractions import Fraction

from flint import (
    acb,
    arb,
    arb_mat,
    arb_poly,
    arb_series,
    ctx,
    fmpq,
    fmpq_mpoly,
    fmpq_mpoly_ctx,
    fmpq_poly,
    fmpz,
    fmpz_poly,
)

from verifybound.core.rigor.enclosure import HUGE, LARGEST_EXPONENT, TINY, Enclosure, End

# For the rest of the package, which does not import flint.
__all__ = ["acb", "arb", "arb_mat", "arb_poly", "arb_series", "ctx"]
__all__ += ["fmpq", "fmpq_mpoly", "fmpq_mpoly_ctx", "fmpq_poly", "fmpz", "fmpz_poly"]

# flint keeps one precision for all threads.
_PRECISION_LOCK = threading.RLock()


class precision:
    """A block with that many bits. It is a class, as `contextmanager` takes twice as long."""

    def __init__(self, bits: int):
        self._bits = bits

    def __enter__(self) -> None:
        _PRECISION_LOCK.acquire()
        self._before = ctx.prec
        try:
            ctx.prec = self._bits
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_: object) -> None:
        ctx.prec = self._before
        _PRECISION_LOCK.release()


def working_bits() -> int:
    return ctx.prec


def bits_for(digits: int) -> int:
    """A first precision to try for that many significant digits."""
    return math.ceil((digits + 2) * math.log2(10)) + 8


def rising_bits(first: int, cap: int) -> Iterator[int]:
    """The precisions of a retry loop: `first`, doubled up to `cap`."""
    while first < cap:
        yield first
        first *= 2
    yield cap


def rational(value: Fraction | int) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def ball(value: Fraction | int) -> arb:
    return arb(rational(value))


def log2_size(value: fmpq | Fraction) -> int:
    """log2 of a rational's size to within 1, for choosing precisions and methods."""
    return value.numerator.bit_length() - value.denominator.bit_length()


def floor_of(value: arb) -> int:
    """Of its midpoint."""
    if (whole := value.mid().floor().unique_fmpz()) is None:
        raise OverflowError("a ball has no floor at this precision")
    return int(whole)


def plus_minus(bound: arb) -> arb:
    """A ball that contains every number no larger in size than `bound`."""
    return arb(0, bound.abs_upper()) if bound.is_finite() else arb.nan()


def normal_cdf(x: arb) -> arb:
    return (-x / arb(2).sqrt()).erfc() / 2


def enclose(value: arb) -> Enclosure:
    """The ball's exact ends. `float(value.upper())` could round the wrong way."""
    if not value.is_finite():
        return Enclosure(-math.inf, math.inf)
    return Enclosure(end_down(value.lower()), end_up(value.upper()))


def end_up(point: arb) -> End:
    """An End that is at least `point`, a finite ball of radius zero."""
    mantissa, exponent = map(int, point.man_exp())
    size = exponent + mantissa.bit_length()
    if size > LARGEST_EXPONENT:
        return math.inf if mantissa > 0 else -HUGE
    if size < -LARGEST_EXPONENT:
        return TINY if mantissa > 0 else Fraction(0)
    return Fraction(mantissa << exponent) if exponent >= 0 else Fraction(mantissa, 1 << -exponent)


def end_down(point: arb) -> End:
    return -end_up(point.neg(exact=True))
