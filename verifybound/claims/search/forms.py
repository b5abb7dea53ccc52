"""Other forms of a goal, which may enclose more tightly."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from verifybound.claims.search.chain import FAILS, Chain
from verifybound.claims.search.probes import enclosed
from verifybound.core.checker import polynomial as poly
from verifybound.core.checker.algebra import Algebra
from verifybound.core.checker.goals import DEFINED
from verifybound.core.checker.polynomial import Monomial
from verifybound.core.checker.rules import Task
from verifybound.core.checker.rules.forms import as_read, with_ratios
from verifybound.core.checker.rules.task import MOST_FORMS
from verifybound.core.functions.registry import FUNCTIONS
from verifybound.core.functions.templates import filled
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder, Call, Node
from verifybound.core.rigor.balls import fmpq

# The head of a step and its formulas, of which the last is the new form.
Proposal = tuple[str, tuple[Node, ...]] | None

_MOST_DIVISIONS = 3
_SPARE_FORMS = 8


def add_forms(chain: Chain) -> None:
    """Rewrite the goal in every way that gives something new."""
    if chain.task.forms[0].sign == DEFINED:
        return

    def derive(propose: Callable[[Task, int], Proposal], form: int | None) -> int | None:
        task = chain.task
        if form is None or len(task.forms) >= MOST_FORMS - _SPARE_FORMS:
            return None
        with suppress(*FAILS):
            if (proposal := propose(task, form)) is None:
                return None
            known, new = [goal.formula for goal in task.forms], proposal[1][-1]
            for same in {new, as_read(new)}.intersection(known):
                return known.index(same)
            return chain.take(proposal[0], *proposal[1]).last
        return None

    plain, unfolded = derive(expanded, 0), derive(partial(expanded, unfold=True), 0)
    ratios = derive(_with_ratios, derive(_near_one, 0))
    if "Phi" in tree.functions_in(chain.task.forms[0].formula):
        derive(_with_tails, 0)
    for form in dict.fromkeys((plain, unfolded)):
        derive(_factored, form if (over := derive(_cleared, form)) is None else over)
    for form in dict.fromkeys((plain, ratios)):
        for term in range(_MOST_DIVISIONS):
            derive(partial(_divided, index=term), form)


def expanded(task: Task, form: int, unfold: bool = False) -> Proposal:
    return f"equal {form}", (task.algebra(unfold).simplified(task.forms[form].formula),)


def lower_tails(formula: Node, task: Task) -> Node:
    """Phi(a) as 1 − Phi(−a) where a ≥ 0, so that a small tail keeps its digits."""

    def as_tail(node: Call | Binder) -> Node:
        match node:
            case Call("Phi", (x,)) if enclosed(x, task.evaluator()).is_nonnegative:
                return filled("1 - Phi(-x)", node)
        return node

    return tree.rewrite(formula, as_tail, into_bodies=False)


def _with_tails(task: Task, form: int) -> Proposal:
    tails = lower_tails(task.forms[form].formula, task)
    return f"equal {form}", (task.algebra().simplified(tails),)


def _near_one(task: Task, form: int) -> Proposal:
    """Logarithms and powers of 1 + u, through log1p(u)."""

    def rewritten(node: Call | Binder) -> Node:
        match node:
            case Call("log", (Call("add", terms),)) if tree.ONE in terms:
                at = terms.index(tree.ONE)
                return tree.call("log1p", tree.add(*terms[:at], *terms[at + 1 :]))
            case Call("pow", (Call("add", terms) as base, power)) if power.names:
                if tree.ONE in terms and enclosed(base, task.evaluator()).is_positive:
                    return tree.call("exp", tree.multiply(power, rewritten(Call("log", (base,)))))
        return node

    return f"equal {form}", (tree.rewrite(task.forms[form].formula, rewritten, False),)


def _with_ratios(task: Task, form: int) -> Proposal:
    formula = task.forms[form].formula
    names = sorted(f for f in tree.functions_in(formula) if f in FUNCTIONS and FUNCTIONS[f].ratio)
    if not names:
        return None
    new = task.algebra().simplified(with_ratios(formula, names))
    return f"equal {form} ratios {','.join(names)}", (new,)


def _divided(task: Task, form: int, index: int) -> Proposal:
    """Over the size of one of its terms, less any factor of that which may be zero."""
    algebra = task.algebra()
    normal = algebra.normal(task.forms[form].formula)
    if index >= len(normal):
        return None
    term = algebra.terms_in_order(normal)[index][0]
    divisor = tuple(factor for factor in term if algebra.ranges[factor[0]].is_positive)
    rest = algebra.over(normal, divisor)
    return f"times {form}", (algebra.product_tree((fmpq(1), divisor)), algebra.as_tree(rest))


def numerator(algebra: Algebra, formula: Node) -> tuple[Monomial, Node] | None:
    """A positive factor, and the formula's numerator less what all its terms have in common."""
    whole, below = algebra.cleared(algebra.normal(formula))
    if not all(algebra.ranges[atom].is_positive for atom, _ in below):
        return None
    shared = tuple(f for f in poly.common_factor(whole) if algebra.ranges[f[0]].is_positive)
    return poly.merged(shared, below, -1), algebra.as_tree(algebra.over(whole, shared))


def _cleared(task: Task, form: int) -> Proposal:
    found = numerator(algebra := task.algebra(), task.forms[form].formula)
    return found and (f"times {form}", (algebra.product_tree((fmpq(1), found[0])), found[1]))


def _factored(task: Task, form: int) -> Proposal:
    """As a product, so that a square shows as one."""
    algebra = task.algebra()
    factors = algebra.factors(algebra.normal(task.forms[form].formula))
    is_new = [power for _, power in factors[1]] != [1]
    return (f"equal {form}", (algebra.product_tree(factors),)) if is_new else None
