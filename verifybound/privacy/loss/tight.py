"""Enclosures of a run's true ε and δ, for one record added or removed.

δ(ε) is the larger of the two directions' hockey-stick divergences, and ε(δ) is the least
ε >= 0 with δ(ε) <= δ. Closed forms are used where they exist, at the current precision.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

from verifybound.privacy.events import Stage, merged
from verifybound.privacy.loss import closed
from verifybound.privacy.loss.grouping import Groups
from verifybound.privacy.loss.reading import read_delta, read_epsilon
from verifybound.privacy.loss.refine import Budget, Goal, intersection, magnitude, refine
from verifybound.rigor.balls import arb, enclose, precision, working_bits
from verifybound.rigor.enclosure import Enclosure, End
from verifybound.rigor.real import Real

# With more distinct stages than this, they are bracketed in groups.
MOST_SEPARATE_STAGES = 256
# Grids resolve a δ, or a 1 - δ, down to 2^-this.
MOST_DELTA_BITS = 1024

_GROUP_COUNTS = (6, 32, 192)
_DELTA_BITS = (24, 72, 256)
_MOST_GUARD_BITS = 4096

_NOUGHT = Fraction(0)
_ZERO = Enclosure(_NOUGHT, _NOUGHT)
_INFINITE = Enclosure(math.inf, math.inf)


def usual_epsilon_width(found: Enclosure) -> End:
    """Under 0.1% of ε or 0.002, whichever is more; a small ε still gets 2% or 1e-5."""
    small = min(Fraction(2, 1000), max(found.lower / 50, Fraction(1, 10**5)))
    return max(found.lower / 1000, small) * Fraction(19, 20)


def usual_delta_width(found: Enclosure) -> End:
    return found.upper / 101


def tight_epsilon(
    stages: Sequence[Stage],
    delta: Real,
    goal: Goal = usual_epsilon_width,
    budget: Budget | None = None,
) -> Enclosure:
    """For 0 <= δ <= 1. The enclosure is wider than the goal if the budget runs out."""
    return _epsilon(stages, delta, goal, budget or Budget())


def tight_delta(
    stages: Sequence[Stage],
    epsilon: Real,
    goal: Goal = usual_delta_width,
    budget: Budget | None = None,
) -> Enclosure:
    """For ε >= 0. The enclosure is wider than the goal if the budget runs out."""
    return _delta(stages, epsilon, goal, budget or Budget())


def _epsilon(stages: Sequence[Stage], delta: Real, goal: Goal, budget: Budget) -> Enclosure:
    noiseless, noisy = _by_noise(stages)
    given = delta.enclosure(working_bits())
    # A record that joins no batch changes nothing, and one in a noiseless batch is exposed.
    if closed.chance_sampled([*noiseless, *noisy]).upper <= given.lower:
        return _ZERO
    if noiseless:
        exposed = closed.chance_sampled(noiseless)
        if exposed.lower > given.upper:
            return _INFINITE
        lower = _epsilon(noisy, delta, goal, budget).lower
        if exposed.upper > given.lower:
            return Enclosure(lower, math.inf)
        # δ_noisy(ε) <= δ(ε) <= exposed + (1 - exposed) δ_noisy(ε).
        rest = Fraction((given.lower - exposed.upper) / (1 - exposed.upper))
        return Enclosure(lower, _epsilon(noisy, Real.of(rest), goal, budget).upper)
    return _noisy_epsilon(noisy, delta, goal, budget) if noisy else _ZERO


def _noisy_epsilon(stages: list[Stage], delta: Real, goal: Goal, budget: Budget) -> Enclosure:
    is_bounded = all(stage.mechanism == "laplace" for stage in stages)
    if delta.rational == 0:
        return _nonnegative(closed.pure_epsilon(stages)) if is_bounded else _INFINITE
    if closed.variation_bound(stages) <= delta.ball():
        return _ZERO
    bits = _bits_to_resolve(delta)
    if _is_one_step(stages):
        with precision(_guarded_bits(stages[0]) + min(bits, _MOST_GUARD_BITS)):
            return _nonnegative(closed.one_step_epsilon(stages[0], delta.ball()))
    if len(stages) > MOST_SEPARATE_STAGES:
        found = _bracket(stages, lambda run, aim: _epsilon(run, delta, aim, budget), goal, budget)
    else:
        # A δ beyond the grids' reach leaves one end open, and a finer grid would not close it.
        aim = goal if bits <= MOST_DELTA_BITS else lambda found: math.inf
        bits = min(bits, MOST_DELTA_BITS)
        found = refine(
            stages, lambda grid, h: read_epsilon(grid, h, delta.ball()), bits, aim, budget
        )
    most = enclose(closed.pure_epsilon(stages)).upper if is_bounded else math.inf
    return intersection(found, Enclosure(_NOUGHT, most))


def _delta(stages: Sequence[Stage], epsilon: Real, goal: Goal, budget: Budget) -> Enclosure:
    noiseless, noisy = _by_noise(stages)
    exposed = closed.chance_sampled(noiseless)
    if not noisy:
        return exposed
    rest = _noisy_delta(noisy, epsilon, goal, budget)
    return Enclosure(
        max(exposed.lower, rest.lower), exposed.upper + (1 - exposed.upper) * rest.upper
    )


def _noisy_delta(stages: list[Stage], epsilon: Real, goal: Goal, budget: Budget) -> Enclosure:
    is_bounded = all(stage.mechanism == "laplace" for stage in stages)
    if is_bounded and closed.pure_epsilon(stages) <= epsilon.ball():
        return _ZERO
    most = min(closed.chance_sampled(stages).upper, enclose(closed.variation_bound(stages)).upper)
    found = Enclosure(_NOUGHT, most)
    if _is_one_step(stages):
        with precision(_guarded_bits(stages[0])):
            return intersection(found, enclose(closed.one_step_delta(stages[0], epsilon.ball())))
    if len(stages) > MOST_SEPARATE_STAGES:
        bracket = _bracket(stages, lambda run, aim: _delta(run, epsilon, aim, budget), goal, budget)
        return intersection(found, bracket)
    # The size of δ is not known in advance: go deeper while it stays out of sight.
    for bits in _DELTA_BITS:
        floor = Fraction(1, 2**bits)

        def aim(found: Enclosure, floor: Fraction = floor) -> End:
            return goal(found) if found.upper > floor else math.inf

        deeper = refine(
            stages, lambda grid, h: read_delta(grid, h, epsilon.ball()), bits, aim, budget
        )
        found = intersection(found, deeper)
        if found.upper > floor or found.width <= goal(found) or budget.left <= 0:
            break
    return found


def _bracket(
    stages: list[Stage], solve: Callable[[list[Stage], Goal], Enclosure], goal: Goal, budget: Budget
) -> Enclosure:
    groups, found = Groups(stages), Enclosure(_NOUGHT, math.inf)
    for most in _GROUP_COUNTS:
        before = budget.left
        safer, riskier = (solve(run, lambda part: goal(part) / 2) for run in groups.bracket(most))
        found = intersection(found, Enclosure(safer.lower, riskier.upper))
        if found.width <= goal(found) or budget.left < 5 * (before - budget.left):
            break
    return found


def _by_noise(stages: Sequence[Stage]) -> tuple[list[Stage], list[Stage]]:
    run = merged(stages)
    noisy = closed.pooled([stage for stage in run if stage.noise_multiplier.rational != 0])
    return [stage for stage in run if stage.noise_multiplier.rational == 0], noisy


def _is_one_step(stages: list[Stage]) -> bool:
    return len(stages) == 1 and stages[0].steps == 1


def _guarded_bits(stage: Stage) -> int:
    return working_bits() + 32 + min(2 * magnitude(stage.noise_multiplier), _MOST_GUARD_BITS)


def _bits_to_resolve(delta: Real) -> int:
    """About -log2 of δ or of 1 - δ, whichever is the smaller."""
    rest = Fraction(1 - delta.enclosure().lower)
    return max(magnitude(delta), rest.denominator.bit_length() - rest.numerator.bit_length()) + 1


def _nonnegative(value: arb) -> Enclosure:
    return intersection(enclose(value), Enclosure(_NOUGHT, math.inf))
