"""Distributions. Each is a weighted sum of parts, with a density on the reals or on the integers.

In a formula a distribution is a call, such as normal(0, 1), that stands only inside a sealed binder
(see `divergences`). Evaluating the call checks its parameters, and gives no number.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from verifybound.core.functions.cases import piecewise
from verifybound.core.functions.records import ANY, Binding, Function, Parameter, UndefinedError
from verifybound.core.language import tree
from verifybound.core.language.comparison import Comparison
from verifybound.core.language.tree import Binder, Call, Name, Node, Number
from verifybound.core.rigor.balls import fmpq_mpoly, fmpq_mpoly_ctx, rational
from verifybound.core.rigor.interval import NONNEGATIVE, ONE, POSITIVE, REALS, UNIT, Interval

if TYPE_CHECKING:
    from verifybound.core.functions.evaluate import Evaluator

# The outcome in a density. No variable has this name.
OUTCOME = Name("@")

_SCALE = Parameter(POSITIVE, "the scale must be above 0")
_RATE = Parameter(POSITIVE, "the rate must be above 0")
_CHANCE = Parameter(UNIT, "p must be between 0 and 1")
_COUNT = Parameter(NONNEGATIVE, "n must be a whole number, at least 0", whole=True)
_LONGEST_WEIGHTS = 200
_HIGHEST_POWER_IN_A_WEIGHT = 16
_MOST_TERMS_IN_A_WEIGHT = 2_000


@dataclass(frozen=True)
class Part:
    """Its density is weight·factor·exp(exponent) from `low` to `high`, and 0 elsewhere."""

    factor: Node
    exponent: Node
    low: Node
    high: Node
    is_discrete: bool
    is_positive: bool
    # A place near most of the mass.
    centre: Node = tree.ZERO
    weight: Node = tree.ONE


@dataclass(frozen=True)
class _Family:
    """The formulas are in the signature's names and the outcome x."""

    record: Function
    factor: str
    exponent: str = "0"
    low: str = "-inf"
    high: str = "inf"
    is_discrete: bool = False
    is_positive: bool = True


def _law(signature: str, about: str, latex: str, *parameters: Parameter) -> Function:
    return Function(signature, about, lambda *_: REALS, parameters, mechanism=True, latex=latex)


def _in_order(a: Interval, b: Interval) -> bool | str:
    return "a must be below b" if (b - a).is_nonpositive else (b - a).is_positive


_FAMILIES = {
    family.record.name: family
    for family in (
        _Family(
            _law("normal(mean, sd)", "The Gaussian.", r"\mathrm{Normal}", ANY, _SCALE),
            "1/(sd*sqrt(2*pi))",
            "-((x - mean)/sd)^2/2",
        ),
        _Family(
            _law("laplace(mean, scale)", "Laplace's.", r"\mathrm{Laplace}", ANY, _SCALE),
            "1/(2*scale)",
            "-abs(x - mean)/scale",
        ),
        _Family(
            replace(
                _law("uniform(a, b)", "Even on [a, b].", r"\mathrm{Uniform}"), domain=_in_order
            ),
            "1/(b - a)",
            low="a",
            high="b",
        ),
        _Family(
            _law("bernoulli(p)", "1 with chance p, or else 0.", r"\mathrm{Bernoulli}", _CHANCE),
            "x*p + (1 - x)*(1 - p)",
            low="0",
            high="1",
            is_discrete=True,
            is_positive=False,
        ),
        _Family(
            _law("binomial_law(n, p)", "The sum of n such.", r"\mathrm{Binomial}", _COUNT, _CHANCE),
            "binomial(n, x)*p^x*(1 - p)^(n - x)",
            low="0",
            high="n",
            is_discrete=True,
            is_positive=False,
        ),
        _Family(
            _law("poisson(rate)", "Poisson's, for a rate above 0.", r"\mathrm{Poisson}", _RATE),
            "1/factorial(x)",
            "x*log(rate) - rate",
            low="0",
            is_discrete=True,
        ),
        _Family(
            _law(
                "discrete_gaussian(mean, sigma)",
                "On the integers, in proportion to the Gaussian's density.",
                r"\mathrm{Normal}_{\mathbb{Z}}",
                ANY,
                _SCALE,
            ),
            "1/sum(exp(-((k + floor(mean) - mean)/sigma)^2/2), k, -inf, inf)",
            "-((x - mean)/sigma)^2/2",
            is_discrete=True,
        ),
        _Family(
            _law(
                "discrete_laplace(mean, scale)",
                "On the integers, in proportion to Laplace's density.",
                r"\mathrm{Laplace}_{\mathbb{Z}}",
                ANY,
                _SCALE,
            ),
            "-expm1(-1/scale)"
            "/(exp((floor(mean) - mean)/scale) + exp((mean - floor(mean) - 1)/scale))",
            "-abs(x - mean)/scale",
            is_discrete=True,
        ),
    )
}

NAMES = frozenset({*_FAMILIES, "mixture", "density"})


def is_law(node: Node) -> bool:
    return isinstance(node, Call | Binder) and node.function in NAMES


def parts(law: Node) -> list[Part]:
    """They are the distribution's wherever `require_valid` passes."""
    from verifybound.core.functions.templates import instance

    assert isinstance(law, Call | Binder)
    if isinstance(law, Binder):
        total = tree.bind("integral", law.body, law.variable, law.arguments, law.written)
        low, high = law.arguments
        return [Part(tree.divide(law.at(OUTCOME), total), tree.ZERO, low, high, False, False)]
    if law.function == "mixture":
        pairs = zip(law.arguments[::2], law.arguments[1::2], strict=True)
        return [
            replace(part, weight=tree.multiply(weight, part.weight))
            for weight, inner in pairs
            for part in parts(inner)
        ]
    family = _FAMILIES[law.function]
    values = dict(zip(family.record.names, law.arguments, strict=True))
    limits = {"-inf": tree.MINUS_INFINITY, "inf": tree.INFINITY}
    factor, exponent, low, high = (
        limits.get(text) or instance(text, {**values, "x": OUTCOME})
        for text in (family.factor, family.exponent, family.low, family.high)
    )
    centre = values.get("mean", tree.ZERO)
    return [Part(factor, exponent, low, high, family.is_discrete, family.is_positive, centre)]


def support(some: Iterable[Part]) -> tuple[Node, Node]:
    """Limits that hold all these parts."""

    def outermost(function: str, infinity: Node, ends: Iterable[Node]) -> Node:
        first, *others = found = dict.fromkeys(ends)
        return infinity if infinity in found else tree.call(function, *found) if others else first

    lows, highs = zip(*((part.low, part.high) for part in some), strict=True)
    return outermost("min", tree.MINUS_INFINITY, lows), outermost("max", tree.INFINITY, highs)


def density(some: Iterable[Part], within: tuple[Node, Node], over: Node = tree.ZERO) -> Node:
    """The parts' density at an OUTCOME `within` two limits, divided by exp(`over`)."""
    terms = []
    for part in some:
        rest = (
            [] if part.exponent == over else [tree.call("exp", tree.subtract(part.exponent, over))]
        )
        term = tree.multiply(part.weight, part.factor, *rest)
        ends = zip((part.low, part.high), (">=", "<="), within, strict=True)
        links = [
            Comparison(OUTCOME, relation, end, "")
            for end, relation, limit in ends
            if end != limit and not tree.is_infinite(end)
        ]
        terms.append(piecewise(term, links, tree.ZERO) if links else term)
    return tree.add(*terms)


def total(term: Node, within: tuple[Node, Node], like: Part) -> Node:
    """The sum or the integral of a formula in OUTCOME."""
    if like.is_discrete and all(map(tree.is_infinite, within)) and like.centre != tree.ZERO:
        shifted = tree.add(OUTCOME, tree.call("floor", like.centre))
        term = tree.substitute(term, {OUTCOME.name: shifted})
    return tree.bind("sum" if like.is_discrete else "integral", term, OUTCOME.name, within, "x")


def require_valid(law: Node, evaluator: "Evaluator") -> None:
    """Raises UndefinedError if it is nowhere a distribution, and keeps `total` if everywhere."""
    assert isinstance(law, Call | Binder)
    if isinstance(law, Binder):
        _require_density(law, evaluator)
        return
    if law.function != "mixture":
        evaluator.value(law)
        return
    weights = law.arguments[::2]
    excess = evaluator.value(tree.add(*weights)) - ONE
    if excess.is_nonzero or any(evaluator.value(weight).is_negative for weight in weights):
        raise UndefinedError(law, "its weights must be chances that sum to 1", bad_input=True)
    evaluator.require(law, all(evaluator.value(weight).is_nonnegative for weight in weights))
    if not excess.is_zero and not _is_one(tree.add(*weights)):
        evaluator.doubt(
            law, "has weights that cannot be shown to sum to 1: write the last as 1 - ..."
        )
    for inner in law.arguments[1::2]:
        require_valid(inner, evaluator)


def _require_density(law: Binder, evaluator: "Evaluator") -> None:
    integral = partial(tree.bind, "integral", name=law.variable, arguments=law.arguments)
    if not any(map(tree.is_infinite, law.arguments)):
        length = evaluator.value(tree.subtract(*reversed(law.arguments)))
        evaluator.require(law, "a must be below b" if length.is_nonpositive else length.is_positive)
    elif law.arguments[0] == tree.INFINITY or law.arguments[1] == tree.MINUS_INFINITY:
        evaluator.require(law, "a must be below b")
    mass = evaluator.value(integral(law.body, written=law.written))
    try:
        root = tree.call("mul", tree.ZERO, tree.call("sqrt", law.body))
        is_signed = evaluator.attempt(integral(root, written=law.written))[1]
    except UndefinedError as error:
        raise UndefinedError(law, "a density must not be negative") from error
    evaluator.require(law, "it has no mass" if mass.is_nonpositive else mass.is_positive)
    if not is_signed:
        evaluator.doubt(law, "cannot be shown to be defined and not negative")


def _is_one(node: Node) -> bool:
    """As a quotient of polynomials in its other parts."""
    if node.size > _LONGEST_WEIGHTS:
        return False
    names = fmpq_mpoly_ctx.get(("x", node.size)).gens()
    atoms: dict[Node, fmpq_mpoly] = {}
    one = names[0] ** 0

    def quotient(part: Node) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        match part:
            case Number(value):
                return one * rational(value), one
            case Call("neg" | "inv" as function, (inner,)):
                top, bottom = quotient(inner)
                return (-top, bottom) if function == "neg" else (bottom, top)
            case Call("pow", (base, Number(n))) if n in range(2, _HIGHEST_POWER_IN_A_WEIGHT):
                return combined("mul", [quotient(base)] * int(n))
            case Call("add" | "mul" as function, inners):
                return combined(function, map(quotient, inners))
        return atoms.setdefault(part, names[len(atoms)]), one

    def combined(
        function: str, pairs: Iterable[tuple[fmpq_mpoly, fmpq_mpoly]]
    ) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        (top, bottom), *others = pairs
        for a, b in others:
            top, bottom = top * a if function == "mul" else top * b + a * bottom, bottom * b
            if max(len(top), len(bottom), top.total_degree()) > _MOST_TERMS_IN_A_WEIGHT:
                raise OverflowError
        return top, bottom

    try:
        top, bottom = quotient(node)
    except OverflowError:
        return False
    return bool(top == bottom)


FUNCTIONS = (
    *(family.record for family in _FAMILIES.values()),
    _law("mixture(weight, P, ...)", "Each P with its weight. They sum to 1.", r"\mathrm{Mixture}"),
)

BINDINGS = (
    Binding(
        "density(f, x, a, b)",
        "On [a, b], with a density in proportion to f.",
        lambda node, evaluator: REALS,
    ),
)
