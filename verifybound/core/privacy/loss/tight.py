"""Enclosures of the true ε and δ of a product of pairs.

δ(ε) is the larger of the two directions' hockey-stick divergences, and ε(δ) is the least
ε >= 0 with δ(ε) <= δ. Closed forms are used where they exist, at the current precision.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial

from verifybound.core.privacy.loss import one_step
from verifybound.core.privacy.loss.attempts import (
    UNKNOWN,
    Attempts,
    Search,
    depth_of,
    intersection,
    magnitude,
)
from verifybound.core.privacy.loss.reading import read_delta, read_epsilon
from verifybound.core.privacy.pairs import DIRECTIONS, Direction, Law, Pair, Term, merged
from verifybound.core.rigor.balls import arb, enclose, precision, working_bits
from verifybound.core.rigor.enclosure import Enclosure, End
from verifybound.core.rigor.interval import ZERO, Interval
from verifybound.core.rigor.real import Real

# Grids resolve a given δ, or 1 - δ, down to 2^-this.
MOST_DELTA_BITS = 1024
# The depths at which an unknown δ is looked for.
DELTA_BITS = (24, 72, 256)
_MOST_GUARD_BITS = 4096
_LONGEST_EXACT_BITS = 2**16

_NOUGHT, _ALL = Fraction(0), Fraction(1)
_ZERO = Enclosure(_NOUGHT, _NOUGHT)
_INFINITE = Enclosure(math.inf, math.inf)


def tight_epsilon(
    terms: Iterable[Term], delta: Real, search: Search, propose: one_step.Proposer | None = None
) -> Enclosure:
    """For 0 <= δ <= 1. With `propose`, one step needs no grid even if it has no closed form."""
    run, given = merged(terms), delta.enclosure(working_bits())
    if _most_variation(run) <= given.lower:
        return _ZERO
    known, spare = {}, given.lower
    for way in directions(run):
        exposed = exposure(run, way)
        if exposed.lower > given.upper:
            return _INFINITE
        # Past the largest finite loss, and only there, δ(ε) is the chance of an infinite one.
        pure = _largest_loss(run, way) if exposed.upper <= given.lower else UNKNOWN
        known[way] = pure if exposed.lower == given.upper else Enclosure(_NOUGHT, pure.upper)
        spare = min(spare, given.lower - exposed.upper) if exposed.upper < given.lower else spare
    bits = max(depth_of(min(Fraction(spare), Fraction(1 - given.lower))), 0) + 1
    if _is_one_step(run) and given.upper:
        with precision(_guarded_bits(run) + min(bits, _MOST_GUARD_BITS)):
            if (value := run[0].pair.one_step_epsilon(delta.ball())).is_finite():
                return intersection(enclose(value), UNKNOWN)
            if propose:
                solve = partial(one_step.epsilon_of, propose=propose)
                _narrow(run[0].pair, known, solve, delta.ball())
    attempts = Attempts(
        run, lambda losses: read_epsilon(losses, delta.ball()), min(bits, MOST_DELTA_BITS), known
    )
    search(attempts)
    return attempts.found


def tight_delta(terms: Iterable[Term], epsilon: Real, search: Search) -> Enclosure:
    """For ε >= 0. The search may raise the depth `bits`, if δ turns out to be small."""
    run, given, known = merged(terms), epsilon.enclosure(working_bits()), {}
    most = _most_variation(run)
    for way in directions(run):
        exposed = exposure(run, way)
        is_past = exposed.lower == 1 or _largest_loss(run, way).upper <= given.lower
        known[way] = exposed if is_past else Enclosure(exposed.lower, most)
    attempts = Attempts(
        run, lambda losses: read_delta(losses, epsilon.ball()), DELTA_BITS[0], known
    )
    if _is_one_step(run):
        with precision(_guarded_bits(run)):
            if (value := run[0].pair.one_step_delta(epsilon.ball())).is_finite():
                return intersection(attempts.found, enclose(value))
            _narrow(run[0].pair, known, one_step.delta_of, epsilon.ball().exp())
    search(attempts)
    return attempts.found


def directions(run: Sequence[Term]) -> Sequence[Direction]:
    return DIRECTIONS[:1] if all(term.pair.symmetric for term in run) else DIRECTIONS


def _narrow(
    pair: Pair, known: dict[Direction, Enclosure], solve: Callable[[Law, arb, arb], arb], at: arb
) -> None:
    for way, found in known.items():
        if not found.has_digits(12):
            value = solve(pair.law(way), pair.exposure(way).ball(), at)
            known[way] = intersection(found, enclose(value))


def exposure(run: Sequence[Term], direction: Direction) -> Enclosure:
    return _chance_of_any([(pair.exposure(direction), steps) for pair, steps in run])


def _chance_of_any(chances: Sequence[tuple[Real, int]]) -> Enclosure:
    """Of independent events, with their counts. Exact while that is cheap, as δ may equal it."""
    chances = [(chance, count) for chance, count in chances if chance.rational != 0]
    short = [(exact, count) for chance, count in chances if (exact := chance.rational)]
    size = sum(chance.denominator.bit_length() * count for chance, count in short)
    if any(chance == 1 for chance, _ in short):
        return Enclosure(_ALL, _ALL)
    if len(short) == len(chances) and size <= _LONGEST_EXACT_BITS:
        exact = Fraction(1 - math.prod((1 - chance) ** count for chance, count in short))
        return Enclosure(exact, exact)
    log_missed = sum((count * (-chance.ball()).log1p() for chance, count in chances), arb(0))
    return intersection(enclose(-log_missed.expm1()), Enclosure(_NOUGHT, _ALL))


def _most_variation(run: Sequence[Term]) -> End:
    """At least δ(0), the total variation: that is at most √χ²/2, and the 1 + χ² multiply."""
    total = sum((steps * pair.chi_squared().log1p() for pair, steps in run), arb(0))
    involved = _chance_of_any([(pair.involvement, steps) for pair, steps in run])
    return min(involved.upper, enclose(total.expm1().abs_upper().sqrt() / 2).upper)


def _largest_loss(run: Sequence[Term], direction: Direction) -> Enclosure:
    """Or 0, if that is more. Exact if it can be, as claims equal it."""
    total = ZERO
    for pair, steps in run:
        if (loss := pair.largest_loss(direction)) is None:
            return _INFINITE
        total += loss * Interval.exactly(steps)
    found = total.enclosure()
    return Enclosure(max(found.lower, _NOUGHT), max(found.upper, _NOUGHT))


def _is_one_step(run: Sequence[Term]) -> bool:
    return len(run) == 1 and run[0].steps == 1


def _guarded_bits(run: Sequence[Term]) -> int:
    return working_bits() + 32 + min(2 * sum(map(magnitude, run[0].pair.sizes)), _MOST_GUARD_BITS)
