"""Rules that close a task through a polynomial."""

import math
import operator
from fractions import Fraction
from functools import reduce

from verifybound.core.checker.rules.task import Task, Tasks, require
from verifybound.core.functions.series import Expansion
from verifybound.core.language import tree
from verifybound.core.language.tree import Call, Node, Number
from verifybound.core.rigor import polynomials
from verifybound.core.rigor.balls import ball, rational
from verifybound.core.rigor.interval import Interval
from verifybound.core.rigor.polynomials import fmpq_mpoly

MOST_TAYLOR_TERMS = 128
_MOST_COEFFICIENTS = 200_000
_HIGHEST_DEGREE = 200


def taylor(task: Task, form: str, name: str, order: str) -> Tasks:
    """Taylor's polynomial at the middle of the range, with Lagrange's remainder, is positive.

    The coefficients are enclosed over the other variables, and the last one over the whole box.
    """
    goal, side, terms = task.form(form), task.box[name], int(order)
    require(goal.is_inequality and side.interval.is_bounded, "it needs a bounded inequality")
    require(0 < terms <= MOST_TAYLOR_TERMS, "the order is out of range")
    box, middle = task.evaluator().variables, Fraction(side.low + side.high) / 2
    remainder = Expansion(box, name, terms + 1).coefficients(goal.formula)[terms]
    at_middle = Expansion({**box, name: Interval.exactly(middle)}, name, terms)
    found = [*at_middle.coefficients(goal.formula), remainder]
    radius = ball(Fraction(side.high) - middle)
    require(polynomials.is_positive_within(found, radius), "the Taylor form is not enough")
    return ()


def degrees(node: Node) -> dict[Node, int]:
    """Bounds on the formula's degree in each part that is not a sum, product or whole power."""
    match node:
        case Number() | Call("inv", (Number(),)):
            return {}
        case Call("add" | "neg" | "mul" as function, parts):
            found, join = dict[Node, int](), operator.add if function == "mul" else max
            for atom, degree in (item for part in parts for item in degrees(part).items()):
                found[atom] = join(found.get(atom, 0), degree)
            return found
        case Call("pow", (base, Number(n))) if n.denominator == 1 and 0 < n <= _HIGHEST_DEGREE:
            return {atom: degree * int(n) for atom, degree in degrees(base).items()} or {node: 1}
    return {node: 1}


def _polynomial(node: Node, atoms: dict[Node, fmpq_mpoly], zero: fmpq_mpoly) -> fmpq_mpoly:
    match node:
        case _ if node in atoms:
            return atoms[node]
        case Number(value):
            return zero + rational(value)
        case Call("inv", (Number(value),)):
            return zero + rational(1 / value)
        case Call("pow", (base, Number(power))):
            return _polynomial(base, atoms, zero) ** int(power)
    assert isinstance(node, Call)
    parts = [_polynomial(part, atoms, zero) for part in node.arguments]
    if node.function == "neg":
        return -parts[0]
    return reduce(operator.add if node.function == "add" else operator.mul, parts)


def coefficients(task: Task, form: str) -> Tasks:
    """As a polynomial in its other parts, each free to take any value in its enclosure, the form
    has no negative Bernstein coefficient."""
    goal, evaluator = task.form(form), task.evaluator()
    evaluator.value(goal.formula)
    highest = degrees(goal.formula) or {tree.call("pi"): 0}
    size = math.prod(degree + 1 for degree in highest.values())
    require(goal.is_inequality, "it needs an inequality")
    is_short = size <= _MOST_COEFFICIENTS and max(highest.values()) <= _HIGHEST_DEGREE
    require(is_short, "it is too long")
    names = polynomials.variables(len(highest))
    whole = _polynomial(goal.formula, dict(zip(highest, names, strict=True)), names[0] * 0)
    ranges = [evaluator.value(atom) for atom in highest]
    has_sign = polynomials.has_sign_by_coefficients(whole, ranges, goal.sign == ">")
    require(has_sign, "a coefficient has the wrong sign")
    return ()
