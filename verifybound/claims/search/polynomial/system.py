"""A task as polynomials: its goal, and what its box and hypotheses say, in the same variables."""

import math
import random
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from verifybound.claims.search.chain import Chain
from verifybound.claims.search.effort import spend
from verifybound.claims.search.situation import Draft, Situation
from verifybound.claims.search.variables import raised
from verifybound.core.checker import polynomial as poly
from verifybound.core.checker.atoms import is_call
from verifybound.core.checker.goals import Goal
from verifybound.core.checker.polynomial import Monomial, Polynomial
from verifybound.core.checker.rules import StepError
from verifybound.core.checker.rules.task import require
from verifybound.core.language import tree
from verifybound.core.language.tree import Name, Node, Number
from verifybound.core.rigor.balls import fmpq, fraction
from verifybound.core.rigor.polynomials import fmpq_mpoly, variables

_MOST_VARIABLES = 8
_MOST_TERMS = 600
_HIGHEST_DEGREE = 24
_LONGEST_END_BITS = 24
_TRIALS = 120
_SHARES = [fmpq(n, 16) for n in (0, 1, 3, 6, 8, 11, 13, 15, 16)]
_REACHES = [fmpq(n, 32) for n in (0, 1, 8, 19, 32, 45, 80, 300, 4000)]


@dataclass(frozen=True, eq=False)
class Fact:
    """`polynomial <sign> 0`. It is `factor` times a hypothesis, or else plain to the checker."""

    polynomial: fmpq_mpoly
    sign: str
    hypothesis: int | None = None
    factor: Node = tree.ONE


class System:
    """Each variable is an atom of the algebra, or the root of one that makes its powers whole."""

    def __init__(self, here: Situation):
        self.here = here
        numerator, below = self._cleared(here.normal)
        self._denominator = here.term(below)
        require(
            here.enclosed(self._denominator).is_nonnegative, "its denominator has no plain sign"
        )
        algebra, atoms = here.algebra, set(poly.atoms_in(numerator))
        known = self._hypotheses(atoms)
        related = self._relations(atoms)
        every = [numerator, *(each[0] for each in known), *(each[0] for each in related)]
        self._roots = dict.fromkeys(sorted(atoms), 1)
        for atom, power in (factor for each in every for term in each for factor in term):
            self._roots[atom] = math.lcm(self._roots[atom], power.denominator)
        require(0 < len(atoms) <= _MOST_VARIABLES, "it has too many variables")
        self.variables = variables(len(atoms))
        self.one = self.variables[0] ** 0
        self.nodes = [here.term(((a, Fraction(1, root)),)) for a, root in self._roots.items()]
        self.goal = self._converted(numerator)
        self.ends = [self._ends(node) for node in self.nodes]
        self.facts = self._bounds()
        self.facts += [Fact(self._converted(each[0]), *each[1:]) for each in known]
        for each, atom, below in related:
            raised = ((atom, algebra.relations[atom][0]),)
            whole = self._converted({poly.merged(below, raised): fmpq(1)})
            self.facts.append(Fact(whole - self._converted(each), "=="))
        self.is_algebraic = all(map(self._is_algebraic, atoms))

    @property
    def equations(self) -> list[Fact]:
        return [fact for fact in self.facts if fact.sign == "=="]

    @property
    def inequalities(self) -> list[Fact]:
        return [fact for fact in self.facts if fact.sign != "=="]

    @cached_property
    def is_plausible(self) -> bool:
        """Whether the goal may follow from the facts, which forget what ties exp(x) to x."""
        if self.is_algebraic or self.equations:
            return self.is_algebraic
        chance = random.Random(0)
        for _ in range(_TRIALS):
            spend(20 + len(self.goal))
            point = [_drawn(low, high, chance) for low, high in self.ends]
            if self.goal(*point) < 0 and all(f.polynomial(*point) >= 0 for f in self.facts):
                return False
        return True

    def draft(self) -> Draft:
        """Its newest form is the goal's numerator."""
        if self._denominator == tree.ONE:
            return self.here.draft()
        return self.here.draft().times(tree.call("inv", self._denominator), self.tree(self.goal))

    def tree(self, polynomial: fmpq_mpoly, nodes: list[Node] | None = None) -> Node:
        spend(20 * len(polynomial))
        terms = []
        for powers, coefficient in polynomial.terms():
            factors = (
                node if power == 1 else raised(node, int(power))
                for node, power in zip(nodes or self.nodes, powers, strict=True)
                if power
            )
            size = tree.multiply(Number(fraction(abs(coefficient))), *factors)
            terms.append(size if coefficient > 0 else tree.negate(size))
        return tree.add(*terms)

    def stated(self, chain: Chain, fact: Fact) -> int:
        """The number of a hypothesis that is the fact's polynomial. It is added if need be."""
        assert fact.hypothesis is not None
        if fact.factor == tree.ONE:
            return fact.hypothesis
        goal = Goal(self.tree(fact.polynomial), fact.sign)
        return chain.have(goal, chain.by_multiple(fact.hypothesis, fact.factor)).newest

    def _is_root(self, atom: int) -> bool:
        return is_call(self.here.algebra.nodes[atom], "abs") or self.here.algebra.is_sum(atom)

    def _is_algebraic(self, atom: int) -> bool:
        return isinstance(self.here.algebra.nodes[atom], Name) or self._is_root(atom)

    def _hypotheses(self, atoms: set[int]) -> list[tuple[Polynomial, str, int, Node]]:
        """Those that bear on the goal and bring in no other function. Their atoms are added."""
        algebra, found = self.here.algebra, {}
        for _ in range(2):
            for index, known in enumerate(self.here.task.hypotheses):
                names = {name for atom in atoms for name in algebra.nodes[atom].names}
                if index in found or known.sign == "!=" or not known.formula.names & names:
                    continue
                whole, below = self._cleared(algebra.normal(known.formula))
                factor, new = self.here.term(below), set(poly.atoms_in(whole)) - atoms
                values = self.here.enclosed(factor)
                if (
                    whole
                    and (values.is_nonnegative or known.sign == "==")
                    and all(map(self._is_algebraic, new))
                    and len(atoms | new) <= _MOST_VARIABLES
                ):
                    sign = ">=" if known.sign == ">" and not values.is_positive else known.sign
                    found[index] = whole, sign, index, factor
                    atoms |= new
        return list(found.values())

    def _relations(self, atoms: set[int]) -> list[tuple[Polynomial, int, Monomial]]:
        """What a power of each root is, as a numerator and a denominator."""
        found, waiting = [], sorted(atoms)
        for atom in waiting:
            if self._is_root(atom):
                whole, below = self._cleared(self.here.algebra.relations[atom][1])
                found.append((whole, atom, below))
                new = sorted({*poly.atoms_in(whole), *(a for a, _ in below)} - atoms)
                atoms.update(new)
                waiting += new
        return found

    def _cleared(self, polynomial: Polynomial) -> tuple[Polynomial, Monomial]:
        numerator, below = self.here.algebra.cleared(polynomial)
        more = tuple((a, -power) for a, power in poly.common_factor(numerator) if power < 0)
        whole = {poly.merged(term, more): c for term, c in numerator.items()}
        return whole, poly.merged(below, more)

    def _converted(self, polynomial: Polynomial) -> fmpq_mpoly:
        spend(10 * len(polynomial))
        rows = [
            tuple(int(powers.get(atom, 0) * root) for atom, root in self._roots.items())
            for powers in map(dict, polynomial)
        ]
        if len(rows) > _MOST_TERMS or any(min(r) < 0 or sum(r) > _HIGHEST_DEGREE for r in rows):
            raise StepError("it is not a short polynomial")
        return self.one.context().from_dict(dict(zip(rows, polynomial.values(), strict=True)))

    def _ends(self, node: Node) -> tuple[fmpq | None, fmpq | None]:
        """The long ends of an enclosure would never be tight, so whole numbers stand for them."""
        low, high = self.here.enclosed(node).rational_ends()
        if not isinstance(node, Name):
            if low is not None and low.height_bits() > _LONGEST_END_BITS:
                low = fmpq(low.floor())
            if high is not None and high.height_bits() > _LONGEST_END_BITS:
                high = fmpq(high.ceil())
        return low, high if node.names else None

    def _bounds(self) -> list[Fact]:
        found = []
        for x, (low, high) in zip(self.variables, self.ends, strict=True):
            for gap in ([] if low is None else [x - low]) + ([] if high is None else [high - x]):
                values = self.here.enclosed(self.tree(gap))
                if values.is_nonnegative:
                    found.append(Fact(gap, ">" if values.is_positive else ">="))
        return found


def _drawn(low: fmpq | None, high: fmpq | None, chance: random.Random) -> fmpq:
    if low is not None and high is not None:
        return low + (high - low) * chance.choice(_SHARES)
    reach = chance.choice(_REACHES)
    if low is not None:
        return low + reach
    return chance.choice((reach, -reach)) if high is None else high - reach
