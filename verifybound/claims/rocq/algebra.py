"""Identities between formulas, proved by writing both over the same few atoms and calling `field`.

Logarithms and roots of products are split, and exponentials are written over a basis of their
exponents. Each rewriting is an equation with its own proof.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from fractions import Fraction

from verifybound.claims.rocq.expansions import expansion
from verifybound.claims.rocq.quotients import Powers, Quotient, Quotients
from verifybound.claims.rocq.ranges import exact_value
from verifybound.claims.rocq.scope import FLIPPED, NoProofError, Scope, head, integer, right_of
from verifybound.claims.rocq.script import Fact
from verifybound.claims.rocq.terms import (
    ARITHMETIC,
    add,
    compared,
    constant,
    inv,
    is_call,
    minus,
    mul,
    natural,
    neg,
    raised,
    sign_in,
    signed,
    term,
    translated,
    with_arguments,
)
from verifybound.core.language import tree
from verifybound.core.language.parser import parse_formula
from verifybound.core.language.tree import Binder, Call, Name, Node, Number
from verifybound.core.rigor.factoring import small_factors

_MOST_RESTARTS = 24
_LARGEST_FACT = 600

# A function at −x, from its value at x; and the lemma that says so.
_REFLECTIONS: dict[str, tuple[Callable[[Node], Node], str]] = {
    "sin": (neg, "sin_neg"),
    "cos": (lambda y: y, "cos_neg"),
    "atan": (neg, "atan_opp"),
    "Phi": (lambda y: minus(tree.ONE, y), "Phi_neg"),
}


# The argument and the value, as the lemma has them.
_SPECIAL_ANGLES = {
    "sin": (
        ("pi/6", "1/2", "sin_PI6"),
        ("pi/4", "1/sqrt(2)", "sin_PI4"),
        ("pi/3", "sqrt(3)/2", "sin_PI3"),
        ("pi/2", "1", "sin_PI2"),
        ("pi", "0", "sin_PI"),
        ("2*pi", "0", "sin_2PI"),
    ),
    "cos": (
        ("pi/6", "sqrt(3)/2", "cos_PI6"),
        ("pi/4", "1/sqrt(2)", "cos_PI4"),
        ("pi/3", "1/2", "cos_PI3"),
        ("pi/2", "0", "cos_PI2"),
        ("pi", "-1", "cos_PI"),
        ("2*pi", "1", "cos_2PI"),
    ),
    "atan": (("1", "pi/4", "atan_1"),),
}


class Depth(IntEnum):
    """How much is taken apart. The less, the shorter the proof."""

    POLYNOMIALS = 0
    QUOTIENTS = 1
    FUNCTIONS = 2


class _FinerRootError(Exception):
    """An exponential that is already an atom turns out to be a power of another."""


def equation(scope: Scope, first: Node, second: Node) -> Fact:
    """Raises NoProofError."""
    if first == second:
        return scope.same(first, second)
    for depth in (*Depth, Depth.FUNCTIONS, None):
        if depth is None:
            study(scope, first.names | second.names)
        with suppress(NoProofError):
            algebra = Algebra(scope, Depth.FUNCTIONS if depth is None else depth)
            (one, left), (other, right) = algebra.normal_forms(first, second)
            if algebra.ring.is_equal(one, other):
                middle = algebra.identity(right_of(left), right_of(right))
                return scope.chained(left, middle, scope.turned(right))
    raise NoProofError(str(compared(first, "==", second)))


def study(scope: Scope, names: frozenset[str]) -> None:
    """Learn the signs of factors from the certificate's facts about these variables."""
    signs = [(found, fact) for prop, fact in scope.given.items() if (found := sign_in(prop))]
    about = [(node, fact) for (node, sign), fact in signs if sign != "==" and node.names & names]
    fresh = [(node, fact) for node, fact in about if fact.prop not in scope.studied]
    scope.studied.update(fact.prop for _, fact in fresh)
    for node, fact in sorted(fresh, key=lambda each: each[0].size):
        if node.size < _LARGEST_FACT and fact.prop.formulas[0] == tree.ZERO:
            with suppress(NoProofError):
                algebra = Algebra(scope, Depth.FUNCTIONS)
                algebra.normal_forms(node)
                algebra.sizes(node, fact)


def factored(scope: Scope, node: Node) -> Fact:
    """That the formula is a product of powers of irreducible polynomials in atoms."""
    algebra = Algebra(scope, Depth.FUNCTIONS)
    algebra.normal_forms(node)
    return algebra.factored(node)


class Algebra:
    def __init__(self, scope: Scope, depth: Depth):
        self._scope, self._depth = scope, depth
        # For the nth exponent in the basis, which root of its exponential is the atom.
        self._roots: dict[Node, int] = {}
        self._start()

    def _start(self) -> None:
        self.ring = Quotients()
        self._forms: dict[Node, tuple[Quotient, Fact]] = {}
        self._relations: dict[Node, Fact] = {}
        self._basis: list[tuple[Quotient, Node]] = []
        self._calls: list[tuple[Node, list[Quotient]]] = []
        # Formulas whose logarithm, root or size is an atom.
        self._irreducible: set[Node] = set()

    def normal_forms(self, *nodes: Node) -> list[tuple[Quotient, Fact]]:
        for _ in range(_MOST_RESTARTS):
            try:
                return [self.normal(node) for node in nodes]
            except _FinerRootError:
                self._start()
        raise NoProofError("the exponents have too many denominators")

    def normal(self, node: Node) -> tuple[Quotient, Fact]:
        """Its value, and that it equals a formula in the atoms with plain denominators."""
        if node not in self._forms:
            self._forms[node] = self._computed(node)
        return self._forms[node]

    def identity(self, first: Node, second: Node) -> Fact:
        """Both are in the atoms, and have the same value."""
        if first == second:
            return self._scope.same(first, second)
        relations: dict[Node, Fact] = {}
        divisors: dict[Node, None] = {}
        for node in (first, second):
            self._collect(node, relations, divisors)
        rules = " ".join(f"p{number}" for number in range(1, len(relations) + 1))
        premises = [*relations.values(), *(self._scope.show(each, "!=") for each in divisors)]
        tactic = (f"field [{rules}]" if rules else "field") + "; nonzero" * bool(divisors)
        tactic = tactic if premises else "identity"
        hidden = self.ring.atoms.keys()
        return self._scope.follows(compared(first, "==", second), premises, hidden, tactic)

    def _collect(self, node: Node, relations: dict[Node, Fact], divisors: dict[Node, None]) -> None:
        if node in self.ring.atoms:
            if node in self._relations and node not in relations:
                relations[node] = self._relations[node]
                self._collect(right_of(relations[node]), relations, divisors)
        elif isinstance(node, Call):
            if node.function == "inv":
                divisors.update(dict.fromkeys(_factors_in(node.arguments[0])))
            for part in node.arguments:
                self._collect(part, relations, divisors)

    def _atom(self, node: Node) -> tuple[Quotient, Fact]:
        self._forms[node] = self.ring.atom(node), self._scope.same(node, node)
        return self._forms[node]

    def _after(self, step: Fact) -> tuple[Quotient, Fact]:
        value, rest = self.normal(right_of(step))
        return value, self._scope.chained(step, rest)

    def _computed(self, node: Node) -> tuple[Quotient, Fact]:
        scope, ring = self._scope, self.ring
        if (number := constant(node)) is not None:
            return ring.number(number), scope.exact(node) or scope.same(node, node)
        if isinstance(node, Name):
            point = scope.exact(node) if self._depth else None
            return self._after(point) if point else self._atom(node)
        if isinstance(node, Call) and node.function in ARITHMETIC:
            if node.function == "inv":
                return self._reciprocal(node) if self._depth else self._atom(node)
            same = scope.inside(node, lambda part: self.normal(part)[1])
            values = [self.normal(part)[0] for part in node.arguments]
            if node.function == "pow":
                return ring.product(values[:1] * natural(node.arguments[1])), same
            if node.function == "neg":
                return -values[0], same
            return (ring.total if node.function == "add" else ring.product)(values), same
        if self._depth < Depth.FUNCTIONS:
            return self._atom(node)
        step = expansion(scope, node)
        if not step and is_call(node, "exp", "log", "sqrt", "abs"):
            step = self._split(node)
        return self._after(step) if step and right_of(step) != node else self._opaque(node)

    def factored(self, node: Node) -> Fact:
        return self._written(node, self.ring.product_tree(*self.ring.factors(self.normal(node)[0])))

    def _written(self, node: Node, other: Node) -> Fact:
        """The other is in the atoms, and has the formula's value."""
        same = self.normal(node)[1]
        return self._scope.chained(same, self.identity(right_of(same), other))

    def _reciprocal(self, node: Call) -> tuple[Quotient, Fact]:
        (inner,), scope = node.arguments, self._scope
        value, same = self.normal(inner)
        if self.ring.is_zero(value):
            raise NoProofError("a division by zero")
        if not all(map(self.ring.is_factor, _factors_in(right_of(same)))):
            same = self.factored(inner)
        if not all(scope.find(factor, "!=") for factor in _factors_in(right_of(same))):
            scope.learn(scope.carried(scope.show(inner, "!="), scope.turned(same)))
        return self.ring.reciprocal(value), scope.inside(node, lambda _: same)

    def _split(self, node: Call) -> Fact | None:
        """One step towards the atoms."""
        (inner,), scope = node.arguments, self._scope
        match node.function, inner:
            case "exp", Call("log", (base,)):
                return scope.same(node, base, f"exp_ln _ {scope.show(base, '>')}")
            case "exp", _:
                return self._exponential(node, inner)
            case "log", Call("exp", (exponent,)):
                return scope.same(node, exponent, f"ln_exp {term(exponent)}")
            case "log", Call("sqrt", (base,)):
                return scope.same(node, _half_log(base), f"ln_of_sqrt {scope.show(base, '>')}")
            case "sqrt", _ if is_call(inner, "exp") or self._has_odd_root(inner):
                root = tree.call("exp", _half_log(inner))
                return scope.same(node, root, f"sqrt_by_exp {scope.show(inner, '>')}")
            case "abs", _:
                return self._size(node, inner)
        if inner in self._irreducible:
            return None
        is_log = node.function == "log"
        needed = ">" if is_log else ">="
        sign = scope.find(inner, ">") or scope.show(inner, needed)
        if self.ring.is_zero(self.normal(inner)[0]) and not is_log:
            return scope.then(self._moved(node, [tree.ZERO]), tree.ZERO, "sqrt_0")
        parts = self.sizes(inner, sign)
        self._irreducible.update(base for base, _ in parts)
        if parts == [(inner, 1)]:
            return None
        proof = "conj Rlt_0_1 ln_1" if is_log else "conj Rle_0_1 sqrt_1"
        for base, power in parts:
            has_sign = scope.show(base, needed)
            proof = f"{head(node)}_more {integer(power)} {has_sign} ({proof})"
        result = (_sum if is_log else _product)(_applied(node.function, parts))
        return scope.then(
            self._moved(node, [self._known_product(parts)]), result, f"proj2 ({proof})"
        )

    def _known_product(self, parts: Sequence[tuple[Node, int]]) -> Node:
        for base, _ in parts:
            self.normal(base)
        return _product(parts)

    def sizes(self, node: Node, sign: Fact) -> list[tuple[Node, int]]:
        """A formula that is not negative, as powers of primes and of factors that are not."""
        scope, ring = self._scope, self.ring
        front, powers = ring.factors(self.normal(node)[0])
        if not front:
            raise NoProofError("the formula is zero")
        if sign.prop.relation == "<" and not all(scope.find(factor, "!=") for factor in powers):
            scope.learn(scope.carried(sign, scope.turned(self.factored(node))))
        sizes = {factor: self._nonnegative(factor) for factor in powers}
        unsigned = {factor: 1 for factor in powers if sizes[factor] is None and powers[factor] % 2}
        if unsigned:
            unsigned |= {f: power for f, power in powers.items() if not scope.find(f, "!=")}
        parts: Powers = {}
        for factor, power in powers.items():
            left, size = power - unsigned.get(factor, 0), sizes[factor]
            if left and size is None:
                size = tree.call("abs", factor)
                self._irreducible.add(factor)
            if left and size is not None:
                parts[size] = left
                front = -front if left % 2 and size != factor else front
        primes = [(tree.number(base), power) for base, power in small_factors(abs(front))]
        found = [*primes, *parts.items()]
        if not unsigned:
            if front < 0:
                raise NoProofError("the formula is negative")
            return found
        rest = ring.multiplied_out(Fraction(1 if front > 0 else -1), unsigned)
        others = self._known_product(found)
        same = self._written(node, mul(others, rest))
        relation = ">" if sign.prop.relation == "<" else ">="
        premises = [scope.carried(sign, scope.turned(same)), scope.show(others, ">")]
        learnt = scope.follows(signed(rest, relation), premises, [others, rest], "nra")
        scope.learn(learnt)
        if list(unsigned.values()) != [1] or (factor := next(iter(unsigned))) == rest:
            return self.sizes(node, sign) if rest in powers else [*found, (rest, 1)]
        opposite = compared(rest, "==", neg(factor))
        turned = scope.follows(opposite, (), ring.atoms.keys(), "ring")
        scope.learn(scope.carried(learnt, scope.turned(turned)))
        return self.sizes(node, sign)

    def _nonnegative(self, factor: Node) -> Node | None:
        """The factor or its opposite."""
        scope = self._scope
        if scope.find(factor, ">="):
            return factor
        opposite = self.ring.multiplied_out(Fraction(-1), {factor: 1})
        for one, other, signs in ((opposite, factor, ("<", "<=")), (factor, opposite, (">", ">="))):
            for sign in signs:
                if fact := scope.find(other, sign):
                    nonzero = scope.find(factor, "!=")
                    prop = signed(one, FLIPPED[sign[0] if nonzero else sign])
                    scope.learn(scope.follows(prop, [fact, nonzero], self.ring.atoms.keys()))
                    return opposite
        return None

    def _size(self, node: Call, inner: Node) -> Fact | None:
        scope = self._scope
        if sign := scope.find(inner, ">="):
            return scope.same(node, inner, f"Rabs_pos_eq _ {sign}")
        if inner in self._irreducible:
            self._nonnegative(inner)
        if sign := scope.find(inner, "<="):
            return scope.same(node, neg(inner), f"Rabs_left1 _ {sign}")
        if inner in self._irreducible:
            return None
        front, powers = self.ring.factors(self.normal(inner)[0])
        parts = [(Number(front), 1), *powers.items()]
        self._irreducible.update(powers)
        if parts == [(tree.ONE, 1), (inner, 1)]:
            return self._size(node, inner)
        proof = "Rabs_R1"
        for base, power in parts:
            proof = f"abs_more {integer(power)} {term(base)} ({proof})"
        same = self._moved(node, [self._known_product(parts)])
        return scope.then(same, _product(_applied("abs", parts)), proof)

    def _exponential(self, node: Call, inner: Node) -> Fact | None:
        parts = []
        for exponent, weight in self._in_basis(self.normal(inner)[0]).items():
            root = self._roots.setdefault(exponent, weight.denominator)
            if root % weight.denominator:
                self._roots[exponent] = math.lcm(root, weight.denominator)
                raise _FinerRootError
            parts.append((self._root(exponent, root), int(weight * root)))
        if parts == [(inner, 1)] and node in self.ring.atoms:
            return None
        proof = "exp_0"
        for exponent, power in parts:
            proof = f"exp_more {integer(power)} {term(exponent)} ({proof})"
        result = _product(_applied("exp", parts))
        return self._scope.then(self._moved(node, [_sum(parts)]), result, proof)

    def _root(self, exponent: Node, root: int) -> Node:
        """The exponent of the atom, which this makes."""
        scope = self._scope
        part = exponent if root == 1 else mul(inv(tree.number(root)), exponent)
        atom = tree.call("exp", part)
        if atom in self._forms:
            return part
        if not is_call(exponent, "log"):
            self._atom(atom)
        elif root > 1:
            (base,) = exponent.arguments
            positive = scope.show(base, ">")
            if root.bit_count() == 1:
                larger = self._root(exponent, root // 2)
                same = self.normal(tree.call("exp", larger))[1]
                twice = scope.follows(compared(larger, "==", add(part, part)))
                value, proof = tree.call("sqrt", right_of(same)), f"half_exponent {same} {twice}"
                self._forms[atom] = self._after(scope.same(atom, value, proof))
                return part
            if tree.call("sqrt", base) in self.ring.atoms:
                self._roots[exponent] = math.lcm(root, 2)
                raise _FinerRootError
            whole = scope.follows(compared(mul(tree.number(root), part), "==", exponent))
            self._atom(atom)
            self._relate(atom, root, base, f"root_of_log {integer(root)} {positive} {whole}")
        return part

    def _has_odd_root(self, base: Node) -> bool:
        return self._roots.get(tree.call("log", base), 1).bit_count() > 1

    def _in_basis(self, value: Quotient) -> dict[Node, Fraction]:
        """Logarithms come first in the basis, so that their exponentials are undone."""
        ring, weights = self.ring, dict[Node, Fraction]()
        logarithms = [(ring.atom(a), a) for a in ring.atoms_in(value) if is_call(a, "log")]
        for each in logarithms:
            if ring.combination(each[0], [known for known, _ in self._basis]) is None:
                self._basis.append(each)
        for weight, part in ring.terms(value):
            found = ring.combination(part, [known for known, _ in self._basis])
            if found is None:
                found = [*[Fraction(0)] * len(self._basis), Fraction(1)]
                self._basis.append((part, ring.as_tree(part)))
            for (_, exponent), share in zip(self._basis, found, strict=True):
                weights[exponent] = weights.get(exponent, Fraction(0)) + weight * share
        return {exponent: weight for exponent, weight in weights.items() if weight}

    def _relate(self, atom: Node, power: int, value: Node, proof: str) -> None:
        found, same = self.normal(value)
        relation = self._scope.same(raised(atom, power), value, proof)
        self._relations[atom] = self._scope.chained(relation, same)
        self.ring.relate(atom, power, found)

    def _opaque(self, node: Node) -> tuple[Quotient, Fact]:
        """An atom, unless its arguments are those of an earlier one, or their opposites."""
        scope, ring = self._scope, self.ring
        assert isinstance(node, Call | Binder)
        if node in ring.atoms:
            return self._forms[node]
        if is_call(node, "sqrt", "abs", "log"):
            return self._new_atom(node)
        values = [self.normal(part)[0] for part in node.arguments]
        if special := self._at_special_angle(node, values):
            return self._after(special)
        for other, earlier in self._calls:
            assert isinstance(other, Call | Binder)
            if with_arguments(other, node.arguments) != node:
                continue
            if all(map(ring.is_equal, values, earlier)):
                return self._after(self._moved(node, other.arguments))
            if node.function in _REFLECTIONS and ring.is_zero(ring.total([*values, *earlier])):
                mirror, lemma = _REFLECTIONS[node.function]
                same = self._moved(node, (neg(other.arguments[0]),))
                proof = f"{lemma} {term(other.arguments[0])}"
                return self._after(scope.then(same, mirror(other), proof))
        same = self._moved(node, tuple(map(ring.as_tree, values)))
        atom = right_of(same)
        assert isinstance(atom, Call | Binder)
        if isinstance(atom, Call) and (exact := exact_value(scope, atom)):
            return self._after(scope.chained(same, exact))
        self._calls.append((atom, values))
        return self._new_atom(atom)[0], same

    def _at_special_angle(self, node: Call | Binder, values: list[Quotient]) -> Fact | None:
        for angle, result, lemma in _SPECIAL_ANGLES.get(node.function, ()):
            at, value = (translated(parse_formula(each)) for each in (angle, result))
            if self.ring.is_equal(values[0], self.normal(at)[0]):
                return self._scope.then(self._moved(node, [at]), value, lemma)
        return None

    def _moved(self, node: Node, arguments: Sequence[Node]) -> Fact:
        targets = iter(arguments)
        return self._scope.inside(node, lambda part: self._written(part, next(targets)))

    def _new_atom(self, node: Call | Binder) -> tuple[Quotient, Fact]:
        inner = node.arguments[0] if node.arguments else tree.ZERO
        power = 2
        match node.function:
            case "power" if (
                (root := constant(node.arguments[1]))
                and root.numerator == 1
                and not self.normal(inner)[0].bottom
            ):
                power, value = root.denominator, inner
                proof = f"power_root {power} {self._scope.show(inner, '>=')}"
            case "sqrt":
                value, proof = inner, f"pow2_sqrt _ {self._scope.show(inner, '>=')}"
            case "abs":
                value, proof = raised(inner, 2), f"pow2_abs {term(inner)}"
            case "sin":
                value = minus(tree.ONE, raised(tree.call("cos", inner), 2))
                proof = f"sin_square {term(inner)}"
            case _:
                return self._atom(node)
        # A relation may only mention older atoms.
        self.normal(value)
        found = self._atom(node)
        self._relate(node, power, value, proof)
        return found


def _factors_in(node: Node) -> Iterator[Node]:
    if is_call(node, "mul", "inv", "neg", "pow"):
        for part in node.arguments:
            yield from _factors_in(part)
    elif constant(node) is None:
        yield node


def _half_log(node: Node) -> Node:
    return mul(inv(tree.number(2)), tree.call("log", node))


def _applied(function: str, parts: Sequence[tuple[Node, int]]) -> list[tuple[Node, int]]:
    return [(tree.call(function, node), times) for node, times in parts]


def _sum(parts: Sequence[tuple[Node, int]]) -> Node:
    """Term for term what `exp_more` and `ln_more` build."""
    terms = [mul(tree.number(times), node) for node, times in parts]
    return add(tree.ZERO, *terms) if terms else tree.ZERO


def _product(parts: Sequence[tuple[Node, int]]) -> Node:
    return mul(tree.ONE, *(raised(*part) for part in parts)) if parts else tree.ONE
