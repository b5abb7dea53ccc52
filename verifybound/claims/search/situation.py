"""What the tactics know of one task, and the plans that they make for it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from verifybound.claims.search.chain import Chain, Solver
from verifybound.claims.search.effort import spend
from verifybound.claims.search.forms import lower_tails
from verifybound.claims.search.points import Assignment
from verifybound.claims.search.probes import Steps, enclosed, moving
from verifybound.claims.search.samples import Values
from verifybound.claims.search.splitting import split_step
from verifybound.claims.search.variables import new_name, raised
from verifybound.core.checker import polynomial as poly
from verifybound.core.checker.algebra import Algebra
from verifybound.core.checker.atoms import TooLargeError, is_call
from verifybound.core.checker.box import Box
from verifybound.core.checker.goals import Goal
from verifybound.core.checker.polynomial import Monomial, Polynomial
from verifybound.core.checker.rules import Task
from verifybound.core.checker.rules.calculus import signed
from verifybound.core.language import tree
from verifybound.core.language.tree import Call, Name, Node
from verifybound.core.rigor.balls import fmpq
from verifybound.core.rigor.interval import Interval

_HOLE = "?"
_MOST_WORK = 20_000


@dataclass(frozen=True)
class Plan:
    """Steps, with a task in place of each proof that is still to be found."""

    parts: tuple[str | Task, ...]

    @property
    def tasks(self) -> list[Task]:
        return [part for part in self.parts if isinstance(part, Task)]


@dataclass(frozen=True)
class Pending:
    """A plan that takes long to make. Its work yields None now and then, to give others a turn."""

    work: Iterator[Plan | None]
    # Below 1, it gets more of the effort than its place among the plans would give it.
    weight: float = 1
    # The share of its work that counts against the plans above it.
    charge: float = 1


class Draft(Chain):
    """A chain that leaves a hole for each task that no enclosure settles."""

    def __init__(self, task: Task):
        self._holes: list[Task] = []
        super().__init__(task, self.hole)

    def hole(self, task: Task) -> Steps:
        self._holes.append(task)
        return [f"{_HOLE}{len(self._holes) - 1}"]

    def plan(self, step: str | None = None, solve: Solver | None = None) -> Plan:
        steps = self.finish(step, solve)
        return Plan(tuple(self._holes[int(s[1:])] if s[0] == _HOLE else s for s in steps))


# A tactic offers ways to make plans. They are called in turn, as they are needed, and may fail.
Offer = Callable[[], Plan | Pending]
Tactic = Callable[["Situation"], Iterator[Offer]]


class Way(NamedTuple):
    """The goal is `factor` times `formula`, which rises (1) or falls (−1) from `start`."""

    factor: Node | None
    formula: Node
    name: str
    direction: int
    start: Node


class Situation:
    """A task with one form, its samples, and its normal form."""

    def __init__(self, task: Task, samples: Values):
        self.task, self.samples, self.goal = task, samples, task.forms[0]
        self.formula = self.goal.formula
        # Whether the goal has been found to be one factor, written out; where bisection stopped.
        self.is_irreducible = False
        self.stuck_at: Assignment | None = None
        # How much less effort its further plans deserve.
        self.reluctance = 1
        # The ways in which it seems monotone, each with whether it starts at a tie.
        self.slopes: list[tuple[bool, Way]] | None = None
        self.complexities: dict[Node, float] = {}
        self.names = moving(task, self.formula)

    @cached_property
    def _expanded(self) -> tuple[Algebra, Polynomial]:
        formula = lower_tails(self.formula, self.task)
        with suppress(TooLargeError):
            return self._expansion(formula, unfold=True)
        return self._expansion(formula, unfold=False)

    def _expansion(self, formula: Node, unfold: bool) -> tuple[Algebra, Polynomial]:
        algebra = self.task.algebra(unfold, _MOST_WORK)
        try:
            return algebra, algebra.normal(formula)
        finally:
            spend(12 * (_MOST_WORK - algebra.work_left))
            algebra.work_left = 10 * _MOST_WORK

    @property
    def algebra(self) -> Algebra:
        return self._expanded[0]

    @property
    def normal(self) -> Polynomial:
        return self._expanded[1]

    @property
    def new(self) -> Name:
        """The next variable that a step would bring in."""
        return Name(new_name(self.task))

    def draft(self) -> Draft:
        return Draft(self.task)

    def step(self, step: str) -> Plan:
        return self.draft().plan(step)

    def about(self, formula: Node) -> "Situation":
        return Situation(self.task.with_goal(Goal(formula, ">=")), self.samples)

    def enclosed(self, formula: Node) -> Interval:
        return enclosed(formula, self.task.evaluator())

    def tree(self, polynomial: Polynomial) -> Node:
        spend(30 * len(polynomial))
        return self.algebra.as_tree(polynomial)

    def term(self, monomial: Monomial, coefficient: fmpq | int = 1) -> Node:
        return self.algebra.product_tree((fmpq(coefficient), monomial))

    def atoms(self, name: str | None = None) -> list[tuple[int, Node]]:
        """Those of the normal form that vary, or vary with that variable, largest first."""
        found = [(atom, self.algebra.nodes[atom]) for atom in poly.atoms_in(self.normal)]
        some = [each for each in found if (name in each[1].names if name else each[1].names)]
        return sorted(some, key=lambda each: -each[1].size)

    def calls(self, *functions: str) -> list[tuple[int, Call]]:
        """The atoms that call these functions, or by default any."""
        calls = [(atom, node) for atom, node in self.atoms() if isinstance(node, Call)]
        return [each for each in calls if not functions or each[1].function in functions]

    def parted(self, terms: Polynomial) -> tuple[Node, Node]:
        """Some terms of the normal form, and the others."""
        return self.tree(terms), self.tree({t: c for t, c in self.normal.items() if t not in terms})

    def sign_of(self, formula: Node) -> int | None:
        """By its enclosure, or else as the samples have it."""
        values = self.enclosed(formula)
        if values.is_nonnegative or values.is_nonpositive:
            return 1 if values.is_nonnegative else -1
        return self.samples.sign(formula) or None

    def cases(self, formula: Node) -> Plan:
        """Both signs of a formula: by a split, if it is a variable less a number."""
        if sign := self.samples.sign(formula):
            return self.draft().have(Goal(signed(sign, formula), ">=")).plan()
        for name in formula.names if len(formula.names) == 1 else ():
            root = self.root(formula, name)
            if isinstance(root, tree.Number) and root.value in self.task.box[name].interior:
                return self.split(name, root.value)
        return self.draft().cases(Goal(formula, ">=")).plan()

    def split(self, name: str, at: Fraction, goes_left: bool = True) -> Plan:
        return self.step(split_step(name, at, goes_left))

    def root(self, formula: Node, name: str) -> Node | None:
        return self.solved(self.algebra.normal(formula), name)

    def solved(self, polynomial: Polynomial, name: str) -> Node | None:
        """The value of the variable at which the polynomial vanishes, if it is plain to see."""
        algebra = self.algebra
        numerator = algebra.cleared(polynomial)[0]
        atoms = [a for a in poly.atoms_in(numerator) if name in algebra.nodes[a].names]
        if len(numerator) == 1 and [algebra.nodes[atom] for atom in atoms] == [Name(name)]:
            return tree.ZERO
        has_exp = len(atoms) > 1 and any(is_call(algebra.nodes[a], "exp") for a in atoms)
        if has_exp and sorted(c > 0 for c in numerator.values()) == [False, True]:
            logs = (tree.call("log", self.term(term, abs(c))) for term, c in numerator.items())
            return self._solved_anew(tree.subtract(*logs), name)
        if len(atoms) != 1 or len(parts := by_powers(numerator, atoms[0])) != 2:
            return None
        (low, below), (high, above) = sorted(parts.items())
        quotient = tree.divide(algebra.as_tree(poly.scaled(below, -1)), algebra.as_tree(above))
        value, power = self.short(quotient), Fraction(high - low)
        match algebra.nodes[atoms[0]]:
            case Name() if power == 1:
                return value
            case Name() if self.task.box[name].low >= 0:
                return self.short(raised(value, 1 / power))
            case tree.Call("exp", (inner,)):
                exponent = tree.multiply(tree.number(power), inner)
                gap = tree.subtract(exponent, tree.call("log", value))
            case tree.Call("log", (inner,)) if power == 1:
                gap = tree.subtract(inner, tree.call("exp", value))
            case _:
                return None
        return self._solved_anew(gap, name)

    def _solved_anew(self, gap: Node, name: str) -> Node | None:
        other = self.about(gap)
        return other.solved(other.normal, name)

    def short(self, formula: Node) -> Node:
        """In lowest terms. It may be undefined, so its algebra is kept apart."""
        algebra = self.task.algebra(unfold=True)
        return algebra.product_tree(algebra.factors(algebra.normal(formula)))


def by_powers(polynomial: Polynomial, atom: int) -> dict[poly.Exponent, Polynomial]:
    """The coefficient of each power of the atom."""
    parts: dict[poly.Exponent, Polynomial] = {}
    for term, coefficient in polynomial.items():
        rest = tuple(factor for factor in term if factor[0] != atom)
        parts.setdefault(dict(term).get(atom, 0), {})[rest] = coefficient
    return parts


def on_its_own(formula: Node, box: Box) -> Situation:
    """With no hypotheses and no samples."""
    return Situation(Task((Goal(formula, ">="),), (), box), Values({}, 0))
