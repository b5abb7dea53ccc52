"""Which tactics are tried on a task, and in what order."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from verifybound.claims.search.chain import FAILS, by_enclosure, needs_step
from verifybound.claims.search.hypotheses import from_hypotheses
from verifybound.claims.search.plans import (
    cited,
    factors,
    hypotheses,
    polynomials,
    slopes,
    splits,
    substitutions,
    ties,
)
from verifybound.claims.search.plans.bisection import bisection, polynomial_size
from verifybound.claims.search.samples import is_slow
from verifybound.claims.search.situation import Offer, Pending, Plan, Situation, Tactic
from verifybound.core.checker.goals import DEFINED
from verifybound.core.checker.rules.task import FIRST_BITS
from verifybound.core.language import tree

_BITS = 96
_WIDE = 10**30
# Bisection is sure to end where the goal has room to spare, and unlikely to where it has none.
# In several variables, another form of the goal can need far fewer boxes.
_WITH_ROOM, _IN_SEVERAL, _WITHOUT_ROOM = 0.1, 1.5, 2


def offers(here: Situation) -> Iterator[Offer]:
    for tactic in _tactics(here):
        with suppress(*FAILS):
            yield from tactic(here)


def _tactics(here: Situation) -> Iterator[Tactic]:
    task, goal = here.task, here.goal
    if done := by_enclosure(task):
        yield _just(lambda: Plan(tuple(done)))
    elif goal.sign == DEFINED:
        if step := needs_step(task):
            yield _step(step)
        yield splits.closed_ends
        yield bisection
    elif here.samples.violations(goal):
        return
    elif task.bits == FIRST_BITS and not is_slow(here.formula):
        yield _step(f"precision {_BITS}")
    else:
        if goal.is_inequality and all(known.sign != "==" for known in task.hypotheses):
            yield factors.kinks
        if found := from_hypotheses(task):
            yield _just(lambda: Plan(tuple(found)))
        yield hypotheses.implicit_values
        yield polynomials.under_equations
        yield substitutions.equations
        yield splits.named_points
        yield hypotheses.contradictions
        yield from _for_an_inequality(here) if goal.is_inequality else _for_an_equation(here)


def _for_an_equation(here: Situation) -> Iterator[Tactic]:
    """Or for a goal that says that a formula is not zero."""
    if here.goal.sign == "==":
        yield _just(lambda: here.draft().equal(tree.ZERO).plan())
        yield hypotheses.proportional
        yield factors.both_sides
        yield cited.inductions
        yield bisection
        yield _step("signs 0")
    else:
        yield hypotheses.proportional
        yield factors.nonzero_factors
        yield from (_step("signs 0 above"), _step("signs 0 below"))
        yield bisection
    yield splits.halves


def _for_an_inequality(here: Situation) -> Iterator[Tactic]:
    yield hypotheses.idle
    if here.formula.nesting:
        yield cited.extrema
    troubled = splits.troubled_ends(here)
    has_room = not troubled and not here.samples.vanishes(here.formula)
    is_sure = len(here.names) < 2 or polynomial_size(here.task)
    # In many variables, or over many decades, a simpler form is so much easier that it comes first.
    is_put_off = has_room and not is_sure and (len(here.names) > 3 or _spans_decades(here))
    if has_room:
        yield substitutions.thresholds
    if has_room and not is_put_off:
        yield partial(bisection, weight=_WITH_ROOM if is_sure else _IN_SEVERAL)
        yield splits.tight_points
        if not is_sure and not is_slow(here.formula):
            yield slopes.fewer_variables
        yield polynomials.interior_ties
    if here.formula.nesting:
        yield cited.inductions
    simpler = []
    with suppress(*FAILS):
        simpler = list(factors.factors(here))
    for offer in simpler:
        yield _just(partial(_then_reluctant, here, offer))
    if not here.is_irreducible:
        if troubled:
            yield partial(slopes.slopes_as_written, plain=True)
            yield ties.high_order
            yield partial(slopes.slopes_as_written, plain=False)
        # The form in which the goal was written may enclose better than its numerator.
        if is_put_off or (troubled and (len(here.names) > 1 or here.formula.nesting)):
            yield partial(bisection, weight=_WITHOUT_ROOM)
        yield partial(splits.halves, troubled=troubled, most=1)
        return
    yield from _toward_simpler(here)
    if is_put_off:
        yield partial(bisection, weight=_IN_SEVERAL)
    yield partial(slopes.slopes, most=1)
    yield ties.high_order
    yield factors.weaker
    yield slopes.turning_points
    yield slopes.rival_bounds
    yield partial(substitutions.inner_variables, fewest=3)
    if troubled:
        yield cited.bounds
    yield substitutions.inverse_functions
    yield partial(substitutions.reciprocals, plain=True)
    if len(here.names) == 1:
        yield partial(slopes.slopes, tight=False, most=1)
        yield partial(splits.halves, troubled=troubled)
    yield slopes.slopes
    yield substitutions.whole_powers
    yield factors.exponentials
    yield partial(slopes.slopes, tight=False, most=2)
    if troubled and len(here.names) > 1:
        yield partial(bisection, weight=_WITHOUT_ROOM)
    yield splits.tight_points
    yield substitutions.inner_variables
    yield partial(splits.halves, troubled=troubled)
    yield substitutions.reciprocals
    yield substitutions.faces
    yield partial(splits.closed_ends, names=troubled)
    yield factors.radicals
    yield partial(polynomials.identities, algebraic=False)
    yield cited.inductions


def _spans_decades(here: Situation) -> bool:
    sizes = sorted(value.mid() for value in here.samples.of(here.formula) if value > 0)
    return bool(sizes) and sizes[-1] > _WIDE * sizes[0]


def _toward_simpler(here: Situation) -> Iterator[Tactic]:
    """What seldom does harm to a goal that is one factor."""
    yield _step("coefficients 0")
    yield polynomials.identities
    yield factors.squares
    if polynomial_size(here.task) and len(here.names) > 1:
        yield substitutions.faces
    yield cited.closed_forms
    yield splits.degenerate_ends
    yield partial(cited.bounds, equations=True)
    yield partial(substitutions.inverse_functions, costly=True)
    yield partial(factors.exponentials, plain=True)
    yield partial(factors.radicals, plain=True)


def _then_reluctant(here: Situation, offer: Offer) -> Plan | Pending:
    """What is tried on the goal as written is mostly tried on its simpler form too."""
    plan = offer()
    here.reluctance *= 2
    return plan


def _just(offer: Offer) -> Tactic:
    return lambda _: iter([offer])


def _step(step: str) -> Tactic:
    return lambda here: iter([partial(here.step, step)])
