"""Tactics about the hypotheses themselves."""

from collections.abc import Iterator
from functools import partial

from verifybound.claims.search.hypotheses import from_hypotheses
from verifybound.claims.search.probes import Steps
from verifybound.claims.search.samples import is_slow, sampled
from verifybound.claims.search.situation import Offer, Plan, Situation
from verifybound.core.checker.rules import Task
from verifybound.core.checker.rules.logic import goal_text
from verifybound.core.functions.derivative import derivative
from verifybound.core.language import tree


def contradictions(here: Situation) -> Iterator[Offer]:
    """If no sample meets the hypotheses, the others may refute one. The newest comes first."""
    if not here.samples.count and all(known.sign != "==" for known in here.task.hypotheses):
        for index in reversed(range(len(here.task.hypotheses))):
            yield partial(here.step, f"refute {index}")


def idle(here: Situation) -> Iterator[Offer]:
    """Do without those about one variable that every sample meets: they only get in the way."""
    known = here.task.hypotheses
    if any(len(each.formula.names) == 1 for each in known) and here.samples.count:
        everywhere = sampled(here.task.box, (), any(is_slow(each.formula) for each in known))
        needed = [
            i for i, h in enumerate(known) if len(h.formula.names) > 1 or everywhere.violations(h)
        ]
        if len(needed) < len(known):
            yield lambda: here.draft().keep(needed).plan()


def proportional(here: Situation) -> Iterator[Offer]:
    """An equation that is a multiple of one among the hypotheses, or the same for their denials."""
    for index, known in enumerate(here.task.hypotheses):
        if known.sign == here.goal.sign and known.formula.names == here.formula.names:
            yield partial(_as_a_multiple, here, index)


def _as_a_multiple(here: Situation, index: int) -> Plan:
    multiple = here.short(tree.divide(here.formula, here.task.hypotheses[index].formula))
    return here.draft().given(index, multiple).plan()


def implicit_values(here: Situation) -> Iterator[Offer]:
    """To bound a variable that an equation defines, show the equation to fail past the bound."""
    known = here.task.hypotheses
    for index, equation in enumerate(known if here.goal.is_inequality else ()):
        names = [name for name in here.names if name in equation.formula.names]
        implicit = (name for name in names if here.root(equation.formula, name) is None)
        slopes = (here.short(derivative(here.formula, name)) for name in implicit)
        if equation.sign == "==" and any(not slope.names for slope in slopes):
            yield partial(_by_contradiction, here, index)


def _by_contradiction(here: Situation, index: int) -> Plan:
    draft = here.draft()

    def case(task: Task) -> Steps:
        return from_hypotheses(task) or draft.on(task).finish(f"refute {index}")

    return draft.plan(f"cases: {goal_text(here.goal)}", case)
