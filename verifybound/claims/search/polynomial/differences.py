"""Successive difference substitution (Lu Yang, 2005).

Linear facts span a cone around the region, on which the goal is made homogeneous. Cases on the
order of the coordinates cut the cone into smaller ones, with the differences as their coordinates.
A tie at a simple rational point soon lies on an edge, and then no coefficient is negative.
"""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, islice

from verifybound.claims.search import variables
from verifybound.claims.search.chain import Chain
from verifybound.claims.search.effort import spend
from verifybound.claims.search.polynomial.system import Fact, System
from verifybound.claims.search.probes import Steps
from verifybound.claims.search.situation import Plan
from verifybound.core.checker.box import Span
from verifybound.core.checker.rules import Task
from verifybound.core.language import tree
from verifybound.core.language.tree import Name, Node
from verifybound.core.rigor import polynomials
from verifybound.core.rigor.matrices import fmpq_mat
from verifybound.core.rigor.polynomials import fmpq_mpoly

_MOST_CHOICES = 100
_MOST_CONES = 2
_FEW_CUTS, _MOST_CUTS = 25, 800
_EFFORT_OF_A_CUT = 2_000
_MOST_ROUNDS = 5
_MOST_COEFFICIENTS = 200_000
_CLOSING = "coefficients 0"


@dataclass(frozen=True)
class _Cell:
    """A cone. Each coordinate is what some variable has over the one `above` which it is known."""

    goal: fmpq_mpoly
    is_open: tuple[bool, ...]
    above: tuple[int | None, ...]
    rounds: int = 1

    def where(self, larger: int, smaller: int, strictly: bool) -> "_Cell":
        spend(30 + 4 * len(self.goal))
        each = list(self.goal.context().gens())
        each[larger] += each[smaller]
        return _Cell(
            self.goal.compose(*each),
            (*self.is_open[:larger], strictly, *self.is_open[larger + 1 :]),
            (*self.above[:larger], smaller, *self.above[larger + 1 :]),
            self.rounds,
        )

    @property
    def negatives(self) -> int:
        return sum(coefficient < 0 for coefficient in self.goal.coeffs())

    @property
    def is_positive(self) -> bool:
        """Whether some term is in open coordinates alone."""
        each = (zip(powers, self.is_open, strict=True) for powers in self.goal.monoms())
        return any(all(is_open or not power for power, is_open in term) for term in each)


@dataclass(frozen=True)
class _Cut:
    """The cases that the first coordinate is at least the second, and that it is less."""

    first: int
    second: int
    cases: tuple["_Cut | None", "_Cut | None"]


class _Hopeless(Exception):
    pass


def differences(system: System) -> Iterator[Plan | None] | None:
    """The work, or None if no cone will do."""
    cones = _cones(system)[:_MOST_CONES]
    return (turn for cone in cones for turn in _work(system, *cone)) if cones else None


def _cones(system: System) -> list[tuple[tuple[Fact, ...], fmpq_mpoly]]:
    """Facts to take as coordinates, with the goal in them: those that imply the most others."""
    count, degree = len(system.variables) + 1, int(system.goal.total_degree())
    linear = [f for f in system.inequalities[::-1] if f.polynomial.total_degree() == 1]
    linear.insert(0, Fact(system.one, ">"))
    rows = {
        f: [f.polynomial[x.monoms()[0]] for x in (*system.variables, system.one)] for f in linear
    }
    new = polynomials.variables(count)
    terms = {(*row, degree - sum(row)): c for row, c in system.goal.terms()}
    whole, found = new[0].context().from_dict(terms), []
    for facts in islice(combinations(linear, count), _MOST_CHOICES):
        spend(60)
        if (matrix := fmpq_mat([rows[fact] for fact in facts])).det():
            inverse = matrix.inv()
            implied = [min(row) >= 0 for row in (fmpq_mat([*rows.values()]) * inverse).tolist()]
            if implied[0]:
                found.append((-sum(implied), facts, inverse))
    cones = []
    found.sort(key=lambda each: each[0])
    for rank, facts, inverse in found[: 2 * _MOST_CONES]:
        spend(100 + 20 * len(whole))
        old = (sum(map(lambda x, c: x * c, new, row), new[0] * 0) for row in inverse.tolist())
        goal = whole.compose(*old)
        is_short = math.prod(degree + 1 for d in goal.degrees() if d) <= _MOST_COEFFICIENTS
        if rank == found[0][0] and is_short and not _is_negative_on_an_edge(goal):
            cones.append((facts, goal))
    return cones


def _is_negative_on_an_edge(goal: fmpq_mpoly) -> bool:
    """Or beside one: the terms that lead in any order of the variables must be positive."""
    terms = list(goal.terms())
    return any(
        max(terms, key=lambda term: (term[0][index], term[0]))[1] < 0
        for index in range(goal.context().nvars())
    )


def _work(system: System, facts: tuple[Fact, ...], goal: fmpq_mpoly) -> Iterator[Plan | None]:
    cell = _Cell(goal, tuple(fact.sign == ">" for fact in facts), (None,) * len(facts))
    search = _Search(system.here.goal.sign == ">")
    try:
        cut = yield from search.cuts(cell)
    except _Hopeless:
        return
    # A long proof is slow to write and to replay, so a shorter one gets time to turn up.
    for _ in range(_FEW_CUTS, search.count):
        spend(_EFFORT_OF_A_CUT)
        yield None
    draft = system.draft()
    _order(draft, _coordinates(system, draft, facts, goal), cut)
    yield draft.plan(_CLOSING)


class _Search:
    def __init__(self, is_strict: bool):
        self._is_strict, self.count = is_strict, 0

    def cuts(self, cell: _Cell) -> Generator[None, None, _Cut | None]:
        if not cell.negatives:
            if self._is_strict and not cell.is_positive:
                raise _Hopeless
            return None
        self.count += 1
        if not (pairs := _unordered(cell)):
            cell = _Cell(cell.goal, cell.is_open, (None,) * len(cell.above), cell.rounds + 1)
            pairs = _unordered(cell)
        is_long = self.count > _MOST_CUTS or cell.rounds > _MOST_ROUNDS
        if is_long or _is_negative_on_an_edge(cell.goal):
            raise _Hopeless
        yield
        options = [(i, j, cell.where(i, j, False), cell.where(j, i, True)) for i, j in pairs]
        first, second, *halves = min(options, key=lambda each: _left_to_do(*each[2:]))
        # The harder half goes first, as it is the likelier to end the search.
        cases: list[_Cut | None] = [None, None]
        for side in sorted((0, 1), key=lambda side: -halves[side].negatives):
            cases[side] = yield from self.cuts(halves[side])
        return _Cut(first, second, (cases[0], cases[1]))


def _left_to_do(*halves: _Cell) -> tuple[int, int]:
    counts = [half.negatives for half in halves]
    return sum(map(bool, counts)), sum(counts)


def _unordered(cell: _Cell) -> list[tuple[int, int]]:
    """A closed coordinate comes first, so that neither case forgets that the other is open."""
    used = [index for index, degree in enumerate(cell.goal.degrees()) if degree > 0]
    pairs = combinations(sorted(used, key=cell.is_open.__getitem__), 2)
    return [(i, j) for i, j in pairs if cell.above[i] == cell.above[j]]


def _coordinates(
    system: System, chain: Chain, facts: tuple[Fact, ...], goal: fmpq_mpoly
) -> list[str]:
    """Put the goal in new variables. The algebra sees through abs, and `let` finds it whole."""
    sources = [None if f.hypothesis is None else system.stated(chain, f) for f in facts]
    sizes: list[Node] = [tree.call("abs", system.tree(fact.polynomial)) for fact in facts]
    chain.equal(system.tree(goal, sizes))
    names = []
    for fact, source, size, degree in zip(facts, sources, sizes, goal.degrees(), strict=True):
        names.append(_named(chain, size, fact.sign == ">", source) if degree > 0 else "")
    chain.keep([])
    return names


def _named(chain: Chain, meaning: Node, is_positive: bool, hypothesis: int | None) -> str:
    solve = (lambda _: None) if hypothesis is None else chain.by_multiple(hypothesis)
    return variables.name(chain, meaning, Span(Fraction(0), math.inf, is_positive, True), solve)


def _order(chain: Chain, names: list[str], cut: _Cut | None) -> None:
    """Take the cuts. The chain is left with the last cell, whose coefficients are yet to cite."""
    if cut is None:
        return

    def follow(case: Chain, larger: int, smaller: int, rest: _Cut | None) -> None:
        old, base = Name(names[larger]), Name(names[smaller])
        new = _named(case, tree.subtract(old, base), larger == cut.second, 0)
        by_its_equation = case.by_multiple(1, tree.number(-1))
        case.take(f"put 0 {old.name}", tree.add(base, Name(new)), solve=by_its_equation).keep([])
        _order(case, [*names[:larger], new, *names[larger + 1 :]], rest)

    def first_case(task: Task) -> Steps:
        case = chain.on(task)
        follow(case, cut.first, cut.second, cut.cases[0])
        return case.finish(_CLOSING)

    chain.take(f"cases: {names[cut.first]} >= {names[cut.second]}", solve=first_case)
    follow(chain, cut.second, cut.first, cut.cases[1])
