"""The value of a formula when its variables lie in intervals."""

from collections.abc import Iterable, Iterator, Mapping

from verifybound.core.functions.effort import Effort
from verifybound.core.functions.records import Function, UndefinedError
from verifybound.core.functions.registry import BINDINGS, FUNCTIONS
from verifybound.core.language.comparison import sign_verdict
from verifybound.core.language.printer import formula_text
from verifybound.core.language.tree import (
    Binder,
    Call,
    Compound,
    Name,
    Node,
    Number,
    is_infinite,
    searches,
    substitute,
    walk,
)
from verifybound.core.rigor.elementary import holds_no_integer
from verifybound.core.rigor.interval import Interval
from verifybound.runtime import limits
from verifybound.runtime.deadline import check_deadline
from verifybound.runtime.errors import quoted

__all__ = ["Evaluator", "sign_verdict"]

_NARROW_BITS = 24
_SEARCH_OPERATIONS = 5_000


class Evaluator:
    """Encloses formulas at the working precision.

    A result contains the formula's value at each point where it has one. `total` stays True only
    while everything evaluated so far is certainly defined at every point. The variables
    named in `whole` take whole values only.
    """

    def __init__(
        self,
        variables: Mapping[str, Interval],
        functions: Mapping[str, Function] = FUNCTIONS,
        whole: frozenset[str] = frozenset(),
    ):
        self.whole = whole
        self.effort = Effort()
        self.total = True
        self.operations = 0
        self.variables = variables
        self._functions = functions
        self._known: dict[Compound, tuple[Interval, bool]] = {}
        self._repeats = 1
        # Around a binder's body: the evaluator that has its constant parts, and the bound name.
        self._outer: tuple[Evaluator, str] | None = None

    def value(self, node: Node) -> Interval:
        if isinstance(node, Name):
            return self.variables[node.name]
        if isinstance(node, Number):
            return node.interval
        found, total = self._known.get(node) or self._evaluated(node)
        self.total = self.total and total
        return found

    def attempt(self, node: Node) -> tuple[Interval, bool]:
        """The value, and whether it is certainly defined everywhere. `total` is left alone."""
        if not isinstance(node, Compound):
            return self.value(node), True
        before = self.total
        try:
            return self._known.get(node) or self._evaluated(node)
        finally:
            self.total = before

    def if_total(self, node: Node) -> Interval | None:
        """The value, if it is certainly defined everywhere. `total` is left alone."""
        try:
            found, total = self.attempt(node)
        except UndefinedError:
            return None
        return found if total else None

    def narrow(self, node: Node, values: Interval) -> None:
        """Keep another enclosure of a formula that has been evaluated."""
        if isinstance(node, Compound):
            before, total = self._known[node]
            self._known[node] = before.narrowed(values), total

    def inside(self, node: Binder, values: Interval, whole: bool = False) -> "Evaluator":
        """For the binder's body, with its variable in `values`."""
        name = node.variable
        inner = self.moved({name: values})
        inner.whole = self.whole | {name} if whole else self.whole - {name}
        inner._outer = self, name
        return inner

    def moved(self, changes: Mapping[str, Interval]) -> "Evaluator":
        """With other ranges for some variables."""
        other = Evaluator({**self.variables, **changes}, self._functions, self.whole)
        other.effort, other._repeats = self.effort, self._repeats
        if self._outer and changes.keys() == {self._outer[1]}:
            other._outer = self._outer
        return other

    def is_whole(self, node: Node) -> bool:
        """Whether the formula is certainly a whole number wherever it is defined."""
        if isinstance(node, Name) and node.name in self.whole:
            return True
        if isinstance(node, Call) and self._functions[node.function].keeps_whole:
            if node.function in ("floor", "ceil"):
                return True
            last = node.arguments[-1]
            may_divide = node.function == "pow" and not self.attempt(last)[0].is_nonnegative
            if not may_divide and all(map(self.is_whole, node.arguments)):
                return True
        return self.attempt(node)[0].integer is not None

    def is_wide(self, node: Node) -> bool:
        """Whether the formula's variables range over more than rounding errors."""
        ranges = (self.variables[name] for name in node.names)
        return any(not x.width() * 2**_NARROW_BITS <= abs(x).low for x in ranges)

    def doubt(self, node: Node, cause: str) -> None:
        self.total = False
        is_closed = not any(name.startswith("#") for name in node.names)
        if is_closed or not self.effort.doubt:
            self.effort.doubt = f"{quoted(formula_text(node))} {cause}"

    def knows(self, names: frozenset[str]) -> bool:
        return names <= self.variables.keys()

    def is_total(self, node: Node) -> bool:
        """Whether this formula is certainly defined at every point of the box."""
        self.value(node)
        return self.attempt(node)[1]

    def require(self, node: Node, defined: bool | str) -> None:
        """Note whether it is certainly defined everywhere. Text says why it is so nowhere."""
        if isinstance(defined, str):
            raise UndefinedError(node, defined)
        self.total = self.total and defined

    def body_values(self, node: Binder, at: Iterable[Interval], count: int) -> Iterator[Interval]:
        """The body at `count` values of its variable, within the limits on such work."""
        repeats = self._repeats * count
        limits.require_at_most(repeats, limits.SUM_TERMS, "the count of terms in a sum")
        is_dear = searches(node.body, frozenset({node.variable})) > 0
        operations = self.operations + repeats * (node.body.size + _SEARCH_OPERATIONS * is_dear)
        limits.require_at_most(operations, limits.SUM_OPERATIONS, "the count of operations in sums")
        for value in at:
            check_deadline()
            inner = self.inside(node, value, whole=True)
            inner._repeats = repeats
            found = inner.value(node.body)
            self.total = self.total and inner.total
            self.operations += inner.operations + 1
            yield found

    def _evaluated(self, node: Compound) -> tuple[Interval, bool]:
        if self._outer and self._outer[1] not in node.names:
            self._known[node] = self._outer[0].attempt(node)
            return self._known[node]
        self.operations += len(node.arguments)
        self.effort.spent += len(node.arguments)
        before, self.total, found = self.total, True, None
        try:
            found = self._known[node] = self._call(node), self.total
        finally:
            self.total = before and found is not None
        return found

    def _call(self, node: Compound) -> Interval:
        if isinstance(node, Binder):
            try:
                return BINDINGS[node.function].enclose(node, self)
            except UndefinedError as error:
                if node.variable not in error.node.names:
                    raise
                shown = substitute(error.node, {node.variable: Name(node.written)})
                raise UndefinedError(shown, error.cause, error.bad_input) from None
        function = self._functions[node.function]
        arguments = list(map(self.value, node.arguments))
        if function.reshaped and (other := function.reshaped(node, self.value)):
            return self.value(other)
        if (
            function.on_whole
            and arguments[-1].integer is None
            and self.is_whole(node.arguments[-1])
            and (found := function.on_whole(*arguments, self.is_whole(node.arguments[0])))
        ):
            return found
        if function.parameters:
            self._cut_to_parameters(node, function, arguments)
        if function.domain:
            self.require(node, function.domain(*arguments))
        if function.most_bits:
            check_deadline()
        return function.enclose(*arguments)

    def _cut_to_parameters(self, node: Call, function: Function, values: list[Interval]) -> None:
        for index, parameter in enumerate(function.parameters):
            argument = values[index]
            inside = argument.meet(parameter.allowed)
            if inside is None or (parameter.whole and holds_no_integer(inside)):
                raise UndefinedError(node, parameter.rule, bad_input=function.mechanism)
            whole_enough = not parameter.whole or self.is_whole(node.arguments[index])
            self.total = self.total and whole_enough and argument.is_within(parameter.allowed)
            values[index] = inside

    def require_short_sums(self, formulas: Iterable[Node]) -> None:
        """Refuse now what `value` would refuse only after it had done the earlier sums."""
        operations = 0
        for node in {x for formula in formulas for x in walk(formula) if isinstance(x, Binder)}:
            if BINDINGS[node.function].whole and all(map(self._is_plain, node.arguments)):
                first, last = (self.value(end).integer for end in node.arguments)
                terms = 0 if first is None or last is None else max(last - first + 1, 0)
                operations += min(terms, limits.SUM_TERMS) * node.body.size
        limits.require_at_most(operations, limits.SUM_OPERATIONS, "the count of operations in sums")

    def _is_plain(self, node: Node) -> bool:
        return self.knows(node.names) and not node.nesting and not is_infinite(node)
