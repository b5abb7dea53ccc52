"""Tuning: an event is run a random number of times, and only the best run is released."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from operator import itemgetter
from typing import Annotated

from verifybound.core.privacy import renyi
from verifybound.core.privacy.envelope import RenyiBound
from verifybound.core.privacy.pairs import ALWAYS, NEVER, Direction, Term, merged
from verifybound.core.privacy.tree import Bounds, Event, Relation, Size
from verifybound.core.rigor.balls import arb, ball, enclose, precision
from verifybound.core.rigor.enclosure import End
from verifybound.core.rigor.interval import Interval
from verifybound.core.rigor.real import Real

_BITS = 96
# The theorems hold at any orders, so these only set how tight the bound is.
_ORDERS = (
    *(1 + Fraction(1, 2**k) for k in range(10, 3, -1)),
    *(Fraction(k, 10) for k in range(11, 110)),
    *map(Fraction, range(11, 64)),
    *(Fraction(k << shift) for shift in range(4, 9) for k in range(4, 8)),
)


@dataclass(frozen=True)
class RepeatAndSelect(Event):
    """The best of a random number of runs of an event, with that `mean`.

    The number is Poisson if `shape` is None. Otherwise it is a truncated negative binomial:
    logarithmic at shape 0, and geometric at shape 1.
    """

    name = "repeat-and-select"
    assumes = "the number of runs is random and secret"
    premise = (
        "The number of runs is drawn as stated and kept secret, and only the best run is released "
        "(Papernot and Steinke 2022, Theorems 2 and 6). The lower end is that of one run."
    )
    cites = "Papernot and Steinke 2022"
    event: Event
    mean: Annotated[Real, "[1,1e30]"]
    shape: Size | None = None

    def __str__(self) -> str:
        law = "a Poisson number" if self.shape is None else f"shape {self.shape}"
        return f"best of {self.mean} runs on average ({law}) of {self.event}"

    def bounds(self, relation: Relation) -> Bounds:
        once = self.event.bounds(relation)
        if not any(once.dominating) or (self.mean == ALWAYS and self.shape is not None):
            return once
        with precision(_BITS):
            some = 1 if self.shape is not None else enclose(-(-self.mean.ball()).expm1()).lower
        best = _Best(tuple(merged(once.dominating)), self.mean, self.shape)
        return replace(once, dominating=(Term(best, 1),), share=once.share * Fraction(some))


@dataclass(frozen=True)
class _Best(RenyiBound):
    terms: tuple[Term, ...]
    mean: Real
    shape: Real | None

    def renyi(self, orders: Sequence[Interval], direction: Direction) -> list[Interval | None]:
        """A bound at a higher order also holds at a lower one."""
        tops = [Fraction(max(order.enclosure().upper, _ORDERS[0])) for order in orders]
        own = self._bounds(self._once([top for top in tops if top not in self._listed]))
        known = sorted((own | self._listed).items(), key=itemgetter(1))
        least = (next((bound for order, bound in known if order >= top), math.inf) for top in tops)
        return [None if isinstance(bound, float) else Interval.exactly(bound) for bound in least]

    def _once(self, orders: Sequence[Fraction]) -> dict[Fraction, Fraction]:
        """One run's divergences, where they are finite."""
        found = zip(orders, renyi.divergences_up(self.terms, orders) if orders else (), strict=True)
        return {order: most for order, most in found if isinstance(most, Fraction)}

    @cached_property
    def _inner(self) -> dict[Fraction, Fraction]:
        return self._once(_ORDERS)

    @cached_property
    def _listed(self) -> dict[Fraction, End]:
        return self._bounds(self._inner)

    def _bounds(self, once: dict[Fraction, Fraction]) -> dict[Fraction, End]:
        with precision(_BITS):
            return {o: enclose(self._bound(ball(o - 1), ball(d))).upper for o, d in once.items()}

    def _bound(self, bend: arb, inner: arb) -> arb:
        mean = self.mean.ball()
        if self.shape is not None:
            return inner + self._cost + mean.log() / bend
        # Any of the conversions is true, so floats pick one.
        rough = float(log_growth := (1 / bend).log1p())
        *_, start, slope = min(self._conversions, key=lambda line: line[0] - line[1] * rough)
        delta = (start - slope * log_growth).upper().exp()
        # The last term is for the chance of no run at all.
        return (mean * (bend * (inner + mean * delta)).exp() + (-mean).exp()).log() / bend

    @cached_property
    def _conversions(self) -> list[tuple[float, float, arb, arb]]:
        """One run has log δ <= a − b·ε for each of these (a, b), in floats and in balls."""
        starts = {o: renyi.log_delta_up(o, most, NEVER, False) for o, most in self._inner.items()}
        lines = [(ball(a), ball(o - 1)) for o, a in starts.items() if isinstance(a, Fraction)]
        return [(float(a), float(b), a, b) for a, b in ((arb(0), arb(0)), *lines)]

    @cached_property
    def _cost(self) -> arb:
        """(1 + η)·((1 − 1/λ')·D_λ' + log(1/γ)/λ') at the best λ', which may be 1."""
        assert self.shape is not None
        shape, surprise = self.shape.ball(), _surprise(self.mean.ball(), self.shape.ball())
        costs = (ball((1 - 1 / o) * most) + surprise / ball(o) for o, most in self._inner.items())
        return (1 + shape) * min((surprise, *(cost.upper() for cost in costs)))


def _surprise(mean: arb, shape: arb) -> arb:
    """At least log(1/γ). The mean rises with it, so bisection keeps a bound."""
    low, high = arb(0), arb(256)
    for _ in range(_BITS):
        t = ((low + high) / 2).mid()
        spread = t if shape.is_zero() else -(-shape * t).expm1() / shape
        low, high = (low, t) if t.expm1() / spread >= mean else (t, high)
    return high
