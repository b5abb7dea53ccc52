"""Both ends of a run's ε or δ: the upper from what dominates it, the lower from what it attains."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Literal, NamedTuple

from verifybound.accounting import orders
from verifybound.accounting.one_step import growth_near
from verifybound.accounting.refine import Goal, delta_search, epsilon_search
from verifybound.core.privacy import renyi
from verifybound.core.privacy.envelope import RenyiBound
from verifybound.core.privacy.loss import tight
from verifybound.core.privacy.loss.attempts import UNKNOWN, Search
from verifybound.core.privacy.mechanisms.sampled import Sampled
from verifybound.core.privacy.pairs import NEVER, NoTheoremError, Term
from verifybound.core.privacy.tree import Bounds
from verifybound.core.rigor.balls import working_bits
from verifybound.core.rigor.enclosure import Enclosure, End
from verifybound.core.rigor.real import Real

Method = Literal["tight", "rdp", "rdp-classic"]
METHODS: tuple[Method, ...] = ("tight", "rdp", "rdp-classic")
Verdict = Literal["holds", "fails", "undecided"]

BITS_FOR_A_CLOSE_CLAIM = 4096
# Above this ε, or with a bounded loss, the Rényi bound can be as close as the usual width.
_RENYI_IS_CLOSE = 1000
_QUICK_RATE = Fraction(1, 10**20)
_NOUGHT = Fraction(0)


@dataclass(frozen=True)
class Quantity:
    """How to get one of ε and δ from the other. `bound` turns a Rényi score into a bound.

    If a run shows some pairs with the chance `share`, its δ(ε) is at least that share of theirs.
    `shared` says what to solve them at, and what to multiply their lower end by.
    """

    solve: Callable[[Sequence[Term], Real, Search], Enclosure]
    search: Callable[[Goal], Search]
    usual_width: Goal
    score: Callable[[Fraction, End, Real, bool], End]
    bound: Callable[[End], End]
    shared: Callable[[Real, Fraction], tuple[Real, Fraction]]

    def by_renyi(self, terms: Sequence[Term], given: Real, method: Method) -> "Found":
        score, order = orders.least_bound(
            terms, lambda order, total: self.score(order, total, given, method == "rdp-classic")
        )
        return Found(Enclosure(_NOUGHT, self.bound(score)), order, ())


class Found(NamedTuple):
    """`order` gave the upper end, if a Rényi bound did. `sides` enclose each product of pairs."""

    enclosure: Enclosure
    order: Fraction | None
    sides: tuple[Enclosure, ...]


def _larger_delta(delta: Real, share: Fraction) -> tuple[Real, Fraction]:
    return Real.of(min(Fraction(delta.enclosure().upper) / share, Fraction(1))), Fraction(1)


EPSILON = Quantity(
    partial(tight.tight_epsilon, propose=growth_near),
    epsilon_search,
    # 0.1% or 0.002, whichever is more, less room to round the ends when printing.
    lambda found: max(found.lower, Fraction(2)) * Fraction(19, 20_000),
    renyi.epsilon_up,
    lambda score: max(score, _NOUGHT),
    _larger_delta,
)
DELTA = Quantity(
    tight.tight_delta,
    delta_search,
    lambda found: found.upper * Fraction(19, 2000),
    renyi.log_delta_up,
    renyi.exp_up_to_one,
    lambda epsilon, share: (epsilon, share),
)


def enclosed(quantity: Quantity, bounds: Bounds, given: Real, method: Method, goal: Goal) -> Found:
    """At the current precision. The goal is for each side alone."""
    if method != "tight":
        return quantity.by_renyi(bounds.dominating, given, method)
    most = from_above(quantity, bounds.dominating, given, goal)
    if bounds.is_tight:
        return most
    attained, sides = UNKNOWN, most.sides
    if bounds.share:
        at, factor = (given, 1) if bounds.share == 1 else quantity.shared(given, bounds.share)
        least = quantity.solve(bounds.attained, at, quantity.search(goal))
        attained, sides = Enclosure(least.lower * factor, math.inf), (*sides, least)
    return Found(bounds.enclosure(attained, most.enclosure), most.order, sides)


def from_above(quantity: Quantity, terms: Sequence[Term], given: Real, goal: Goal) -> Found:
    """Its lower end is that of these pairs, which a run need not attain."""
    guarantees = [isinstance(term.pair, RenyiBound) for term in terms if term]
    if guarantees and all(guarantees):
        return quantity.by_renyi(terms, given, "rdp")
    found = quantity.solve(orders.with_laws(terms), given, quantity.search(goal))
    is_close = found.lower > _RENYI_IS_CLOSE or any(map(_is_bounded, terms))
    is_wide = found.width > max(goal(found), quantity.usual_width(found), found.lower / 100)
    if quantity is EPSILON and given == NEVER:
        return Found(found, None, (found,))
    if is_wide or any(guarantees) or (is_close and not found.has_digits(6)):
        with suppress(NoTheoremError):
            bound, order, _ = quantity.by_renyi([*map(_with_quick_rate, terms)], given, "rdp")
            if bound.upper < found.upper:
                found = Enclosure(_NOUGHT if any(guarantees) else found.lower, bound.upper)
                return Found(found, order, () if any(guarantees) else (found,))
    return Found(found, None, (found,))


def _is_bounded(term: Term) -> bool:
    return term.pair.exposure("remove") == NEVER and bool(term.pair.largest_loss("remove"))


def _with_quick_rate(term: Term) -> Term:
    """Minute rates make the divergence slow, and a higher rate can only raise the bound."""
    if isinstance(term.pair, Sampled) and 0 < term.pair.rate.enclosure().upper < _QUICK_RATE:
        return Term(replace(term.pair, rate=Real.of(_QUICK_RATE)), term.steps)
    return term


def verdict_on(found: Enclosure, claim: Real) -> Verdict:
    claimed = claim.enclosure(max(working_bits(), BITS_FOR_A_CLOSE_CLAIM))
    if found.upper <= claimed.lower:
        return "holds"
    return "fails" if found.lower > claimed.upper else "undecided"


def until_clear_of(stated: Enclosure) -> Goal:
    """The goal of a replay: to know on which side of each stated end the value lies."""

    def goal(found: Enclosure) -> End:
        is_open = (
            found.lower < stated.lower <= found.upper or found.lower <= stated.upper < found.upper
        )
        return min(found.width, Fraction(10**6)) / 4 if is_open else math.inf

    return goal
