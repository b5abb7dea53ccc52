"""The goal as sums of squares times products of facts, plus multiples of equations."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from heapq import merge
from typing import TYPE_CHECKING

from verifybound.claims.search.chain import FAILS, Chain
from verifybound.claims.search.polynomial.shapes import Shape, contrary_shapes, shapes
from verifybound.claims.search.polynomial.system import Fact, System
from verifybound.claims.search.probes import Steps, enclosed
from verifybound.claims.search.situation import Plan, Situation
from verifybound.claims.search.variables import raised
from verifybound.core.checker.goals import Goal
from verifybound.core.checker.rules import StepError, Task
from verifybound.core.checker.rules.task import MOST_FORMS, require
from verifybound.core.language import tree
from verifybound.core.language.printer import formula_text
from verifybound.core.language.tree import Node, Number
from verifybound.core.rigor.balls import fraction
from verifybound.core.rigor.polynomials import fmpq_mpoly
from verifybound.runtime import limits

if TYPE_CHECKING:
    from verifybound.claims.search.polynomial.gram import Decomposition

_MOST_EFFORT_OF_A_RUN = 1_500_000

# Formulas that are not negative, each with its polynomial, by the hypotheses that they multiply.
_Terms = dict[tuple[Fact, ...], list[tuple[Node, fmpq_mpoly]]]
# The steps that lead to the task of a shape.
_Head = tuple[str | Task, ...]


def sums_of_squares(system: System) -> Iterator[Plan | None]:
    # The solver takes half a second to load.
    from verifybound.claims.search.polynomial.gram import decomposition

    direct: Iterator[tuple[Shape, _Head]] = ((shape, ()) for shape in shapes(system))
    for shape, head in merge(direct, _indirect(system), key=lambda each: each[0].effort):
        if shape.effort < _MOST_EFFORT_OF_A_RUN and (found := (yield from decomposition(shape))):
            with suppress(*FAILS):
                yield Plan((*head, *_plan(shape, found).parts))
        yield None


def _indirect(system: System) -> Iterator[tuple[Shape, _Head]]:
    """With the goal's opposite among the facts, which lets the solver choose a factor for it."""
    here, draft = system.here, system.here.draft()
    with suppress(*FAILS):
        *head, task = draft.cases(here.goal, draft.by_multiple(draft.newest + 1)).plan().parts
        if isinstance(task, Task):
            contrary = System(Situation(task, here.samples))
            yield from ((shape, tuple(head)) for shape in contrary_shapes(contrary))


def _plan(shape: Shape, found: "Decomposition") -> Plan:
    system, draft = shape.system, shape.system.draft()
    factor = system.tree(shape.factor)

    def by_the_identity(task: Task) -> Steps:
        chain = draft.on(task)
        if shape.factor != system.one:
            chain.times(tree.call("inv", factor), system.tree(shape.target))
        return _subtracted(chain, shape, found)

    if shape.factor == -system.goal:
        return _absurd(shape, found)
    if system.here.enclosed(factor).is_positive:
        return draft.plan(solve=by_the_identity)
    # A form vanishes at the origin, which is left as a task of its own.
    return draft.cases(Goal(factor, ">"), by_the_identity).plan()


def _absurd(shape: Shape, found: "Decomposition") -> Plan:
    """The identity says that −f² ≥ 0, and the last hypothesis that −f > 0."""
    system, draft = shape.system, shape.system.here.draft()
    opposite = {fact.hypothesis: fact for fact in system.facts}.get(draft.newest)
    if opposite is None or opposite.sign != ">":
        raise StepError("the goal's opposite is not among the facts")
    positive, target = system.stated(draft, opposite), Goal(system.tree(shape.target), ">=")
    draft.have(target, lambda task: _subtracted(draft.on(task), shape, found))
    draft.take(f"refute {draft.newest}")
    return draft.given(
        positive, system.tree(shape.factor), solve=draft.by_multiple(positive)
    ).plan()


def _subtracted(chain: Chain, shape: Shape, found: "Decomposition") -> Steps:
    """Take each term from the goal, until nothing is left."""
    system, rest = shape.system, shape.target

    def take(hypothesis: int, multiple: Node, product: fmpq_mpoly) -> None:
        nonlocal rest
        rest, size = rest - product, enclosed(multiple, chain.task.evaluator())
        chain.given(hypothesis, multiple, system.tree(rest), may_vanish=not size.is_positive)
        if chain.last > MOST_FORMS // 2:
            chain.keep(range(len(chain.task.hypotheses)))

    for fact in system.equations:
        each = zip(shape.multiples, found.multiples, strict=True)
        multiple = sum((c * term for (of, term), c in each if of is fact), system.one * 0)
        if fact.hypothesis is None:
            # The algebra knows the powers of a root.
            rest -= multiple * fact.polynomial
        elif multiple:
            formula = tree.multiply(fact.factor, system.tree(multiple))
            take(fact.hypothesis, formula, multiple * fact.polynomial)
    for facts, terms in _terms(system, shape, found).items():
        hypothesis = _product(system, chain, facts)
        for piece in _pieces(terms):
            formulas, products = zip(*piece, strict=True)
            take(hypothesis, tree.add(*formulas), sum(products[1:], products[0]))
    if chain.goal.formula != tree.ZERO:
        chain.equal(tree.ZERO)
    require(chain.goal.sign != ">", "no term is seen to be positive")
    return chain.finish()


def _terms(system: System, shape: Shape, found: "Decomposition") -> _Terms:
    terms: _Terms = defaultdict(list)
    for block, squares in zip(shape.blocks, found.squares, strict=True):
        bounds = [system.tree(fact.polynomial) for fact in block.facts if fact.hypothesis is None]
        stated = tuple(fact for fact in block.facts if fact.hypothesis is not None)
        for weight, root in squares:
            square = tree.ONE if root.is_one() else raised(system.tree(root), 2)
            formula = tree.multiply(Number(fraction(weight)), *bounds, square)
            terms[stated].append((formula, weight * block.weight * root**2))
    return terms


def _pieces(terms: list[tuple[Node, fmpq_mpoly]]) -> Iterator[list[tuple[Node, fmpq_mpoly]]]:
    """Each is short enough to be one formula of a step."""
    start = length = 0
    for index, (formula, _) in enumerate(terms):
        more = len(formula_text(formula))
        if (length := length + more) > limits.FORMULA_LENGTH // 2 and index > start:
            yield terms[start:index]
            start, length = index, more
    yield terms[start:]


def _product(system: System, chain: Chain, facts: tuple[Fact, ...]) -> int:
    """The number of a hypothesis that is the product of the facts. That of none is 1 > 0."""
    if len(facts) == 1:
        return system.stated(chain, facts[0])
    sources = [system.stated(chain, fact) for fact in facts]
    factors = [chain.task.hypotheses[source].formula for source in sources]
    sign = ">" if all(fact.sign == ">" for fact in facts) else ">="

    def peeled(index: int, task: Task) -> Steps:
        others, solve = tree.multiply(*factors[index + 1 :]), partial(peeled, index + 1)
        return chain.on(task).given(sources[index], others, solve=solve).finish()

    return chain.have(Goal(tree.multiply(*factors), sign), partial(peeled, 0)).newest
