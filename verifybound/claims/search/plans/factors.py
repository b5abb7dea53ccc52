"""Tactics that take a goal apart by its factors, kinks and terms."""

from collections.abc import Iterator
from functools import partial

from verifybound.claims.search.samples import is_slow, sampled
from verifybound.claims.search.situation import Offer, Plan, Situation, by_powers
from verifybound.claims.search.variables import raised
from verifybound.core.checker import polynomial as poly
from verifybound.core.checker.atoms import is_call
from verifybound.core.checker.goals import Goal
from verifybound.core.checker.polynomial import Monomial, Polynomial
from verifybound.core.checker.rules.calculus import signed
from verifybound.core.checker.rules.forms import as_read, kink_sides, without_kinks
from verifybound.core.checker.rules.polynomials import degrees
from verifybound.core.language import tree
from verifybound.core.language.tree import Name, Node
from verifybound.core.rigor.balls import fmpq

_MOST_TERMS_TO_DROP_FROM = 12
_ALGEBRAIC = {"add", "mul", "neg", "inv", "pow", "sqrt", "pi"}


def kinks(here: Situation) -> Iterator[Offer]:
    """The innermost abs, min or max, by cases on the side that it takes."""
    parts = (kink_sides(node) for node in tree.walk(here.formula, into_bodies=False) if node.names)
    if (sides := next(filter(None, parts), None)) is None:
        return
    gap, smooth = sides[0], without_kinks(here.task, here.formula)
    if smooth != here.formula:
        yield partial(_without_the_case, here, smooth)
        yield lambda: here.draft().equal(smooth).plan()
        return
    is_linear = len(gap.names) == 1 and degrees(gap) == {Name(*gap.names): 1}
    if is_linear or here.samples.sign(gap):
        yield partial(here.cases, gap)
    yield lambda: here.draft().cases(Goal(gap, ">=")).plan()


def _without_the_case(here: Situation, smooth: Node) -> Plan:
    """The case that led here is often not needed any more."""
    draft, known = here.draft().equal(smooth), here.task.hypotheses
    wider = known and sampled(here.task.box, known[:-1], is_slow(smooth))
    if wider and not wider.violations(draft.goal):
        draft.keep(range(len(known) - 1))
    return draft.plan()


def factors(here: Situation) -> Iterator[Offer]:
    """Leave out the factors whose sign is plain, and take the others one at a time.

    It offers nothing once the goal is one irreducible polynomial, written out.
    """
    algebra, is_strict = here.algebra, here.goal.sign == ">"
    coefficient, found = algebra.factors(here.normal)
    if not coefficient:
        yield lambda: here.draft().equal(tree.ZERO).plan()
        return
    sign, plain, doubtful = 1 if coefficient > 0 else -1, list[tuple[int, poly.Exponent]](), []
    for atom, power in algebra.factors_in_order(found):
        values = here.enclosed(here.term(((atom, power),)))
        size = values if values.is_nonnegative else -values
        if size.is_positive or (size.is_nonnegative and not is_strict):
            plain.append((atom, power))
            sign = sign if values.is_nonnegative else -sign
        else:
            doubtful.append((atom, power))
    if len(doubtful) == 1 and doubtful[0][1] == 1:
        rest = here.tree(poly.scaled(algebra.opened(doubtful[0][0]), sign))
        here.is_irreducible = as_read(rest) == as_read(here.formula)
        if not here.is_irreducible:
            front = here.term(poly.merged((), tuple(plain)), coefficient * sign)
            yield lambda: here.draft().times(front, rest).plan()
    elif not doubtful:
        yield lambda: here.draft().equal(here.term(found, coefficient)).plan()
    else:
        simplest = min(doubtful, key=lambda factor: algebra.nodes[factor[0]].size)[0]
        yield partial(_peeled, here, coefficient, found, simplest)


def _peeled(here: Situation, coefficient: fmpq, found: Monomial, atom: int) -> Plan:
    factor = here.algebra.nodes[atom]
    if (sign := here.samples.sign(factor)) is None:
        return here.cases(factor)
    rest = here.term(poly.merged(found, ((atom, 1),), -1), coefficient * (sign or 1))
    return here.draft().times(signed(sign or 1, factor), rest).plan()


def nonzero_factors(here: Situation) -> Iterator[Offer]:
    coefficient, found = here.algebra.factors(here.normal)
    doubtful = [f for f in found if not here.enclosed(here.term((f,))).is_nonzero]
    if not doubtful:
        yield lambda: here.draft().equal(here.term(found, coefficient)).plan()
    elif len(found) > 1 or found[0][1] != 1:
        rest = here.term(poly.merged(found, ((doubtful[0][0], 1),), -1), coefficient)
        yield lambda: here.draft().times(here.algebra.nodes[doubtful[0][0]], rest).plan()


def radicals(here: Situation, plain: bool = False) -> Iterator[Offer]:
    """Square a root away. It is `plain` to do so if all else is algebraic, or is under the root."""
    atoms = here.atoms()
    for atom, node in atoms:
        parts = by_powers(here.normal, atom)
        halves = {t: c for t, c in here.normal.items() if dict(t).get(atom, 0).denominator == 2}
        if not halves or any(power.denominator > 2 for power in parts) or is_call(node, "exp"):
            continue
        is_algebraic = all(tree.functions_in(other) <= _ALGEBRAIC for _, other in atoms)
        hides_a_function = len(here.names) == 1 and not tree.functions_in(node) <= _ALGEBRAIC
        if plain and (isinstance(node, Name) or not (is_algebraic or hides_a_function)):
            continue
        with_root, others = here.parted(halves)
        signs = here.sign_of(with_root), here.sign_of(others)
        if set(signs) == {1, -1}:
            above, below = (with_root, others)[:: signs[0]]
            yield lambda: here.draft().take("square 0", above, tree.negate(below)).plan()  # noqa: B023
        elif None in signs:
            yield partial(here.cases, (with_root, others)[signs.index(None)])
        return


def exponentials(here: Situation, plain: bool = False) -> Iterator[Offer]:
    """A sum of logarithms is a quotient against 1, and a product of powers a sum against 0.

    It is `plain` to take logarithms if an exponent is not linear, and the rest is simple.
    """
    algebra, normal = here.algebra, here.normal
    logarithms = dict(here.calls("log"))
    with_log = {t: c for t, c in normal.items() if any(atom in logarithms for atom, _ in t)}
    rest = here.tree({t: c for t, c in normal.items() if t not in with_log})
    if with_log and all(len(term) == 1 and term[0][1] == 1 for term in with_log) and not rest.names:
        least = min(abs(c) for c in with_log.values())
        if all((c / least).height_bits() <= 5 for c in with_log.values()):
            yield partial(_through, here, "exp", 1 / least, _two_sides(normal))
    if plain and here.calls() != here.calls("exp", *_ALGEBRAIC):
        return
    for atom, node in here.calls("exp", "pow"):
        if node.size > 1 + plain and len(parts := by_powers(normal, atom)) == 2:
            powers = (poly.single(atom, power) if power else poly.constant(1) for power in parts)
            sides = list(map(algebra.product, parts.values(), powers))
            sign = here.sign_of(here.tree(sides[0]))
            sizes = [algebra.factors(side)[1] for side in sides]
            is_plain = all(algebra.ranges[a].is_positive for size in sizes for a, _ in size)
            is_plain = is_plain and (len(here.names) < 3 or len(here.normal) == 2)
            if sign is not None and (is_plain or not plain):
                above, below = sides[::sign]
                yield partial(_through, here, "log", fmpq(1), (above, poly.scaled(below, -1)))
                return


def both_sides(here: Situation) -> Iterator[Offer]:
    """An equation, with its logarithms or its exponentials undone."""
    if here.calls("log") and here.task.hypotheses:
        yield partial(_through, here, "exp", fmpq(1), _two_sides(here.normal))


def _two_sides(normal: Polynomial) -> tuple[Polynomial, Polynomial]:
    return {t: c for t, c in normal.items() if c > 0}, {t: -c for t, c in normal.items() if c < 0}


def _through(
    here: Situation, function: str, scale: fmpq, sides: tuple[Polynomial, Polynomial]
) -> Plan:
    first, second = (here.tree(poly.scaled(side, scale)) for side in sides)
    draft = here.draft()
    if scale != 1:
        draft.times(here.term((), 1 / scale), tree.subtract(first, second))
    draft.take(f"through {draft.last} {function}", first, second)
    return draft.simplify(unfold=True).plan()


def weaker(here: Situation) -> Iterator[Offer]:
    """Leave out the terms that hold some function, if they only help."""
    if len(here.normal) > _MOST_TERMS_TO_DROP_FROM:
        return
    for atom, node in here.calls():
        helping = {term: c for term, c in here.normal.items() if atom in dict(term)}
        if len(helping) < len(here.normal) and node.size > 2:
            dropped, rest = here.parted(helping)
            if here.sign_of(dropped) == 1 and here.samples.sign(rest) in (0, 1):
                yield partial(apart, here, dropped, rest)


def apart(here: Situation, dropped: Node, rest: Node) -> Plan:
    """The goal is the sum of the two. The first is not negative, and the second has the sign."""
    draft, known = here.draft().have(Goal(dropped, ">=")), len(here.task.hypotheses)
    return draft.given(known, tree.ONE, rest).keep(range(known)).plan()


def squares(here: Situation) -> Iterator[Offer]:
    """Complete the square in an atom of degree 2."""
    for atom, node in reversed(here.atoms()):
        parts = by_powers(here.normal, atom)
        others = [other for index, other in here.atoms() if index != atom]
        is_free = isinstance(node, Name) and not any(node.name in other.names for other in others)
        if is_free and parts.keys() <= {0, 1, 2} and {1, 2} <= parts.keys():
            a, b, c = (here.tree(parts.get(power, {})) for power in (2, 1, 0))
            four_a = tree.multiply(tree.number(4), a)
            root = tree.add(tree.multiply(tree.number(2), a, node), b)
            rest = tree.subtract(c, tree.divide(raised(b, 2), four_a))
            if here.sign_of(a) == 1 and here.samples.sign(rest) in (0, 1):
                yield partial(apart, here, tree.divide(raised(root, 2), four_a), rest)
                return
