"""Proving a goal from the hypotheses, by algebra."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from verifybound.claims.search.chain import FAILS, Chain, by_enclosure
from verifybound.claims.search.probes import Steps, enclosed, truth
from verifybound.core.checker import polynomial as poly
from verifybound.core.checker.algebra import Algebra
from verifybound.core.checker.atoms import Factors
from verifybound.core.checker.goals import DEFINED, Goal
from verifybound.core.checker.polynomial import Polynomial
from verifybound.core.checker.rules import Task
from verifybound.core.language.tree import Node

_MOST_MULTIPLES = 12
_MOST_TERMS_TO_GO_ON = 4

# A hypothesis's number, whether it is used strictly, its multiple, and what is left of the goal.
_Use = tuple[int, bool, Node, Node]


def from_hypotheses(task: Task, depth: int = 3) -> Steps | None:
    """Take away multiples of hypotheses, each of which cancels terms of the goal."""
    goal = task.forms[0]
    if goal.sign == DEFINED or not task.hypotheses:
        return None
    with suppress(*FAILS):
        algebra = task.algebra()
        for uses in _uses(task, algebra, algebra.normal(goal.formula), goal.sign, depth):
            with suppress(*FAILS):
                chain, form = Chain(task, lambda side: from_hypotheses(side, min(depth - 1, 1))), 0
                for index, strictly, *formulas in uses:
                    head = f"given {form} {index}{' strictly' * strictly}"
                    form = chain.take(head, *formulas).last
                return chain.finish(solve=by_enclosure)
    return None


def _uses(
    task: Task, algebra: Algebra, wanted: Polynomial, sign: str, depth: int
) -> Iterator[list[_Use]]:
    names = algebra.as_tree(wanted).names
    for index, known in enumerate(task.hypotheses if depth > 0 else ()):
        fits = known.sign in ("==", sign) or (known.is_inequality and sign in (">=", ">"))
        if not (fits and known.formula.names & names):
            continue
        offered = algebra.normal(known.formula)
        for factors in _cancelling_multiples(algebra, wanted, offered):
            multiple = algebra.product_tree(factors)
            size = enclosed(multiple, task.evaluator())
            if not (size.is_nonnegative or not known.is_inequality):
                continue
            taken = algebra.product(offered, algebra.expanded(factors))
            rest = algebra.reduced(poly.total(wanted, poly.scaled(taken, -1)))
            strictly = sign == known.sign == ">" and size.is_positive
            left = Goal(algebra.as_tree(rest), ">=" if strictly else sign)
            left = Goal(left.formula, "==") if known.sign == "!=" else left
            use = (index, strictly, multiple, left.formula)
            if truth(left, task.evaluator()):
                yield [use]
            elif len(rest) <= min(len(wanted), _MOST_TERMS_TO_GO_ON):
                for more in _uses(task, algebra, rest, left.sign, depth - 1):
                    yield [use, *more]


def _cancelling_multiples(
    algebra: Algebra, wanted: Polynomial, offered: Polynomial
) -> list[Factors]:
    """Those that cancel a term. One with a variable in it has to cancel two to be worth a try."""
    quotients = Counter(
        (coefficient / other_coefficient, poly.merged(term, other, -1))
        for term, coefficient in algebra.terms_in_order(wanted)[:_MOST_MULTIPLES]
        for other, other_coefficient in algebra.terms_in_order(offered)[:_MOST_MULTIPLES]
        if term or other
    )
    return [each for each, count in quotients.items() if count > 1 or not each[1]][:_MOST_MULTIPLES]
