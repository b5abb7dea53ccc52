"""The binder `integral`.

It is defined where the body is so at all but finitely many points, and is absolutely integrable.
Each panel is enclosed by Taylor's formula with Lagrange's remainder, by the body's range, or by
its growth towards an end. So the enclosure is total only if one integrable function bounds the
body all over the box, which is what lets `derivative` pass under the integral sign.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, pairwise

from verifybound.core.functions import panels
from verifybound.core.functions.derivative import derivative, guards
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.records import NoDerivativeError, UndefinedError
from verifybound.core.functions.series import Expansion
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder, Call, Name, Node
from verifybound.core.rigor.balls import arb, arb_series, ball, working_bits
from verifybound.core.rigor.enclosure import End
from verifybound.core.rigor.growth import Growth
from verifybound.core.rigor.interval import ONE, REALS, UNIT, ZERO, Interval
from verifybound.runtime.deadline import check_deadline
from verifybound.runtime.errors import LimitError

# Each coefficient of an integral's power series is an integral of a longer formula.
LONGEST_SERIES = 7
_LONGEST_INTEGRAND = 4_000
_MOST_PANELS_OVER_A_BOX = 100
_MOST_PANELS_WITHOUT_A_BOUND = 64
_FRINGE_PIECES = 8


@dataclass(frozen=True)
class _Panel:
    """Of the value's width, cutting can remove about `error`, and the parameters cause `spread`."""

    low: End
    high: End
    value: Interval
    error: arb
    spread: arb
    is_rough: bool = False


def enclose(node: Binder, evaluator: Evaluator) -> Interval:
    first, last = (panels.limit_range(limit, evaluator) for limit in node.arguments)
    with evaluator.effort.search(tree.searches(node) > 1):
        found = _between(node, evaluator, first, last)
        if found is None and (first.exact is None or last.exact is None):
            found = _from_each_end(node, evaluator)
    if found is None:
        evaluator.doubt(node, "cannot be shown to be defined and to converge")
    return found or REALS


def _between(
    node: Binder, evaluator: Evaluator, first: Interval, last: Interval
) -> Interval | None:
    """A limit that is not one rational adds a fringe, over which the body must be bounded."""
    (a, inner_a), (inner_b, b) = first.ends(), last.ends()
    if b <= a and inner_b < inner_a:
        backwards = _between(node, evaluator, last, first)
        return backwards and -backwards
    body = panels.Body(node, evaluator)
    if inner_b < inner_a:
        if not (first.is_bounded and last.is_bounded):
            return None
        return _times(last - first, evaluator.inside(node, first.hull(last)), node)
    before, after = _fringe(body, inner_a, a), _fringe(body, inner_b, b)
    middle = before and after and _refined(body, inner_a, inner_b)
    return middle + after - before if middle and after and before else None


def _times(length: Interval, inner: Evaluator, node: Binder) -> Interval | None:
    values = inner.if_total(node.body)
    return length * values if values and values.is_bounded else None


def _fringe(body: panels.Body, start: End, end: End) -> Interval | None:
    """Every integral from `start` to a point on the way to `end`."""
    if start == end:
        return ZERO
    if isinstance(start, float) or isinstance(end, float):
        return None
    count = _FRINGE_PIECES if abs(end - start) * 2**20 > abs(end) else 1
    pieces = []
    for a, b in pairwise(start + (end - start) * k / count for k in range(count + 1)):
        if (piece := _times(Interval.exactly(b - a), body.on(*sorted((a, b))), body.node)) is None:
            return None
        pieces.append(piece)
    totals = accumulate(pieces, initial=ZERO)
    return Interval.joined([t + UNIT * piece for t, piece in zip(totals, pieces, strict=False)])


def _from_each_end(node: Binder, evaluator: Evaluator) -> Interval | None:
    """With the variable measured from a limit, so that a singularity there stays at 0."""
    first, last = node.arguments
    # Not the bound name, which may be free in a limit.
    step = Name("@step")
    halves: list[tuple[Node, Node]]
    reach: End
    if tree.is_infinite(first) or tree.is_infinite(last):
        end, far = (last, first) if tree.is_infinite(first) else (first, last)
        if tree.is_infinite(end):
            return None
        direction: Node = tree.number(1 if far == tree.INFINITY else -1)
        sign = evaluator.value(direction) * (-ONE if far == first else ONE)
        halves, reach = [(end, direction)], math.inf
    else:
        length = tree.subtract(last, first)
        sign, halves = evaluator.value(length), [(first, length), (last, tree.negate(length))]
        reach = Fraction(1, 2)
    total = ZERO
    for end, direction in halves:
        moved = node.at(tree.add(end, tree.multiply(direction, step)))
        moved = tree.rewrite(moved, _cancelled, into_bodies=False)
        half = tree.bind("integral", moved, step.name, node.arguments, node.written)
        # Where the limits meet, the body need not be defined.
        part = sign.is_nonzero and _refined(panels.Body(half, evaluator), Fraction(0), reach)
        if not part:
            return None
        total += sign * part
    return total


def _cancelled(node: Call | Binder) -> Node:
    """Equal terms of opposite signs go. They stay as a multiple of 0, for their domain."""
    if node.function != "add":
        return node
    terms: list[tuple[Node, bool]] = []

    def gather(part: Node, plus: bool) -> None:
        if isinstance(part, Call) and part.function in ("add", "neg"):
            for inner in part.arguments:
                gather(inner, plus == (part.function == "add"))
        elif (part, not plus) in terms:
            terms.remove((part, not plus))
            terms.append((tree.call("mul", tree.ZERO, part), True))
        else:
            terms.append((part, plus))

    gather(node, True)
    return tree.add(*(part if plus else tree.negate(part) for part, plus in terms))


def _refined(body: panels.Body, low: End, high: End) -> Interval | None:
    evaluator, is_wide = body.evaluator, body.evaluator.is_wide(body.node)
    order = 8 if is_wide else min(working_bits() // 6 * 2 + 4, 120)
    order = min(order, LONGEST_SERIES - 1) if tree.searches(body.node) > 1 else order
    found = [_panel(body, *ends, order) for ends in body.first_panels(low, high)]
    while True:
        check_deadline()
        worst = [panel for panel in found if not panel.value.is_bounded]
        if len(worst) > _MOST_PANELS_WITHOUT_A_BOUND:
            return None
        if not worst and not (is_wide and len(found) > _MOST_PANELS_OVER_A_BOX):
            worst = _worth_cutting(found)
        cuts = {id(panel): panels.cut(panel.low, panel.high, panel.is_rough) for panel in worst}
        if not cuts or None in cuts.values() or evaluator.effort.is_spent():
            total = sum((panel.value for panel in found), ZERO)
            return total if total.is_bounded else None
        before, found = found, []
        for panel in before:
            if (point := cuts.get(id(panel))) is None or evaluator.effort.is_spent():
                found.append(panel)
            else:
                ends = (panel.low, point), (point, panel.high)
                found += [_panel(body, start, end, order) for start, end in ends]


def _worth_cutting(found: list[_Panel]) -> list[_Panel]:
    size = sum((arb(abs(panel.value).low) for panel in found), arb(0))
    spread = sum((panel.spread for panel in found), arb(0))
    allowed = (size * panels.tolerance() + spread / 4).mid()
    errors = [panel.error for panel in found]
    if not sum(errors, arb(0)).mid() > allowed:
        return []
    least = (max(errors) / 256).max(allowed / len(found)).mid()
    return [panel for panel in found if panel.error >= least]


def _panel(body: panels.Body, low: End, high: End, order: int) -> _Panel:
    node, inner = body.node, body.on(low, high)
    found = _Panel(low, high, REALS, arb.pos_inf(), arb(0), is_rough=True)
    if not isinstance(low, float) and not isinstance(high, float):
        with suppress(NoDerivativeError):
            found = _by_taylor(body.expansion(inner, order + 1), body.formula, low, high)
        if found.error.is_finite() and 16 * found.error < abs(found.value).low:
            return found
        values, total = inner.attempt(body.formula)
        if total and values.is_bounded:
            length, middle = Interval.exactly(high - low), (low + high) / 2
            if not found.value.width() < (value := length * values).width():
                spread = (length * body.on(middle, middle).value(body.formula)).width()
                error = (value.width() - spread).mid()
                found = _Panel(low, high, value, error, spread, found.is_rough)
    if found.is_rough and (end := body.towards_an_end(low, high)):
        tail, growth = end
        if not isinstance(high - low, float):
            growth = tail.multiply(growth, Growth({(-2, 0): ONE}))
        if tail.diverges(growth):
            raise UndefinedError(node, "it diverges")
        if (value := tail.total(growth, whole=False)).width() < found.value.width():
            return _Panel(low, high, value, value.width(), arb(0))
    return found


def _by_taylor(expansion: Expansion, body: Node, low: Fraction, high: Fraction) -> _Panel:
    """The order with the narrowest result. Odd terms of the polynomial integrate to zero."""
    over, at_middle = expansion.coefficients(body), expansion.middle.coefficients(body)
    radius = ball((high - low) / 2)
    polynomial, power = arb(0), 2 * radius
    best, error, spread = arb(0, arb.pos_inf()), arb.pos_inf(), arb(0)
    for k in range(0, expansion.length, 2):
        moment = power / (k + 1)
        remainder, term = over[k] * moment, at_middle[k] * moment
        if (value := polynomial + remainder).is_finite() and value.rad() < best.rad():
            best, spread = value, 2 * (polynomial + term).rad()
            error = 2 * (remainder.rad() - term.rad())
        polynomial, power = polynomial + term, power * radius * radius
    if not best.is_finite() or not spread.is_finite():
        raise NoDerivativeError("no coefficient is bounded")
    return _Panel(low, high, Interval.around(best), error.mid(), spread)


def slope(node: Binder, slope_of: Callable[[Node], Node]) -> Node:
    """Leibniz's rule. At a limit that moves, the body must be continuous."""
    inside = slope_of(node.body)
    terms: list[Node] = [] if inside == tree.ZERO else [node.over(inside)]
    for limit, sign in zip(node.arguments, (tree.number(-1), tree.ONE), strict=True):
        if (speed := slope_of(limit)) != tree.ZERO:
            derivative(node.body, node.variable)
            needed = (tree.call("mul", tree.ZERO, g) for g in guards(node.body, node.variable))
            there = tree.substitute(tree.add(node.body, *needed), {node.variable: limit})
            terms.append(tree.multiply(sign, speed, there))
    return tree.add(*terms)


def series(node: Binder, expansion: Expansion) -> arb_series:
    """Each derivative is enclosed over a box, so it must be one that the variable can move in."""
    if expansion.length > LONGEST_SERIES:
        raise NoDerivativeError(f"an integral's series has at most {LONGEST_SERIES} terms")
    found: list[arb] = []
    formula: Node = node
    evaluator = expansion.evaluator.moved({expansion.name: expansion.neighbourhood()})
    try:
        for k in range(expansion.length):
            formula = derivative(formula, expansion.name) if k else formula
            if formula.size > _LONGEST_INTEGRAND or not evaluator.is_total(formula):
                raise NoDerivativeError("the integral may not be smooth here")
            found.append(evaluator.value(formula).ball() / math.factorial(k))
    except LimitError as error:
        raise NoDerivativeError("the integral's derivatives are too long") from error
    return arb_series(found, prec=expansion.length)
