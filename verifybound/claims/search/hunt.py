"""Looking for a counterexample, and for a point that meets the hypotheses."""

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from itertools import islice, product

from verifybound.claims.search import points
from verifybound.claims.search.chain import FAILS
from verifybound.claims.search.evolution import Evolution
from verifybound.claims.search.findings import Findings
from verifybound.claims.search.newton import descended
from verifybound.claims.search.points import Assignment
from verifybound.claims.search.polynomial.surface import Surface
from verifybound.claims.search.samples import BITS, Values, is_false, is_slow, sampled
from verifybound.claims.search.situation import on_its_own
from verifybound.core.checker.box import Span
from verifybound.core.checker.goals import Goal
from verifybound.core.checker.problem import Problem
from verifybound.core.checker.rules.task import FIRST_BITS
from verifybound.core.checker.settle import is_coarse
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.language import tree
from verifybound.core.language.comparison import Comparison
from verifybound.core.language.tree import Node
from verifybound.core.rigor.balls import ball, end_down, fraction, precision
from verifybound.core.rigor.interval import Interval

# By the variable that it gives: an equation that takes a root to solve, and its two solutions
# if the variable's range does not choose between them.
_Curved = dict[str, tuple[Surface, list[Node]]]

_MOST_CORNERS, _MOST_BRANCHES = 256, 16
_MOST_SIMPLE_POINTS = 60
_MOST_EXAMINED = 3
# How far the coordinates go, in turn. A limit at an end can draw the whole search to itself.
_REACHES = (8, 16, 5, 30)


class Hunt:
    """It is seeded. Whatever it comes upon is examined by the checker, and noted in `found`."""

    def __init__(self, problem: Problem, found: Findings):
        self._problem, self._found = problem, found
        self._conditions, self._conclusions = problem.conditions, problem.conclusions
        gaps = [link.gap for link in self._conditions + self._conclusions]
        slow = [gap for gap in gaps if is_slow(gap)]
        self._slowness = 8 if is_coarse(slow) or any(g.nesting for g in slow) else 2 if slow else 1
        self._solved, self._curved = _solved_equations(problem)
        self._free = {x: side for x, side in problem.box.items() if x not in self._solved}
        self._evolution = Evolution(
            self._free, self._conditions, self._slowness, found, self._completed, self._note
        )

    def glance(self, seeds: Iterable[Assignment] = ()) -> None:
        """At the centre, and at points where an earlier claim failed. It goes on to a witness."""
        for point in (*seeds, points.centre(self._free)):
            self.examine(point)
        simple = zip(*(surface.points() for surface, _ in self._curved.values()), strict=False)
        for _ in range(_MOST_SIMPLE_POINTS):
            if self._found.witness is None and (parts := next(simple, None)):
                self.examine({name: at for part in parts for name, at in part.items()})
        if self._found.witness is None and not self._found.are_final:
            self._look(self._corners())
        if self._found.witness is None and not self._found.are_final:
            self._look(sampled(self._free, (), self._slowness > 1))

    def sweep(self, turn: int) -> None:
        """On each solution of the equations that have two."""
        choices = {name: branches for name, (_, branches) in self._curved.items() if branches}
        for chosen in islice(product(*choices.values()), _MOST_BRANCHES):
            self._solved.update(zip(choices, chosen, strict=True))
            self._sweep(turn)

    def _sweep(self, turn: int) -> None:
        """At corners and random points, then downhill in each comparison on its own."""
        if turn == 0:
            self._look(self._corners())
        unsolved = [h for h in self._problem.hypotheses if h.formula.names <= self._free.keys()]
        self._look(sampled(self._free, unsolved, self._slowness > 1, seed=turn))
        for link in self._conclusions if self._free else ():
            if not self._found.are_final:
                lowest = self._evolution.lowest(link, _REACHES[turn % len(_REACHES)])
                with suppress(*FAILS):
                    if self._slowness == 1:
                        goal = _with_values(Goal.of(link), self._solved)
                        self._look(descended(goal.formula, lowest, self._free))

    def examine(self, point: Assignment) -> None:
        """The point may lack some variables, or have others."""
        full = {x: point.get(x, points.middle(side)) for x, side in self._free.items()}
        with suppress(*FAILS), precision(BITS):
            for name, formula in reversed(self._solved.items()):
                at = Evaluator({x: Interval.exactly(at) for x, at in full.items()})
                if (value := at.value(formula)).exact is not None:
                    full[name] = fraction(value.exact)
                elif name in self._curved and value.is_bounded:
                    # As many digits as the other coordinates have, and a few more.
                    digits = max(len(str(x.denominator)) for x in (Fraction(1), *full.values()))
                    full[name] = round(Fraction(end_down(value.ball().mid())), digits + 2)
                    if (near := self._curved[name][0].near(full)) is None:
                        return
                    full = near
                else:
                    return
            if not self._found.are_final:
                self._found.examine(self._problem, {x: full[x] for x in self._problem.box})

    def _corners(self) -> Values:
        def choices(side: Span) -> list[Fraction]:
            simple = (*side.ends, Fraction(0), Fraction(1), points.middle(side))
            inside = dict.fromkeys(x for x in simple if x in side)
            return list(inside)[: 2 if len(self._free) > 4 else 4]

        every = product(*map(choices, self._free.values()))
        corners = list(islice(every, max(_MOST_CORNERS // self._slowness**2, 8)))
        with precision(BITS):
            columns = {x: [ball(c[i]) for c in corners] for i, x in enumerate(self._free)}
        return Values(columns, len(corners))

    def _completed(self, values: Values) -> Values:
        for name, formula in reversed(self._solved.items()):
            values = values.where(name, formula)
        return values

    def _look(self, values: Values) -> None:
        values = self._completed(values)
        met = [i for i, missed in enumerate(self._evolution.shortfalls(values)) if not missed]
        values = values.only(met)
        for link in self._conclusions:
            self._examine_failures(values, link)
        for index in range(min(values.count, 4 * _MOST_EXAMINED)):
            if self._found.witness is None:
                self._examine_near(values, index)

    def _note(self, values: Values, link: Comparison) -> None:
        self._examine_failures(values, link)
        if values.count and self._found.witness is None:
            self._examine_near(values, 0)

    def _examine_failures(self, values: Values, link: Comparison) -> None:
        column = values.of(link.gap)
        wrong = [i for i, gap in enumerate(column) if is_false(gap, link.sign)]
        wrong += [i for i, gap in enumerate(column) if not gap.is_finite()][:1]
        for index in wrong[:_MOST_EXAMINED]:
            self._examine_near(values, index, must_refute=True)

    def _examine_near(self, values: Values, index: int, must_refute: bool = False) -> None:
        point = values.point(index, self._free)
        for digits in (4, 20, 60):
            if not (self._found.are_final or (self._found.witness is not None and not must_refute)):
                self.examine({x: _short(at, self._free[x], digits) for x, at in point.items()})


def _short(value: Fraction, side: Span, digits: int) -> Fraction:
    """A nearby number of few digits, or an end that it only missed by rounding."""
    for end in side.ends:
        if end in side and abs(value - end) <= abs(end) / 10**60:
            return end
    near = [value] if side.integer else points.rounded(value, digits)
    return next((each for each in near if each in side), value)


def _with_values(goal: Goal, solved: dict[str, Node]) -> Goal:
    for name, value in solved.items():
        goal = goal.substituted(name, value)
    return goal


def _solved_equations(problem: Problem) -> tuple[dict[str, Node], _Curved]:
    """Variables that an equation among the hypotheses gives. Each may use the later ones."""
    solved: dict[str, Node] = {}
    curved: _Curved = {}
    for known in problem.hypotheses:
        if known.sign != "==":
            continue
        known = _with_values(known, solved)
        with suppress(*FAILS), precision(FIRST_BITS):
            here = on_its_own(known.formula, problem.box)
            each = ((name, here.solved(here.normal, name)) for name in here.names)
            found = [(_cost(value), name, value) for name, value in each if value is not None]
            if found:
                (has_root, *_), name, value = min(found, key=lambda option: option[:2])
                solved[name] = value
            if not found or has_root:
                surface = Surface(known.formula, problem.box)
                name, branches = (name, []) if found else surface.branches()
                curved[name] = surface, branches
                solved.update({name: branches[0]} if branches else {})
    return solved, curved


def _cost(value: Node) -> tuple[bool, bool, int]:
    """Whether it has a root, and whether it has a quotient, count before its size."""
    calls = [node for node in tree.walk(value) if isinstance(node, tree.Call) and node.names]
    powers = [node.arguments[1] for node in calls if node.function == "pow"]
    is_whole = all(isinstance(n, tree.Number) and n.value.denominator == 1 for n in powers)
    functions = {node.function for node in calls}
    return "sqrt" in functions or not is_whole, "inv" in functions, value.size
