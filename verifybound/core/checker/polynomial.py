"""Sums of monomials: rational multiples of products of numbered atoms to rational powers."""

import math
from fractions import Fraction

from verifybound.core.rigor.balls import fmpq
from verifybound.core.rigor.factoring import irreducible_factors

Exponent = int | Fraction
# In the order of the atoms' numbers.
Monomial = tuple[tuple[int, Exponent], ...]
Polynomial = dict[Monomial, fmpq]

HIGHEST_EXPANDED_POWER = 32
_MOST_TERMS_TO_FACTOR = 400
_HIGHEST_DEGREE_TO_FACTOR = 40


def constant(value: fmpq | int) -> Polynomial:
    return {(): fmpq(value)} if value else {}


def single(atom: int, exponent: Exponent = 1) -> Polynomial:
    return {((atom, exponent),): fmpq(1)}


def constant_value(polynomial: Polynomial) -> fmpq | None:
    return polynomial.get((), fmpq(0)) if polynomial.keys() <= {()} else None


def add_to(result: Polynomial, term: Monomial, coefficient: fmpq) -> None:
    if term not in result:
        result[term] = coefficient
    elif both := result.pop(term) + coefficient:
        result[term] = both


def total(*polynomials: Polynomial) -> Polynomial:
    result: Polynomial = {}
    for polynomial in polynomials:
        for term, coefficient in polynomial.items():
            add_to(result, term, coefficient)
    return result


def scaled(polynomial: Polynomial, factor: fmpq | int) -> Polynomial:
    return {term: coefficient * factor for term, coefficient in polynomial.items() if factor}


def merged(first: Monomial, second: Monomial, power: Exponent = 1) -> Monomial:
    """The first monomial times that power of the second."""
    if not second:
        return first
    exponents = dict(first)
    for atom, exponent in second:
        if both := exponents.pop(atom, 0) + power * exponent:
            exponents[atom] = both.numerator if both.denominator == 1 else both
    return tuple(sorted(exponents.items()))


def atoms_in(polynomial: Polynomial) -> list[int]:
    return sorted({atom for term in polynomial for atom, _ in term})


def common_factor(polynomial: Polynomial) -> Monomial:
    """Each atom to the least power that it has in any term."""
    terms = [dict(term) for term in polynomial]
    least = ((atom, min(term.get(atom, 0) for term in terms)) for atom in atoms_in(polynomial))
    return tuple(factor for factor in least if factor[1])


def factorization(polynomial: Polynomial) -> tuple[fmpq, list[tuple[Polynomial, int]]]:
    """A constant and factors with their multiplicities. No exponent may be negative."""
    atoms, rows = atoms_in(polynomial), [dict(term) for term in polynomial]
    # Each atom's variable is the root of it that makes all its powers whole.
    roots = [(a, math.lcm(*(row.get(a, 0).denominator for row in rows))) for a in atoms]
    powers = [tuple(int(row.get(atom, 0) * root) for atom, root in roots) for row in rows]
    degree = max(map(sum, powers))
    if not 1 < degree <= _HIGHEST_DEGREE_TO_FACTOR or len(powers) > _MOST_TERMS_TO_FACTOR:
        return fmpq(1), [(polynomial, 1)]

    def monomial(row: tuple[int, ...]) -> Monomial:
        each = zip(roots, map(int, row), strict=True)
        return tuple(
            (a, Fraction(n, root) if n % root else n // root) for (a, root), n in each if n
        )

    front, factors = irreducible_factors(dict(zip(powers, polynomial.values(), strict=True)))
    return front, [({monomial(row): c for row, c in f.items()}, times) for f, times in factors]
