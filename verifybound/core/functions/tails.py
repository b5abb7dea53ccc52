"""Formulas far out along one variable: what bounds a cut tail, or a singular end."""

from fractions import Fraction
from functools import reduce

from verifybound.core.functions import cases
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.records import NoDerivativeError, UndefinedError
from verifybound.core.functions.registry import FUNCTIONS
from verifybound.core.functions.series import Expansion
from verifybound.core.functions.templates import chosen, closed_form, filled
from verifybound.core.language.tree import Binder, Call, Name, Node, Number, walk
from verifybound.core.rigor.balls import working_bits
from verifybound.core.rigor.elementary import rational_if_short
from verifybound.core.rigor.growth import (
    CONSTANT,
    LINEAR,
    LOGARITHM,
    Growth,
    Tail,
    UnknownGrowthError,
)
from verifybound.core.rigor.interval import ONE, ZERO, Interval

_HALF = Interval.exactly(Fraction(1, 2))
_FEWEST_TERMS = 4
_EFFORT_OF_A_TERM = 4


class Asymptote:
    """Growths of formulas in x ≥ `start`, where the binder's variable is `position`.

    With `whole`, x and the variable are whole numbers.
    """

    def __init__(
        self, outer: Evaluator, node: Binder, start: Fraction | int, position: Growth, whole: bool
    ):
        self._most_terms = 0 if outer.is_wide(node) else min(working_bits() // 10, 16)
        self.tail, self._name = Tail(start, _FEWEST_TERMS), node.variable
        self._evaluator = outer.inside(node, self.tail.range(position), whole)
        self._known: dict[Node, Growth] = {Name(self._name): position}

    def growth(self, node: Node) -> Growth | None:
        """None unless the formula is certainly defined at every such x."""
        found = self._tried(node)
        # Only a tail that falls like a power is too long to wait for, and needs many terms.
        is_slow = found is None or max(found.exponent, default=CONSTANT) <= LOGARITHM
        if is_slow and self.tail.length < self._most_terms:
            self.tail.length = self._most_terms
            self._known = {Name(self._name): self._known[Name(self._name)]}
            return self._tried(node)
        return found

    def _tried(self, node: Node) -> Growth | None:
        try:
            return self._growth(node)
        except (UnknownGrowthError, UndefinedError):
            return None

    def _range(self, node: Node) -> Interval:
        return self.tail.range(self._growth(node))

    def _growth(self, node: Node) -> Growth:
        if node not in self._known:
            self._evaluator.effort.spent += _EFFORT_OF_A_TERM * self.tail.length
            if isinstance(node, Call | Binder) and self._name in node.names:
                self._known[node] = self._varying(node)
            else:
                self._known[node] = self._enclosed(node, self._evaluator)
        return self._known[node]

    def _enclosed(self, node: Node, evaluator: Evaluator) -> Growth:
        if (found := evaluator.if_total(node)) is None:
            raise UnknownGrowthError
        return Growth.constant(found)

    def _varying(self, node: Call | Binder) -> Growth:
        tail = self.tail
        if node.function in cases.BRANCHING:
            return reduce(tail.either, map(self._growth, cases.branches(node, self._range)))
        if isinstance(node, Binder):
            return self._enclosed(node, self._evaluator)
        parts = [self._growth(argument) for argument in node.arguments]
        match node.function:
            case "add":
                return reduce(tail.add, parts)
            case "mul":
                return reduce(tail.multiply, parts)
            case "neg":
                return -parts[0]
            case "inv" | "sqrt":
                return tail.power(parts[0], -ONE if node.function == "inv" else _HALF)
            case "exp":
                return tail.exp(parts[0])
            case "log":
                return tail.log(parts[0])
            case "abs":
                return tail.absolute(parts[0])
            case "pow":
                return self._power(node, *parts)
        return self._function(node, parts)

    def _power(self, node: Call, base: Growth, exponent: Growth) -> Growth:
        tail, size, power = self.tail, self.tail.range(base), self.tail.range(exponent)
        if self._name not in node.arguments[1].names:
            return tail.power(base, power)
        if size.is_positive:
            return tail.exp(tail.multiply(exponent, tail.log(base)))
        if size.is_zero and power.is_positive:
            return base
        if not self._evaluator.is_whole(node.arguments[1]):
            raise UnknownGrowthError
        if size.is_negative:
            sign, base = _alternation(exponent), -base
        elif power.is_nonnegative and size.is_bounded:
            sign = Interval.between(0 if size.is_nonnegative else -1, 1)
            base = Growth.constant(Interval.around(abs(size).high))
        else:
            raise UnknownGrowthError
        return tail.multiply(
            Growth.constant(sign), tail.exp(tail.multiply(exponent, tail.log(base)))
        )

    def _function(self, node: Call, parts: list[Growth]) -> Growth:
        record = FUNCTIONS[node.function]
        names = tuple(Name(str(index)) for index in range(len(parts)))
        box = {name.name: self.tail.range(part) for name, part in zip(names, parts, strict=True)}
        call = Call(node.function, names)
        if record.reshaped and (other := record.reshaped(node, self._range)):
            return self._growth(other)
        # Its values alone, which also shows that it is defined.
        bounded = self._enclosed(call, Evaluator(box))
        moving = [i for i, argument in enumerate(node.arguments) if self._name in argument.names]
        if len(moving) == 1 and (
            near := self._near_a_limit(call, box, moving[0], parts[moving[0]])
        ):
            return near
        far = chosen(record.far, node, self._range)
        other = filled(far, node) if far else closed_form(node, self._range, unfold=True)
        return (other and self._tried(other)) or bounded

    def _near_a_limit(
        self, call: Call, box: dict[str, Interval], index: int, argument: Growth
    ) -> Growth | None:
        """Taylor's polynomial at the limit of the one moving argument, and Lagrange's remainder."""
        name, small = str(index), dict(self.tail.flattened(argument))
        limit, count = small.pop(CONSTANT, ZERO), self.tail.length
        if max(small, default=CONSTANT) >= CONSTANT:
            return None
        between = limit + self.tail.values(small).hull(ZERO)
        try:
            at_limit = Expansion({**box, name: limit}, name, count)
            found = at_limit.coefficients(call)[1:]
            found.append(Expansion({**box, name: between}, name, count + 1).coefficients(call)[-1])
        except NoDerivativeError:
            return None
        if not all(value.is_finite() for value in found):
            return None
        series = [at_limit.evaluator.value(call)]
        series += [Interval.around(rational_if_short(value)) for value in found]
        return Growth(self.tail.polynomial(series, small))


def _alternation(exponent: Growth) -> Interval:
    """−1 to a whole power, which has one sign if the power is an even multiple of x, and more."""
    step, offset = (exponent.terms.get(scale, ZERO).integer for scale in (LINEAR, CONSTANT))
    is_linear = not exponent.exponent and exponent.terms.keys() <= {LINEAR, CONSTANT}
    if not is_linear or step is None or offset is None or step % 2:
        return Interval.between(-1, 1)
    return -ONE if offset % 2 else ONE


def line(step: int, offset: int = 0) -> Growth:
    """step·x + offset."""
    return Growth(
        {LINEAR: Interval.exactly(step), **Growth.constant(Interval.exactly(offset)).terms}
    )


def alternates(node: Binder) -> bool:
    """Whether the body has a negative number to a power that varies."""
    return any(
        isinstance(part, Call)
        and part.function == "pow"
        and node.variable in part.arguments[1].names
        and isinstance(base := part.arguments[0], Number)
        and base.value < 0
        for part in walk(node.body)
    )
