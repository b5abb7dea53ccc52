"""Expectations and divergences: each is a sealed binder around _of(its arguments).

Its value is that of an ordinary formula, wherever its distributions are valid: a closed form, or
integrals and sums. An infinite divergence is undefined.
"""

from functools import lru_cache

from verifybound.core.functions import laws, moments
from verifybound.core.functions.cases import RangeOf, piecewise
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.laws import OUTCOME
from verifybound.core.functions.records import NoDerivativeError, UndefinedError
from verifybound.core.functions.series import Expansion
from verifybound.core.functions.templates import instance
from verifybound.core.language import tree
from verifybound.core.language.comparison import Comparison
from verifybound.core.language.tree import Binder, Call, Node, Number
from verifybound.core.rigor.balls import arb_series, fraction
from verifybound.core.rigor.interval import NONNEGATIVE, ONE, OPEN_UNIT, POSITIVE, UNIT, Interval

# In the order or epsilon a, and the parameters (m, s) of P and (n, t) of Q.
_SPREAD = "(a*t^2 + (1 - a)*s^2)"
_CLOSED_FORMS = {
    ("kl", "normal"): "log(t/s) + (s^2 + (m - n)^2)/(2*t^2) - 1/2",
    ("renyi", "normal"): f"a*(m - n)^2/(2*{_SPREAD}) + log(t/s) - log({_SPREAD}/t^2)/(2*(a - 1))",
    ("kl", "laplace"): "log(t/s) + (s*exp(-abs(m - n)/s) + abs(m - n))/t - 1",
    ("kl", "poisson"): "m*log(m/n) - m + n",
    ("renyi", "poisson"): "(m^a*n^(1 - a) - a*m - (1 - a)*n)/(a - 1)",
    ("kl", "bernoulli"): "kl_bernoulli(m, n)",
}
_OF_ONE_SCALE = {
    ("kl", "normal"): "(m - n)^2/(2*s^2)",
    ("renyi", "normal"): "a*(m - n)^2/(2*s^2)",
}
_OF_ONE_SCALE_APART = {
    ("renyi", "laplace"): "renyi_laplace(a, s/abs(m - n))",
    ("hockey_stick", "normal"): "gaussian_delta(a, s/abs(m - n))",
    ("hockey_stick", "laplace"): "max(0, -expm1(a), -expm1((a - abs(m - n)/s)/2))",
}
_TERMS = {"renyi": "p^a*q^(1 - a)", "kl": "p*log(p/q)", "hockey_stick": "max(0, p - exp(a)*q)"}


def arguments(node: Binder) -> tuple[Node, ...]:
    assert isinstance(node.body, Call)
    return node.body.arguments


def kind_of(node: Binder, range_of: RangeOf | None) -> tuple[str, Node]:
    """Which of renyi, kl and hockey_stick it is, with the order or epsilon."""
    if node.function == "expect":
        return node.function, tree.ZERO
    if node.function in ("kl", "total_variation"):
        return "kl" if node.function == "kl" else "hockey_stick", tree.ZERO
    first = arguments(node)[0]
    is_one = first == tree.ONE or (range_of and range_of(first).integer == 1)
    return "kl" if node.function == "renyi" and is_one else node.function, first


def closed_form(node: Binder, range_of: RangeOf | None = None) -> Node | None:
    if node.function == "expect":
        formula, law = arguments(node)
        return moments.mean(formula, node.variable, law)
    (kind, a), (*_, first, second) = kind_of(node, range_of), arguments(node)
    if first == second:
        return instance("max(0, -expm1(a))", {"a": a}) if kind == "hockey_stick" else tree.ZERO
    if not (isinstance(first, Call) and isinstance(second, Call)):
        return None
    if first.function != second.function or first.function == "mixture":
        return None
    values = dict(zip("ms", first.arguments, strict=False))
    values |= dict(zip("nt", second.arguments, strict=False), a=a)
    key, forms = (kind, first.function), _CLOSED_FORMS
    if kind == "renyi" and range_of and not (range_of(a) - ONE).is_nonzero:
        # They divide by order − 1, where the divergence is defined.
        forms = {}
    if values.get("s") == values.get("t"):
        is_apart = range_of and range_of(tree.subtract(values["m"], values["n"])).is_nonzero
        forms = forms | _OF_ONE_SCALE | (_OF_ONE_SCALE_APART if is_apart else {})
    if key == ("renyi", "bernoulli") and range_of and range_of(values["n"]).is_within(OPEN_UNIT):
        return instance("renyi_bernoulli(a, m, n)", values)
    return instance(forms[key], values) if key in forms else None


def by_definition(node: Binder, range_of: RangeOf | None = None) -> Node:
    """As integrals and sums."""
    if node.function == "expect":
        return _expectation(node)
    kind, a = kind_of(node, range_of)
    total = total_of(_TERMS[kind], a, *arguments(node)[-2:])
    return instance("log(total)/(a - 1)", {"total": total, "a": a}) if kind == "renyi" else total


def _expectation(node: Binder) -> Node:
    formula, law = arguments(node)
    at_outcome, terms = tree.substitute(formula, {node.variable: OUTCOME}), []
    for part in laws.parts(law):
        within = part.low, part.high
        term = tree.multiply(at_outcome, laws.density([part], within))
        terms.append(laws.total(term, within, part))
    return tree.add(*terms)


@lru_cache(maxsize=2**8)
def total_of(template: str, a: Node, first: Node, second: Node) -> Node:
    """Of a term in the densities p and q, where the first has mass. Atoms count apart."""
    totals, everything = [], laws.parts(first)
    for is_discrete in dict.fromkeys(part.is_discrete for part in everything):
        mine = [part for part in everything if part.is_discrete == is_discrete]
        other = [part for part in laws.parts(second) if part.is_discrete == is_discrete]
        within = laws.support(mine)
        # Each term is homogeneous in the two densities. Their ratios are easier to enclose.
        common = (other or mine)[0].exponent
        p, q = (laws.density(some, within, common) for some in (mine, other))
        term = instance(template, {"p": p, "q": q, "a": a})
        is_positive = all(x.is_positive and (x.low, x.high) == within for x in everything)
        if template != _TERMS["hockey_stick"] and not (is_positive and mine == everything):
            term = piecewise(term, [Comparison(p, ">", tree.ZERO, "")], tree.ZERO)
        scale = tree.ONE if common == tree.ZERO else tree.call("exp", common)
        totals.append(laws.total(tree.multiply(scale, term), within, mine[0]))
    return tree.add(*totals)


def plain(node: Binder, range_of: RangeOf) -> Node | None:
    """For the algebra: a closed form, or else a definition that it may be able to write out."""
    if found := closed_form(node, range_of):
        return found
    kind, a = kind_of(node, range_of)
    if kind == "renyi" and not (range_of(a) - ONE).is_nonzero:
        return None
    parts = laws.parts(arguments(node)[-1 if node.function == "expect" else -2])
    is_bounded = not any(map(tree.is_infinite, laws.support(parts)))
    is_simple = node.function == "expect" or all(part.is_discrete for part in parts)
    return by_definition(node, range_of) if is_bounded and is_simple else None


def lowered(node: Binder, range_of: RangeOf | None = None) -> Node:
    return closed_form(node, range_of) or by_definition(node, range_of)


def enclose(node: Binder, evaluator: Evaluator) -> Interval:
    for argument in arguments(node):
        if laws.is_law(argument):
            laws.require_valid(argument, evaluator)
        elif node.function != "expect":
            evaluator.value(argument)
    if node.function == "expect":
        # A closed form may leave out a part of the formula, which must be defined all the same.
        if closed_form(node):
            evaluator.value(tree.substitute(arguments(node)[0], {node.variable: tree.ZERO}))
        return _value(node, evaluator)
    if node.function == "renyi":
        order = evaluator.value(arguments(node)[0])
        if order.is_nonpositive:
            raise UndefinedError(node, "the order must be above 0", bad_input=True)
        evaluator.require(node, order.is_positive)
        is_direct = order.exact is not None or not evaluator.is_wide(arguments(node)[0])
        if not is_direct and not closed_form(node, evaluator.value):
            return _between_orders(node, order.narrowed(POSITIVE), evaluator)
    is_unbounded = node.function in ("renyi", "kl")
    return _value(node, evaluator).narrowed(NONNEGATIVE if is_unbounded else UNIT)


def _value(node: Binder, evaluator: Evaluator) -> Interval:
    try:
        return evaluator.value(lowered(node, evaluator.value))
    except UndefinedError as error:
        if error.bad_input:
            raise
        cause = error.cause if node.function == "expect" else "it is infinite"
        raise UndefinedError(node, cause) from error


def _between_orders(node: Binder, order: Interval, evaluator: Evaluator) -> Interval:
    """It never falls as the order rises, so if it is finite at one order, it is so below."""
    low, high = (
        end and node.over(tree.call("_of", Number(fraction(end)), *arguments(node)[1:]))
        for end in order.rational_ends()
    )
    found = evaluator.value(low) + NONNEGATIVE if low else NONNEGATIVE
    most = evaluator.if_total(high) if high else None
    evaluator.require(node, most is not None)
    return Interval(found.low, (most or found).high)


def series(node: Binder, expansion: Expansion) -> arb_series:
    if not expansion.evaluator.attempt(node)[1]:
        raise NoDerivativeError("the formula may be undefined here")
    return expansion.series(lowered(node, expansion.range_nearby), expansion.length)
