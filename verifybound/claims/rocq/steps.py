"""Each rule of a certificate as a step in Rocq. A rule's function gives the fact of its task."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction

from verifybound.claims.rocq.algebra import equation
from verifybound.claims.rocq.cited import cited
from verifybound.claims.rocq.coefficients import by_coefficients
from verifybound.claims.rocq.functions import conditions
from verifybound.claims.rocq.numerics import Enclosed
from verifybound.claims.rocq.place import Place, Step
from verifybound.claims.rocq.ranges import RISING, rising_lemma, within_domain
from verifybound.claims.rocq.scope import NoProofError, bound, right_of
from verifybound.claims.rocq.script import Fact
from verifybound.claims.rocq.signs import Reasoner
from verifybound.claims.rocq.terms import (
    ARITHMETIC,
    ExportError,
    Prop,
    add,
    all_of,
    body_text,
    compared,
    minus,
    mul,
    sign_in,
    signed,
    term,
)
from verifybound.core.checker.goals import DEFINED
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder, Call, Node
from verifybound.runtime.errors import quoted

Rule = Callable[..., Fact]
RULES: dict[str, Rule] = {}

OPPOSITES = {">": "<=", ">=": "<", "<": ">=", "<=": ">", "==": "!=", "!=": "=="}
_FALSE = Prop("False")
_PLAIN = {*ARITHMETIC, "exp", "log", "sqrt", "abs", "atan"}


def rule(*names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, function))
        return function

    return register


def go_on(place: Place, step: Step) -> Fact:
    """The place's target, which is the first form of the step's task."""
    while step.rule == "precision":
        (step,) = step.below
    if step.rule not in RULES:
        raise ExportError(f"the rule {step.rule} cannot be exported to Rocq yet")
    try:
        return RULES[step.rule](place, step, *step.parts)
    except NoProofError as error:
        raise ExportError(
            f"this use of the rule {step.rule} cannot be exported to Rocq yet: "
            f"it needs {quoted(error, 120)}"
        ) from error


def proved(place: Place, step: Step) -> Fact:
    """A task with a goal of its own."""
    return go_on(place.aimed_at(step), step)


def define(place: Place, step: Step) -> None:
    """Take what a task shows to be defined. A condition that is never used may be left unproved."""
    if step.rule not in ("interval", "needs"):
        place.scope.take(proved(place, step))
        return
    for below in step.below:
        if below.task.forms[0].sign == DEFINED:
            define(place, below)
        else:
            place.scope.take(proved(place, below))
    for condition in place.prop(step.task.forms[0]).parts:
        with suppress(NoProofError):
            place.scope.take(place.scope.establish(condition))


def form_of(place: Place, step: Step, form: str) -> tuple[Node, str]:
    goal = step.task.forms[int(form)]
    return place.formula(goal.formula), goal.sign


def read(place: Place, step: Step, text: str) -> Node:
    return place.formula(step.task.read(text))


def _shown(scope: Reasoner, node: Node, sign: str, bits: int) -> Fact:
    """The checker encloses some functions more tightly than their definitions do: then bisect."""
    if found := scope.find(node, sign, by_algebra=True):
        return found
    if sign not in (">", ">=") or tree.functions_in(node) <= _PLAIN:
        raise NoProofError(str(signed(node, sign)))
    scope.note(Enclosed(scope, node, bits, with_models=True).by_taylor_models(None, 0))
    return scope.show(node, sign)


@rule("interval")
def _interval(place: Place, step: Step, form: str) -> Fact:
    if step.task.forms[0].sign == DEFINED:
        return place.scope.establish(place.target)
    return place.lifted(form, _shown(place.scope, *form_of(place, step, form), step.task.bits))


@rule("needs")
def _needs(place: Place, step: Step, listed: str) -> Fact:
    define(place, step)
    return place.scope.establish(place.target)


@rule("taylor", "mean-value")
def _taylor(place: Place, step: Step, form: str, name: str = "", order: str = "0") -> Fact:
    node, sign = form_of(place, step, form)
    if not (fact := place.scope.find(node, sign)):
        enclosed = Enclosed(place.scope, node, step.task.bits, with_models=True)
        place.scope.note(enclosed.by_taylor_models(place.names.get(name), int(order)))
    return place.lifted(form, fact or place.scope.show(node, sign))


@rule("coefficients")
def _coefficients(place: Place, step: Step, form: str) -> Fact:
    node, sign = form_of(place, step, form)
    return place.lifted(form, by_coefficients(place.scope, node, sign, step.task.bits))


def _absurd(place: Place, one: Fact, other: Fact, node: Node) -> Fact:
    false = place.scope.follows(_FALSE, [one, other], [node])
    return place.scope.by(place.target, f"False_ind _ {false}")


@rule("excluded")
def _excluded(place: Place, step: Step, index: str) -> Fact:
    scope, goal = place.scope, step.task.hypotheses[int(index)]
    node = place.formula(goal.formula)
    needed = (scope.known.get(condition) for condition in conditions(node))
    claims = [(found, fact) for fact in needed if fact and (found := sign_in(fact.prop))]
    claims.append(((node, goal.sign), place.hypotheses[int(index)]))
    for by_algebra in (False, True):
        for (formula, sign), fact in reversed(claims):
            if opposite := scope.against(formula, OPPOSITES[sign], by_algebra):
                return _absurd(place, fact, opposite, formula)
    raise NoProofError(str(signed(node, OPPOSITES[goal.sign])))


@rule("refute")
def _refute(place: Place, step: Step, index: str) -> Fact:
    others = place.keeping(i for i in range(len(place.hypotheses)) if i != int(index))
    node = place.formula(step.task.hypotheses[int(index)].formula)
    return _absurd(place, place.hypotheses[int(index)], proved(others, step.below[0]), node)


@rule("split")
def _split(place: Place, step: Step, name: str, relation: str, text: str) -> Fact:
    variable, scope = place.names[name], place.scope
    left, right = (below.task.box[name] for below in step.below)
    ends = Fraction(left.high), Fraction(right.low)
    cases = bound(variable, 1, ends[0], left.high_open), bound(variable, 0, ends[1], right.low_open)
    either = Prop("or", parts=cases)
    choice = scope.whole_split(variable, ends[0]) if left.integer else scope.follows(either)
    blocks = []
    for side, case, end, below in zip((1, 0), cases, ends, step.below, strict=True):
        inner = place.inner()
        inner.scope.narrow(variable, side, end, inner.scope.assume(case))
        blocks.append(inner.scope.closed(go_on(inner, below)))
    return scope.by(place.target, f"either {choice} {blocks[0]} {blocks[1]}")


@rule("cases")
def _cases(place: Place, step: Step, text: str) -> Fact:
    defined, *branches = step.below
    define(place, defined)
    cases = tuple(place.prop(below.task.hypotheses[-1]) for below in branches)
    node = place.formula(branches[0].task.hypotheses[-1].formula)
    choice, blocks = place.scope.follows(Prop("or", parts=cases), (), [node]), []
    for case, below in zip(cases, branches, strict=True):
        inner = place.inner()
        blocks.append(inner.scope.closed(go_on(inner.assuming(inner.scope.assume(case)), below)))
    return place.scope.by(place.target, f"either {choice} {blocks[0]} {blocks[1]}")


@rule("have")
def _have(place: Place, step: Step, text: str) -> Fact:
    defined, fact, rest = step.below
    define(place, defined)
    return go_on(place.assuming(proved(place, fact)), rest)


@rule("keep")
def _keep(place: Place, step: Step, form: str, listed: str) -> Fact:
    return place.lifted(form, proved(place.keeping(map(int, listed.split())), step.below[0]))


@rule("signs")
def _signs(place: Place, step: Step, form: str, side: str) -> Fact:
    node, sign = form_of(place, step, form)
    facts = [proved(place, below) for below in step.below]
    return place.lifted(form, place.scope.follows(signed(node, sign), facts, [node]))


def _in_form(
    place: Place,
    step: Step,
    form: str,
    written: Node,
    premises: list[Fact],
    hidden: list[Node],
    start: Fact | None = None,
) -> Fact:
    """The form equals `written`, whose sign follows from the premises and the new form."""
    node, sign = form_of(place, step, form)
    start = start or place.scope.same(node, node)
    same = place.scope.chained(start, equation(place.scope, right_of(start), written))

    def lift(scope: Reasoner, fact: Fact) -> Fact:
        found = scope.follows(signed(written, sign), [*premises, fact], hidden, "nra")
        return scope.carried(found, same)

    return go_on(place.with_form(form, lift), step.below[-1])


@rule("equal")
def _equal(place: Place, step: Step, form: str, ratios: str, text: str) -> Fact:
    define(place, step.below[0])
    new, scope = read(place, step, text), place.scope

    def with_ratios(node: Node) -> Fact:
        same = scope.inside(node, with_ratios)
        if not isinstance(call := right_of(same), Call) or call.function not in ratios.split(","):
            return same
        if call.function not in ("expm1", "log1p"):
            raise ExportError(f"the ratio of {call.function} cannot be exported to Rocq yet")
        (x,) = call.arguments
        product = mul(x, tree.call(f"_{call.function}_ratio", x))
        if call.function == "expm1":
            return scope.then(same, product, f"expm1_by_ratio {term(x)}")
        return scope.then(same, product, f"log1p_by_ratio {scope.show(add(tree.ONE, x), '>')}")

    start = with_ratios(form_of(place, step, form)[0]) if ratios else None
    return _in_form(place, step, form, new, [], [new], start)


@rule("times")
def _times(place: Place, step: Step, form: str, factor_text: str, text: str) -> Fact:
    defined, *sides, _ = step.below
    define(place, defined)
    factor, new = read(place, step, factor_text), read(place, step, text)
    signs = [place.scope.learn(proved(place, side)) for side in sides]
    return _in_form(place, step, form, mul(factor, new), signs, [factor, new])


@rule("square")
def _square(place: Place, step: Step, form: str, first_text: str, second_text: str) -> Fact:
    define(place, step.below[0])
    first, second = read(place, step, first_text), read(place, step, second_text)
    sign = proved(place, step.below[1])
    return _in_form(place, step, form, minus(first, second), [sign], [first, second])


@rule("given")
def _given(
    place: Place, step: Step, form: str, index: str, strictly: str, multiple_text: str, text: str
) -> Fact:
    defined, *sides, _ = step.below
    define(place, defined)
    multiple, new = read(place, step, multiple_text), read(place, step, text)
    known = place.formula(step.task.hypotheses[int(index)].formula)
    premises = [place.hypotheses[int(index)], *(proved(place, side) for side in sides)]
    written = add(mul(multiple, known), new)
    return _in_form(place, step, form, written, premises, [multiple, known, new])


@rule("through")
def _through(place: Place, step: Step, form: str, function: str, *texts: str) -> Fact:
    if function not in RISING:
        raise ExportError(f"the rule through cannot be exported to Rocq yet for {function}")
    define(place, step.below[0])
    first, second = (read(place, step, text) for text in texts)
    a, b = tree.call(function, first), tree.call(function, second)
    domain = RISING[function]
    for side in (first, second) if domain else ():
        place.scope.show(side, domain)
    starts = " ".join(str(within_domain(place.scope, side, domain)) for side in (first, second))
    orders = [(first, "<", second, a, b), (first, "==", second, a, b), (second, "<", first, b, a)]
    cases = tuple(all_of(compared(x, r, y), compared(fx, r, fy)) for x, r, y, fx, fy in orders)
    proof = f"rising_order {term(first)} {term(second)} {rising_lemma(a)} {starts}"
    order = place.scope.by(Prop("or", parts=cases), proof)
    return _in_form(place, step, form, minus(first, second), [order], [first, second, a, b])


@rule("fact")
def _fact(place: Place, step: Step, name: str, text: str) -> Fact:
    defined, *sides, rest = step.below
    define(place, defined)
    for side in sides:
        place.scope.take(proved(place, side))
    node = read(place, step, text)
    assert isinstance(node, Call)
    return _with_new_hypothesis(place, cited(place.scope, node, name), rest)


def _with_new_hypothesis(place: Place, fact: Fact, rest: Step) -> Fact:
    wanted = place.prop(rest.task.hypotheses[-1])
    return go_on(place.assuming(place.scope.restated(fact, wanted)), rest)


@rule("last-term")
def _last_term(place: Place, step: Step, text: str) -> Fact:
    defined, side, rest = step.below
    define(place, defined)
    node, scope = read(place, step, text), place.scope
    assert isinstance(node, Binder)
    first, last = node.arguments
    order = scope.follows(compared(first, "<=", last), [proved(place, side)], [first, last])
    wholes = " ".join(str(scope.establish(Prop("whole", (end,)))) for end in node.arguments)
    total = add(node.over(node.body, first, minus(last, tree.ONE)), node.at(last))
    same = scope.same(node, total, f"sum_last {body_text(node)} {wholes} {order}")
    gap = scope.follows(signed(minus(node, total), "=="), [same], [node, total])
    return _with_new_hypothesis(place, gap, rest)
