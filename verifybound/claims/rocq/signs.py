"""The sign of a formula: from its parts, from its range, and last from its factors."""

from contextlib import suppress
from fractions import Fraction

from verifybound.claims.rocq.algebra import equation, factored, study
from verifybound.claims.rocq.numerics import Enclosed
from verifybound.claims.rocq.ranges import Ranges, at_its_point
from verifybound.claims.rocq.scope import FLIPPED, NoProofError, Scope, bound, integer, right_of
from verifybound.claims.rocq.script import Fact
from verifybound.claims.rocq.terms import (
    ARITHMETIC,
    Prop,
    all_of,
    compared,
    constant,
    halves,
    minus,
    natural,
    ordered,
    sign_in,
    signed,
    term,
)
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder, Call, Name, Node, Number

FIRST_BITS = 30
_MORE_BITS = (60, 120, 400, 1400)
# Up to this size, exact ranges make a shorter check than a call of `interval`.
_SHORT = 12
_SIGNS = (">", "<", ">=", "<=")
# From the sign of a - b to the comparison of a with b.
_FROM_GAP = {
    "<": "Rminus_lt _ _ {}",
    "<=": "Rminus_le _ _ {}",
    ">": "Rminus_gt _ _ {}",
    ">=": "Rminus_ge _ _ (Rle_ge _ _ {})",
    "==": "Rminus_diag_uniq _ _ {}",
    "!=": "Rminus_not_eq _ _ {}",
}


class Reasoner(Scope):
    def find(self, node: Node, sign: str, by_algebra: bool = False) -> Fact | None:
        prop = signed(node, sign)
        if prop not in self.known:
            self._examine(node)
        if prop not in self.known and by_algebra:
            self._work_on(node, sign)
        return self.known.get(prop)

    def against(self, node: Node, sign: str, by_algebra: bool) -> Fact | None:
        """As `find`, but it looks again even if the formula is known to have another sign."""
        self._from_range(node, FIRST_BITS)
        if by_algebra and signed(node, sign) not in self.known:
            for bits in _MORE_BITS:
                self._from_range(node, bits)
        return self.find(node, sign, by_algebra)

    def exact(self, node: Node) -> Fact | None:
        if isinstance(node, Number):
            return self.same(node, node)
        if (value := constant(node)) is not None:
            return self.follows(compared(node, "==", Number(value)))
        return at_its_point(self, node, Ranges(self, FIRST_BITS).of(node))

    def whole(self, node: Node) -> Fact | None:
        prop = Prop("whole", (node,))
        if prop in self.known:
            return self.known[prop]
        match node:
            case Call("floor", (inner,)):
                return self.by(prop, f"whole_floor {term(inner)}")
            case Call("add" | "mul" | "neg" as function, parts):
                found = [self.whole(part) for part in (halves(node) if parts[1:] else parts)]
                if all(found):
                    return self.by(prop, f"whole_{function} {' '.join(map(str, found))}")
        same = self.exact(node)
        if same and (value := constant(right_of(same))) is not None and value.denominator == 1:
            return self.by(prop, f"whole_at {integer(value)} {same}")
        return None

    def whole_split(self, name: Name, cut: Fraction) -> Fact:
        """A whole variable is at most the cut, or else at least one more."""
        cases = Prop("or", parts=(bound(name, 1, cut, False), bound(name, 0, cut + 1, False)))
        return self.by(
            cases, f"whole_split {integer(cut)} {self.establish(Prop('whole', (name,)))}"
        )

    def establish(self, prop: Prop) -> Fact:
        """A comparison, or a condition for a formula to be defined."""
        if prop in self.known:
            return self.known[prop]
        if found := sign_in(prop):
            return self.show(*found)
        match prop.relation, prop.formulas:
            case "and", _:
                return self.together([self.take(self.establish(part)) for part in prop.parts])
            case "whole", (node,) if fact := self.whole(node):
                return fact
            case "power_defined", (base, exponent):
                return self._power_defined(prop, base, exponent)
            case "each", (Binder() as node, Name(name)):
                return self._for_each(prop, node, name)
            case relation, (left, right) if relation in _FROM_GAP:
                gap = self.show(minus(left, right), relation)
                return self.by(prop, _FROM_GAP[relation].format(gap))
        raise NoProofError(str(prop))

    def restated(self, fact: Fact, prop: Prop) -> Fact:
        """Both give the same sign, to formulas that algebra shows to be equal."""
        if fact.prop == prop:
            return fact
        at = int(prop.relation in ("<", "<=") and prop.formulas[0] == tree.ZERO)
        return self.carried(fact, equation(self, prop.formulas[at], fact.prop.formulas[at]), at)

    def _power_defined(self, prop: Prop, base: Node, exponent: Node) -> Fact:
        if positive := self.find(base, ">"):
            return self.by(prop, f"or_introl {positive}")
        closed, natural_power = self.find(base, ">="), self.find(exponent, ">=")
        if closed and natural_power:
            return self.by(prop, f"or_intror (or_introl (conj {closed} {natural_power}))")
        if whole := self.whole(exponent):
            way = f"intror {natural_power}" if natural_power else f"introl {self.show(base, '!=')}"
            return self.by(prop, f"or_intror (or_intror (conj {whole} (or_{way})))")
        return self.by(prop, f"or_introl {self.show(base, '>')}")

    def _for_each(self, prop: Prop, node: Binder, name: str) -> Fact:
        inner, (first, last) = self.inner(), node.arguments
        index = inner.variable("k")
        inner.take(inner.assume(Prop("whole", (index,))))
        limits = compared(first, "<=", index), compared(index, "<=", last)
        between = inner.assume(all_of(*limits))
        for side, limit in enumerate(node.arguments):
            fact = inner.by(limits[side], f"proj{side + 1} {between}")
            smaller, larger = fact.prop.formulas
            inner.take(inner.follows(signed(tree.subtract(larger, smaller), ">="), [fact], [limit]))
            if end := Ranges(inner, FIRST_BITS).of(limit)[side]:
                within = ordered(Number(end.value), "<=", index, bool(side))
                known = inner.follows(within, [end.fact, fact], [limit])
                inner.narrow(index, side, end.value, known)
        body = inner.establish(all_of(*prop.parts).substituted({name: index}))
        return self.by(prop, str(inner.closed(body)))

    def _sign(self, node: Node) -> tuple[str, Fact] | None:
        """The strongest that is known."""
        self._examine(node)
        return next(((s, f) for s in _SIGNS if (f := self.known.get(signed(node, s)))), None)

    def _is_strict(self, node: Node) -> bool:
        return signed(node, ">") in self.known or signed(node, "<") in self.known

    def _examine(self, node: Node) -> None:
        if node in self.examined or self._is_strict(node):
            return
        self.examined.add(node)
        if (value := constant(node)) is not None:
            self.note(self.follows(signed(node, ">" if value > 0 else "<" if value else "==")))
            return
        if isinstance(node, Call):
            self._from_parts(node)
        if not self._is_strict(node):
            self._from_range(node, FIRST_BITS)

    def _from_parts(self, node: Call) -> None:
        match node.function, node.arguments:
            case "exp", (inner,):
                self.note_by(node, ">", f"exp_pos {term(inner)}")
            case "pi", _:
                self.note_by(node, ">", "PI_RGT_0")
            case "sqrt", (inner,):
                positive = self.find(inner, ">")
                proof = f"sqrt_lt_R0 _ {positive}" if positive else f"sqrt_pos {term(inner)}"
                self.note_by(node, ">" if positive else ">=", proof)
            case "abs", (inner,):
                nonzero = self.find(inner, "!=")
                proof = f"Rabs_pos_lt _ {nonzero}" if nonzero else f"Rabs_pos {term(inner)}"
                self.note_by(node, ">" if nonzero else ">=", proof)
            case "neg", (inner,):
                if found := self._sign(inner):
                    self.note(self.follows(signed(node, FLIPPED[found[0]]), [found[1]], [inner]))
                elif nonzero := self.find(inner, "!="):
                    self.note(self.follows(signed(node, "!="), [nonzero], [inner]))
            case "inv", (inner,):
                for side, lemma in ((">", "0_lt"), ("<", "lt_0"), ("!=", "neq_0")):
                    if fact := self.find(inner, side):
                        self.note_by(node, side, f"Rinv_{lemma}_compat _ {fact}")
            case "pow", (base, exponent):
                self._of_power(node, base, natural(exponent))
            case "mul", _:
                self._of_product(node, *halves(node))

    def _of_power(self, node: Node, base: Node, exponent: int) -> None:
        nonzero, even = self.find(base, "!="), exponent % 2 == 0
        if even and nonzero:
            self.note_by(node, ">", f"even_positive {exponent // 2} {nonzero}")
        elif even:
            self.note_by(node, ">=", f"even_nonnegative {exponent // 2} {term(base)}")
        elif found := self._sign(base):
            lemma = f"rising_{'le' if '=' in found[0] else 'lt'} (odd_rising {exponent // 2})"
            zero = Call("pow", (tree.ZERO, tree.number(exponent)))
            sides = (zero, node) if ">" in found[0] else (node, zero)
            order = self.by(Prop(found[1].prop.relation, sides), f"{lemma} Logic.I {found[1]}")
            self.deduce(node, found[0], order)
        elif nonzero:
            self.note_by(node, "!=", f"pow_nonzero _ {exponent} {nonzero}")

    def _of_product(self, node: Node, first: Node, second: Node) -> None:
        one, other = self._sign(first), self._sign(second)
        if one and other:
            sign = (">" if one[0][0] == other[0][0] else "<") + "=" * ("=" in one[0] + other[0])
            self.note(self.follows(signed(node, sign), [one[1], other[1]], [first, second], "nra"))
        elif (left := self.find(first, "!=")) and (right := self.find(second, "!=")):
            proof = f"Rmult_integral_contrapositive_currified _ _ {left} {right}"
            self.note_by(node, "!=", proof)

    def _from_range(self, node: Node, bits: int) -> None:
        is_arithmetic = tree.functions_in(node) <= set(ARITHMETIC)
        is_short = is_arithmetic and node.size <= _SHORT
        if not is_short and (found := Enclosed(self, node, bits).evident()):
            self.note(found)
            return
        for side, end in enumerate(Ranges(self, bits).of(node)):
            if end and (end.value <= 0 if side else end.value >= 0):
                sign = "><"[side] + "=" * (not end.value and not end.is_open)
                self.deduce(node, sign, end.fact)
        both = [self.known.get(signed(node, sign)) for sign in (">=", "<=")]
        if all(both):
            self.deduce(node, "==", *both)

    def _work_on(self, node: Node, sign: str) -> None:
        prop = signed(node, sign)
        for attempt in (self._from_factors, self._from_facts, self._from_more_bits):
            with suppress(NoProofError):
                attempt(node, sign)
            if prop in self.known or self._is_strict(node):
                return

    def _from_factors(self, node: Node, sign: str) -> None:
        if sign == "==":
            self.learn(equation(self, node, tree.ZERO))
        elif isinstance(node, Call):
            same = factored(self, node)
            if found := self.find(right_of(same), sign):
                self.learn(self.carried(found, same, at=int(">" in sign)))

    def _from_facts(self, node: Node, sign: str) -> None:
        study(self, node.names)
        self._examine(node)
        if signed(node, sign) not in self.known:
            self._from_factors(node, sign)

    def _from_more_bits(self, node: Node, sign: str) -> None:
        for bits in _MORE_BITS:
            if signed(node, sign) not in self.known and not self._is_strict(node):
                self._from_range(node, bits)
