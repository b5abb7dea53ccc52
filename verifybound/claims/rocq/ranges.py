"""Interval arithmetic that proves each end. Unlike Rocq's own, it keeps ends exact and open."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

from verifybound.claims.rocq.expansions import expansion
from verifybound.claims.rocq.scope import End, Range, Scope, bound, head, integer, left_of, right_of
from verifybound.claims.rocq.script import Fact, numerically
from verifybound.claims.rocq.terms import (
    compared,
    constant,
    halves,
    inv,
    is_call,
    natural,
    neg,
    ordered,
    signed,
    term,
)
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.language import tree
from verifybound.core.language.parser import parse_formula
from verifybound.core.language.tree import Call, Name, Node, Number
from verifybound.core.rigor.balls import log2_size, precision
from verifybound.core.rigor.enclosure import Enclosure
from verifybound.core.rigor.interval import Interval

_SIDES = (0, 1)
_HUGE = 2**1000
_MOST_PAIRS_OF_TERMS = 15
DENSITY = parse_formula("exp(-x^2/2)/sqrt(2*pi)")
_BY_CASES = "unfold Rabs, Rmin, Rmax; repeat destruct Rcase_abs; repeat destruct Rle_dec; lra"

# The functions that rise strictly, and the sign that their argument needs for it.
RISING = {
    "exp": "",
    "log": ">",
    "sqrt": ">=",
    "atan": "",
    "sinh": "",
    "tanh": "",
    "Phi": "",
    "_expm1_ratio": "",
}

# A function's one rational value at a rational point, and the lemma that says so.
EXACT_VALUES = {
    "exp": (0, Fraction(1), "exp_0"),
    "log": (1, Fraction(0), "ln_1"),
    "sin": (0, Fraction(0), "sin_0"),
    "cos": (0, Fraction(1), "cos_0"),
    "atan": (0, Fraction(0), "atan_0"),
    "sinh": (0, Fraction(0), "sinh_0"),
    "cosh": (0, Fraction(1), "cosh_0"),
    "tanh": (0, Fraction(0), "tanh_0"),
    "_expm1_ratio": (0, Fraction(1), "expm1_ratio_0"),
    "Phi": (0, Fraction(1, 2), "Phi_0"),
}

# Bounds at every argument: low, high, whether they are open, and the lemma with both.
_LIMITS = {
    "exp": (0, None, True, "exp_pos"),
    "_expm1_ratio": (0, None, True, "expm1_ratio_positive"),
    "sqrt": (0, None, False, "sqrt_pos"),
    "sin": (-1, 1, False, "SIN_bound"),
    "cos": (-1, 1, False, "COS_bound"),
    "tanh": (-1, 1, True, "tanh_within"),
    "Phi": (0, 1, True, "Phi_within"),
}


def rising_lemma(node: Call) -> str:
    return f"{head(node)}_rising"


def within_domain(scope: Scope, node: Node, sign: str) -> str | None:
    """The proof that a rising function's lemma asks of its argument."""
    found = scope.find(node, sign) if sign else "Logic.I"
    return None if found is None else str(found)


def facts_of(*ends: End | None) -> list[Fact]:
    return [end.fact for end in ends if end]


def point_of(found: Range) -> Fraction | None:
    low, high = found
    return low.value if low and high and low.value == high.value else None


def at_its_point(scope: Scope, node: Node, found: Range) -> Fact | None:
    """That the formula is a number, if its range has only that."""
    if (value := point_of(found)) is None:
        return None
    return scope.follows(compared(node, "==", Number(value)), facts_of(*found), [node])


def mills_weights(count: int) -> list[int]:
    return [(-1) ** k * math.prod(range(1, 2 * k, 2)) for k in range(count)]


class Ranges:
    """`bits` is how closely an irrational end is rounded."""

    def __init__(self, scope: Scope, bits: int):
        self._scope, self._bits = scope, bits

    def of(self, node: Node) -> Range:
        if (node, self._bits) not in self._scope.ranges:
            low, high = self._computed(node)
            found = self._with_sign(node, 0, low), self._with_sign(node, 1, high)
            self._scope.ranges[node, self._bits] = found
        return self._scope.ranges[node, self._bits]

    def _with_sign(self, node: Node, side: int, end: End | None) -> End | None:
        known = self._scope.known
        signs = ("<", "<=") if side else (">", ">=")
        found = [End(Fraction(0), known[p]) for s in signs if (p := signed(node, s)) in known]
        end = _best(side, end, *found)
        nonzero = known.get(signed(node, "!="))
        if end and not end.value and not end.is_open and nonzero:
            return self._end(node, side, end.value, True, [end.fact, nonzero], [node])
        return end

    def _end(
        self,
        node: Node,
        side: int,
        value: Fraction,
        is_open: bool,
        premises: Sequence[Fact | None],
        hidden: Sequence[Node],
        tactic: str = "lra",
    ) -> End:
        if max(value.numerator.bit_length(), value.denominator.bit_length()) > 8 * self._bits + 200:
            value = self._rounded(value, side)
        prop = bound(node, side, value, is_open)
        return End(value, self._scope.follows(prop, premises, hidden, tactic, tactic == _BY_CASES))

    def _strict(self, node: Call, side: int, value: Fraction, tactic: str, *premises: Fact) -> End:
        """An open end, by a tactic that sees the function. With premises, its argument is v1."""
        prop, hidden = bound(node, side, value, True), node.arguments if premises else ()
        return End(value, self._scope.follows(prop, premises, hidden, tactic, sees_functions=True))

    def _rounded(self, value: Fraction, side: int) -> Fraction:
        """Outward, and never to the value itself."""
        size = log2_size(value)
        unit = Fraction(2) ** (size - self._bits)
        return (math.ceil(value / unit) + 1 if side else math.floor(value / unit) - 1) * unit

    def _computed(self, node: Node) -> Range:
        if isinstance(node, Name):
            return self._scope.box[node.name]
        if (value := constant(node)) is not None:
            low, high = (self._scope.follows(bound(node, side, value, False)) for side in _SIDES)
            return End(value, low), End(value, high)
        match node:
            case Call("add", parts):
                return self._sum(node, parts, 0), self._sum(node, parts, 1)
            case Call("neg", (inner,)):
                return self._scaled(node, inner, Fraction(-1), None)
            case Call("mul", _):
                return self._product(node, *halves(node))
            case Call("inv", (inner,)):
                return self._reciprocal(node, inner)
            case Call("pow", (base, exponent)):
                return self._power(node, base, natural(exponent))
            case Call("abs" | "min" | "max", _):
                return self._kinked(node)
            case Call("floor", (inner,)):
                return self._floor(node, inner)
            case Call("pi", ()):
                return self._at_point(node, 0), self._at_point(node, 1)
            case Call("cosh", (inner,)):
                even = tree.call("cosh", tree.call("abs", inner))
                same = self._scope.same(node, even, f"cosh_by_abs {term(inner)}")
                return self._carried(self._rising(even, rising_lemma(even), ">="), same)
            case Call("sin" | "cos", (inner,)):
                return self._limited(node, self._wave(node, inner))
            case Call(function, _) if function in RISING:
                return self._limited(node, self._rising(node, rising_lemma(node), RISING[function]))
        step = expansion(self._scope, node)
        if step is not None:
            return self._carried(self.of(right_of(step)), step)
        match node:
            case Call("power", (base, exponent)):
                signs = self._scope.find(base, ">="), self._scope.find(exponent, ">")
                if all(signs):
                    proof = f"power_nonnegative {signs[0]} {signs[1]}"
                    return End(Fraction(0), self._scope.by(signed(node, ">="), proof)), None
        return None, None

    def _carried(self, found: Range, equation: Fact) -> Range:
        sides = equation.prop.formulas

        def carried(side: int, end: End) -> End:
            return self._end(sides[0], side, end.value, end.is_open, [equation, end.fact], sides)

        return _each(found, carried)

    def _sum(self, node: Node, parts: Sequence[Node], side: int) -> End | None:
        terms = [(-1, part.arguments[0]) if is_call(part, "neg") else (1, part) for part in parts]
        hidden = [inner for _, inner in terms]
        ends = [(sign, self.of(inner)[side if sign > 0 else 1 - side]) for sign, inner in terms]
        found = [(sign, end) for sign, end in ends if end]
        if len(found) < len(parts):
            return None
        value = sum((sign * end.value for sign, end in found), Fraction(0))
        premises = [end.fact for _, end in found if not _is_about_a_constant(end.fact)]
        return self._end(node, side, value, any(end.is_open for _, end in found), premises, hidden)

    def _scaled(self, node: Node, inner: Node, factor: Fraction, why: Fact | None) -> Range:
        hidden, tactic = ([inner, left_of(why)], "subst; lra") if why else ([inner], "lra")

        def scaled(side: int, end: End | None) -> End:
            value, is_open = (factor * end.value, end.is_open) if end else (factor, False)
            return self._end(node, side, value, is_open, [why, *facts_of(end)], hidden, tactic)

        if not factor:
            return scaled(0, None), scaled(1, None)
        low, high = self.of(inner)
        return _each((low, high) if factor > 0 else (high, low), scaled)

    def _product(self, node: Node, first: Node, second: Node) -> Range:
        for one, other in ((first, second), (second, first)):
            if (value := constant(one)) is not None:
                return self._scaled(node, other, value, None)
        for one, other in ((first, second), (second, first)):
            if (value := point_of(self.of(one))) is not None and one != other:
                why = at_its_point(self._scope, one, self.of(one))
                return self._scaled(node, other, value, why)
        ranges = self.of(first), self.of(second)
        corners = [_corner(ranges[0][i], i, ranges[1][j], j) for i in _SIDES for j in _SIDES]
        is_plain = all(low and low.value >= 0 for low, _ in ranges)

        def end(side: int) -> End | None:
            value, is_open = min(corners, key=lambda c: (-c[0] if side else c[0], c[1]))
            used = facts_of(*ranges[0], *ranges[1])
            if is_plain and not side:
                (value, is_open), used = corners[0], facts_of(ranges[0][0], ranges[1][0])
            if not isinstance(value, Fraction):
                return None
            return self._end(node, side, value, is_open, used, [first, second], "nra")

        return end(0), end(1)

    def _reciprocal(self, node: Node, inner: Node) -> Range:
        scope, (low, high) = self._scope, self.of(inner)
        if high and (high.value < 0 or (high.is_open and not high.value)):
            opposite = neg(inner)
            if not _is_positive(self.of(opposite)[0]):
                return None, None
            other = neg(inv(opposite))
            proof = f"inv_by_opposite {term(inner)}"
            return self._carried(self.of(other), scope.same(node, other, proof))
        if low is None or not _is_positive(low):
            return None, None
        positive = scope.follows(signed(inner, ">"), [low.fact], [inner])
        above_zero = scope.by(signed(node, ">"), f"Rinv_0_lt_compat _ {positive}")
        ends = [End(Fraction(0), above_zero), None]
        for side, end in ((0, high), (1, low)):
            if end and end.value > 0:
                at = inv(Number(end.value))
                sign = scope.follows(signed(Number(end.value), ">")) if side else positive
                lemma = "inv_lt" if end.is_open else "Rinv_le_contravar _ _"
                prop = ordered(at, end.fact.prop.relation, node, bool(side))
                order = scope.by(prop, f"{lemma} {sign} {end.fact}")
                ends[side] = self._end(node, side, 1 / end.value, end.is_open, [order], [node])
        return ends[0], ends[1]

    def _power(self, node: Call, base: Node, exponent: int) -> Range:
        if exponent < 2:
            other = base if exponent else tree.ONE
            same = self._scope.follows(compared(node, "==", other), (), [base], "ring")
            return self._carried(self.of(other), same)
        if exponent % 2:
            return self._rising(node, f"(odd_rising {exponent // 2})", "")
        lemma, low = f"(pow_rising {exponent - 1})", self.of(base)[0]
        if low and low.value >= 0:
            return self._rising(node, lemma, ">=")
        even = tree.call("pow", tree.call("abs", base), node.arguments[1])
        same = self._scope.same(node, even, f"even_by_abs {exponent // 2} {term(base)}")
        return self._carried(self._rising(even, lemma, ">="), same)

    def _kinked(self, node: Call) -> Range:
        ranges = [self.of(part) for part in node.arguments]
        ends = [[_extended(each[side], side) for each in ranges] for side in _SIDES]
        premises = facts_of(*(end for each in ranges for end in each))
        if node.function == "abs":
            (low,), (high,) = ends
            lows = [low, (-high[0], high[1]), (Fraction(0), False)]
            chosen = [max(lows), max(high, (-low[0], low[1]), key=lambda e: (e[0], not e[1]))]
        else:
            pick = min if node.function == "min" else max
            chosen = [pick(ends[0]), pick(ends[1], key=lambda e: (e[0], not e[1]))]
        low_end, high_end = (
            self._end(node, side, value, is_open, premises, node.arguments, _BY_CASES)
            if isinstance(value, Fraction)
            else None
            for side, (value, is_open) in enumerate(chosen)
        )
        return low_end, high_end

    def _floor(self, node: Node, inner: Node) -> Range:
        def floor(side: int, end: End) -> End:
            whole = math.ceil(end.value) - 1 if side and end.is_open else math.floor(end.value)
            needed, value = bound(inner, side, Fraction(whole + side), bool(side)), Fraction(whole)
            premise = self._scope.follows(needed, [end.fact], [inner])
            proof = f"floor_{'below' if side else 'above'} {integer(whole)} {premise}"
            return End(value, self._scope.by(bound(node, side, value, False), proof))

        return _each(self.of(inner), floor)

    def _rising(self, node: Call, lemma: str, domain: str) -> Range:
        inner, scope = node.arguments[0], self._scope

        def image(side: int, end: End) -> End | None:
            at = Call(node.function, (Number(end.value), *node.arguments[1:]))
            start = within_domain(scope, inner if side else at.arguments[0], domain)
            is_outside = domain and (end.value < 0 or (domain == ">" and not end.value))
            if start is None or is_outside or (there := self._at_point(at, side)) is None:
                return None
            proof = f"rising_{'lt' if end.is_open else 'le'} {lemma} {start} {end.fact}"
            order = scope.by(ordered(at, end.fact.prop.relation, node, bool(side)), proof)
            is_open = end.is_open or there.is_open
            return self._end(node, side, there.value, is_open, [order, there.fact], [node, at])

        return _each(self.of(inner), image)

    def _at_point(self, node: Call, side: int) -> End | None:
        """A bound on a function of a number."""
        scope = self._scope
        if (same := exact_value(scope, node)) is not None:
            return self._carried(self.of(right_of(same)), same)[side]
        if (value := constant(node)) is not None:
            return End(value, scope.follows(bound(node, side, value, False)))
        with precision(self._bits + 20):
            found = Evaluator({}).value(node).enclosure()
        at = constant(node.arguments[0]) if node.arguments else None
        if node.function == "Phi" and at is not None:
            if at < 0 and at**2 > self._bits * math.log(2):
                return self._far_tail(node, side, at)
            return self._by_integral(node, side, at, found)
        if (value := self._outward(found, side)) is None:
            return None
        # Near 0 these functions are differences of nearly equal numbers.
        bits = self._bits + 30 + (at.denominator.bit_length() if at else 0)
        is_ratio = node.function == "_expm1_ratio"
        first = "rewrite expm1_ratio_at by lra" if is_ratio else "unfold tanh, sinh, cosh"
        tactic = f"{first}; {numerically('interval', self._bits, bits)}"
        return self._strict(node, side, value, tactic)

    def _far_tail(self, node: Call, side: int, at: Fraction) -> End | None:
        """There the asymptotic series of Mills's ratio gives more places than the integral."""
        pairs = min(math.floor(at**2 / 4), self._bits // 4, _MOST_PAIRS_OF_TERMS)
        weights = mills_weights(2 * pairs + side)
        series = sum(weight / at ** (2 * k + 1) for k, weight in enumerate(weights))
        with precision(self._bits + 20):
            density = Evaluator({"x": Interval.exactly(at)}).value(DENSITY)
            value = self._outward((density * Interval.exactly(-Fraction(series))).enclosure(), side)
        if value is None or value <= 0:
            return None
        # Interval is slow to read the weights as the products that define them.
        terms = " + ".join(f"{weight} * u ^ {2 * k + 1}" for k, weight in enumerate(weights))
        tactic = (
            f"apply (tail_{'below' if side else 'above'} {pairs}); [lra |];\n"
            f"  replace (mills_series _ _) with ((fun u => {terms}) (/ {term(Number(at))})) by\n"
            f"    (generalize (/ {term(Number(at))}); intro;\n"
            "     cbn [mills_series mills_weight INR Nat.mul Nat.add]; identity); cbv beta;\n"
            f"  {numerically('interval', self._bits, self._bits + 50)}"
        )
        return self._strict(node, side, value, tactic)

    def _by_integral(self, node: Call, side: int, at: Fraction, found: Enclosure) -> End | None:
        """Its integral gives a fixed count of places."""
        unit = Fraction(1, 2**self._bits)
        near = Fraction(min(max(found.upper if side else found.lower, unit), 1 - unit))
        value = (math.ceil(near / unit) + 2 if side else math.floor(near / unit) - 2) * unit
        if not 0 < value < 1:
            return None
        # No integral need run past the point at which the tail is already below one unit.
        reach = math.isqrt(2 * self._bits) + 1
        if abs(at) > reach:
            inner = tree.call("Phi", tree.number(reach if at > 0 else -reach))
            order = ordered(node.arguments[0], "<", inner.arguments[0], not side)
            proof = f"Phi_rising _ _ Logic.I {self._scope.follows(order)}"
            rises = self._scope.by(ordered(node, "<", inner, not side), proof)
            if (there := self._at_point(inner, side)) is None:
                return None
            return self._end(node, side, there.value, True, [rises, there.fact], [node, inner])
        options = f"i_degree {10 + self._bits // 4}", "i_fuel 400"
        tactic = f"unfold Phi; {numerically('integral', self._bits, self._bits + 30, *options)}"
        return self._strict(node, side, value, tactic)

    def _outward(self, found: Enclosure, side: int) -> Fraction | None:
        value = found.upper if side else found.lower
        if not isinstance(value, Fraction) or abs(value) > _HUGE:
            return None if (value > 0) == bool(side) else Fraction(_HUGE if value > 0 else -_HUGE)
        if abs(value) * _HUGE < 1:
            return Fraction(2 if side else -2, _HUGE)
        return self._rounded(Fraction(value), side)

    def _wave(self, node: Call, inner: Node) -> Range:
        scope, (low, high) = self._scope, self.of(inner)
        if low is None or high is None:
            return None, None
        if point_of((low, high)) == 0:
            zero = scope.follows(signed(inner, "=="), facts_of(low, high), [inner])
            same = scope.inside(node, lambda _: zero)
            there = exact_value(scope, tree.call(node.function, tree.ZERO))
            assert there is not None
            return self._carried(self.of(right_of(there)), scope.chained(same, there))
        with precision(self._bits + 20):
            box = {"x": Interval.between(min(low.value, high.value), high.value)}
            found = Evaluator(box).value(tree.call(node.function, Name("x"))).enclosure()
        options = f"i_prec {self._bits + 30}"
        tactic = f"interval with ({options})"
        if constant(inner) is None:
            hard = f"i_bisect v1, i_depth {self._bits + 10}, i_taylor v1, {options}"
            tactic += f" || interval with ({hard})"
        ends = list(self._near_zero(node, inner, low, high))
        for side, near in enumerate((found.lower, found.upper)):
            value = self._rounded(Fraction(near) + Fraction(2 * side - 1, 2**self._bits), side)
            if abs(value) < 1:
                end = self._strict(node, side, value, tactic, low.fact, high.fact)
                ends[side] = _best(side, end, ends[side])
        return ends[0], ends[1]

    def _near_zero(self, node: Call, inner: Node, low: End, high: End) -> Range:
        """The sine's sign, and that the cosine is below 1, up to an end at 0."""
        size = max(-low.value, high.value)
        if (low.value and high.value) or size > Fraction(314159, 100000):
            return None, None
        is_open, premises = (high if low.value else low).is_open, facts_of(low, high)
        if node.function == "sin":
            side, value, lemma = int(low.value < 0), Fraction(0), "sin_near_zero"
        elif is_open:
            side, value, lemma = 1, Fraction(1), "cos_below_one"
        else:
            return None, None
        prop, tactic = bound(node, side, value, is_open), f"pose proof ({lemma} v1); lra"
        end = End(value, self._scope.follows(prop, premises, [inner], tactic, True))
        return (None, end) if side else (end, None)

    def _limited(self, node: Call, found: Range) -> Range:
        (inner,), ends = node.arguments, list(found)
        if node.function == "atan" and constant(inner) is None:
            pi, tactic = self.of(tree.call("pi"))[1], "pose proof (atan_bound v1); lra"
            assert pi is not None
            for side, value in enumerate((-pi.value / 2, pi.value / 2)):
                ends[side] = _best(
                    side, ends[side], self._strict(node, side, value, tactic, pi.fact)
                )
        if node.function in _LIMITS:
            *limits, is_open, lemma = _LIMITS[node.function]
            for side, limit in enumerate(limits):
                if limit is not None:
                    proof = f"{lemma} {term(inner)}"
                    proof = proof if limits[1] is None else f"proj{side + 1} ({proof})"
                    fact = self._scope.by(bound(node, side, Fraction(limit), is_open), proof)
                    ends[side] = _best(side, End(Fraction(limit), fact), ends[side])
        return ends[0], ends[1]


def exact_value(scope: Scope, node: Call) -> Fact | None:
    """That a function of a number is a rational number, in the few cases in which it is."""
    at = node.arguments[0] if node.arguments else None
    if not isinstance(at, Number):
        return None
    if node.function in EXACT_VALUES and EXACT_VALUES[node.function][0] == at.value:
        _, value, lemma = EXACT_VALUES[node.function]
        return scope.same(node, Number(value), lemma)
    if node.function == "sqrt" and at.value >= 0:
        root = Fraction(math.isqrt(at.value.numerator), math.isqrt(at.value.denominator))
        if root * root == at.value:
            prop = compared(node, "==", Number(root))
            return scope.follows(prop, (), (), "apply sqrt_lem_1; lra", True)
    return None


def _each(found: Range, change: Callable[[int, End], End | None]) -> Range:
    low, high = found
    return low and change(0, low), high and change(1, high)


def _is_about_a_constant(fact: Fact) -> bool:
    return all(constant(formula) is not None for formula in fact.prop.formulas)


def _is_positive(low: End | None) -> bool:
    return low is not None and (low.value > 0 or (low.is_open and not low.value))


def _best(side: int, *ends: End | None) -> End | None:
    """The tightest, and of equals the first."""
    found = [end for end in ends if end]
    return max(found, key=lambda e: (-e.value if side else e.value, e.is_open), default=None)


def _extended(end: End | None, side: int) -> tuple[Fraction | float, bool]:
    return (end.value, end.is_open) if end else (math.inf if side else -math.inf, True)


def _corner(a: End | None, i: int, b: End | None, j: int) -> tuple[Fraction | float, bool]:
    """The product of two ends, and whether it is out of reach."""
    (x, x_open), (y, y_open) = _extended(a, i), _extended(b, j)
    if not x or not y:
        return Fraction(0), not ((not x and not x_open) or (not y and not y_open))
    if a is None or b is None:
        return math.inf if (x > 0) == (y > 0) else -math.inf, True
    return x * y, x_open or y_open
