"""The atoms of the algebra: formulas that are not taken apart further, and what is known of them.

A power that is not whole is only ever put on an atom that is not negative, and a negative power on
one that is not zero.
"""

from functools import lru_cache
from typing import TypeGuard

from verifybound.core.checker import polynomial as poly
from verifybound.core.checker.polynomial import Exponent, Monomial, Polynomial
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.language import tree
from verifybound.core.language.printer import formula_text
from verifybound.core.language.tree import Call, Node, Number
from verifybound.core.rigor.balls import fmpq, fraction, rational
from verifybound.core.rigor.interval import NONNEGATIVE, POSITIVE, Interval
from verifybound.runtime.deadline import check_deadline
from verifybound.runtime.errors import LimitError

# A coefficient and a monomial, in which no sum is multiplied out.
Factors = tuple[fmpq, Monomial]

_MOST_COEFFICIENT_BITS = 2**17


class TooLargeError(LimitError):
    """The expansion would be too long. Callers go on without it."""


class Atoms:
    """Polynomials in atoms, at the points of a box where the formulas in hand are defined."""

    def __init__(self, evaluator: Evaluator, most_work: int):
        self.evaluator, self.work_left = evaluator, most_work
        self.nodes: list[Node] = []
        self.ranges: list[Interval] = []
        # The atoms that have a power which is a polynomial: that power, and the polynomial.
        self.relations: dict[int, tuple[int, Polynomial]] = {}
        self.has_learnt = False
        self._numbers: dict[Node, int] = {}

    def spend(self, work: int) -> None:
        check_deadline()
        self.work_left -= work
        if self.work_left < 0:
            raise TooLargeError("the formula is too long to expand")

    def find(self, node: Node) -> int | None:
        return self._numbers.get(node)

    def atom(self, node: Node) -> int:
        if node not in self._numbers:
            self.ranges.append(self.evaluator.value(node))
            self._numbers[node] = len(self.nodes)
            self.nodes.append(node)
            if isinstance(node, Number):
                self.relations[len(self.nodes) - 1] = 1, poly.constant(rational(node.value))
        return self._numbers[node]

    def sum_atom(self, polynomial: Polynomial) -> int:
        atom = self.atom(self.as_tree(polynomial))
        if polynomial != poly.single(atom):
            self.relations[atom] = 1, polynomial
        return atom

    def is_sum(self, atom: int) -> bool:
        return atom in self.relations and self.relations[atom][0] == 1

    def opened(self, atom: int) -> Polynomial:
        return self.relations[atom][1] if self.is_sum(atom) else poly.single(atom)

    def opposite(self, atom: int) -> int:
        other = self.sum_atom(poly.scaled(self.opened(atom), -1))
        self.ranges[other] = self.ranges[other].meet(-self.ranges[atom]) or self.ranges[other]
        return other

    def product(self, first: Polynomial, second: Polynomial) -> Polynomial:
        self.spend(len(first) * len(second))
        result: Polynomial = {}
        for left, a in first.items():
            for right, b in second.items():
                self._add_tidied(result, poly.merged(left, right), a * b)
        return result

    def expanded(self, factors: Factors) -> Polynomial:
        return self.product({factors[1]: factors[0]}, poly.constant(1)) if factors[0] else {}

    def _add_tidied(self, result: Polynomial, term: Monomial, coefficient: fmpq) -> None:
        """Multiply out the powers that are polynomials."""
        require_short(coefficient, 1)
        for atom, exponent in term:
            if atom in self.relations:
                power, value = self.relations[atom]
                times = exponent // power
                if times and () in value and len(value) == 1:
                    value = poly.constant(whole_power(value[()], times))
                elif 1 <= times <= poly.HIGHEST_EXPANDED_POWER:
                    times = 1
                else:
                    continue
                rest = poly.merged(term, ((atom, power * times),), -1)
                for other, c in self.product({rest: coefficient}, value).items():
                    poly.add_to(result, other, c)
                return
        poly.add_to(result, term, coefficient)

    def cleared(self, polynomial: Polynomial) -> tuple[Polynomial, Monomial]:
        """A numerator in which no sum has a negative power, and its denominator."""
        denominator: Monomial = ()
        while below := tuple(
            (atom, -exponent)
            for atom, exponent in poly.common_factor(polynomial)
            if exponent < 0 and atom in self.relations
        ):
            denominator = poly.merged(denominator, below)
            polynomial = self.product(polynomial, {below: fmpq(1)})
        return polynomial, denominator

    def is_zero(self, polynomial: Polynomial) -> bool:
        numerator = self.cleared(polynomial)[0]
        return not self.over(numerator, poly.common_factor(numerator))

    def over(self, polynomial: Polynomial, divisor: Monomial) -> Polynomial:
        """The quotient, which may leave powers low enough to be multiplied out."""
        return self.product(polynomial, {poly.merged((), divisor, -1): fmpq(1)})

    def factors(self, polynomial: Polynomial) -> Factors:
        """In lowest terms. A sum among the factors is not negative, where that can be arranged."""
        numerator, below = self.cleared(polynomial) if len(polynomial) > 1 else (polynomial, ())
        if len(numerator) <= 1:
            ((term, coefficient),) = numerator.items() or [((), fmpq(0))]
            return coefficient, poly.merged(term, below, -1)
        shared = poly.common_factor(numerator)
        self.spend(4 * len(numerator))
        rest = self.over(numerator, shared)
        if len(rest) < len(numerator) and len(rest) <= 1:
            coefficient, term = self.factors(rest)
            return coefficient, poly.merged(poly.merged(term, shared), below, -1)
        coefficient, parts = poly.factorization(rest)
        found = poly.merged(shared, below, -1)
        for part, times in parts:
            leading = self.terms_in_order(part)[0][1]
            atom = self.sum_atom(poly.scaled(part, 1 / leading))
            if self.ranges[atom].is_nonpositive:
                atom, leading = self.opposite(atom), -leading
            coefficient, found = coefficient * leading**times, poly.merged(found, ((atom, times),))
        return coefficient, found

    def reduced(self, polynomial: Polynomial) -> Polynomial:
        """In lowest terms, if that is shorter."""
        if not any(e < 0 and atom in self.relations for term in polynomial for atom, e in term):
            return polynomial
        return min(polynomial, self.expanded(self.factors(polynomial)), key=len)

    def learn(self, factors: Factors, values: Interval) -> None:
        """Take what follows for the factors' signs, if their product lies in `values`."""
        if not (factors[0] and (values.is_nonnegative or values.is_nonpositive)):
            return
        is_positive, is_strict = (factors[0] > 0) == values.is_nonnegative, values.is_nonzero
        unsigned = []
        for atom, exponent in factors[1]:
            known, is_nonzero = self.ranges[atom], is_strict or exponent < 0
            if is_nonzero and (known.is_nonnegative or known.is_nonpositive):
                self._narrow(atom, POSITIVE if known.is_nonnegative else -POSITIVE)
            if exponent % 2 == 1 and not (known.is_nonnegative or known.is_nonpositive):
                unsigned.append((atom, POSITIVE if is_nonzero else NONNEGATIVE))
            elif not (is_nonzero or known.is_nonzero):
                # It may vanish, and then the others are free.
                return
            elif exponent % 2 == 1 and not known.is_nonnegative:
                is_positive = not is_positive
        if len(unsigned) == 1:
            ((atom, side),) = unsigned
            self._narrow(atom, side if is_positive else -side)

    def _narrow(self, atom: int, values: Interval) -> None:
        if not self.ranges[atom].is_within(values) and (both := self.ranges[atom].meet(values)):
            self.ranges[atom], self.has_learnt = both, True
            if self.is_sum(atom):
                self.opposite(atom)

    def factors_in_order(self, term: Monomial) -> list[tuple[int, Exponent]]:
        """In an order that does not depend on the atoms' numbers."""
        return sorted(term, key=lambda factor: formula_text(self.nodes[factor[0]]))

    def terms_in_order(self, polynomial: Polynomial) -> list[tuple[Monomial, fmpq]]:
        texts = {atom: formula_text(self.nodes[atom]) for atom in poly.atoms_in(polynomial)}
        return sorted(polynomial.items(), key=lambda t: sorted([(texts[a], e) for a, e in t[0]]))

    def as_tree(self, polynomial: Polynomial) -> Node:
        return tree.add(*(self.product_tree((c, t)) for t, c in self.terms_in_order(polynomial)))

    def product_tree(self, factors: Factors) -> Node:
        above, below, exponents = list[Node](), list[Node](), list[Node]()
        for atom, exponent in self.factors_in_order(factors[1]):
            if is_call(node := self.nodes[atom], "exp"):
                exponents.append(_multiple(rational(exponent), node.arguments[0]))
            else:
                (above if exponent > 0 else below).append(_power(node, exponent))
        if exponents:
            above.append(tree.call("exp", tree.add(*exponents)))
        return _multiple(factors[0], *above, *below)


def is_call(node: Node, *functions: str | None) -> TypeGuard[Call]:
    return isinstance(node, Call) and node.function in functions


@lru_cache(maxsize=2**12)
def _power(base: Node, exponent: Exponent) -> Node:
    if exponent < 0:
        return tree.call("inv", _power(base, -exponent))
    if 2 * exponent == 1:
        return tree.call("sqrt", base)
    return base if exponent == 1 else tree.call("pow", base, tree.number(exponent))


def _multiple(coefficient: fmpq, *factors: Node) -> Node:
    front = tree.ONE if abs(coefficient) == 1 else Number(fraction(abs(coefficient)))
    size = tree.multiply(front, *factors)
    return tree.negate(size) if coefficient < 0 else size


def whole_power(value: fmpq, exponent: int) -> fmpq:
    if abs(value) == 1:
        return value ** (exponent % 2)
    if exponent < 0 and not value:
        raise TooLargeError("division by zero has no normal form")
    require_short(value, abs(exponent))
    return value**exponent


def require_short(value: fmpq, times: int) -> None:
    if value.height_bits() * times > _MOST_COEFFICIENT_BITS:
        raise TooLargeError("a coefficient is too long")
