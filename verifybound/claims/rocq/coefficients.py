"""The rule `coefficients`: Rocq multiplies out in the distances to the ranges' ends."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction

from verifybound.claims.rocq.ranges import Ranges, at_its_point, facts_of, point_of
from verifybound.claims.rocq.scope import End, NoProofError, Range, Scope, bound
from verifybound.claims.rocq.script import Fact
from verifybound.claims.rocq.terms import constant, listed, natural, raised, signed
from verifybound.core.checker.rules.polynomials import degrees
from verifybound.core.language import tree
from verifybound.core.language.tree import Call, Node, Number
from verifybound.core.rigor.balls import fraction, rational
from verifybound.core.rigor.interval import Interval
from verifybound.core.rigor.polynomials import fmpq_mpoly, has_sign_by_coefficients, variables

_SHORT = 2**16
_GRIDS = (1, 2**4, 2**10)
_MARGINS = (Fraction(1, 2**16), Fraction(1, 2**64), Fraction(1, 2**400))

_Rows = Mapping[tuple[int, ...], int]


def by_coefficients(scope: Scope, node: Node, sign: str, bits: int) -> Fact:
    atoms = [atom for atom in degrees(node) if constant(atom) is None]
    tight = {atom: Ranges(scope, bits).of(atom) for atom in atoms}
    for grid in _GRIDS:
        with suppress(NoProofError):
            wider = {atom: _widened(scope, atom, found, grid) for atom, found in tight.items()}
            return _over(scope, node, sign, wider)
    return _over(scope, node, sign, tight)


def _widened(scope: Scope, atom: Node, found: Range, grid: int) -> Range:
    """Short ends keep the numbers short that Rocq multiplies."""
    ends = list(found)
    for side, end in enumerate(found):
        if end and end.value.denominator > _SHORT and point_of(found) is None:
            value = Fraction((math.ceil if side else math.floor)(end.value * grid), grid)
            prop = bound(atom, side, value, end.is_open)
            ends[side] = End(value, scope.follows(prop, [end.fact], [atom]))
    return ends[0], ends[1]


def _over(scope: Scope, node: Node, sign: str, ranges: Mapping[Node, Range]) -> Fact:
    """A strict sign comes from taking off a small multiple of something positive."""
    if sign == ">=":
        if not _has_no_negative(node, ranges):
            raise NoProofError(str(signed(node, sign)))
        return _nonnegative(scope, node, ranges)
    for weight, shape in ((tree.ONE, tree.ONE), _below_every_term(scope, node, ranges)):
        for margin in _MARGINS:
            rest = tree.subtract(tree.multiply(weight, node), tree.multiply(Number(margin), shape))
            if _has_no_negative(rest, ranges):
                positive = (scope.show(each, ">") for each in (weight, shape))
                premises = [_nonnegative(scope, rest, ranges), *positive]
                return scope.follows(signed(node, ">"), premises, [node, weight, shape], "nra")
    raise NoProofError(str(signed(node, sign)))


def _polynomial(node: Node, ranges: Mapping[Node, Range]) -> fmpq_mpoly:
    names = variables(len(ranges) + 1)
    zero, atoms = names[0] * 0, dict(zip(ranges, names, strict=False))

    def value(part: Node) -> fmpq_mpoly:
        number = point_of(ranges[part]) if part in ranges else constant(part)
        if number is not None:
            return zero + rational(number)
        if part in atoms:
            return atoms[part]
        assert isinstance(part, Call)
        if part.function == "pow":
            return value(part.arguments[0]) ** natural(part.arguments[1])
        values = list(map(value, part.arguments))
        if part.function == "mul":
            return math.prod(values, start=zero + 1)
        return -values[0] if part.function == "neg" else sum(values, zero)

    return value(node)


def _has_no_negative(node: Node, ranges: Mapping[Node, Range]) -> bool:
    box = [
        Interval.between(low.value if low else -math.inf, high.value if high else math.inf)
        if not (low and high and low.value > high.value)
        else Interval.between(-math.inf, math.inf)
        for low, high in ranges.values()
    ]
    return has_sign_by_coefficients(_polynomial(node, ranges), [*box, Interval.exactly(0)], False)


def _below_every_term(scope: Scope, node: Node, ranges: Mapping[Node, Range]) -> tuple[Node, Node]:
    """A positive weight and shape. If the formula keeps a term on every closed face, then its
    multiple by the weight has each term of the shape."""
    weights, shapes = list[Node](), list[Node]()
    highest = map(int, _polynomial(node, ranges).degrees())
    for (atom, found), degree in zip(ranges.items(), highest, strict=False):
        if degree <= 0:
            continue
        ends = {_distance(atom, side, end.value): end for side, end in enumerate(found) if end}
        gaps, opened = list(ends), [gap for gap, end in ends.items() if end.is_open]
        for gap in opened:
            scope.note(scope.follows(signed(gap, ">"), facts_of(*found), [atom]))
            shapes.append(raised(gap, degree))
        if len(gaps) == 2 and not opened:
            shapes.append(tree.add(*(raised(gap, degree) for gap in gaps)))
            signs = [scope.follows(signed(gap, ">="), facts_of(*found), [atom]) for gap in gaps]
            apart = scope.follows(signed(tree.add(*gaps), ">"), (), [atom])
            proof = f"powers_positive {degree} {signs[0]} {signs[1]} {apart}"
            scope.note(scope.by(signed(shapes[-1], ">"), proof))
        elif len(gaps) == 1 and opened:
            weights.append(raised(tree.add(tree.ONE, *opened), degree))
    return tree.multiply(*weights), tree.multiply(*shapes)


def _distance(atom: Node, side: int, end: Fraction) -> Node:
    return tree.subtract(Number(end), atom) if side else tree.subtract(atom, Number(end))


def _nonnegative(scope: Scope, node: Node, ranges: Mapping[Node, Range]) -> Fact:
    polynomial = _polynomial(node, ranges)
    rows = {tuple(map(int, row)): fraction(c) for row, c in polynomial.to_dict().items()}
    scale = math.lcm(*(value.denominator for value in rows.values()))
    whole = {row: int(value * scale) for row, value in rows.items()}
    premises: list[Fact | None] = []
    distances: list[tuple[int, int, Node]] = []
    forms: list[tuple[str, str, int]] = []
    for (atom, found), degree in zip(ranges.items(), polynomial.degrees(), strict=False):
        premises.append(at_its_point(scope, atom, found))
        if degree <= 0:
            forms.append(("", "", 0))
            continue
        premises += facts_of(*found)
        unit = math.lcm(*(end.value.denominator for end in found if end))
        low, high = (int(end.value * unit) if end else None for end in found)
        first, second = f"(Var {len(distances)})", f"(Var {len(distances) + 1})"
        distances += [(unit, -low, atom)] if low is not None else []
        distances += [(-unit, high, atom)] if high is not None else []
        # Each form is the atom times a whole number, and then that number.
        if low is not None and high is not None:
            value = f"(Add (Mul (Num ({high})) {first}) (Mul (Num ({low})) {second}))"
            forms.append((value, f"(Mul (Num {unit}) (Add {first} {second}))", int(degree)))
            scale *= (unit * (high - low)) ** int(degree)
        else:
            step = first if high is None else f"(Mul (Num (-1)) {first})"
            value = f"(Add (Num ({high if low is None else low})) {step})"
            forms.append((value, f"(Num {unit})", int(degree)))
            scale *= unit ** int(degree)

    def tactic(names: Mapping[Node, str]) -> str:
        gaps = listed(f"{a} * {names[atom]} + {b}" for a, b, atom in distances)
        return (
            f"refine (multiple_nonnegative {scale} (by_coefficients {gaps}\n"
            f"  {_expression(whole, forms)} _ _) _);\n"
            "  [ repeat (apply List.Forall_cons; [lra |]); apply List.Forall_nil\n"
            "  | vm_compute; reflexivity | cbn [expression_at List.nth]; subst; identity ]"
        )

    return scope.follows(signed(node, ">="), premises, ranges, tactic)


def _expression(rows: _Rows, forms: Sequence[tuple[str, str, int]]) -> str:
    """With every term brought to the full degree in each atom."""
    if not forms or not rows:
        return f"(Num ({sum(rows.values())}))"
    (value, unit, degree), terms = forms[0], []
    for power in sorted({row[0] for row in rows}):
        found = _expression({row[1:]: c for row, c in rows.items() if row[0] == power}, forms[1:])
        for base, times in ((value, power), (unit, degree - power)):
            found = f"(Mul (Pow {base} {times}) {found})" if times else found
        terms.append(found)
    return "".join(f"(Add {each} " for each in terms[:-1]) + terms[-1] + ")" * (len(terms) - 1)
