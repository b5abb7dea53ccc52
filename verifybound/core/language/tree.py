"""Formula trees. Operators are calls too: add and mul (of any length), neg, inv and pow."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from fractions import Fraction
from functools import cached_property, lru_cache
from operator import is_
from typing import Any, Final, cast

from verifybound.core.rigor.interval import Interval
from verifybound.runtime import limits

# Bound variables are named #1, #2 and so on, which no variable of a claim or a box can be.
_BOUND = "#"


class _Node:
    """No node ever changes. They are not frozen, as that makes them slow to build.

    `names` are the free variables, and `nesting` is the highest number of a bound one.
    """

    size, depth, nesting, names = 1, 0, 0, frozenset[str]()
    _hash: int

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        # The hash of a string differs between processes, so it must not travel.
        return type(self), tuple(getattr(self, each.name) for each in fields(cast(Any, self)))

    def _measure(self, function: str, parts: tuple["Node", ...]) -> None:
        size, depth, nesting, names = 1, 0, 0, _Node.names
        for part in parts:
            size += part.size
            depth = part.depth if part.depth > depth else depth
            nesting = part.nesting if part.nesting > nesting else nesting
            if not part.names <= names:
                names = names | part.names if names else part.names
        if size > limits.FORMULA_NODES or depth >= limits.FORMULA_DEPTH:
            limits.require_at_most(size, limits.FORMULA_NODES, "the formula's count of operations")
            limits.require_at_most(depth + 1, limits.FORMULA_DEPTH, "the formula's depth")
        self.size, self.depth, self.nesting, self.names = size, depth + 1, nesting, names
        self._hash = hash((function, *[part._hash for part in parts]))


@dataclass(eq=False)
class Number(_Node):
    value: Final[Fraction]

    def __post_init__(self) -> None:
        self._hash = hash(self.value.as_integer_ratio())

    def __eq__(self, other: object) -> bool:
        return type(other) is Number and self._hash == other._hash and self.value == other.value

    __hash__ = _Node.__hash__

    @cached_property
    def interval(self) -> Interval:
        return Interval.exactly(self.value)


@dataclass
class Name(_Node):
    name: Final[str]

    def __post_init__(self) -> None:
        self.names, self._hash = frozenset((self.name,)), hash(self.name)

    __hash__ = _Node.__hash__


@dataclass(eq=False)
class Call(_Node):
    function: Final[str]
    arguments: Final[tuple["Node", ...]]

    def __post_init__(self) -> None:
        self._measure(self.function, self.arguments)

    def __eq__(self, other: object) -> bool:
        if type(other) is not Call or self._hash != other._hash:
            return False
        return self.function == other.function and self.arguments == other.arguments

    __hash__ = _Node.__hash__


@dataclass
class Binder(_Node):
    """`function(body, variable, *arguments)`, such as a sum with its two ends. Make it by `bind`.

    The variable is bound in the body alone. `written` is its name for people, and means nothing.
    """

    function: Final[str]
    body: Final["Node"]
    variable: Final[str]
    arguments: Final[tuple["Node", ...]]
    written: Final[str] = field(compare=False)

    def __post_init__(self) -> None:
        self._measure(self.function, (self.body, *self.arguments))
        self.nesting = max(self.nesting, int(self.variable[1:]))
        self.names = (self.body.names - {self.variable}).union(*(x.names for x in self.arguments))

    __hash__ = _Node.__hash__

    def at(self, value: "Node") -> "Node":
        """The body at one value of the variable."""
        return substitute(self.body, {self.variable: value})

    def over(self, body: "Node", *arguments: "Node") -> "Binder":
        """The same binder around another body, which is written in `variable` too."""
        return bind(self.function, body, self.variable, arguments or self.arguments, self.written)


Compound = Call | Binder
Node = Number | Name | Compound

ZERO = Number(Fraction(0))
ONE = Number(Fraction(1))
# These are limits of binders, and never parts of other formulas.
INFINITY = Call("inf", ())
MINUS_INFINITY = Call("neg", (INFINITY,))


def is_infinite(limit: Node) -> bool:
    return limit in (INFINITY, MINUS_INFINITY)


def bind(
    function: str, body: Node, name: str, arguments: tuple[Node, ...], written: str = ""
) -> Binder:
    """The variable's number is above every other in the body, so it hides and captures none."""
    outer = (int(x[1:]) for x in body.names - {name} if x.startswith(_BOUND))
    variable = f"{_BOUND}{max([body.nesting, *outer]) + 1}"
    return Binder(function, _renamed(body, name, variable), variable, arguments, written or name)


def sealed(function: str, body: Node) -> Binder:
    """A binder with no use for its variable. Only its own record knows what the body means."""
    return bind(function, body, "''", (), "_")


def is_search(node: Binder) -> bool:
    """Whether enclosing it takes a search, whose work has no bound in advance."""
    if node.function in ("sum", "product"):
        return any(map(is_infinite, node.arguments))
    return node.function != "piecewise"


def searches(node: Node, moving: frozenset[str] | None = None) -> int:
    """How many integrals, infinite sums and extrema lie each inside the last, and depend on it."""
    if not isinstance(node, Compound) or not node.nesting:
        return 0
    if moving is not None and node.names.isdisjoint(moving):
        return 0
    found = max((searches(part, moving) for part in node.arguments), default=0)
    if isinstance(node, Call):
        return found
    if not is_search(node):
        return max(found, searches(node.body, moving and moving | {node.variable}))
    return max(found, 1 + searches(node.body, (moving or frozenset()) | {node.variable}))


def _renamed(node: Node, old: str, new: str) -> Node:
    """`new` is not in the formula, either free or bound."""
    if old == new or old not in node.names or isinstance(node, Number):
        return node
    if isinstance(node, Name):
        return Name(new)
    arguments = tuple([_renamed(part, old, new) for part in node.arguments])
    if isinstance(node, Call):
        return Call(node.function, arguments)
    body = node.body if node.variable == old else _renamed(node.body, old, new)
    return Binder(node.function, body, node.variable, arguments, node.written)


@lru_cache(maxsize=2**12)
def number(value: Fraction | int) -> Number:
    return Number(Fraction(value))


def call(function: str, *arguments: Node) -> Call:
    return Call(function, arguments)


def add(*terms: Node) -> Node:
    kept = tuple([x for x in terms if not isinstance(x, Number) or x != ZERO])
    return Call("add", kept) if len(kept) > 1 else kept[0] if kept else ZERO


def multiply(*factors: Node) -> Node:
    kept = tuple([x for x in factors if not isinstance(x, Number) or x != ONE])
    return Call("mul", kept) if len(kept) > 1 else kept[0] if kept else ONE


def negate(node: Node) -> Node:
    return Number(-node.value) if isinstance(node, Number) else call("neg", node)


def subtract(first: Node, second: Node) -> Node:
    return add(first, negate(second))


def divide(first: Node, second: Node) -> Node:
    return multiply(first, call("inv", second))


def walk(node: Node, into_bodies: bool = True) -> Iterator[Node]:
    """Every node, each after its parts. A part of a body may have a bound variable free in it."""
    found, waiting = [], [node]
    while waiting:
        found.append(part := waiting.pop())
        if isinstance(part, Binder) and into_bodies:
            waiting.append(part.body)
        if isinstance(part, Compound):
            waiting += part.arguments
    return reversed(found)


@lru_cache(maxsize=2**10)
def functions_in(node: Node) -> frozenset[str]:
    return frozenset(part.function for part in walk(node) if isinstance(part, Compound))


def substitute(node: Node, values: Mapping[str, Node]) -> Node:
    """Replace free variables. No binder captures a name in the values."""
    if isinstance(node, Number) or node.names.isdisjoint(values):
        return node
    if isinstance(node, Name):
        return values[node.name]
    arguments = tuple([substitute(part, values) for part in node.arguments])
    if isinstance(node, Call):
        return Call(node.function, arguments)
    spare, taken = "'", node.body.names.union(values, *(v.names for v in values.values()))
    while spare in taken:
        spare += "'"
    body = substitute(_renamed(node.body, node.variable, spare), values)
    return bind(node.function, body, spare, arguments, node.written)


def rewrite(node: Node, rule: Callable[[Compound], Node], into_bodies: bool = True) -> Node:
    """Apply `rule` to every call and binder, from the leaves up."""
    if not isinstance(node, Compound):
        return node
    arguments = tuple([rewrite(part, rule, into_bodies) for part in node.arguments])
    if isinstance(node, Call):
        is_same = all(map(is_, arguments, node.arguments))
        return rule(node if is_same else Call(node.function, arguments))
    return rule(node.over(rewrite(node.body, rule) if into_bodies else node.body, *arguments))
