"""Tactics for a polynomial in several variables, or under hypotheses, that may have ties."""

from collections.abc import Iterator
from functools import partial

from verifybound.claims.search.plans.bisection import polynomial_size
from verifybound.claims.search.polynomial.differences import differences
from verifybound.claims.search.polynomial.squares import sums_of_squares
from verifybound.claims.search.polynomial.system import Fact, System
from verifybound.claims.search.situation import Offer, Pending, Plan, Situation
from verifybound.core.checker.atoms import is_call
from verifybound.core.checker.rules.task import require
from verifybound.core.language import tree
from verifybound.core.rigor.balls import fmpq
from verifybound.core.rigor.polynomials import fmpq_mpoly

_ALGEBRAIC = {"add", "mul", "neg", "inv", "pow", "sqrt", "abs"}
_SECOND_BEST, _BESIDE_BISECTION = 3, 0.03


def identities(here: Situation, algebraic: bool = True, weight: float = 1) -> Iterator[Offer]:
    """For an algebraic goal, or else for one whose other functions count as new variables."""
    is_plain = len(here.names) + len(here.task.hypotheses) < 2 or not here.names
    if is_plain or here.formula.nesting or _is_algebraic(here) != algebraic:
        return
    system = System(here)
    if kinks := [n for n in system.nodes if is_call(n, "abs")]:
        yield partial(here.cases, kinks[0].arguments[0])
    elif system.is_plausible and not _hypothesised_equations(system):
        if (work := differences(system)) is not None:
            yield partial(Pending, work, weight)
        yield partial(Pending, sums_of_squares(system), weight * _weight(system.equations))


def interior_ties(here: Situation) -> Iterator[Offer]:
    """Beside a bisection that has not ended, though the samples promised it room."""
    if polynomial_size(here.task):
        yield from identities(here, weight=_BESIDE_BISECTION)


def under_equations(here: Situation) -> Iterator[Offer]:
    has_equation = any(known.sign == "==" for known in here.task.hypotheses)
    if not (has_equation and here.names and here.goal.is_inequality and _is_algebraic(here)):
        return
    system = System(here)
    equations = _hypothesised_equations(system)
    if len(equations) == 1:
        yield partial(_homogeneous, system, equations[0])
    if system.is_plausible and any(fact.polynomial.total_degree() > 1 for fact in equations):
        yield partial(Pending, sums_of_squares(system), _weight(system.equations))


def _weight(equations: list[Fact]) -> float:
    """It is often better to solve one equation for a variable, or to square a root away."""
    given = [fact.polynomial for fact in equations if fact.hypothesis is not None]
    has_root = len(given) < len(equations)
    return _SECOND_BEST if has_root or (len(given) == 1 and 1 in given[0].degrees()) else 1


def _is_algebraic(here: Situation) -> bool:
    return tree.functions_in(here.formula) <= _ALGEBRAIC


def _hypothesised_equations(system: System) -> list[Fact]:
    return [fact for fact in system.equations if fact.hypothesis is not None]


def _homogeneous(system: System, equation: Fact) -> Plan:
    """If two forms are equal, their quotient raises each term to one degree. Then leave it out."""
    sides, parts = _forms(equation.polynomial), _forms(system.goal)
    require(len(sides) == 2, "the equation is not between two forms")
    (low, lower), (high, higher) = sorted(sides.items())
    sign = 1 if lower.leading_coefficient() > 0 else -1
    lower, higher, top = sign * lower, -sign * higher, max(parts)
    gaps = {degree: divmod(top - degree, high - low) for degree in parts}
    most = max(times for times, _ in gaps.values())
    factor, draft = system.tree(lower**most), system.draft()
    require(not any(rest for _, rest in gaps.values()), "the degrees are out of step")
    require(system.here.enclosed(factor).is_positive, "the lower form may vanish")
    each = (parts[d] * higher**times * lower ** (most - times) for d, (times, _) in gaps.items())
    new = sum(each, system.one * 0)
    if most and equation.hypothesis is not None:
        whole = system.goal * lower**most
        multiple = tree.multiply(equation.factor, system.tree((whole - new) / equation.polynomial))
        draft.times(tree.call("inv", factor), system.tree(whole))
        draft.given(equation.hypothesis, multiple, system.tree(new))
    others = [i for i in range(len(draft.task.hypotheses)) if i != equation.hypothesis]
    return draft.keep(others).plan()


def _forms(polynomial: fmpq_mpoly) -> dict[int, fmpq_mpoly]:
    """Its homogeneous parts, by degree."""
    parts: dict[int, dict[tuple[int, ...], fmpq]] = {}
    for powers, coefficient in polynomial.terms():
        parts.setdefault(int(sum(powers)), {})[powers] = coefficient
    return {degree: polynomial.context().from_dict(terms) for degree, terms in parts.items()}
