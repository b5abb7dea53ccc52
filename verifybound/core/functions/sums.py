"""The binders `sum` and `product`.

An infinite sum is the limit of its partial sums, and one over all the integers is two such sums.
An infinite product must have a tail whose logarithms converge.
"""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import accumulate
from operator import add, mul

from verifybound.core.functions import panels
from verifybound.core.functions.arithmetic import LONGEST_WRITTEN_OUT
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.majorants import deviation
from verifybound.core.functions.records import NoDerivativeError, UndefinedError
from verifybound.core.functions.series import Expansion
from verifybound.core.functions.tails import Asymptote, alternates, line
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder, Name, Node
from verifybound.core.rigor import elementary
from verifybound.core.rigor.balls import arb, arb_series, ball, fmpq, plus_minus
from verifybound.core.rigor.growth import LEAST_START
from verifybound.core.rigor.interval import NONNEGATIVE, ONE, REALS, ZERO, Interval
from verifybound.runtime.deadline import check_deadline
from verifybound.runtime.errors import LimitError

_MOST_TERMS_OVER_A_BOX = 4096
_MOST_TERMS_FOR_A_TAIL = 2**15
_MOST_TERMS_FOR_A_TAIL_OVER_A_BOX = 512
_FIRST_TERMS = 2 * LEAST_START


def _operation(node: Binder) -> tuple[Callable[[Interval, Interval], Interval], Interval]:
    return (add, ZERO) if node.function == "sum" else (mul, ONE)


def enclose(node: Binder, evaluator: Evaluator) -> Interval:
    first, last = node.arguments
    if first == tree.INFINITY or last == tree.MINUS_INFINITY:
        evaluator.require(node, "it must run upwards")
    if tree.is_infinite(first) or tree.is_infinite(last):
        halves = _upwards(node) if tree.is_infinite(first) else [node]
        return reduce(_operation(node)[0], (_to_infinity(x, evaluator, node) for x in halves))
    ends = [_end(end, evaluator, node) for end in node.arguments]
    is_whole = all(map(evaluator.is_whole, node.arguments))
    return _finite(node, evaluator, *ends) if is_whole else REALS


def _upwards(node: Binder) -> list[Binder]:
    """A sum from minus infinity, as sums to plus infinity."""
    mirrored, last = node.at(tree.negate(Name(node.variable))), node.arguments[1]
    if not tree.is_infinite(last):
        return [node.over(mirrored, tree.negate(last), tree.INFINITY)]
    return [node.over(mirrored, tree.ONE, last), node.over(node.body, tree.ZERO, last)]


def _end(end: Node, evaluator: Evaluator, written: Binder) -> Interval:
    values = evaluator.value(end)
    if elementary.holds_no_integer(values):
        evaluator.require(written, "its ends must be whole numbers")
    evaluator.require(written, evaluator.is_whole(end))
    return Interval(elementary.ceil(values).low, elementary.floor(values).high)


def _terms(node: Binder, evaluator: Evaluator, first: int, last: int) -> list[Interval]:
    indices = map(Interval.exactly, range(first, last + 1))
    return list(evaluator.body_values(node, indices, max(last - first + 1, 0)))


def _finite(node: Binder, evaluator: Evaluator, first: Interval, last: Interval) -> Interval:
    operation, empty = _operation(node)
    if first.integer is not None and last.integer is not None:
        return reduce(operation, _terms(node, evaluator, first.integer, last.integer), empty)
    if last.high < first.low:
        return empty
    (a, inner_a), (inner_b, b) = first.ends(), last.ends()
    if inner_b - a > _MOST_TERMS_OVER_A_BOX or inner_b < inner_a - 1:
        return _roughly(node, evaluator, first, last)
    try:
        found = _terms(node, evaluator, int(inner_a), int(inner_b))
        try:
            fringes = [_terms(node, evaluator, int(a), int(inner_a) - 1)[::-1]]
            if b - inner_b > _MOST_TERMS_OVER_A_BOX:
                found.append(_far_end(node, evaluator, int(inner_b) + 1, last))
            else:
                fringes.append(_terms(node, evaluator, int(inner_b) + 1, int(b)))
        except UndefinedError:
            # These terms are in the sum at some points only.
            evaluator.require(node, False)
            return REALS
    except LimitError:
        return _roughly(node, evaluator, first, last)
    found += [Interval.joined(accumulate(terms, operation, initial=empty)) for terms in fringes]
    return reduce(operation, found)


def _far_end(node: Binder, evaluator: Evaluator, first: int, last: Interval) -> Interval:
    """However many terms are taken, they come to no more than the sum of all their sizes."""
    found = _roughly(node, evaluator, Interval.exactly(first), last)
    if node.function == "sum" and first >= _FIRST_TERMS:
        with suppress(UndefinedError):
            sizes = node.over(tree.call("abs", node.body))
            most = abs(_tail(sizes, evaluator, first - first % 2, node))
            return found.narrowed(most.hull(-most))
    return found


def _roughly(node: Binder, evaluator: Evaluator, first: Interval, last: Interval) -> Interval:
    """By the count of terms, and the range of them all."""
    count = elementary.maximum(last - first + ONE, ZERO)
    inner = evaluator.inside(node, Interval(first.low, last.high), whole=True)
    try:
        values, total = inner.attempt(node.body)
    except UndefinedError:
        values, total = REALS, False
    evaluator.require(node, total)
    if node.function == "sum":
        return count * values
    return elementary.power(values, count) if values.is_nonnegative else REALS


def _tail(node: Binder, evaluator: Evaluator, start: int, written: Binder) -> Interval:
    """The sum of the terms from an even `start` on, or of a product's logarithms."""
    term = node.body if node.function == "sum" else tree.call("log", node.body)
    period = 2 if alternates(node) else 1
    asymptotes = [
        Asymptote(evaluator, node, start // period, line(period, offset), whole=True)
        for offset in range(period)
    ]
    tail, growths = asymptotes[0].tail, [each.growth(term) for each in asymptotes]
    known = [growth for growth in growths if growth]
    if len(known) < period:
        return REALS
    together = reduce(tail.add, known)
    if tail.diverges(together):
        raise UndefinedError(written, "it diverges")
    # Terms can be taken in pairs if they tend to zero.
    if period > 1 and not tail.limit(known[0]).is_zero:
        return REALS
    return tail.total(together, whole=True)


def _further(start: int, first: int) -> int:
    return start + max(_FIRST_TERMS, (start - max(first, 0)) // 4 * 2)


def _to_infinity(node: Binder, evaluator: Evaluator, written: Binder) -> Interval:
    operation, first = _operation(node)[0], _end(node.arguments[0], evaluator, written)
    is_wide = evaluator.is_wide(node)
    most = _MOST_TERMS_FOR_A_TAIL_OVER_A_BOX if is_wide else _MOST_TERMS_FOR_A_TAIL
    base = int(first.ends()[1]) if first.is_bounded else 0
    start = max(base + base % 2, 0) + _FIRST_TERMS
    with evaluator.effort.search(tree.searches(node) > 1):
        tail = _tail(node, evaluator, start, written)
        while not tail.is_bounded and start - base < most:
            start += start - max(base - base % 2, 0)
            tail = _tail(node, evaluator, start, written)
        if not tail.is_bounded or not first.is_bounded:
            _tail(node, evaluator, start * 2**64, written)
            evaluator.doubt(written, "cannot be shown to converge")
            return REALS
        head = _finite(node, evaluator, first, Interval.exactly(start - 1))
        while not evaluator.effort.is_spent():
            size = abs(head).high if node.function == "sum" else fmpq(1)
            spread = head.width() if node.function == "sum" else (head / abs(head)).width()
            if not tail.width() > (panels.tolerance() * size + spread / 4).mid():
                break
            if start - base >= most:
                evaluator.effort.ran_out = True
                break
            further = _further(start, base)
            if not (shorter := _tail(node, evaluator, further, written)).is_bounded:
                break
            head = reduce(operation, _terms(node, evaluator, start, further - 1), head)
            start, tail = further, shorter
    # A bound that holds all over the box is what makes the sum continuous in it.
    evaluator.require(written, head.is_bounded)
    return head + tail if node.function == "sum" else head * elementary.exp(tail)


def slope(node: Binder, slope_of: Callable[[Node], Node]) -> Node:
    """An infinite sum is total over a box only if it converges uniformly there."""
    if any(slope_of(end) != tree.ZERO for end in node.arguments):
        raise NoDerivativeError(f"a {node.function} has no derivative in its ends")
    if node.function == "sum":
        return node.over(slope_of(node.body))
    relative = tree.divide(slope_of(node.body), node.body)
    total = tree.bind("sum", relative, node.variable, node.arguments, node.written)
    return tree.multiply(node, total)


def series(node: Binder, expansion: Expansion) -> arb_series:
    evaluator, (first, last) = expansion.evaluator, node.arguments
    operation = add if node.function == "sum" else mul
    if expansion.name in first.names | last.names or not evaluator.is_total(node):
        raise NoDerivativeError(f"the {node.function} may not be smooth here")
    if tree.is_infinite(first):
        return reduce(operation, (series(half, expansion) for half in _upwards(node)))
    low = evaluator.value(first).integer
    high = None if tree.is_infinite(last) else evaluator.value(last).integer
    total = arb_series([int(node.function == "product")], prec=expansion.length)
    if low is not None and tree.is_infinite(last) and node.function == "sum":
        high, total = _tail_series(node, expansion, low)
    if low is None or high is None:
        raise NoDerivativeError(f"the {node.function} has no power series here")
    for index in range(low, high + 1):
        check_deadline()
        inner = evaluator.inside(node, Interval.exactly(index), whole=True)
        total = operation(total, expansion.within(inner, node).series(node.body, expansion.length))
    return total


def _tail_series(node: Binder, expansion: Expansion, first: int) -> tuple[int, arb_series]:
    """The last term before a tail, and the tail's series by Cauchy's estimate on a disc."""
    evaluator, length = expansion.evaluator, expansion.length
    size = abs(evaluator.value(node)).high * panels.tolerance()
    scale = abs(evaluator.variables[expansion.name]).ends()[1] or 1
    for shrink in (8, 128, 4096) if not isinstance(scale, float) else ():
        radius = Fraction(scale) / shrink
        try:
            bound = node.over(deviation(node.body, expansion.name, radius, evaluator, node))
        except LimitError:
            break
        start = max(first + first % 2, 0) + _FIRST_TERMS
        while start - first < _MOST_TERMS_FOR_A_TAIL_OVER_A_BOX:
            try:
                moves = _tail(bound, evaluator, start, node).narrowed(NONNEGATIVE)
            except UndefinedError:
                break
            further = 2 * start - max(first + first % 2, 0)
            is_last = further - first >= _MOST_TERMS_FOR_A_TAIL_OVER_A_BOX
            if moves.is_bounded and (is_last or moves.high * arb(shrink) ** length <= size):
                value = _tail(node, evaluator, start, node).ball()
                rest = [plus_minus(moves.high / ball(radius) ** k) for k in range(1, length)]
                return start - 1, arb_series([value, *rest], prec=length)
            start = further
    raise NoDerivativeError("the sum's tail may not be smooth here")


def written_out(node: Binder, range_of: Callable[[Node], Interval]) -> Node | None:
    if any(map(tree.is_infinite, node.arguments)):
        return None
    first, last = (range_of(end).integer for end in node.arguments)
    if first is None or last is None or last - first >= LONGEST_WRITTEN_OUT:
        return None
    terms = (node.at(tree.number(k)) for k in range(first, last + 1))
    return tree.add(*terms) if node.function == "sum" else tree.multiply(*terms)
