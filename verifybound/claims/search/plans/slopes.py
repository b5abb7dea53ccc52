"""Tactics that follow one variable from where the goal is worst."""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import combinations

from verifybound.claims.search.chain import FAILS
from verifybound.claims.search.effort import spend
from verifybound.claims.search.probes import truth
from verifybound.claims.search.situation import Offer, Plan, Situation, Way, by_powers
from verifybound.core.checker import polynomial as poly
from verifybound.core.checker.atoms import is_call
from verifybound.core.checker.goals import Goal, bounds
from verifybound.core.checker.rules.calculus import signed
from verifybound.core.functions.derivative import derivative
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder, Call, Name, Node, Number

# A positive factor, or None, and the goal over that.
_Quotient = tuple[Node | None, Node]

_MOST_DIVISORS = 4
_MOST_COMPARED = 8


def slopes(here: Situation, tight: bool = True, most: int = 3) -> Iterator[Offer]:
    """Monotonicity, from starts at which the goal is `tight`, or from the others.

    The slope that is simplest comes first.
    """
    if here.slopes is None:
        here.slopes = list(_monotone_ways(here))
    ways = [way for is_tight, way in here.slopes if is_tight == tight][:_MOST_COMPARED]
    if len(ways) > 1:
        ways.sort(key=lambda way: _complexity(here, derivative(way.formula, way.name)))
    for way in ways[:most]:
        yield partial(_from, here, way)


def slopes_as_written(here: Situation, plain: bool) -> Iterator[Offer]:
    """From a tie, before any denominator is cleared. It is `plain` if the slope's sign is."""
    for is_tight, way in _monotone_ways(here, as_written=True):
        if is_tight and (not _complexity(here, derivative(way.formula, way.name))) == plain:
            yield partial(_from, here, way)
            return


def fewer_variables(here: Situation) -> Iterator[Offer]:
    """Along the variable whose slope is simplest, to a face of the box."""
    ways = [way for _, way in _monotone_ways(here, as_written=True)] if len(here.names) > 1 else []
    if ways:
        best = min(ways, key=lambda way: _complexity(here, derivative(way.formula, way.name)))
        yield partial(_from, here, best)


def _monotone_ways(here: Situation, as_written: bool = False) -> Iterator[tuple[bool, Way]]:
    for name in here.names:
        with suppress(*FAILS):
            quotients = [(0, (None, here.formula))] if as_written else _quotients(here, name)
            for _, (factor, formula) in quotients:
                sign = here.samples.sign(derivative(formula, name))
                for way in () if sign is None else (sign,) if sign else (1, -1):
                    for start in _starts(here, name, way):
                        first = here.samples.where(name, start)
                        if all(v.is_finite() and not v < 0 for v in first.of(formula)):
                            yield first.vanishes(formula), Way(factor, formula, name, way, start)
                            break


def _complexity(here: Situation, slope: Node) -> float:
    """The count of terms in the factors whose sign is not plain, times that of their functions."""
    if slope not in here.complexities:
        here.complexities[slope], algebra = math.inf, here.algebra
        with suppress(*FAILS):
            spend(20 * slope.size)
            found = algebra.factors(algebra.normal(slope))[1]
            sums = [algebra.opened(a) for a, _ in found if not algebra.ranges[a].is_nonnegative]
            nodes = [algebra.nodes[atom] for each in sums for atom in poly.atoms_in(each)]
            kinds = sum(1 + 2 * _is_transcendental(node) for node in nodes if node.names)
            here.complexities[slope] = sum(map(len, sums)) * (1 + kinds)
    return here.complexities[slope]


def _is_transcendental(node: Node) -> bool:
    """A function that a derivative does away with."""
    stays = is_call(node, "exp", "add", "neg", "abs", "sin", "cos")
    return isinstance(node, Call | Binder) and not stays


def _quotients(here: Situation, name: str) -> Iterator[tuple[int, _Quotient]]:
    """The goal over what its chief function is multiplied by; itself; and over other factors."""
    algebra, atoms = here.algebra, here.atoms(name)
    chief = [atom for atom, node in atoms if _is_transcendental(node)]
    rank = 0
    for atom in chief[:2]:
        parts = by_powers(here.normal, atom)
        factor = here.tree(parts[max(parts)])
        if name not in factor.names:
            break
        if sign := here.samples.sign(factor):
            rest = algebra.normal(here.term(((atom, max(parts)),), sign))
            others = {t: c for t, c in here.normal.items() if dict(t).get(atom) != max(parts)}
            over = tree.divide(here.tree(others), signed(sign, factor))
            yield rank, (signed(sign, factor), tree.add(here.tree(rest), over))
            rank = 1
    yield rank, (None, here.formula)
    moving = {a for a, n in atoms if algebra.ranges[a].is_positive and not _is_transcendental(n)}
    growing = {atom for atom, node in atoms if is_call(node, "exp")}
    divisors: dict[poly.Monomial, None] = {}
    for among in (growing, moving):
        for term, _ in algebra.terms_in_order(here.normal):
            divisors[tuple(factor for factor in term if factor[0] in among & moving)] = None
    # The highest powers, and then the lowest.
    ordered = sorted(filter(None, divisors), key=lambda term: -sum(power for _, power in term))
    for term in dict.fromkeys(ordered[: _MOST_DIVISORS - 1] + ordered[-1:]):
        yield 2, (here.term(term), here.tree(algebra.over(here.normal, term)))


def boundaries(here: Situation, name: str) -> Iterator[tuple[int, int, Node]]:
    """Each hypothesis that bounds the variable: its number, 1 from below or −1, and the bound."""
    for index, known in enumerate(here.task.hypotheses):
        if known.is_inequality and name in known.formula.names:
            with suppress(*FAILS):
                way = here.sign_of(derivative(known.formula, name))
                if way and (bound := here.root(known.formula, name)):
                    yield index, way, bound


def _starts(here: Situation, name: str, way: int) -> list[Node]:
    """The bounds on that side, less those that another always lies within."""
    side = here.task.box[name]
    end = side.low if way > 0 else side.high
    stated = (bound for _, each, bound in boundaries(here, name) if each == way)
    found: list[Node] = [bound for bound in stated if not isinstance(bound, Number)]
    found += [Number(end)] if isinstance(end, Fraction) else []
    inner = [a for a in found if all(here.samples.sign(tree.subtract(b, a)) != way for b in found)]
    return inner + [start for start in found[-1:] if start not in inner]


def rival_bounds(here: Situation) -> Iterator[Offer]:
    """Cases on which of two bounds on a variable is the nearer, if the goal is monotone in it."""
    for name in here.names if here.task.hypotheses else ():
        with suppress(*FAILS):
            way = here.samples.sign(derivative(here.formula, name))
            for first, second in combinations(_starts(here, name, way) if way else (), 2):
                if here.samples.sign(gap := tree.subtract(first, second)) is None:
                    yield partial(here.cases, gap)
                    return


def _from(here: Situation, chosen: Way) -> Plan:
    task, (factor, formula, name, way, start) = here.task, chosen
    for within in () if isinstance(start, Number) else bounds(start, task.box[name]):
        if here.samples.sign(within.formula) is None:
            return here.cases(within.formula)
    draft = here.draft() if factor is None else here.draft().times(factor, formula)
    beyond = Goal(signed(way, tree.subtract(Name(name), start)), ">")
    is_apart = truth(beyond, task.evaluator()) or any(
        task.hypotheses[index].sign == ">" and bound == start
        for index, _, bound in boundaries(here, name)
    )
    strictly = here.goal.sign == ">" and (
        (is_apart and here.samples.sign(derivative(formula, name)))
        or here.samples.where(name, start).vanishes(formula)
    )
    head = f"{'rises' if way > 0 else 'falls'} {draft.last} {name}{' strictly' * bool(strictly)}"
    kept = []
    for index, known in enumerate(task.hypotheses):
        if known.is_inequality and name in known.formula.names:
            with suppress(*FAILS):
                slope = signed(-way, derivative(known.formula, name))
                if here.enclosed(slope).is_nonnegative:
                    kept.append(str(index))
    if kept:
        with suppress(*FAILS):
            return draft.take(f"{head} keeping {' '.join(kept)}", start).plan()
    return draft.take(head, start).plan()


def turning_points(here: Situation) -> Iterator[Offer]:
    """Cases on either side of where a slope changes sign. The ties that are left lie there."""
    ranked: list[tuple[tuple[bool, int], Node]] = []
    for name in here.names:
        with suppress(*FAILS):
            for rank, (_, formula) in _quotients(here, name):
                slope = derivative(formula, name)
                if rank > 1 or here.samples.sign(slope) is not None:
                    continue
                for root in roots(here, slope, name):
                    gap = tree.subtract(Name(name), root)
                    is_least = here.samples.sign(tree.multiply(gap, slope)) == 1
                    if here.samples.sign(gap) is None and (
                        is_least or here.samples.where(name, root).vanishes(formula)
                    ):
                        ranked.append(((not is_least, root.size + slope.size), gap))
    yield from (partial(here.cases, gap) for _, gap in sorted(ranked, key=lambda each: each[0])[:3])


def roots(here: Situation, slope: Node, name: str) -> Iterator[Node]:
    """Values of the variable at which a factor of the slope vanishes."""
    found: dict[Node, None] = {}
    guesses: list[Node] = [Name(other) for other in here.names if other != name]
    for guess in (tree.ZERO, tree.ONE, *guesses):
        if here.samples.where(name, guess).vanishes(slope):
            found[guess] = None
    with suppress(*FAILS):
        there = here.about(slope)
        for atom, power in there.algebra.factors(there.normal)[1]:
            with suppress(*FAILS):
                if power > 0 and (root := _root_of(there, atom, name)) is not None:
                    found[root] = None
    yield from found


def _root_of(there: Situation, atom: int, name: str) -> Node | None:
    factor = there.algebra.opened(atom)
    root = there.solved(factor, name)
    if root is None and "log" in tree.functions_in(there.algebra.nodes[atom]):
        least = min(map(abs, factor.values()))
        power = tree.call("exp", there.tree(poly.scaled(factor, 1 / least)))
        return there.root(tree.subtract(power, tree.ONE), name)
    return root
