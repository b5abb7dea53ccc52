"""Tactics that replace a function or a binder by what is known of it."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial

from verifybound.claims.search import points, variables
from verifybound.claims.search.chain import FAILS
from verifybound.claims.search.plans.slopes import roots
from verifybound.claims.search.samples import is_slow, sampled
from verifybound.claims.search.situation import Offer, Plan, Situation, by_powers
from verifybound.core.checker import polynomial as poly
from verifybound.core.checker.algebra import Algebra
from verifybound.core.checker.atoms import is_call
from verifybound.core.checker.box import Span
from verifybound.core.checker.goals import Goal
from verifybound.core.checker.rules.calculus import signed
from verifybound.core.functions.derivative import derivative
from verifybound.core.functions.registry import BINDINGS, FUNCTIONS
from verifybound.core.functions.templates import filled_comparisons
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder, Call, Name, Node, is_infinite

_MOST_BOUNDS = 2


def _replaced(here: Situation, atom: int, value: Node) -> tuple[Node, Node] | None:
    """The q and r with goal = q·(atom − value) + r, if the goal is a polynomial in the atom."""
    node, parts = here.algebra.nodes[atom], by_powers(here.normal, atom)
    if not all(power.denominator == 1 and 0 <= power <= 4 for power in parts):
        return None
    quotient, rest = list[Node](), list[Node]()
    for power, part in sorted(parts.items()):
        coefficient, count = here.tree(part), int(power)
        rest.append(tree.multiply(coefficient, *[value] * count))
        mixed = (tree.multiply(*[node] * k, *[value] * (count - 1 - k)) for k in range(count))
        quotient += [tree.multiply(coefficient, each) for each in mixed]
    return tree.add(*quotient), tree.add(*rest)


def _using(here: Situation, head: str, formulas: list[Node], multiple: Node, rest: Node) -> Plan:
    """Take a step that gives a hypothesis, and a multiple of that from the goal."""
    draft = here.draft().take(head, *formulas)
    return draft.given(draft.newest, multiple, rest).keep(range(len(here.task.hypotheses))).plan()


def bounds(here: Situation, equations: bool = False) -> Iterator[Offer]:
    """The first cited bound on a function that leaves the goal true. Or its cited equations."""
    for atom, node in here.calls():
        offers, thresholds = [], []
        for name, fact in FUNCTIONS[node.function].facts.items():
            link, *more = filled_comparisons(fact.statement, node)
            if more or link.lhs != node or (link.sign == "==") != equations:
                continue
            conditions = map(Goal.of, filled_comparisons(fact.conditions, node))
            if any(map(here.samples.violations, conditions)):
                continue
            if (found := _replaced(here, atom, link.rhs)) is not None:
                multiple = signed(1 if link.relation in (">", ">=") else -1, found[0])
                is_simpler = (
                    _is_simpler(here, node, link.rhs) if equations else here.sign_of(multiple) == 1
                )
                wrong = here.samples.violations(Goal(found[1], ">="))
                if is_simpler and wrong and not equations:
                    thresholds += _past(here, wrong)
                elif is_simpler and not wrong:
                    offers.append(partial(_using, here, f"fact {name}", [node], multiple, found[1]))
        yield from offers[:_MOST_BOUNDS]
        if thresholds and not offers:
            yield partial(here.split, here.names[0], min(thresholds, key=abs))


def _past(here: Situation, wrong: list[int]) -> list[Fraction]:
    """The nearest sample beyond these toward the one infinite end, if a bound is of use there."""
    side = here.task.box[here.names[0]]
    if len(here.names) > 1 or len(side.ends) != 1:
        return []
    way = 1 if isinstance(side.high, float) else -1
    at = [way * here.samples.point(i, here.names)[here.names[0]] for i in range(here.samples.count)]
    beyond = sorted(x for x in at if x > max(at[index] for index in wrong))
    return [way * max(points.rounded(beyond[0], 2))] if len(beyond) > 2 else []


def closed_forms(here: Situation) -> Iterator[Offer]:
    """A closed form whose conditions the enclosures were too coarse to show."""
    for atom, node in here.calls():
        record = FUNCTIONS[node.function]
        for name, fact in record.facts.items() if callable(record.unfolded) else ():
            link = filled_comparisons(fact.statement, node)[0]
            if (link.sign, link.lhs) == ("==", node) and (found := _replaced(here, atom, link.rhs)):
                yield partial(_using, here, f"fact {name}", [node], tree.negate(found[0]), found[1])


def _is_simpler(here: Situation, node: Call, value: Node) -> bool:
    """Whether the other side calls the function with a shorter argument, one already in use, or one
    that is clear of a pole."""
    calls = [n for n in tree.walk(value) if is_call(n, node.function)]
    known = {atom for _, atom in here.atoms()} - {node}
    with suppress(*FAILS):
        others = [Call(n.function, tuple(map(here.algebra.simplified, n.arguments))) for n in calls]
        is_bounded = [here.enclosed(n).is_bounded for n in (node, *others)]
        is_shorter = all(other.size < node.size or other in known for other in others)
        return bool(others) and (is_shorter or (all(is_bounded[1:]) and not is_bounded[0]))
    return False


def extrema(here: Situation) -> Iterator[Offer]:
    """A supremum that should be large needs one good point; one that should be small, all."""
    for atom, node in here.atoms():
        if not isinstance(node, Binder) or not (kind := BINDINGS[node.function].extremum):
            continue
        parts = by_powers(here.normal, atom)
        if not parts.keys() <= {0, 1}:
            continue
        factor = signed(kind, here.tree(parts[1]))
        if here.sign_of(factor) == 1:
            for value in _stationary_points(here, node):
                found = _replaced(here, atom, node.at(value))
                if found and not here.samples.violations(Goal(found[1], here.goal.sign)):
                    yield partial(_witnessed, here, node, value, factor, found[1])
        elif here.goal.sign == ">=":
            yield partial(_for_every, here, node, tree.negate(factor), here.tree(parts.get(0, {})))


def _stationary_points(here: Situation, node: Binder) -> Iterator[Node]:
    """Of the body, and then of the exponents in it; and the limits."""
    name = here.new.name
    low, high = (variables.range_of(limit, here.task) for limit in node.arguments)
    side = Span(low.low, high.high, True, True)
    body = node.at(Name(name))
    task = here.task.with_side(name, side).with_goal(Goal(body, ">="))
    wider = Situation(task, sampled(task.box, task.hypotheses, is_slow(body)))
    exponents = [node.arguments[0] for node in tree.walk(body, False) if is_call(node, "exp")]
    for formula in (body, *exponents):
        with suppress(*FAILS):
            yield from roots(wider, derivative(formula, name), name)
    yield from (limit for limit in node.arguments if not is_infinite(limit))


def _witnessed(here: Situation, node: Binder, value: Node, multiple: Node, rest: Node) -> Plan:
    # Every other plan has to enclose the supremum, again and again.
    here.reluctance = 10
    return _using(here, "witness", [node, value], multiple, rest)


def _for_every(here: Situation, node: Binder, factor: Node, others: Node) -> Plan:
    bound, kind = tree.divide(others, factor), BINDINGS[node.function].extremum
    draft = here.draft().times(factor, tree.subtract(bound, signed(kind, node)))
    return draft.take(f"every 1 {here.new.name}", node, bound).plan()


def inductions(here: Situation) -> Iterator[Offer]:
    """On the end of a sum, or on an exponent."""
    sums = [node for _, node in here.atoms() if isinstance(node, Binder) and node.function == "sum"]
    for name in here.names:
        ending = [node for node in sums if name in node.arguments[1].names - node.body.names]
        if here.task.box[name].integer and (ending or not here.formula.nesting):
            yield partial(_induction, here, name, ending)


def _induction(here: Situation, name: str, sums: list[Binder]) -> Plan:
    draft, following = here.draft().take(f"induct 0 {name}"), {name: tree.add(Name(name), tree.ONE)}
    known, algebra = draft.newest, Algebra(draft.task.evaluator())
    for node in sums:
        longer = tree.substitute(node, following)
        normal = algebra.normal(draft.goal.formula)
        atoms = poly.atoms_in(algebra.normal(longer))
        multiple = algebra.as_tree(by_powers(normal, atoms[0]).get(1, {})) if atoms else tree.ZERO
        taken = tree.multiply(multiple, draft.take("last-term", longer).task.hypotheses[-1].formula)
        rest = algebra.simplified(tree.subtract(draft.goal.formula, taken))
        draft.given(draft.newest, multiple, rest)
    assumed = draft.task.hypotheses[known]
    if assumed.sign != "!=":
        rest = algebra.simplified(tree.subtract(draft.goal.formula, assumed.formula))
        draft.given(known, tree.ONE, rest)
    return draft.keep(range(known)).plan()
