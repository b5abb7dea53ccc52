"""A tie of high order at an end of the range, in one variable."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial

from verifybound.claims.search import points
from verifybound.claims.search.chain import FAILS, Chain, Solver
from verifybound.claims.search.effort import spend
from verifybound.claims.search.probes import Steps
from verifybound.claims.search.samples import BITS, is_nought, is_slow
from verifybound.claims.search.situation import Offer, Plan, Situation
from verifybound.claims.search.ties import end_step
from verifybound.core.checker.rules import Task
from verifybound.core.functions.series import Expansion
from verifybound.core.rigor.balls import arb, precision
from verifybound.core.rigor.interval import Interval

_HIGHEST_ORDER = 14
_MOST_SHRINKINGS = 12


def high_order(here: Situation) -> Iterator[Offer]:
    """Near the tie, the first derivative that does not vanish there keeps its sign.

    So monotonicity, once for each that does vanish, leaves a goal with room to spare.
    """
    if len(here.names) != 1 or is_slow(here.formula):
        return
    (name,) = here.names
    side = here.task.box[name]
    for way, end, far in ((1, side.low, side.high), (-1, side.high, side.low)):
        with suppress(*FAILS):
            terms = _series(here, end, _HIGHEST_ORDER) if isinstance(end, Fraction) else []
            order = next((k for k, term in enumerate(terms) if not is_nought(term)), 0)
            if order < 2 or not isinstance(end, Fraction):
                continue
            whole = far - end if way > 0 else end - far
            reach = Fraction(whole) if whole < 1 else Fraction(1)
            for _ in range(_MOST_SHRINKINGS):
                probes = (end + way * reach * share / 4 for share in (4, 3, 2, 1))
                with suppress(*FAILS):
                    if all(way**order * _series(here, x, order + 1)[order] > 0 for x in probes):
                        break
                reach /= 2
            if reach == whole:
                yield partial(_by_derivatives, here, way > 0, order)
            else:
                near, past = sorted((end + way * reach * 3 / 4, end + way * reach))
                yield partial(here.split, name, points.shortest_decimal(near, past))
            return


def _series(here: Situation, at: Fraction, length: int) -> list[arb]:
    (name,) = here.names
    spend(20 * here.formula.size + 40 * length)
    with precision(BITS):
        variables = {**here.task.evaluator().variables, name: Interval.exactly(at)}
        return Expansion(variables, name, length).coefficients(here.formula)


def _by_derivatives(here: Situation, rises: bool, order: int) -> Plan:
    (name,), draft = here.names, here.draft()

    def slope(chain: Chain, left: int) -> tuple[str, Solver]:
        """The step to the next derivative, and the proof of its tasks."""
        return end_step(chain.task, chain.last, name, rises), partial(proof, left - 1)

    def proof(left: int, task: Task) -> Steps:
        if task.box[name].is_point:
            return draft.hole(task)
        chain = draft.on(task).simplify()
        return chain.finish(*slope(chain, left)) if left else chain.finish()

    return draft.plan(*slope(draft, order))
