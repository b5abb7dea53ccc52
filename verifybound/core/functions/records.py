"""The records that define a function and a binder.

A template is a formula in the names of the record's signature. Everything but the twins (`latex`,
`sympy`, `mpmath`) and `ball` is trusted.
"""

import enum
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from verifybound.core.language.printer import formula_text
from verifybound.core.language.tree import Binder, Call, Node
from verifybound.core.rigor.balls import arb, arb_series
from verifybound.core.rigor.interval import REALS, Interval
from verifybound.runtime.errors import quoted

if TYPE_CHECKING:
    from verifybound.core.functions.evaluate import Evaluator
    from verifybound.core.functions.series import Expansion

# A template that equals the function wherever that is defined, and is defined there too. Or what
# chooses one from enclosures of the arguments, if it can.
Form = str | Callable[..., str | None] | None

# A name in the library, or a function of the library and the arguments.
Twin = str | Callable[..., Any] | None


class UndefinedError(ArithmeticError):
    """The formula has no value at any point of the box."""

    def __init__(self, node: Node, cause: str, bad_input: bool = False):
        super().__init__(f"{quoted(formula_text(node))} is undefined: {cause}")
        self.node, self.cause, self.bad_input = node, cause, bad_input


class NoDerivativeError(ArithmeticError):
    """The formula jumps, or there is no rule for its derivative or its power series."""


class Trend(enum.Enum):
    """A partial derivative that exists all over the domain, of which only the sign is known."""

    RISES = 1
    FALLS = -1


@dataclass(frozen=True)
class Parameter:
    """`allowed` has rational or infinite ends. `rule` says it in words, for messages."""

    allowed: Interval
    rule: str
    whole: bool = False


ANY = Parameter(REALS, "")


@dataclass(frozen=True)
class Fact:
    """A cited comparison, true wherever the function is defined and the conditions hold."""

    statement: str
    conditions: str = ""


@dataclass(frozen=True)
class _Record:
    """A name that begins with an underscore is for certificates, and users cannot write it."""

    signature: str
    about: str

    @cached_property
    def name(self) -> str:
        return self.signature.partition("(")[0]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(re.findall(r"\w+", self.signature)[1:])

    @property
    def is_variadic(self) -> bool:
        return "..." in self.signature


@dataclass(frozen=True)
class Function(_Record):
    """One function of formulas. It is continuous wherever it and its `guard` are defined."""

    # Contains the value at each point where there is one. Its arguments are cut to `parameters`.
    enclose: Callable[..., Interval]
    parameters: tuple[Parameter, ...] = ()
    # For a domain that is no product of intervals. From enclosures: whether it is certainly
    # defined everywhere, or the cause if nowhere. `conditions` are comparisons that are enough.
    domain: Callable[..., bool | str] | None = None
    conditions: Form = None
    # An equal formula with the same domain, where the arguments' shape says more than their ranges.
    reshaped: Callable[[Call, Callable[[Node], Interval]], Node | None] | None = None
    # Whether whole arguments give a whole value. For a whole last argument, and given whether the
    # first is whole: an enclosure, if the function is then certainly defined.
    keeps_whole: bool = False
    on_whole: Callable[..., Interval | None] | None = None
    # An argument of a mechanism that is out of range is bad input, not just an undefined value.
    mechanism: bool = False
    # Its work grows fast with the precision; it gives few digits at any precision.
    most_bits: int | None = None
    coarse: bool = False

    # One for each argument. Where a template is defined, the derivative exists and is that.
    partials: tuple[str | Trend | None, ...] = ()
    guard: tuple[str | None, ...] = ()
    # Not finite unless the function is analytic all over the constant terms. With none, the
    # series comes from the partial derivatives.
    series: Callable[..., arb_series] | None = None
    # A quick value at a point, for the search.
    ball: Callable[..., arb] | None = None

    # Through simpler functions: about as easy to enclose; perhaps much harder; with what vanishes
    # as a factor in front.
    plain: Form = None
    unfolded: Form = None
    ratio: str | None = None
    # For an argument that runs to an end of the domain: equal wherever it is defined, with
    # `_fraction` for a number between 0 and 1.
    far: Form = None
    # For one argument: its square; its value through f(-x); the g with f(g(x)) = x wherever that
    # is defined; whether it rises strictly over a domain that is one interval.
    square: str | None = None
    reflection: str | None = None
    undoes: str | None = None
    increasing: bool = False
    facts: Mapping[str, Fact] = field(default_factory=dict)

    # SymPy, mpmath and Arb have it under its own name: that is each twin, and `ball`, unless given.
    is_standard: bool = False
    latex: str | None = None
    sympy: Twin = None
    mpmath: Twin = None
    # How many elementary operations the mpmath twin is worth.
    twin_cost: int = 1

    def __post_init__(self) -> None:
        if self.is_standard:
            own = {"sympy": self.name, "mpmath": self.name, "ball": getattr(arb, self.name, None)}
            for library, twin in own.items():
                object.__setattr__(self, library, getattr(self, library) or twin)


@dataclass(frozen=True)
class Binding(_Record):
    """One binder. `enclose` contains its value wherever it has one, and calls `require`."""

    enclose: Callable[[Binder, "Evaluator"], Interval]
    # Whether the variable takes whole values only.
    whole: bool = False
    # With the promise of `derivative`. The second argument differentiates any formula.
    derivative: Callable[[Binder, Callable[[Node], Node]], Node] | None = None
    series: Callable[[Binder, "Expansion"], arb_series] | None = None
    # An equal formula with fewer binders, from enclosures of formulas.
    plain: Callable[[Binder, Callable[[Node], Interval]], Node | None] | None = None
    # What `derivative` differentiates in its place. It is equal wherever both are defined.
    lowered: Callable[[Binder], Node] | None = None
    # 1 for a least upper bound of the body between the two limits, and -1 for a greatest lower one.
    extremum: int = 0

    # Of the library, the body (for SymPy with its symbol; for mpmath as a function), and limits.
    sympy: Callable[..., Any] | None = None
    mpmath: Callable[..., Any] | None = None
