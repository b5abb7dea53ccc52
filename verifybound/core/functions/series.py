"""Power series of formulas in one variable, with Arb balls as coefficients."""

from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

from verifybound.core.functions import cases
from verifybound.core.functions.derivative import partial_of
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.exponents import around_largest
from verifybound.core.functions.records import NoDerivativeError, UndefinedError
from verifybound.core.functions.registry import BINDINGS, FUNCTIONS
from verifybound.core.functions.templates import closed_form
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder, Call, Compound, Name, Node
from verifybound.core.rigor import powerseries
from verifybound.core.rigor.balls import arb, arb_series, fraction, working_bits
from verifybound.core.rigor.elementary import holds_no_integer, whole_power
from verifybound.core.rigor.interval import Interval

_HIGHEST_ORDER_FOR_A_RANGE = 8
_RING = frozenset({"add", "mul", "neg"})
_KINKED = cases.BRANCHING | {"abs", "floor", "ceil"}
_NEARBY = Interval.between(Fraction(-1, 2**200), Fraction(1, 2**200))


class Expansion:
    """Coefficient k contains f⁽ᵏ⁾/k! in `name`, at every point of the box, for k below `length`.

    It raises NoDerivativeError unless the formula is that smooth all over the box. With `tight`,
    the arguments of functions are narrowed by their series at the middle, for twice the work.
    """

    def __init__(
        self,
        variables: Mapping[str, Interval],
        name: str,
        length: int,
        evaluator: Evaluator | None = None,
        tight: bool = False,
    ):
        self._tight = tight and length > 2
        self.variables, self.name, self.length = variables, name, length
        self.evaluator = evaluator or Evaluator(variables)
        self._known: dict[Node, arb_series] = {}
        self._outer: tuple[Expansion, str] | None = None

    def within(self, inner: Evaluator, node: Binder) -> "Expansion":
        """For a binder's body. What does not depend on its variable is expanded once, here."""
        other = Expansion(inner.variables, self.name, self.length, inner)
        other._outer = self, node.variable
        return other

    @cached_property
    def middle(self) -> "Expansion":
        """At the middle of the variable's range."""
        low, high = self.variables[self.name].rational_ends()
        if low is None or high is None:
            raise NoDerivativeError("the range has no middle")
        there = self.evaluator.moved({self.name: Interval.exactly(fraction(low + high) / 2)})
        return Expansion(there.variables, self.name, self.length, there)

    @cached_property
    def _offset(self) -> Interval:
        return self.variables[self.name] - self.middle.variables[self.name]

    def neighbourhood(self) -> Interval:
        """The variable's range, or a little more if that is one point."""
        values, step = self.variables[self.name], Fraction(1, 2 ** working_bits())
        if values.low < values.high:
            return values
        return values + Interval.between(-step, step) * (abs(values) + Interval.exactly(step))

    def range(self, node: Node) -> Interval:
        """The values of a smooth formula, narrowed by Taylor's formula of each low order."""
        over, found = self.coefficients(node), self.evaluator.value(node)
        values = self.variables[self.name]
        if self.length > 1 and values.is_bounded and values.low < values.high:
            at_middle, polynomial = (
                self.middle.coefficients(node),
                self.middle.evaluator.value(node),
            )
            for k in range(1, min(self.length, _HIGHEST_ORDER_FOR_A_RANGE + 1)):
                power = whole_power(self._offset, k)
                found = found.narrowed(polynomial + Interval.around(over[k]) * power)
                polynomial += Interval.around(at_middle[k]) * power
            self.evaluator.narrow(node, found)
        return found

    def coefficients(self, node: Node) -> list[arb]:
        with powerseries.terms(self.length):
            return powerseries.coefficients(self.series(node, self.length), self.length)

    def series(self, node: Node, length: int) -> arb_series:
        """For use while `coefficients` runs. It may have more terms than were asked for."""
        found = self._known.get(node)
        if found is None or found.prec < length:
            try:
                found = self._known[node] = self._series(node, length)
            except (powerseries.NotAnalyticError, UndefinedError) as error:
                raise NoDerivativeError("the formula may not be smooth here") from error
        return found

    def _constant(self, node: Node) -> arb:
        if (values := self.evaluator.if_total(node)) is None:
            raise NoDerivativeError("the formula may be undefined here")
        return values.ball()

    def _narrowed(self, node: Node, length: int) -> arb_series:
        over = self.series(node, length)
        if not self._tight or not isinstance(node, Call) or self.name not in node.names:
            return over
        at_middle = self.middle.series(node, length)
        return powerseries.narrowed(over, at_middle, self._offset.ball(), length)

    def _strict_sign(self, node: Node) -> Interval:
        """A sign that holds all over the box holds around it too, as the formula is continuous."""
        self.series(node, 1)
        found = self.evaluator.value(node)
        if found.is_nonzero or self.name not in node.names:
            return found
        found = self.range(node)
        return found if found.is_nonzero else found + _NEARBY

    def _branch(self, node: Compound) -> Node | None:
        """The smooth formula that a kink or a step comes to on this box."""
        if node.function in cases.BRANCHING:
            found = cases.branches(node, self._strict_sign)
            if len(found) > 1 and isinstance(node, Call):
                # Then its enclosure is all that there is, so that is made narrow.
                for argument in found:
                    self.range(argument)
            return found[0] if len(found) == 1 else None
        inner = node.arguments[0]
        sign = self._strict_sign(inner)
        if node.function == "abs":
            return inner if sign.is_positive else tree.negate(inner) if sign.is_negative else None
        step = self.evaluator.value(node).integer
        return tree.number(step) if step is not None and holds_no_integer(sign) else None

    def _series(self, node: Node, length: int) -> arb_series:
        if isinstance(node, Name) and node.name == self.name:
            return arb_series([self._constant(node), 1], prec=self.length)
        if not isinstance(node, Compound) or self.name not in node.names:
            return arb_series([self._constant(node)], prec=self.length)
        if self._outer and self._outer[1] not in node.names:
            return self._outer[0].series(node, length)
        self.evaluator.effort.spent += len(node.arguments) * (1 + length // 12)
        if node.function in _KINKED and (branch := self._branch(node)):
            return self.series(branch, length)
        if node.function == "log" and (
            other := around_largest(node.arguments[0], lambda x: self.series(x, length)[0])
        ):
            return self.series(other, length)
        if isinstance(node, Binder):
            if rule := BINDINGS[node.function].series:
                return rule(node, self)
        elif (record := FUNCTIONS[node.function]).series:
            of_part = self.series if node.function in _RING else self._narrowed
            return record.series(*[of_part(part, length) for part in node.arguments])
        elif record.partials and all(
            isinstance(rule, str) or self.name not in part.names
            for rule, part in zip(record.partials, node.arguments, strict=True)
        ):
            # A polynomial such as binomial(x, 3) is smooth even where its partial has a pole.
            with suppress(NoDerivativeError):
                return self._integrated(node, length)
        if node.function == "piecewise":
            raise NoDerivativeError("piecewise may jump here")
        if (simpler := closed_form(node, self.range_nearby, unfold=True)) is None:
            raise NoDerivativeError(f"{node.function} has no power series here")
        self._constant(node)
        return self.series(simpler, length)

    def range_nearby(self, node: Node) -> Interval:
        """A closed form at one value of an argument says nothing of the derivatives there."""
        found = self.evaluator.value(node)
        return found + _NEARBY if self.name in node.names else found

    def _integrated(self, node: Call, length: int) -> arb_series:
        """By the chain rule, whose partial derivatives need one term fewer."""
        total = arb_series([self._constant(node)], prec=length)
        for index, part in enumerate(node.arguments):
            if length > 1 and self.name in part.names:
                outer = self.series(partial_of(node, index), length - 1)
                total += powerseries.integral_of_product(outer, self.series(part, length), length)
        return total
