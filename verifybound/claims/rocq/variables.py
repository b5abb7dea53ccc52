"""The rules that bring in a variable, take one out, or move along one."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from verifybound.claims.rocq.algebra import equation
from verifybound.claims.rocq.calculus import continuity, derivative
from verifybound.claims.rocq.expansions import plain
from verifybound.claims.rocq.functions import conditions
from verifybound.claims.rocq.place import Place, Step
from verifybound.claims.rocq.ranges import facts_of
from verifybound.claims.rocq.scope import bound, integer, left_of, right_of
from verifybound.claims.rocq.script import Fact
from verifybound.claims.rocq.steps import define, form_of, proved, read, rule
from verifybound.claims.rocq.terms import (
    Prop,
    add,
    compared,
    neg,
    ordered,
    replaced,
    signed,
    term,
    text,
)
from verifybound.core.checker.box import Span
from verifybound.core.language import tree
from verifybound.core.language.tree import Name, Node, Number

# Gives a fact at a place, where a new variable lies between two ends by the two facts.
_Between = Callable[[Place, Name, list[Fact]], Fact | None]


def _function(name: Name, body: object) -> str:
    return f"(fun {name.name} => {body})"


def _free_of(place: Place, step: Step, name: str) -> Place:
    """With the hypotheses that do not have the variable."""
    hypotheses = enumerate(step.task.hypotheses)
    return place.keeping(index for index, goal in hypotheses if name not in goal.formula.names)


@rule("let")
def _let(place: Place, step: Step, form: str, name: str, *parts: str) -> Fact:
    defined, *sides, rest = step.below
    define(place, defined)
    meaning, ends = read(place, step, parts[-1]), [proved(place, side) for side in sides]
    inner, variable = place.with_variable(name)
    scope = inner.scope
    same = scope.assume(compared(variable, "==", meaning))
    inner.confine(variable, rest.task.box[name], [same, *ends], [meaning])

    def renamed(fact: Fact) -> Fact:
        prop = fact.prop.mapped(lambda f: replaced(f, lambda n: variable if n == meaning else None))
        return fact if prop == fact.prop else scope.rewritten(fact, prop, variable.name, same)

    def as_meant(prop: Prop) -> Prop:
        return prop.substituted({variable.name: meaning})

    for fact in list(scope.given.values()):
        scope.take(renamed(fact))
    wanted = list(map(inner.prop, rest.task.hypotheses))
    known = [
        scope.rewritten(scope.restated(fact, as_meant(prop)), prop, variable.name, same)
        for fact, prop in zip(place.hypotheses, wanted, strict=False)
    ]
    definition = scope.follows(wanted[-1], [same], [meaning])
    found = proved(replace(inner, hypotheses=()).assuming(*known, definition), rest)
    back = scope.rewritten(found, found.prop, variable.name, scope.turned(same))
    goal = signed(*form_of(place, step, form))
    block = scope.closed(scope.restated(back, goal))
    return place.lifted(form, place.scope.by(goal, f"named {term(meaning)} {block}"))


@rule("put")
def _put(place: Place, step: Step, form: str, name: str, text: str) -> Fact:
    defined, gap, rest = step.below
    define(place, defined)
    value = read(place, step, text)
    prop = compared(place.names[name], "==", value)
    same = place.scope.follows(prop, [proved(place, gap)], [value])
    return place.lifted(form, _without(place, rest, same, signed(*form_of(place, step, form))))


def _without(place: Place, step: Step, same: Fact, goal: Prop) -> Fact:
    """The step's task has the right side of the equation in place of the variable on its left."""
    scope, (variable, value) = place.scope, same.prop.formulas
    assert isinstance(variable, Name)
    turned = scope.turned(same)

    def moved(fact: Fact) -> Fact:
        is_free = fact.prop.substituted({variable.name: value}) == fact.prop
        return fact if is_free else scope.rewritten(fact, fact.prop, variable.name, turned)

    for fact in list(scope.given.values()):
        scope.take(moved(fact))
    wanted, count = list(map(place.prop, step.task.hypotheses)), len(place.hypotheses)
    known = [scope.restated(moved(f), p) for f, p in zip(place.hypotheses, wanted, strict=False)]
    ends = [same, *facts_of(*scope.box[variable.name])]
    known += [scope.follows(prop, ends, [value]) for prop in wanted[count:]]
    found = proved(replace(place, hypotheses=()).assuming(*known), step)
    there = scope.restated(found, goal.substituted({variable.name: value}))
    return scope.rewritten(there, goal, variable.name, same)


def _change(
    place: Place,
    name: str,
    formula: Node,
    order: Fact,
    rises: bool,
    prepare: _Between,
    slope: _Between,
) -> Fact:
    """How the formula compares at the two sides of `order`, by the mean value theorem.

    `prepare` sets up a point on the way. `slope` gives the sign of the slope at one inside, turned
    so as to be positive; with none, the derivative's own sign is sought.
    """
    (low, high), is_strict = order.prop.formulas, order.prop.relation == "<"

    def on_the_way(relation: str) -> tuple[Place, Name, list[Fact], Fact]:
        inner, variable = place.with_variable(name)
        ends = compared(low, relation, variable), compared(variable, relation, high)
        between = list(map(inner.scope.assume, ends))
        prepare(inner, variable, between)
        return inner, variable, between, plain(inner.scope, inner.formula(formula))

    closed, t, _, same = on_the_way("<=")
    smooth = right_of(same)
    proof = f"conj {same} {continuity(closed.scope, smooth, t)}"
    continuous = closed.scope.closed(closed.scope.by(Prop("True"), proof))
    inside, s, between, _ = on_the_way("<")
    known = slope(inside, s, between)
    found, proof = derivative(inside.scope, tree.substitute(smooth, {t.name: s}), s)
    sign = (">" if rises else "<") + "=" * (not is_strict)
    if known:
        turned = found if rises else neg(found)
        known = inside.scope.carried(known, equation(inside.scope, turned, right_of(known)))
    known = known or inside.scope.show(found, sign)
    fact = inside.scope.follows(signed(found, sign), [known], [found])
    slopes = inside.scope.closed(inside.scope.by(Prop("True"), f"conj {proof} {fact}"))
    functions = map(_function, (t, t, s), map(text, (left_of(same), smooth, found)))
    lemma = ("rises" if rises else "falls") + "_strictly" * is_strict
    values = tuple(tree.substitute(left_of(same), {t.name: end}) for end in (low, high))
    prop = Prop(order.prop.relation, values if rises else values[::-1])
    return place.scope.by(prop, f"{lemma} {' '.join(functions)} {order} {continuous} {slopes}")


def _kept(place: Place, step: Step, name: str, index: int, t: Name, order: Fact) -> Fact:
    """A hypothesis that grows truer from the variable back to t, which `order` compares with it."""
    goal, x = step.task.hypotheses[index], place.names[name]
    closed, inside = (below.task.box[name] for below in step.below[-4:-2])

    def prepare(inner: Place, s: Name, between: list[Fact]) -> None:
        ends = facts_of(*inner.scope.box[t.name], *inner.scope.box[x.name])
        is_inside = between[0].prop.relation == "<"
        inner.confine(s, inside if is_inside else closed, [*between, *ends])

    rises = left_of(order) == x
    change = _change(place, name, goal.formula, order, rises, prepare, lambda *_: None)
    prop = signed(right_of(change), goal.sign)
    return place.scope.follows(prop, [change, place.hypotheses[index]], change.prop.formulas)


@rule("rises", "falls")
def _monotone(
    place: Place,
    step: Step,
    direction: str,
    form: str,
    name: str,
    strictly: str,
    keeping: str,
    text: str,
) -> Fact:
    *before, defined, has_slope, slope, first = step.below
    scope, x, start = place.scope, place.names[name], read(place, step, text)
    rises = direction == "rises"
    for below in before[:1]:
        define(place, below)
    limits = [*(proved(place, below) for below in before[1:]), *facts_of(*scope.box[x.name])]
    ends = (start, x) if rises else (x, start)
    order = scope.follows(Prop("<" if strictly else "<=", ends), limits, [start])
    kept = [int(index) for index in keeping.split()[1:]]
    hypotheses: dict[Name, tuple[Fact, ...]] = {}

    def with_way(inner: Place, t: Name, below: Step, premises: list[Fact]) -> Place:
        wanted = below.task.hypotheses[len(hypotheses[t]) :]
        way = [inner.scope.follows(inner.prop(goal), premises, [start]) for goal in wanted]
        return replace(inner, hypotheses=hypotheses[t]).assuming(*way)

    def prepare(inner: Place, t: Name, between: list[Fact]) -> None:
        inner.confine(t, defined.task.box[name], [*between, *limits], [start])
        here = replace(inner, names=place.names)
        back = ordered(t, "<=", x, not rises)
        moved = [
            _kept(here, step, name, index, t, inner.scope.follows(back, between + limits, [start]))
            for index in kept
        ]
        hypotheses[t] = (*_free_of(place, step, name).hypotheses, *map(inner.scope.take, moved))
        define(with_way(inner, t, defined, between), defined)

    def has_sign(inner: Place, t: Name, between: list[Fact]) -> Fact:
        inner.confine(t, slope.task.box[name], [*between, *limits], [start])
        there = with_way(inner, t, slope, between)
        define(there, has_slope)
        return proved(there, slope)

    goal = step.task.forms[int(form)]
    change = _change(place, name, goal.formula, order, rises, prepare, has_sign)
    inner, t = place.with_variable(name)
    same = inner.scope.assume(compared(t, "==", start))
    prepare(inner, t, [same])
    there = replace(inner, hypotheses=hypotheses[t])
    wanted = signed(inner.formula(goal.formula), first.task.forms[0].sign)
    if before:
        found = _without(there, first, same, wanted)
    else:
        there.confine(t, first.task.box[name], [same])
        found = proved(there, first)
    premises = [change, _at_value(place, inner, t, start, wanted, found)]
    prop = signed(*form_of(place, step, form))
    return place.lifted(form, scope.follows(prop, premises, change.prop.formulas))


def _at_value(place: Place, inner: Place, t: Name, value: Node, prop: Prop, found: Fact) -> Fact:
    """The inner place has assumed that t is that value, and found `prop`."""
    proof = f"for_value {_function(t, prop)} {term(value)} {inner.scope.closed(found)}"
    return place.scope.by(prop.substituted({t.name: value}), proof)


@rule("induct")
def _induct(place: Place, step: Step, form: str, name: str) -> Fact:
    defined, base, following = step.below
    x, side, goal = place.names[name], step.task.box[name], step.task.forms[int(form)]
    free = _free_of(place, step, name)
    low, limits = Number(Fraction(side.low)), facts_of(*place.scope.box[x.name])

    def at(
        outer: Place, value: Node, premises: list[Fact], goal_there: Callable[[Place], Fact]
    ) -> Fact:
        inner, t = outer.with_variable(name)
        same, whole = inner.scope.assume(compared(t, "==", value)), Prop("whole", (t,))
        known = inner.scope.establish(whole.substituted({t.name: value}))
        inner.scope.take(inner.scope.rewritten(known, whole, t.name, same))
        inner.confine(t, side, [same, *premises])
        define(inner, defined)
        if value == low:
            inner.confine(t, Span.at(low.value), [same])
        found = goal_there(inner)
        return _at_value(outer, inner, t, value, found.prop, found)

    def is_defined(inner: Place) -> Fact:
        needed, known = conditions(inner.formula(goal.formula)), inner.scope.known
        return inner.scope.together([known[prop] for prop in needed if prop in known])

    start = at(free, low, [], lambda inner: proved(inner, base))
    inner, n = free.with_variable(name)
    scope, after = inner.scope, add(n, tree.ONE)
    scope.take(scope.assume(Prop("whole", (n,))))
    ends = [scope.assume(compared(low, "<=", n)), scope.assume(compared(after, "<=", x)), *limits]
    so_far = scope.assume(inner.prop(goal))
    inner.confine(n, following.task.box[name], ends)
    for value in (n, after):
        scope.take(at(inner, value, ends, is_defined))
    found = proved(inner.assuming(so_far), following)
    block = scope.closed(scope.restated(found, so_far.prop.substituted({n.name: after})))
    whole = place.scope.establish(Prop("whole", (x,)))
    order = place.scope.follows(bound(x, 0, low.value, False), limits)
    proof = f"whole_induction {_function(n, so_far.prop)} {integer(low.value)} {whole} {order}"
    return place.lifted(form, place.scope.by(place.prop(goal), f"{proof} {start} {block}"))
