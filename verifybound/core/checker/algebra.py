"""Exact algebra: formulas as polynomials in atoms, so that what should cancel does.

The promise: take any point of the box that meets the facts, and at which every formula given to
this algebra is defined. There each normal form is defined too, and equals its formula.
"""

from contextlib import suppress
from copy import copy
from fractions import Fraction
from functools import lru_cache, reduce

from verifybound.core.checker import polynomial as poly
from verifybound.core.checker.atoms import Atoms, Factors, TooLargeError, is_call, whole_power
from verifybound.core.checker.goals import Goal
from verifybound.core.checker.polynomial import Monomial, Polynomial
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.records import Function
from verifybound.core.functions.registry import FUNCTIONS
from verifybound.core.functions.templates import closed_form, filled
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder, Call, Node, Number
from verifybound.core.rigor.balls import fmpq, fraction, rational
from verifybound.core.rigor.factoring import small_factors
from verifybound.core.rigor.interval import NONNEGATIVE, POSITIVE, Interval

USUAL_WORK = 5_000
_MOST_NODES_IN_A_FACT = 400

_small_factors = lru_cache(maxsize=2**8)(small_factors)


class Algebra(Atoms):
    """With `unfold`, functions become their closed forms even where those are hard to enclose."""

    def __init__(self, evaluator: Evaluator, unfold: bool = True, most_work: int = USUAL_WORK):
        super().__init__(evaluator, most_work)
        self._unfold = unfold
        self._known: dict[Node, Polynomial] = {}
        self._arguments: dict[Call, list[Polynomial]] = {}

    def copied(self, most_work: int) -> "Algebra":
        """One that goes on from here by itself. No polynomial is changed once it is made."""
        other = copy(self)
        vars(other).update({x: v.copy() for x, v in vars(self).items() if type(v) in (list, dict)})
        other.work_left = most_work
        return other

    def normal(self, node: Node) -> Polynomial:
        """Done again if a sign came to light on the way, so that all the parts use it."""
        found = {} if self.has_learnt else self._normal(node)
        if self.has_learnt:
            self._known, self.has_learnt = {}, False
            return self._normal(node)
        return found

    def simplified(self, node: Node) -> Node:
        """The normal form as a formula. It is 0 if it is so over a common denominator."""
        normal = self.normal(node)
        return tree.ZERO if self.is_zero(normal) else self.as_tree(normal)

    def factored(self, node: Node, within: Interval | None = None) -> Factors:
        """`within` is a set that the formula is known to lie in."""
        match node:
            case Call("mul", parts):
                each = [self.factored(part) for part in parts]
                found = reduce(lambda a, b: (a[0] * b[0], poly.merged(a[1], b[1])), each)
            case Call("inv", (inner,)):
                found = self._raised(self.factored(inner), -1)
            case Call("pow", (base, Number(times))) if times.denominator == 1:
                found = self._raised(self.factored(base), int(times))
            case _:
                found = self.factors(self._normal(node))
        self.learn(found, self.evaluator.value(node))
        if within is not None:
            self.learn(found, within)
        return found

    def _normal(self, node: Node) -> Polynomial:
        if isinstance(node, Number):
            return poly.constant(rational(node.value))
        if node not in self._known:
            self.spend(1)
            self._known[node] = self._arithmetic(node)
        return self._known[node]

    def _arithmetic(self, node: Node) -> Polynomial:
        match node:
            case Call("add", terms):
                return poly.total(*map(self._normal, terms))
            case Call("neg", (inner,)):
                return poly.scaled(self._normal(inner), -1)
            case Call("mul", parts):
                return self.reduced(reduce(self.product, map(self._normal, parts)))
            case Call("inv", _):
                return self.expanded(self.factored(node))
        if (exact := self.evaluator.value(node).exact) is not None:
            return poly.constant(exact)
        if isinstance(node, Call | Binder) and (
            simpler := closed_form(node, self.evaluator.value, self._unfold)
        ):
            return self._normal(simpler)
        if isinstance(node, Binder):
            ends = (
                e if tree.is_infinite(e) else self.as_tree(self._normal(e)) for e in node.arguments
            )
            node = node.over(node.body, *ends)
        return self._function(node) if isinstance(node, Call) else poly.single(self.atom(node))

    def _function(self, node: Call) -> Polynomial:
        match node:
            case Call("sqrt", (base,)):
                return self._power(base, Fraction(1, 2))
            case Call("pow", (base, exponent)):
                power = self.reduced(self._normal(exponent))
                if (fixed := poly.constant_value(power)) is not None:
                    return self._power(base, fraction(fixed))
                front, parts = self.factored(base)
                is_positive = front > 0 and all(self.ranges[a].is_positive for a, _ in parts)
                if is_positive or self.evaluator.value(base).is_positive:
                    return self._exp(self.product(power, self._log(base)))
            case Call("exp", (argument,)):
                return self._exp(self.reduced(self._normal(argument)))
            case Call("log", (argument,)):
                return self._log(argument)
            case Call("abs", (argument,)):
                coefficient, term = self.factored(argument)
                return self.expanded((abs(coefficient), self._sizes(term)))
        return self._opaque(node, FUNCTIONS[node.function])

    def _raised(self, factors: Factors, power: int) -> Factors:
        return whole_power(factors[0], power), poly.merged((), factors[1], power)

    def _power(self, base: Node, exponent: Fraction) -> Polynomial:
        if exponent.denominator == 1 and 0 < exponent <= poly.HIGHEST_EXPANDED_POWER:
            return reduce(self.product, [self._normal(base)] * int(exponent))
        if exponent.denominator == 1:
            return self.expanded(self._raised(self.factored(base), int(exponent)))
        size = self._size(self.factored(base, NONNEGATIVE if exponent > 0 else POSITIVE))
        if size is None:
            return poly.constant(whole_power(fmpq(0), 1 if exponent > 0 else -1))
        return self.expanded((fmpq(1), poly.merged((), size, exponent)))

    def _size(self, factors: Factors) -> Monomial | None:
        """The absolute value, in atoms that are not negative. None if it is zero."""
        if not factors[0]:
            return None
        primes = _small_factors(fraction(abs(factors[0])))
        numbers = tuple((self.atom(tree.number(base)), power) for base, power in primes)
        return poly.merged(self._sizes(factors[1]), numbers)

    def _sizes(self, term: Monomial) -> Monomial:
        sizes = []
        for atom, exponent in term:
            if not self.ranges[atom].is_nonnegative and exponent.denominator == 1:
                atom = self.opposite(atom) if self.ranges[atom].is_nonpositive else self._abs(atom)
            sizes.append((atom, exponent))
        return poly.merged((), tuple(sizes))

    def _abs(self, inner: int) -> int:
        atom = self.atom(tree.call("abs", self.nodes[inner]))
        self.relations[atom] = 2, self.product(self.opened(inner), self.opened(inner))
        return atom

    def _exp(self, argument: Polynomial) -> Polynomial:
        result = poly.constant(1)
        for term, coefficient in argument.items():
            match inner := self.product_tree((fmpq(1), term)):
                case Call("log", (base,)):
                    factor = self._power(base, fraction(coefficient))
                case _:
                    power = int(coefficient.p) if coefficient.q == 1 else fraction(coefficient)
                    factor = poly.single(self.atom(tree.call("exp", inner)), power)
            result = self.product(result, factor)
        return result

    def _log(self, argument: Node) -> Polynomial:
        """No factor of a positive product is zero, so it is the product of their sizes."""
        size = self._size(self.factored(argument, POSITIVE))
        if size is None:
            raise TooLargeError("the logarithm of zero has no normal form")
        logarithms = []
        for atom, power in size:
            match inner := self.nodes[atom]:
                case Call("exp", (exponent,)):
                    logarithm = self._normal(exponent)
                case _:
                    logarithm = poly.single(self.atom(tree.call("log", inner)))
            logarithms.append(poly.scaled(logarithm, rational(power)))
        return poly.total(*logarithms)

    def _opaque(self, written: Call, record: Function) -> Polynomial:
        node = self._with_normal_arguments(written)
        if (exact := self.evaluator.value(node).exact) is not None:
            return poly.constant(exact)
        if node.function in ("floor", "ceil") and self.evaluator.is_whole(node.arguments[0]):
            return self._normal(node.arguments[0])
        if (inner := _undone(node, record)) is not None:
            return self._normal(inner)
        if record.reflection and self.find(node) is None:
            reflected = filled(record.reflection, node)
            *_, mirror = (n for n in tree.walk(reflected, False) if is_call(n, node.function))
            mirror = self._with_normal_arguments(mirror)
            if self.find(mirror) is not None or _undone(mirror, record) is not None:
                return self._normal(reflected)
        atom = self.atom(node)
        self.ranges[atom] = (
            self.ranges[atom].meet(self.evaluator.value(written)) or self.ranges[atom]
        )
        if record.square and atom not in self.relations:
            self.relations[atom] = 2, self._normal(filled(record.square, node))
        return poly.single(atom)

    def _with_normal_arguments(self, node: Call) -> Call:
        """As it was first met, if the arguments are equal over a common denominator."""
        parts = [self.reduced(self._normal(argument)) for argument in node.arguments]
        self.spend(len(self._arguments))
        for other, arguments in self._arguments.items():
            if other.function == node.function and len(arguments) == len(parts):
                gaps = zip(arguments, parts, strict=True)
                if all(self.is_zero(poly.total(a, poly.scaled(b, -1))) for a, b in gaps):
                    return other
        made = Call(node.function, tuple(map(self.as_tree, parts)))
        self._arguments[made] = parts
        return made


@lru_cache(maxsize=2**7)
def knowing(evaluator: Evaluator, facts: tuple[Goal, ...], unfold: bool) -> Algebra:
    """With the signs that the facts show. Many steps start from it, so each must take a copy."""
    algebra = Algebra(evaluator, unfold)
    for fact in facts:
        if fact.is_inequality and fact.formula.size < _MOST_NODES_IN_A_FACT:
            algebra.work_left = USUAL_WORK
            with suppress(TooLargeError):
                algebra.factored(fact.formula, POSITIVE if fact.sign == ">" else NONNEGATIVE)
    return algebra


def _undone(node: Call, record: Function) -> Node | None:
    if record.undoes and is_call(inner := node.arguments[0], record.undoes):
        return inner.arguments[0]
    return None
