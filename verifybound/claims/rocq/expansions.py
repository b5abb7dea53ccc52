"""Equations that write a function in plainer ones, as far as what is known allows."""

from fractions import Fraction

from verifybound.claims.rocq.functions import unfolded
from verifybound.claims.rocq.scope import Scope, integer, right_of
from verifybound.claims.rocq.script import Fact
from verifybound.claims.rocq.terms import (
    LARGEST_EXPONENT,
    add,
    body_text,
    compared,
    constant,
    inv,
    minus,
    mul,
    neg,
    raised,
    term,
)
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder, Call, Node, Number

_MOST_TERMS = 300
_TWO = tree.number(2)


def expansion(scope: Scope, node: Node) -> Fact | None:
    """One step, at the top of the formula."""
    match node:
        case Call("power", (base, exponent)):
            return _power(scope, node, base, exponent)
        case Call("min" | "max" as function, (x, y)):
            gap = tree.call("abs", minus(x, y))
            total = add(x, y, gap if function == "max" else neg(gap))
            proof = f"{function}_by_abs {term(x)} {term(y)}"
            return scope.same(node, tree.divide(total, _TWO), proof)
        case Call("floor", (inner,)):
            whole = scope.whole(inner)
            return scope.same(node, inner, f"floor_whole {whole}") if whole else scope.exact(node)
        case Call("binomial", (top, chosen)):
            return _binomial(scope, node, top, chosen)
        case Binder("sum"):
            return _sum(scope, node)
    other = unfolded(node)
    return None if other is None else scope.same(node, other)


def plain(scope: Scope, node: Node) -> Fact:
    """Every step, all through the formula."""
    if step := expansion(scope, node):
        return scope.chained(step, plain(scope, right_of(step)))
    return scope.inside(node, lambda part: plain(scope, part))


def _exactly(scope: Scope, node: Node) -> tuple[Fraction, Fact] | None:
    fact = scope.exact(node)
    return None if fact is None or (value := constant(right_of(fact))) is None else (value, fact)


def _whole_value(scope: Scope, node: Node) -> tuple[int, Fact] | None:
    found = _exactly(scope, node)
    return (int(found[0]), found[1]) if found and found[0].denominator == 1 else None


def _power(scope: Scope, node: Node, base: Node, exponent: Node) -> Fact | None:
    found = _exactly(scope, exponent)
    if found and abs(found[0]) <= LARGEST_EXPONENT:
        value, fact = found
        if value.denominator == 1:
            proof = f"power_whole {term(base)} {integer(value)} {fact}"
            return scope.same(node, raised(base, int(value)), proof)
        if value.denominator == 2 and value > 0 and (sign := scope.find(base, ">=", True)):
            root = raised(tree.call("sqrt", base), value.numerator)
            return scope.same(node, root, f"power_halves {value.numerator} {sign} {fact}")
    if (sign := scope.find(base, ">", by_algebra=True)) is None:
        return _by_its_root(scope, node, base, exponent)
    other = tree.call("exp", mul(exponent, tree.call("log", base)))
    return scope.same(node, other, f"power_positive {term(exponent)} {sign}")


def _by_its_root(scope: Scope, node: Node, base: Node, exponent: Node) -> Fact | None:
    """x^(m/n) is the mth power of x^(1/n), even where x may be 0."""
    value, sign = constant(exponent), scope.find(base, ">=")
    if sign is None or value is None or not 0 < value.numerator <= LARGEST_EXPONENT:
        return None
    root = Number(Fraction(1, value.denominator))
    if root == exponent:
        return None
    times = scope.follows(compared(exponent, "==", mul(tree.number(value.numerator), root)))
    proof = f"power_times {value.numerator} {sign} {scope.show(root, '>')} {times}"
    return scope.same(node, raised(tree.call("power", base, root), value.numerator), proof)


def _binomial(scope: Scope, node: Node, top: Node, chosen: Node) -> Fact | None:
    found = _whole_value(scope, chosen)
    if found is None or not 0 <= found[0] <= _MOST_TERMS:
        return None
    factors: list[Node] = [tree.ONE]
    for index in range(found[0]):
        factors += [minus(top, tree.number(index)), inv(tree.number(index + 1))]
    product = Call("mul", tuple(factors)) if found[0] else tree.ONE
    written = scope.same(node, product, f"binomial_at {term(top)} {found[0]} {found[1]}")
    if (value := constant(product)) is None or not found[0]:
        return written
    evaluated = scope.follows(compared(product, "==", Number(value)), tactic="identity")
    return scope.chained(written, evaluated)


def _sum(scope: Scope, node: Binder) -> Fact | None:
    first, last = (_whole_value(scope, end) for end in node.arguments)
    if first is None or last is None or last[0] - first[0] >= _MOST_TERMS:
        return None
    terms = [node.at(tree.number(index)) for index in range(first[0], last[0] + 1)]
    ends = f"{integer(first[0])} {integer(last[0])} {first[1]} {last[1]}"
    total = add(tree.ZERO, *terms) if terms else tree.ZERO
    return scope.same(node, total, f"sum_at {body_text(node)} {ends}")
