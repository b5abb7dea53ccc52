"""A task's formulas at sample points. They steer the search, and prove nothing."""

import math
import operator
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache

from verifybound.claims.search.effort import spend
from verifybound.claims.search.points import ball_ends
from verifybound.claims.search.probes import CANNOT
from verifybound.core.checker.box import Box, Span
from verifybound.core.checker.goals import DEFINED, Goal
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.registry import FUNCTIONS
from verifybound.core.functions.templates import closed_form, filled
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder, Call, Name, Node, Number
from verifybound.core.rigor.balls import arb, ball, end_down, precision
from verifybound.core.rigor.interval import Interval

Column = list[arb]

BITS = 256
SLOW_BITS = 40
_SHARES = (0.5, 0.03, 0.97, 0.2, 0.8, 1e-3, 0.999, 0.35, 0.65, 0.1, 0.9, 1e-6, 1 - 1e-6, 0.43, 0.57)
_REACHES = (1, 0.03, 10, 0.3, 3, 1e-3, 100, 0.1, 0.6, 1.7, 5, 30, 1e-6, 1e3, 1e5, 1e8)
_POINTS, _SLOW_POINTS, _MOST_DRAWS = 40, 6, 6
_FARTHEST_IF_SLOW = 10
_LONGEST_WRITTEN_OUT = 1_500
_FARTHEST_TERM = 5_000
_TOTALS: dict[str, Callable[[Column], arb | int]] = {"sum": sum, "product": math.prod}
_NAN = arb.nan()


@lru_cache(maxsize=2**12)
def is_slow(formula: Node) -> bool:
    """Whether one value takes a quadrature, a long series or an accountant."""
    records = (FUNCTIONS[name] for name in tree.functions_in(formula) if name in FUNCTIONS)
    binders = [node for node in tree.walk(formula, False) if isinstance(node, Binder)]
    is_long = any(_written_out(node) is None or is_slow(node.body) for node in binders)
    return is_long or any(r.coarse or r.twin_cost > 1_000 for r in records)


@lru_cache(maxsize=2**12)
def takes_digits(formula: Node) -> bool:
    """Whether many digits, and many terms of a power series, cost little more than few."""
    binders = {node.function for node in tree.walk(formula) if isinstance(node, Binder)}
    return not is_slow(formula) or (bool(binders) and binders <= {"sum", "product"})


@lru_cache(maxsize=2**10)
def _written_out(node: Binder) -> Node | None:
    """A short sum or product with fixed ends."""
    if node.arguments and all(isinstance(end, Number) for end in node.arguments):
        with suppress(*CANNOT):
            found = closed_form(node, Evaluator({}).value, unfold=False)
            return found if found and found.size < _LONGEST_WRITTEN_OUT else None
    return None


class Values:
    """Formulas at fixed points, a column of balls each. One with no value is not finite."""

    def __init__(self, columns: Mapping[str, Column], count: int, bits: int = BITS):
        self.columns, self.count, self._bits = columns, count, bits
        self._known: dict[Node, Column] = {}

    def of(self, node: Node) -> Column:
        with precision(self._bits):
            return self._of(node)

    def where(self, name: str, node: Node) -> "Values":
        return Values({**self.columns, name: self.of(node)}, self.count)

    def only(self, indices: Sequence[int]) -> "Values":
        return Values({x: [c[i] for i in indices] for x, c in self.columns.items()}, len(indices))

    def first(self, count: int) -> "Values":
        return self.only(range(min(self.count, count)))

    def sharper(self) -> "Values":
        """With enough digits to tell a tie from a margin such as exp(−200)."""
        return Values(self.columns, self.count, 3 * BITS)

    def sign(self, node: Node) -> int | None:
        """1 or −1 if it is never seen to have the other sign, 0 if it has neither, or None."""
        column = self.of(node)
        above, below = any(value > 0 for value in column), any(value < 0 for value in column)
        return None if above and below else above - below

    def vanishes(self, node: Node) -> bool:
        """Where the terms are huge, so is the rounding error: some samples must be sharp."""
        column = self.of(node)
        return all(value.contains(0) for value in column) and any(map(is_nought, column))

    def violations(self, goal: Goal) -> list[int]:
        return [i for i, value in enumerate(self.of(goal.formula)) if is_false(value, goal.sign)]

    def point(self, index: int, names: Iterable[str]) -> dict[str, Fraction]:
        return {x: Fraction(end_down(self.columns[x][index].mid())) for x in names}

    def _of(self, node: Node) -> Column:
        if isinstance(node, Name):
            return self.columns[node.name]
        if (found := self._known.get(node)) is None:
            spend(4 + self.count)
            found = self._known[node] = self._computed(node)
        return found

    def _computed(self, node: Number | Call | Binder) -> Column:
        if isinstance(node, Number):
            return [ball(node.value)] * self.count
        if isinstance(node, Binder) and (terms := _written_out(node)):
            return self._of(terms)
        if isinstance(node, Binder) and node.function in _TOTALS and not node.body.nesting:
            return [self._total(node, index) for index in range(self.count)]
        record = FUNCTIONS.get(node.function)
        if isinstance(node, Call) and record and record.ball:
            parts = [self._of(part) for part in node.arguments]
            if node.function in ("add", "mul"):
                column, join = parts[0], getattr(operator, node.function)
                for part in parts[1:]:
                    column = list(map(join, column, part))
                return column
            return list(map(record.ball, *parts)) if parts else [record.ball()] * self.count
        if isinstance(node, Call) and record and isinstance(record.unfolded or record.plain, str):
            return self._of(filled(str(record.unfolded or record.plain), node))
        return [self._enclosed(node, index) for index in range(self.count)]

    def _total(self, node: Binder, index: int) -> arb:
        """A sum or product at one point, with its terms as a column."""
        ends = [_NAN if tree.is_infinite(end) else self._of(end)[index] for end in node.arguments]
        if not all(end.is_integer() and abs(end) < _FARTHEST_TERM for end in ends):
            return self._enclosed(node, index)
        first, last = (int(end.fmpq().p) for end in ends)
        indices = list(map(arb, range(first, last + 1)))
        columns = {name: [self.columns[name][index]] * len(indices) for name in node.names}
        terms = Values({**columns, node.variable: indices}, len(indices), self._bits)
        for part in tree.walk(node.body):
            if node.variable not in part.names:
                terms._known[part] = [self._of(part)[index]] * len(indices)
        return arb(_TOTALS[node.function](terms._of(node.body)))

    def _enclosed(self, node: Node, index: int) -> arb:
        at = {name: self.columns[name][index] for name in node.names}
        bits = SLOW_BITS if not takes_digits(node) else 100 if _surcharge(node) else self._bits
        if all(value.is_finite() for value in at.values()):
            with suppress(*CANNOT), precision(bits):
                evaluator = Evaluator({name: _interval(value) for name, value in at.items()})
                found = evaluator.value(node).ball()
                spend(microseconds(node, evaluator))
                return found
        return _NAN


@lru_cache(maxsize=2**12)
def _surcharge(formula: Node) -> int:
    calls = {node for node in tree.walk(formula) if isinstance(node, Call)}
    return sum(min(10 * FUNCTIONS[node.function].twin_cost, 2_000) - 10 for node in calls)


def cost(formula: Node) -> int:
    """Its count of operations, roughly, before it has been evaluated."""
    return formula.size * (200 if formula.nesting and is_slow(formula) else 1)


def microseconds(formula: Node, evaluator: Evaluator) -> int:
    """About how long an evaluation took, by counting."""
    return 6 * evaluator.effort.spent + _surcharge(formula)


def _interval(value: arb) -> Interval:
    is_plain = value.is_exact() and abs(value.man_exp()[1]) < 10_000
    return Interval.around(value.fmpq() if is_plain else value)


def is_nought(value: arb) -> bool:
    return value.is_finite() and not (value > 0 or value < 0) and value.rad() < 1e-9


def is_false(value: arb, sign: str) -> bool:
    if sign == ">=":
        return bool(value < 0)
    if sign == ">":
        return bool(value <= 0)
    return bool(value != 0) if sign == "==" else sign != DEFINED and value.is_zero()


def may_meet(value: arb, sign: str) -> bool:
    return value.is_finite() and not is_false(value, sign)


def sampled(box: Box, hypotheses: Sequence[Goal], slow: bool, seed: int = 0) -> Values:
    """Points at many scales, near the ends too, of which none is seen to miss a hypothesis."""
    chance, wanted = random.Random(seed), _SLOW_POINTS if slow else _POINTS
    free = sum(not side.is_point for side in box.values())
    found: dict[str, Column] = {name: [] for name in box}
    count = 0
    with precision(BITS):
        choices = {name: _positions(side, slow) for name, side in box.items()}
        for turn in range(_MOST_DRAWS if hypotheses and free else 1):
            if free <= 1 and turn == 0:
                size = min(max(map(len, choices.values()), default=1), wanted)
                drawn = {x: (each * size)[:size] for x, each in choices.items()}
            else:
                size = wanted * (1 + turn)
                drawn = {x: _drawn(box[x], each, size, chance) for x, each in choices.items()}
            spend(size * len(box))
            values = Values(drawn, size)
            for known in hypotheses:
                column = values.of(known.formula)
                kept = [i for i, value in enumerate(column) if may_meet(value, known.sign)]
                values = values if len(kept) == values.count else values.only(kept)
            for name, column in values.columns.items():
                found[name] += column
            count += values.count
            if 2 * count > min(wanted, size):
                break
    return Values({name: column[:wanted] for name, column in found.items()}, min(count, wanted))


def _drawn(side: Span, choices: Column, count: int, chance: random.Random) -> Column:
    """A third are corners. Most others lie between two choices, so that few coincide."""
    if side.integer or side.is_point:
        return chance.choices(choices, k=count)
    ordered = sorted(choices)
    column = []
    corners = [choice for choice in choices[1:3] if choice in (ordered[0], ordered[-1])]
    for turn in range(count):
        if turn % 3 == 1:
            column.append(chance.choice(corners if len(corners) == 2 else choices))
            continue
        index = chance.randrange(len(ordered) - 1)
        low, high = ordered[index : index + 2]
        between = (low + (high - low) * chance.random()).mid()
        column.append(between if chance.random() < 0.75 else chance.choice(choices))
    return column


@lru_cache(maxsize=2**10)
def _positions(side: Span, slow: bool) -> Column:
    reaches = [reach for reach in _REACHES if reach <= _FARTHEST_IF_SLOW or not slow]
    low, high = ball_ends(side)
    if side.is_point:
        return [low]
    if low.is_finite() and high.is_finite():
        found = [low + (high - low) * share for share in _SHARES]
        if high - low > 8 * (1 + min(abs(low), abs(high))) or low * high < 0:
            found += [x for r in _REACHES[:10] for x in (arb(r), arb(-r)) if low < x < high]
        if low > 0 and high > 30 * low:
            found += [low * (high / low) ** share for share in (0.15, 0.3, 0.5, 0.7)]
    elif low.is_finite():
        found = [low + reach * (abs(low).max(arb(1))) for reach in reaches]
    elif high.is_finite():
        found = [high - reach * (abs(high).max(arb(1))) for reach in reaches]
    else:
        found = [arb(sign * reach) for reach in reaches for sign in (1, -1)]
    points = [x.mid() for x in found]
    if side.integer:
        whole = {min(max(math.floor(end_down(x)), side.low), side.high) for x in points}
        points = [ball(Fraction(n)) for n in sorted(whole, key=lambda n: hash((n, 1)))]
    ends = [e for e, is_open in ((low, side.low_open), (high, side.high_open)) if not is_open]
    zero = [arb(0)] if side.low < 0 < side.high else []
    return [points[0], *filter(arb.is_finite, ends), *zero, *points[1:]]
