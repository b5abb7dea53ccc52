"""Certified Rényi divergences to a requested number of digits."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Unpack

from verifybound.accounting.options import RunOptions, given_options, takes_a_run
from verifybound.accounting.recipe import Options, read_training
from verifybound.accounting.stages import Training
from verifybound.core.checker.numbers import NumberLike, read_digits, read_numbers
from verifybound.core.privacy.pairs import Direction
from verifybound.core.privacy.renyi import divergences
from verifybound.core.rigor.enclosure import DEFAULT_DIGITS, Enclosure
from verifybound.core.rigor.real import Real
from verifybound.runtime import limits
from verifybound.runtime.display import Displayed
from verifybound.runtime.errors import LimitError

# Of each end, where the two are apart anyway.
_DIGITS_APART = 12


@dataclass(frozen=True)
class RdpResult(Displayed):
    """The divergences of a run, one an order, with what they are the divergences of."""

    training: Training = field(repr=False)
    reverse: bool
    orders: tuple[Real, ...]
    divergences: tuple[Enclosure, ...]
    digits: int


@takes_a_run
def rdp(
    *,
    orders: NumberLike | Iterable[NumberLike],
    digits: NumberLike = DEFAULT_DIGITS,
    reverse: bool = False,
    **options: Unpack[RunOptions],
) -> tuple[Enclosure, ...]:
    """The Rényi divergence (RDP) of a run, which is one step unless it says more.

    There is one Enclosure an order, and order 1 is the Kullback-Leibler divergence. It is of the
    output with the record from the output without it, or the other way with `reverse`. Where no
    tight accounting is known, the ends are an attack's divergence and a bound.

    >>> (found,) = verifybound.rdp(sample_rate=0.01, noise_multiplier=1, orders=2)
    >>> print(f"{found:.3e}")
    [1.718e-04, 1.719e-04]
    """
    return rdp_of_options(options, orders, digits, reverse).divergences


def rdp_of_options(
    arguments: Options, orders: NumberLike | Iterable[NumberLike], digits: NumberLike, reverse: bool
) -> RdpResult:
    given = given_options(arguments)
    is_long = given.keys() & {"steps", "epochs", "stages", "run"}
    training = read_training(given if is_long else given | {"steps": 1})
    asked, wanted, bounds = read_orders(orders), read_digits(digits), training.bounds
    way: Direction = "add" if reverse else "remove"
    if bounds.is_tight:
        found = divergences(bounds.dominating, asked, way, wanted)
    else:
        attained = bounds.attained if bounds.share == 1 else ()
        sides = (
            divergences(t, asked, way, min(wanted, _DIGITS_APART))
            for t in (attained, bounds.dominating)
        )
        found = tuple(map(bounds.enclosure, *sides))
    return RdpResult(training, reverse, asked, found, wanted)


def read_orders(orders: NumberLike | Iterable[NumberLike] | None) -> tuple[Real, ...]:
    found = read_numbers(orders, "order", "(0,inf)")
    for order in found:
        exact = order.rational
        # A short fraction is within every limit.
        if exact is not None and max(exact.as_integer_ratio()) <= limits.ORDER:
            continue
        ends = order.enclosure() if exact is None else Enclosure(exact, exact)
        limits.require_at_most(math.ceil(ends.lower), limits.ORDER, "the order")
        if 0 < min(top := Fraction(ends.upper), abs(top - 1)) < limits.ORDER_GAP:
            raise LimitError("an order is within the limit of 1e-100 of 0 or 1")
    return found
