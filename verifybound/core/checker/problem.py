"""A claim on a region, as a box, hypotheses and goals."""

import math
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from fractions import Fraction

from verifybound.core.checker.box import Box, Span
from verifybound.core.checker.goals import Goal
from verifybound.core.checker.numbers import NumberLike, real_of, require_in_range
from verifybound.core.checker.point import CheckResult, check_point, compare
from verifybound.core.checker.settle import tree_of
from verifybound.core.checker.values import helper_names, read_together, with_defaults
from verifybound.core.language.claim import Claim, Variable
from verifybound.core.language.comparison import Comparison
from verifybound.core.language.ranges import Range, looks_like_range, parse_range
from verifybound.core.language.tree import Node, substitute
from verifybound.core.rigor.enclosure import Enclosure
from verifybound.core.rigor.real import Real
from verifybound.runtime.errors import InputError, quoted

# A range as text, a pair of closed ends, a `range` of integers, or one value.
RangeLike = NumberLike | tuple[NumberLike, NumberLike] | list[NumberLike] | range


@dataclass(frozen=True)
class Problem:
    """`region` gives every variable's range or value, as text that reads back to this problem.

    An end of a range that is not rational widens the box, and is put back as one of the `edges`.
    """

    claim: Claim
    region: Mapping[str, str]
    fixed: Mapping[str, Real]
    box: Box
    edges: tuple[Comparison, ...]

    @property
    def conclusions(self) -> tuple[Comparison, ...]:
        return self._with_fixed_values(self.claim.conclusions)

    @property
    def conditions(self) -> tuple[Comparison, ...]:
        return self._with_fixed_values(self.claim.conditions + self.edges)

    @property
    def goals(self) -> tuple[Goal, ...]:
        """The comparisons, each of which may assume that it is defined, and then that all are."""
        links = self.conclusions
        return (*map(Goal.of, links), Goal.defined(*(link.gap for link in links)))

    @property
    def hypotheses(self) -> tuple[Goal, ...]:
        return tuple(map(Goal.of, self.conditions))

    def values_at(self, point: Mapping[str, Fraction]) -> dict[str, Real] | None:
        """Every variable's value, or None unless the point is certainly in the region."""
        if point.keys() != self.box.keys() or not all(point[x] in self.box[x] for x in point):
            return None
        known = {**self.fixed, **{name: Real.of(value) for name, value in point.items()}}
        values = {name: known[name] for name in self.claim.variables}
        inside = all(compare(edge, values).verdict == "holds" for edge in self.edges)
        return values if inside else None

    def check_at(self, point: Mapping[str, Fraction], digits: int = 0) -> CheckResult | None:
        values = self.values_at(point)
        return None if values is None else check_point(self.claim, values, digits)

    def _with_fixed_values(self, links: tuple[Comparison, ...]) -> tuple[Comparison, ...]:
        values = {name: tree_of(value) for name, value in self.fixed.items()}
        return tuple(link.substituted(values) for link in links)


def read_problem(claim: Claim, ranges: Mapping[str, RangeLike]) -> Problem:
    """A variable that is not mentioned takes its default, or else its whole declared range.

    What a declared range says beyond the region joins the claim's hypotheses, so that it is shown.
    """
    problem = read_as_declared(claim, ranges)
    shown = {*claim.hypotheses, *region_conditions(problem.region)}
    hidden = [edge.text for edge in problem.edges if edge.text not in shown]
    return replace(problem, claim=problem.claim.given(hidden)) if hidden else problem


def ranges_in(entries: Mapping[str, NumberLike]) -> dict[str, Range]:
    texts = {name: entry for name, entry in entries.items() if isinstance(entry, str)}
    return {name: parse_range(text) for name, text in texts.items() if looks_like_range(text)}


def region_conditions(region: Mapping[str, str]) -> list[str]:
    return [link.text for name, span in ranges_in(region).items() for link in span.conditions(name)]


def read_as_declared(claim: Claim, ranges: Mapping[str, RangeLike]) -> Problem:
    if not isinstance(ranges, Mapping):
        raise InputError("ranges must be a mapping from names to ranges or numbers")
    claim = claim.naming(ranges)
    given = with_defaults(claim, {name: range_text(entry) for name, entry in ranges.items()})
    spans = ranges_in(given)
    values = {name: value for name, value in given.items() if name not in spans}
    claim = _with_range_variables(claim, spans, given.keys())
    claim.require_known(given.keys() - helper_names(values) - claim.variables.keys())
    claim.require_known(spans.keys() | {name for span in spans.values() for name in span.names})
    claim.require_known(given.keys() & claim.meanings.keys())
    fixed = {x: value for x, value in read_together(values).items() if x in claim.variables}
    region: dict[str, str] = {}
    box: dict[str, Span] = {}
    edges: list[Comparison] = []
    for name, variable in claim.variables.items():
        if name in fixed:
            region[name] = fixed[name].text
            if variable.range.names <= fixed.keys():
                require_in_range(fixed[name], name, variable.range, fixed)
            else:
                edges += variable.range.conditions(name)
            continue
        if name not in spans and not claim.declared:
            raise InputError(f"no range for {name}: add {name}=[low,high]")
        declared = _side(name, variable.range, fixed, edges)
        asked = _side(name, spans[name], fixed, edges) if name in spans else declared
        side = asked.meet(declared)
        if side is None or asked.low < declared.low or asked.high > declared.high:
            raise InputError(f"the range of {name} must lie within {variable.range}")
        exact = not any(name in edge.lhs.names for edge in edges)
        written = spans.get(name, variable.range)
        box[name], region[name] = side, str(side if exact else _as_met(written, asked, declared))
    return _without_points(Problem(claim, region, fixed, box, tuple(dict.fromkeys(edges))))


def _as_met(written: Range, asked: Span, declared: Span) -> Range:
    """With what the declared range adds to it: whole numbers, or an end left out."""
    return replace(
        written,
        low_open=written.low_open or (declared.low_open and asked.low == declared.low > -math.inf),
        high_open=written.high_open
        or (declared.high_open and asked.high == declared.high < math.inf),
        integer=written.integer or declared.integer,
    )


def _without_points(problem: Problem) -> Problem:
    """A range of one point is a fixed value."""
    points = {x: Real.of(Fraction(side.low)) for x, side in problem.box.items() if side.is_point}
    box = {name: side for name, side in problem.box.items() if name not in points}
    return replace(problem, fixed={**problem.fixed, **points}, box=box)


def _with_range_variables(claim: Claim, spans: Mapping[str, Range], given: Set[str]) -> Claim:
    """A claim typed in place also has the variables that only the ends of its ranges use."""
    used = {name for span in spans.values() for name in span.names if name in given}
    extra = sorted(used - claim.variables.keys() - claim.meanings.keys())
    if claim.declared or not extra:
        return claim
    for name in sorted(claim.variables.keys() - given):
        raise InputError(f"no range for {name}: add {name}=[low,high]")
    return replace(claim, declared=(*claim.variables.values(), *map(Variable, extra)))


def range_text(entry: RangeLike) -> NumberLike:
    if isinstance(entry, range) and entry.step == 1:
        return f"int[{entry.start},{entry.stop - 1}]"
    if isinstance(entry, tuple | list) and len(entry) == 2:
        return f"[{entry[0]},{entry[1]}]"
    if isinstance(entry, range | tuple | list):
        raise InputError(f"{quoted(entry)} is not a range: give its two ends")
    return entry


def _side(name: str, span: Range, fixed: Mapping[str, Real], edges: list[Comparison]) -> Span:
    """The side that contains the range. If it is wider, the range's bounds join `edges`."""
    low, high = _end(span.low, name, fixed), _end(span.high, name, fixed)
    if any(e is not None and around.width for e, around in ((span.low, low), (span.high, high))):
        edges += span.bounds(name)
    side = Span.of(low.lower, high.upper, span.low_open, span.high_open, span.integer)
    if side is None:
        raise InputError(f"the range of {name} is empty: {span}")
    return side


def _end(end: Node | None, name: str, fixed: Mapping[str, Real]) -> Enclosure:
    if end is None or not end.names <= fixed.keys():
        return Enclosure(-math.inf, math.inf)
    closed = substitute(end, {used: tree_of(fixed[used]) for used in end.names})
    return real_of(closed, f"an end of the range of {name}").enclosure(64)
