"""A sampler for the integrals and sums behind users' own distributions.

The outcomes are cut into cells, each with certified bounds on the integrand. A cell is drawn in
proportion to the room between them, and an outcome evenly within it, so every weight is in [0, 1].
Only the cut tails, and the constants inside the integrand, are enclosed and not sampled.
See proofs/monte-carlo/README.md, sections 7 and 8.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, reduce

import numpy as np

from verifybound.audits.sampling.effort import Effort
from verifybound.audits.sampling.elementary import tally_of, uniforms
from verifybound.audits.sampling.runner import Draws, Ends, Tally, sample
from verifybound.claims.twins import Twin
from verifybound.core.functions import panels
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.records import NoDerivativeError
from verifybound.core.language import tree
from verifybound.core.language.parser import parse_formula
from verifybound.core.language.printer import formula_text
from verifybound.core.language.tree import Binder, Call, Name, Node, Number
from verifybound.core.rigor import balls
from verifybound.core.rigor.enclosure import End
from verifybound.core.rigor.growth import Growth
from verifybound.core.rigor.interval import ONE, REALS, ZERO, Interval
from verifybound.estimates.concentration import Floats, mean_interval
from verifybound.estimates.estimate import Estimate
from verifybound.runtime.errors import LimitError

_MOST_CUTS = 400
_LARGEST = 1e300
# As shares of the room: the rounding that is always allowed for, and the most that can be.
_ROUNDING, _MOST_ROUNDING = 1e-9, 1e-3
# Where in each cell the floats are held against the certified integrand.
_SPOTS = (0.2113248654051871, 0.7886751345948129)
_SPOT_BITS = 256
# A tail's width counts this much more than a cell's, as sampling does not narrow it.
_WEIGHT_OF_A_TAIL = 2**16
_IN_NUMPY = {
    **{x: x for x in ("exp", "expm1", "log", "log1p", "log2", "sqrt", "abs", "floor", "ceil")},
    **{x: x for x in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"a{x}": f"arc{x}" for x in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{"add": "add", "mul": "multiply", "min": "minimum", "max": "maximum", "pow": "power"},
    **{"neg": "negative", "inv": "reciprocal", "_equal": "equal", "_unequal": "not_equal"},
    **{"_below": "less", "_at_most": "less_equal"},
    **{"_above": "greater", "_at_least": "greater_equal"},
}
_IN_MATH = {
    **{"erf": math.erf, "erfc": math.erfc, "gamma": math.gamma, "loggamma": math.lgamma},
    "Phi": lambda x: math.erfc(-x / math.sqrt(2)) / 2,
}
_IN_FLOATS = {*_IN_NUMPY, *_IN_MATH, "piecewise", "_cases"}


@dataclass(frozen=True, eq=False)
class _Cell:
    """`mass` contains its integral. With no `heights` it is not sampled."""

    low: End
    high: End
    mass: Interval
    heights: Interval | None = None

    @cached_property
    def looseness(self) -> float:
        return float(self.mass.width()) * (1 if self.heights else _WEIGHT_OF_A_TAIL)

    @cached_property
    def size(self) -> float:
        return float(abs(self.mass).low) if self.mass.is_bounded else 0


@dataclass(frozen=True)
class OutcomeSampler:
    """`cells` has rows of start, length, least height, room above that, and the chance so far."""

    integrand: str
    is_discrete: bool
    cells: Floats
    room: float
    least: tuple[float, float]
    cost: int = 200

    def draw(self, level: int, draws: Draws) -> Tally:
        chance, (start, length, floor, room, so_far) = uniforms(level, draws), self.cells.T
        cell = np.minimum(np.searchsorted(so_far, chance), len(so_far) - 1)
        before = np.concatenate([[0.0], so_far])[cell]
        share = np.clip((chance - before) / (so_far[cell] - before), 2.0**-40, 1 - 2.0**-40)
        weights = (self.heights(start[cell] + share * length[cell]) - floor[cell]) / room[cell]
        if not np.isfinite(weights).all():
            raise LimitError("a distribution's density is beyond the floats that an audit uses")
        return tally_of(np.clip(weights, 0, 1))

    def heights(self, outcomes: Floats) -> Floats:
        formula = parse_formula(self.integrand, internal=True)
        if not self.is_discrete:
            with np.errstate(all="ignore"):
                return _in_floats(formula, outcomes)
        twin, (distinct, places) = Twin(20), np.unique(np.floor(outcomes), return_inverse=True)
        found = [float(twin.value(formula, {"x": twin.mp.mpf(x)})) for x in distinct]
        return np.array(found)[places]

    def ends(self, tally: Tally, risk: float) -> Ends:
        (total, squares), one = tally.sums.T, np.ones(1)
        low, high = mean_interval(tally.count, total, squares, one, one / 2, risk)
        return (
            sum(self.least) / 2 + self.room * total / tally.count,
            self.least[0] + self.room * (low - _ROUNDING),
            self.least[1] + self.room * (high + _ROUNDING),
        )


def sample_total(node: Binder, evaluator: Evaluator, effort: Effort) -> Estimate | None:
    """None if the integrand has no bounds to sample within, or if floats cannot compute it."""
    is_discrete = node.function == "sum"
    (_, low), (high, _) = (panels.limit_range(x, evaluator).ends() for x in node.arguments)
    if is_discrete:
        node, high = node.over(node.at(tree.call("floor", Name(node.variable)))), high + 1
    body = panels.Body(node, evaluator)
    integrand = _with_numbers(node.body if is_discrete else body.formula, node.variable, evaluator)
    if not (is_discrete or tree.functions_in(integrand) <= _IN_FLOATS):
        return None
    cells = _cells(body, low, high)
    sampled = [(c, c.heights.hull(ZERO).enclosure()) for c in cells if c.heights]
    rest = sum((cell.mass for cell in cells if not cell.heights), ZERO).enclosure()
    if any(max(-x.lower, x.upper) >= _LARGEST for x in (rest, *(h for _, h in sampled))):
        return None
    sampled = [(c, h) for c, h in sampled if float(c.high - c.low) * float(h.width) > 0]
    if not sampled:
        return None
    rows = np.array([(c.low, c.high - c.low, h.lower, h.width) for c, h in sampled], dtype=float)
    rooms, base = rows[:, 1] * rows[:, 3], math.fsum(rows[:, 1] * rows[:, 2])
    table = np.column_stack([rows, np.cumsum(rooms) / rooms.sum()])
    least = base + float(rest.lower), base + float(rest.upper)
    sampler = OutcomeSampler(formula_text(integrand), is_discrete, table, float(rooms.sum()), least)
    error = 16 * sum(_error(sampler, body, [cell for cell, _ in sampled], x) for x in _SPOTS)
    if not error <= _MOST_ROUNDING * sampler.room:
        return None
    if error > _ROUNDING * sampler.room:
        sampler = replace(sampler, least=(least[0] - error, least[1] + error))
    return sample(sampler, effort)[0][0]


def _error(sampler: OutcomeSampler, body: panels.Body, cells: list[_Cell], share: float) -> float:
    """What the floats' error adds to the total, if each cell has throughout that of one spot."""
    starts, lengths = sampler.cells.T[:2]
    spots = (cell.low + Fraction(share) * (cell.high - cell.low) for cell in cells)
    with balls.precision(_SPOT_BITS), np.errstate(invalid="ignore"):
        true = [body.on(x, x).attempt(body.formula)[0].ends() for x in spots]
        errors = abs(np.array(true, float).T - sampler.heights(starts + share * lengths))
    return float(errors.max(axis=0) @ lengths)


def _cells(body: panels.Body, low: End, high: End) -> list[_Cell]:
    cells = [_cell(body, *ends) for ends in body.first_panels(low, high)]
    for _ in range(_MOST_CUTS if cells else 0):
        worst = max(cells, key=lambda cell: cell.looseness)
        is_rough = body.node.function == "sum" or not worst.mass.is_bounded
        if (point := panels.cut(worst.low, worst.high, is_rough)) is None:
            break
        cells.remove(worst)
        cells += _cell(body, worst.low, point), _cell(body, point, worst.high)
        if 4 * sum(cell.looseness for cell in cells) <= sum(cell.size for cell in cells):
            break
    return cells


def _cell(body: panels.Body, low: End, high: End) -> _Cell:
    is_finite = not isinstance(high - low, float)
    if is_finite:
        inner = body.on(low, high)
        heights, total = inner.attempt(body.formula)
        with suppress(NoDerivativeError):
            heights = body.expansion(inner, 5).range(body.formula)
        if total and heights.is_bounded:
            return _Cell(low, high, heights * Interval.exactly(Fraction(high - low)), heights)
    if (end := body.towards_an_end(low, high)) is None:
        return _Cell(low, high, REALS)
    tail, growth = end
    growth = tail.multiply(growth, Growth({(-2, 0): ONE})) if is_finite else growth
    # Its whole size counts as width, so that it is cut until it is negligible.
    return _Cell(low, high, tail.total(growth, whole=False).hull(ZERO))


def _with_numbers(node: Node, name: str, evaluator: Evaluator) -> Node:
    """In x alone."""
    if name not in node.names:
        values = evaluator.value(node)
        return Number(Fraction(values.enclosure().lower)) if values.is_bounded else node
    if isinstance(node, Call):
        parts = (_with_numbers(argument, name, evaluator) for argument in node.arguments)
        return Call(node.function, tuple(parts))
    if isinstance(node, Binder):
        point = {x: _with_numbers(Name(x), name, evaluator) for x in node.names - {name}}
        return tree.substitute(node, {**point, name: Name("x")})
    return Name("x")


def _in_floats(node: Node, x: Floats) -> Floats:
    found: Floats
    match node:
        case Number(value):
            return np.full_like(x, float(value))
        case Name():
            return x
        case Binder(body=Call(arguments=parts)):
            condition, then, otherwise = (_in_floats(part, x) for part in parts)
            return np.where(condition, then, otherwise)
        case Call("log", (Call("add", terms),)) if all(_is_exp(term) for term in terms):
            exponents = (term.arguments[0] for term in terms if isinstance(term, Call))
            found = reduce(np.logaddexp, (_in_floats(exponent, x) for exponent in exponents))
        case Call(function, (inner,)) if function in _IN_MATH:
            found = np.vectorize(_IN_MATH[function], otypes=[float])(_in_floats(inner, x))
        case Call(function, arguments):
            operation = getattr(np, _IN_NUMPY[function])
            values = [_in_floats(argument, x) for argument in arguments]
            found = reduce(operation, values) if len(values) > 1 else operation(values[0])
    return found


def _is_exp(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "exp"
