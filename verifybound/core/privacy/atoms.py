"""Pairs with finitely many outcomes."""

from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate

from verifybound.core.privacy.derived import derived
from verifybound.core.privacy.pairs import ALWAYS, NEVER, Direction, Law, Pair, Tails, moments_of
from verifybound.core.rigor.balls import arb
from verifybound.core.rigor.interval import NONNEGATIVE, ONE, Interval, down, up
from verifybound.core.rigor.real import Real

# An outcome's masses under P and Q. One object twice means a loss of exactly 0.
Outcome = tuple[arb, arb]

_ZERO, _ONE = arb(0), arb(1)


class Finite(Pair):
    @abstractmethod
    def outcomes(self) -> Sequence[Outcome]:
        """Those that both P and Q can give. With its exposure, each side must sum to exactly 1."""

    def _directed(self, direction: Direction) -> Sequence[Outcome]:
        outcomes = self.outcomes()
        return outcomes if direction == "remove" or self.symmetric else [o[::-1] for o in outcomes]

    def law(self, direction: Direction) -> Law:
        return Atoms(self._directed(direction))

    def largest_loss(self, direction: Direction) -> Interval | None:
        ratios = [_ratio(*outcome) for outcome in self._directed(direction)] or [_ONE]
        # Python's own max would pass over a ratio that is nan.
        least, most = (reduce(arb.max, map(end, ratios)) for end in (arb.lower, arb.upper))
        return Interval(down(least.log()), up(most.log()))

    def renyi(self, orders: Sequence[Interval], direction: Direction) -> list[Interval | None]:
        losses = [(p, _ratio(p, q).log()) for p, q in self._directed(direction)]
        exposed = self.exposure(direction)

        def at(order: Interval) -> Interval | None:
            if exposed == ALWAYS or (exposed != NEVER and order.low >= 1):
                return None
            if not losses or (exposed != NEVER and not order.high < 1):
                return NONNEGATIVE
            if order.integer == 1:
                return Interval.around(sum((p * loss for p, loss in losses), _ZERO))
            bend = (order - ONE).ball()
            excess = sum((p * (bend * loss).expm1() for p, loss in losses), _ZERO)
            if excess < -0.5:
                moment = sum((p * (bend * loss).exp() for p, loss in losses), _ZERO)
                return Interval.around(moment.log() / bend)
            return Interval.around((excess - exposed.ball()).log1p() / bend)

        return [at(order) for order in orders]


def _ratio(p: arb, q: arb) -> arb:
    return _ONE if p is q else p / q


class Atoms(Law):
    lumpy = True

    def __init__(self, outcomes: Sequence[Outcome]):
        rows = sorted(((_ratio(p, q), p, q) for p, q in outcomes), key=lambda row: -row[0].mid())
        ratios, self._masses, others = zip(*rows, strict=True)
        self._losses = [ratio.log().mid() for ratio in ratios]
        self._moments = moments_of([*zip(self._masses, self._losses, strict=True)])
        self._p, self._q = ([*accumulate(side, initial=_ZERO)] for side in (self._masses, others))
        # Rounding may have misplaced near ties, so each split is judged by all that it parts.
        self._least_so_far = [*accumulate((ratio.lower() for ratio in ratios), arb.min)]
        self._most_from = [*accumulate((ratio.upper() for ratio in ratios[::-1]), arb.max)][::-1]

    def above(self, growth: arb) -> Tails:
        count = bisect_left(self._least_so_far, True, key=lambda least: not least > growth)
        is_clear = count == len(self._masses) or self._most_from[count] <= growth
        return (self._p[count], self._q[count]) if is_clear else None

    def landmarks(self, per_scale: int, bits: int) -> list[arb]:
        gap, least = self.moments()[1].sqrt() / per_scale, arb(2) ** -bits / len(self._masses)
        losses = [loss for loss, p in zip(self._losses, self._masses, strict=True) if not p < least]
        kept = losses[:1] or [_ZERO]
        for loss in losses[1:]:
            if loss is losses[-1] or not kept[-1] - loss < gap:
                kept.append(loss)
        return kept[::-1]

    def moments(self) -> tuple[arb, arb]:
        return self._moments


@dataclass(frozen=True)
class Thinned(Finite):
    """((1 − τ)Q + τP, Q): a pair's record is Poisson-sampled at a rate τ strictly inside (0, 1)."""

    pair: Finite
    rate: Real

    @property
    def sizes(self) -> Sequence[Real]:
        return (*self.pair.sizes, self.rate)

    @property
    def involvement(self) -> Real:
        return derived(Interval.__mul__, self.rate, self.pair.involvement)

    def exposure(self, direction: Direction) -> Real:
        if direction == "add":
            return NEVER
        return derived(Interval.__mul__, self.rate, self.pair.exposure(direction))

    def outcomes(self) -> list[Outcome]:
        rate, unseen = self.rate.ball(), self.pair.exposure("add")
        rest = (ONE - self.rate.interval()).ball()
        mixed = [(q if p is q else rest * q + rate * p, q) for p, q in self.pair.outcomes()]
        return mixed + [(rest * unseen.ball(), unseen.ball())] * (unseen.rational != 0)
