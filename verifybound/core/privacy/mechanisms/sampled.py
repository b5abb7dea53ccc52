"""Symmetric noise added to a sum, which the record joins with some chance τ.

Without sampling, the outputs are μ₀ (noise around 0) and μ₁ (noise around 1), and their loss
y = log(μ₁/μ₀) is the *plain* loss. With the record, a sampled step gives μ = (1-τ)μ₀ + τμ₁.
Removing the record is the pair (μ, μ₀), with loss log(1 - τ + τe^y); adding it is (μ₀, μ).
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar, Protocol

from verifybound.core.privacy.derived import derived
from verifybound.core.privacy.mechanisms.additive import UNMOVED, Additive, Shifts, moved, sometimes
from verifybound.core.privacy.mechanisms.noiseless import Noiseless
from verifybound.core.privacy.mechanisms.quick_gaussian import QuickLaw
from verifybound.core.privacy.pairs import ALWAYS, Direction, Law, Pair, Tails, Term, moments_of
from verifybound.core.rigor import elementary
from verifybound.core.rigor.balls import arb, working_bits
from verifybound.core.rigor.interval import Interval
from verifybound.core.rigor.real import Real

_ZERO, _ONE = arb(0), arb(1)


class PlainLoss(Protocol):
    """The pair (μ₁, μ₀), within one `precision` block. `centre` and `scale` only place cuts."""

    # A few points that stand for the law: scales inward of a centre, and their weights.
    SKETCH: ClassVar[tuple[tuple[int, float], ...]]
    centre: arb
    scale: arb

    def above(self, y: arb) -> Tails:
        """μ₀ and μ₁ of the event that the plain loss is above y."""

    def reach(self, bits: int) -> tuple[float, float]:
        """How many scales outward and inward of a centre hold all but 2^-bits of its mass."""

    def chi_squared(self) -> arb: ...

    def delta(self, epsilon: arb) -> arb: ...

    def epsilon(self, delta: arb) -> arb: ...


@dataclass(frozen=True)
class Continuous(Additive):
    """Noise that scales, and of which more is a post-processing of less."""

    def sampled(self, rate: Real) -> Pair:
        return Noiseless(rate) if self.noise_multiplier.rational == 0 else Sampled(self, rate)

    def noisy_pair(self, ups: Shifts, downs: Shifts) -> Pair:
        sizes = {shift for shift, _ in ups if shift.rational != 0}
        if downs != UNMOVED or len(sizes) != 1:
            return super().noisy_pair(ups, downs)
        noise, size = self.noise_multiplier, sizes.pop()
        noise = noise if size == ALWAYS else derived(Interval.__truediv__, noise, size)
        return type(self)(noise).sampled(moved(ups))

    @abstractmethod
    def plain(self) -> PlainLoss: ...

    def quick_law(self, rate: Real, direction: Direction) -> QuickLaw | None:
        return None

    def renyi(self, orders: Sequence[Interval], rate: Real, reverse: bool) -> list[Interval]:
        """Of the pair `sampled(rate)`."""
        shifts = sometimes(1, rate)
        sides = (UNMOVED, shifts) if reverse else (shifts, UNMOVED)
        return [self.divergence(order, *sides) for order in orders]


@dataclass(frozen=True)
class Sampled(Pair):
    """The noise and the rate are above 0."""

    noise: Continuous
    rate: Real
    # Mironov, Talwar and Zhang 2019; without sampling the two are equal.
    worst_renyi = ("remove",)

    @property
    def symmetric(self) -> bool:
        return self.rate.rational == 1

    @property
    def sizes(self) -> Sequence[Real]:
        return self.rate, self.noise.noise_multiplier

    @property
    def involvement(self) -> Real:
        return self.rate

    def law(self, direction: Direction) -> Law:
        return _SampledLaw(self.noise.plain(), self.rate.ball(), direction)

    def quick_law(self, direction: Direction) -> QuickLaw | None:
        return self.noise.quick_law(self.rate, direction)

    def largest_loss(self, direction: Direction) -> Interval | None:
        plain = self.noise.largest_loss()
        if self.rate.rational == 1:
            return plain
        if plain is None:
            return None if direction == "remove" else -elementary.log1p(-self.rate.interval())
        sign = 1 if direction == "remove" else -1
        return Interval.around(sign * _sampled(sign * plain.ball(), self.rate.ball()))

    def renyi(self, orders: Sequence[Interval], direction: Direction) -> list[Interval]:
        return self.noise.renyi(orders, self.rate, direction == "add")

    def chi_squared(self) -> arb:
        return self.rate.ball() ** 2 * self.noise.plain().chi_squared()

    def one_step_delta(self, epsilon: arb) -> arb:
        """δ(ε) = τ·δ_plain(ε') with e^ε - 1 = τ(e^ε' - 1). In one step, removal is the worse."""
        rate = self.rate.ball()
        return rate * self.noise.plain().delta(_sampled(epsilon, 1 / rate))

    def one_step_epsilon(self, delta: arb) -> arb:
        if self.one_step_delta(_ZERO) <= delta:
            return _ZERO
        return _sampled(self.noise.plain().epsilon(delta / self.rate.ball()), self.rate.ball())

    @classmethod
    def pooled(cls, terms: list[Term]) -> list[Term]:
        rest, whole = [], dict[type[Additive], list[tuple[Additive, int]]]()
        for pair, steps in terms:
            if isinstance(pair, Sampled) and pair.rate.rational == 1:
                whole.setdefault(type(pair.noise), []).append((pair.noise, steps))
            else:
                rest.append(Term(pair, steps))
        releases = (release for kind, same in whole.items() for release in kind.pooled(same))
        return rest + [Term(noise.pair(((ALWAYS, ALWAYS),)), steps) for noise, steps in releases]

    @staticmethod
    def bracket(members: "Sequence[Sampled]") -> tuple[Pair, Pair]:
        """A step that is a post-processing of each of these, and one of which each is."""
        (kind,) = {type(member.noise) for member in members}
        rates = [end for member in members for end in _ends(member.rate)]
        noises = [end for member in members for end in _ends(member.noise.noise_multiplier)]
        return (
            kind(Real.of(max(noises))).sampled(Real.of(min(rates))),
            kind(Real.of(min(noises))).sampled(Real.of(min(max(rates), Fraction(1)))),
        )


def _ends(number: Real) -> tuple[Fraction, ...]:
    if (exact := number.rational) is not None:
        return (exact,)
    around = number.enclosure()
    return Fraction(max(around.lower, 0)), Fraction(around.upper)


def _sampled(epsilon: arb, rate: arb) -> arb:
    """log(1 + τ(e^ε - 1)), in a form that takes any size of ε."""
    if epsilon > working_bits():
        return epsilon + (rate + (1 - rate) * (-epsilon).exp()).log()
    return (rate * epsilon.expm1()).log1p()


class _SampledLaw(Law):
    def __init__(self, plain: PlainLoss, rate: arb, direction: Direction):
        self._plain, self._rate, self._rest = plain, rate, 1 - rate
        self._removes, self._rough_rest = direction == "remove", abs(self._rest.mid())

    def above(self, growth: arb) -> Tails:
        # μ/μ₀ is above g exactly when τe^y is above g - (1 - τ).
        excess = (growth if self._removes else 1 / growth) - self._rest
        if not excess > _ZERO:
            certain = _ONE if self._removes else _ZERO
            return (certain, certain) if excess < _ZERO else None
        y = (excess / self._rate).log()
        # Reflecting the output swaps μ₀ with μ₁ and y with -y: lower tails are upper tails.
        tails = self._plain.above(y if self._removes else -y)
        if tails is None:
            return None
        under_0, under_1 = tails if self._removes else tails[::-1]
        mixed = self._rest * under_0 + self._rate * under_1
        return (mixed, under_0) if self._removes else (under_0, mixed)

    def landmarks(self, per_scale: int, bits: int) -> list[arb]:
        centre, stride = self._plain.centre, self._plain.scale / per_scale
        outward, inward = (math.ceil(side * per_scale) for side in self._plain.reach(bits))
        low = [stride * i - centre for i in range(-outward, inward + 1)]
        if not self._removes:
            return [-self._loss(y) for y in reversed(low)]
        high = [-y for y in reversed(low)]
        plain = [*(y for y in low if y < _ZERO), *(y for y in high if not y < _ZERO)]
        return [*map(self._loss, plain)]

    def moments(self) -> tuple[arb, arb]:
        plain, sign = self._plain, 1 if self._removes else -1
        parts = ((self._rest, -1), (self._rate, 1)) if self._removes else ((_ONE, -1),)
        points = [
            (share * chance, sign * self._loss(side * (plain.centre - plain.scale * offset)))
            for share, side in parts
            for offset, chance in plain.SKETCH
        ]
        return moments_of(points)

    def _loss(self, y: arb) -> arb:
        return (self._rough_rest + self._rate * y.exp().mid()).log().mid()
