"""Tactics that change the variables."""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial

from verifybound.claims.search import points, variables
from verifybound.claims.search.chain import FAILS
from verifybound.claims.search.plans.slopes import boundaries
from verifybound.claims.search.probes import Steps, truth
from verifybound.claims.search.situation import Offer, Plan, Situation, by_powers
from verifybound.core.checker.box import Span
from verifybound.core.checker.goals import Goal
from verifybound.core.checker.rules import Task
from verifybound.core.checker.rules.calculus import signed
from verifybound.core.checker.rules.task import folded
from verifybound.core.checker.rules.variables import with_name
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.registry import FUNCTIONS
from verifybound.core.functions.templates import filled_comparisons
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder, Call, Name, Node, Number
from verifybound.core.rigor.balls import end_down

_ZERO, _ONE = Fraction(0), Fraction(1)
_INVERSES = {"Phi_inv", "asin", "acos"}
_TAME = {"add", "mul", "neg", "inv", "pow", "sqrt", "log", "atan"}


def equations(here: Situation) -> Iterator[Offer]:
    """Solve an equation among the hypotheses for one variable."""
    found = []
    for index, known in enumerate(here.task.hypotheses):
        for name in sorted(known.formula.names) if known.sign == "==" else ():
            with suppress(*FAILS):
                if value := here.root(known.formula, name):
                    found.append((here.task.box[name].integer, value.size, name, index, value))
    for *_, name, index, value in sorted(found, key=lambda each: each[:4]):
        yield partial(_eliminated, here, name, index, value)


def _eliminated(here: Situation, name: str, index: int, value: Node) -> Plan:
    draft = here.draft()
    known = here.task.hypotheses[index].formula

    def by_the_equation(same: Task) -> Steps | None:
        with suppress(*FAILS):
            multiple = here.short(tree.divide(same.forms[0].formula, known))
            if name not in multiple.names:
                return draft.by_multiple(index, multiple)(same)
        return draft.hole(same)

    variables.tidy_hypotheses(draft.take(f"put 0 {name}", value, solve=by_the_equation), index)
    return draft.plan()


def _changed(
    here: Situation, old: str, meaning: Node, inverse: Node, side: Span | None = None
) -> Plan:
    draft = here.draft()
    variables.change(draft, old, meaning, inverse, side)
    return draft.plan()


def reciprocals(here: Situation, plain: bool = False) -> Iterator[Offer]:
    """Bring an infinite end to zero. That is `plain` if the goal grows as powers and logs do."""
    for name in here.names:
        values, new = here.task.box[name].interval, here.new
        inner = (n for _, node in here.atoms(name) for n in tree.walk(node) if name in n.names)
        if plain and any(isinstance(n, Call | Binder) and n.function not in _TAME for n in inner):
            continue
        if not values.is_bounded and (values.low > 0 or values.high < 0):
            one = tree.number(1 if values.low > 0 else -1)
            yield partial(_changed, here, name, tree.divide(one, Name(name)), tree.divide(one, new))


def inverse_functions(here: Situation, costly: bool = False) -> Iterator[Offer]:
    """Name an inverse function's value. Its equation then takes the place of a variable."""
    undoing = {record.undoes: record.name for record in FUNCTIONS.values() if record.undoes}
    for node in tree.walk(here.formula, into_bodies=False):
        if isinstance(node, Call) and node.names:
            if costly and node.function in ("asin", "acos"):
                continue
            if "equation" in FUNCTIONS[node.function].facts:
                yield partial(_named, here, node)
                return
            if node.function in _INVERSES:
                forward = tree.call(undoing[node.function], here.new)
                yield from _solved_for(here, node, tree.subtract(node.arguments[0], forward))
                return


def _named(here: Situation, node: Call) -> Plan:
    draft, facts = here.draft(), FUNCTIONS[node.function].facts
    for name, fact in facts.items():
        links = filled_comparisons(fact.conditions, node)
        is_wanted = name == "equation" or "==" not in fact.statement
        if is_wanted and all(truth(Goal.of(link), here.task.evaluator()) for link in links):
            draft.take(f"fact {name}", node)
        elif name == "equation":
            return here.draft().cases(Goal.of(links[0])).plan()
    variables.name(draft, node, variables.range_of(node, here.task))
    return draft.keep(range(draft.newest)).plan()


def whole_powers(here: Situation) -> Iterator[Offer]:
    """Name the root of a variable that starts at zero, where it has no power series."""
    for atom, node in here.atoms():
        root = math.lcm(*(power.denominator for power in by_powers(here.normal, atom)))
        if isinstance(node, Name) and 1 < root <= 6 and here.task.box[node.name].low == 0:
            meaning = variables.raised(node, Fraction(1, root))
            yield partial(_changed, here, node.name, meaning, variables.raised(here.new, root))
            return


def thresholds(here: Situation) -> Iterator[Offer]:
    """If the goal is a function of one long formula, bound that by a number instead."""
    calls = [n for n in tree.walk(here.formula, False) if isinstance(n, Call) and n.names]
    outer = [n for n in calls if FUNCTIONS[n.function].increasing and n.function != "sqrt"]
    if len(here.names) < 3 or not outer:
        return
    inner, new = folded(outer[-1].arguments[0]), here.new.name
    rest = with_name(here.formula, inner, new)
    if rest.names != {new} or not here.samples.count:
        return

    def holds(side: Span) -> bool:
        return bool(truth(Goal(rest, here.goal.sign), Evaluator({new: side.interval})))

    good = Fraction(end_down(here.samples.of(inner)[0].mid()))
    for way in (1, -1):
        ray = partial(_ray, way)
        bad = next((x for n in range(40) if not holds(ray(x := good + way * 2**n))), None)
        if holds(ray(good)) and bad is not None:
            for _ in range(30):
                middle = points.about_halfway(*sorted((good, bad)))
                good, bad = (middle, bad) if holds(ray(middle)) else (good, middle)
            yield partial(_bounded, here, inner, ray(good))
            return


def _ray(way: int, end: Fraction) -> Span:
    return Span(-math.inf, end, True) if way > 0 else Span(end, math.inf, False, True)


def _bounded(here: Situation, inner: Node, side: Span) -> Plan:
    draft = here.draft()
    variables.name(draft, inner, side)
    return draft.plan()


def inner_variables(here: Situation, fewest: int = 2) -> Iterator[Offer]:
    """Name an argument that has several variables in it, so that it is a plain variable."""
    for _, node in here.calls("log", "exp", "Phi"):
        inner = node.arguments[0]
        if inner.size > 2 and len(inner.names) >= fewest:
            yield from _solved_for(here, inner, tree.subtract(inner, here.new))


def _solved_for(here: Situation, meaning: Node, gap: Node) -> Iterator[Offer]:
    """`gap` is zero when the new variable has that meaning."""
    side = variables.range_of(meaning, here.task)
    wider = Situation(here.task.with_side(here.new.name, side), here.samples)
    for name in here.names:
        with suppress(*FAILS):
            is_free = name in gap.names and not here.task.box[name].integer
            if is_free and (inverse := wider.root(gap, name)):
                yield partial(_changed, here, name, meaning, inverse)
                return


def faces(here: Situation) -> Iterator[Offer]:
    """Measure a variable from the hypothesis that bounds it, so that its boundary is a face."""
    new, shares = here.new, list[Offer]()
    for name in here.names:
        side, found = here.task.box[name], {w: (i, b) for i, w, b in boundaries(here, name)}
        for way, (index, bound) in found.items():
            is_strict = here.task.hypotheses[index].sign == ">"
            end = side.high if way > 0 else side.low
            edge = None if isinstance(end, float) else Number(end)
            far = found[-way][1] if -way in found else edge
            gap = signed(way, tree.subtract(Name(name), bound))
            if not bound.names:
                continue
            if far is None:
                span = Span(_ZERO, math.inf, is_strict, True)
                yield partial(_changed, here, name, gap, tree.add(bound, signed(way, new)), span)
            elif way > 0 or -way not in found:
                width = tree.subtract(far, bound)
                share = tree.divide(tree.subtract(Name(name), bound), width)
                inverse = tree.add(bound, tree.multiply(new, width))
                span = Span(_ZERO, _ONE, is_strict)
                shares.append(partial(_changed, here, name, share, inverse, span))
    yield from shares[:2]
