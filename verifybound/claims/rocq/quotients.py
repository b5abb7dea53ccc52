"""Quotients of polynomials in atoms, some of which have a power that is a polynomial in others."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from verifybound.claims.rocq.scope import NoProofError
from verifybound.claims.rocq.terms import raised, text
from verifybound.core.language import tree
from verifybound.core.language.tree import Node, Number
from verifybound.core.rigor.balls import fraction, rational
from verifybound.core.rigor.polynomials import fmpq_mpoly, variables

_MOST_ATOMS = 96
_MOST_TERMS = 20_000

# By the formula of each irreducible factor.
Powers = dict[Node, int]
_Term = tuple[list[tuple[Node, int]], Fraction]


@dataclass(frozen=True)
class Quotient:
    top: fmpq_mpoly
    bottom: Powers

    def __neg__(self) -> "Quotient":
        return Quotient(-self.top, self.bottom)


class Quotients:
    """A factor's formula does not depend on the order in which the atoms were met."""

    def __init__(self) -> None:
        # A newer atom is the greater variable, so that division by a relation removes its powers.
        self._variables = variables(_MOST_ATOMS)
        self._zero = self._variables[0] * 0
        self.atoms: dict[Node, fmpq_mpoly] = {}
        self._relations: dict[Node, tuple[int, fmpq_mpoly]] = {}
        self._factors: dict[Node, fmpq_mpoly] = {}

    def number(self, value: Fraction) -> Quotient:
        return Quotient(self._zero + rational(value), {})

    def atom(self, node: Node) -> Quotient:
        if node not in self.atoms:
            if len(self.atoms) == _MOST_ATOMS:
                raise NoProofError("the formulas have too many different parts")
            self.atoms[node] = self._factors[node] = self._variables[-1 - len(self.atoms)]
        return Quotient(self.atoms[node], {})

    def relate(self, atom: Node, power: int, value: Quotient) -> None:
        self._relations[atom] = power, value.top

    def is_factor(self, node: Node) -> bool:
        return node in self._factors

    def is_zero(self, value: Quotient) -> bool:
        return value.top == self._zero

    def total(self, values: Sequence[Quotient]) -> Quotient:
        tops, bottom = self._over_one_denominator(values)
        return self._reduced(sum(tops, self._zero), bottom)

    def is_equal(self, first: Quotient, second: Quotient) -> bool:
        return self.is_zero(self.total([first, -second]))

    def product(self, values: Sequence[Quotient]) -> Quotient:
        def both(a: Quotient, b: Quotient) -> Quotient:
            return self._reduced(a.top * b.top, _added(a.bottom, b.bottom.items()))

        return reduce(both, values, self.number(Fraction(1)))

    def reciprocal(self, value: Quotient) -> Quotient:
        front, powers = self.factors(value)
        above = self._product((factor, -n) for factor, n in powers.items() if n < 0)
        below = {factor: n for factor, n in powers.items() if n > 0}
        return self._reduced(above / rational(front), below)

    def factors(self, value: Quotient) -> tuple[Fraction, Powers]:
        """x + sqrt(x) has the factor sqrt(x): an atom beside its root counts as a power of it."""
        if self.is_zero(value):
            return Fraction(0), {}
        top, powers = value.top, list[tuple[Node, int]]()
        for atom, (degree, other) in reversed(self._relations.items()):
            root = self.atoms[atom]
            while (
                (rest := top % root) != top
                and not other.is_constant()
                and rest % other == self._zero
            ):
                top = (top - rest) / root + rest / other * root ** (degree - 1)
                powers.append((atom, 1))
            if top % root != top and other in self._variables:
                top = top.compose(*(root**degree if x == other else x for x in self._variables))
        coefficient, found = top.factor()
        front = fraction(coefficient)
        for polynomial, times in found:
            scale, factor = self._primitive(self._reduced(polynomial, {}).top)
            for atom in self.atoms_in(Quotient(polynomial, {})):
                # A multiple by the root of a number is the same factor, so take the shorter one.
                if atom in self._relations and not atom.names and len(polynomial) > 1:
                    other = self._factors[factor] * self.atoms[atom]
                    more, shorter = self._primitive(self._reduced(other, {}).top)
                    if (shorter.size, text(shorter)) < (factor.size, text(factor)):
                        scale, factor = scale * more, shorter
                        powers.append((atom, -times))
            front *= scale**times
            powers.append((factor, times))
        merged = _added({f: -power for f, power in value.bottom.items()}, powers)
        return front, dict(sorted(merged.items(), key=lambda item: text(item[0])))

    def atoms_in(self, value: Quotient) -> list[Node]:
        degrees = value.top.degrees()[::-1]
        return [atom for atom, degree in zip(self.atoms, degrees, strict=False) if degree > 0]

    def terms(self, value: Quotient) -> Iterator[tuple[Fraction, Quotient]]:
        """Each monomial over the denominator, with its coefficient."""
        for powers, coefficient in self._terms(value.top):
            yield coefficient, self._reduced(self._product(powers), value.bottom)

    def combination(self, value: Quotient, basis: Sequence[Quotient]) -> list[Fraction] | None:
        """The rational weights that make the value from the basis, if there are any."""
        tops, _ = self._over_one_denominator([*basis, value])
        rows: list[tuple[fmpq_mpoly, list[Fraction]]] = []
        for index, top in enumerate(tops):
            rest = self._reduced(top, {}).top
            weights = [Fraction(place == index) for place in range(len(tops))]
            for row, own in rows:
                share = rest[row.monoms()[0]] / row.coeffs()[0]
                rest -= row * share
                weights = [a - fraction(share) * b for a, b in zip(weights, own, strict=True)]
            if rest != self._zero:
                rows.append((rest, weights))
        return [-weight for weight in weights[:-1]] if rest == self._zero else None

    def as_tree(self, value: Quotient) -> Node:
        below = (raised(factor, -power) for factor, power in value.bottom.items())
        return tree.multiply(self._tree(value.top), *sorted(below, key=text))

    def product_tree(self, front: Fraction, powers: Powers) -> Node:
        parts = (
            factor if power == 1 else raised(factor, power) for factor, power in powers.items()
        )
        return tree.multiply(Number(front), *parts)

    def multiplied_out(self, front: Fraction, powers: Powers) -> Node:
        return self._tree(self._reduced(self._product(powers.items()) * rational(front), {}).top)

    def _product(self, powers: Iterable[tuple[Node, int]]) -> fmpq_mpoly:
        return math.prod((self._factors[f] ** power for f, power in powers), start=self._zero + 1)

    def _over_one_denominator(self, values: Sequence[Quotient]) -> tuple[list[fmpq_mpoly], Powers]:
        bottom: Powers = {}
        for factor, power in (item for value in values for item in value.bottom.items()):
            bottom[factor] = max(bottom.get(factor, 0), power)
        return [
            value.top * self._product((f, n - value.bottom.get(f, 0)) for f, n in bottom.items())
            for value in values
        ], bottom

    def _reduced(self, top: fmpq_mpoly, bottom: Powers) -> Quotient:
        if len(top) > _MOST_TERMS:
            raise NoProofError("the formula is too long to multiply out")
        for atom, (degree, value) in reversed(self._relations.items()):
            top %= self.atoms[atom] ** degree - value
        left = dict(bottom)
        for factor in bottom:
            while left[factor] and (parts := divmod(top, self._factors[factor]))[1] == self._zero:
                top, left[factor] = parts[0], left[factor] - 1
        return Quotient(top, {factor: power for factor, power in left.items() if power})

    def _terms(self, polynomial: fmpq_mpoly) -> list[_Term]:
        found = []
        for row, coefficient in polynomial.to_dict().items():
            powers = [(atom, int(n)) for atom, n in zip(self.atoms, row[::-1], strict=False) if n]
            found.append((sorted(powers, key=lambda each: text(each[0])), fraction(coefficient)))
        return sorted(found, key=lambda each: [(text(atom), n) for atom, n in each[0]])

    def _primitive(self, polynomial: fmpq_mpoly) -> tuple[Fraction, Node]:
        """A multiple of a factor with whole coefficients, of which the first is positive."""
        values = [coefficient for _, coefficient in self._terms(polynomial)]
        top = math.gcd(*(value.numerator for value in values)) * (1 if values[0] > 0 else -1)
        scale = Fraction(top, math.lcm(*(value.denominator for value in values)))
        factor = self._tree(polynomial / rational(scale))
        self._factors[factor] = polynomial / rational(scale)
        return scale, factor

    def _tree(self, polynomial: fmpq_mpoly) -> Node:
        terms = []
        for powers, coefficient in self._terms(polynomial):
            size = self.product_tree(abs(coefficient), dict(powers))
            terms.append(size if coefficient > 0 else tree.negate(size))
        return tree.add(*terms)


def _added(powers: Powers, more: Iterable[tuple[Node, int]]) -> Powers:
    found = dict(powers)
    for factor, power in more:
        found[factor] = found.get(factor, 0) + power
    return {factor: power for factor, power in found.items() if power}
