"""What is known at one place in a proof, and the small steps that add to it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from copy import copy
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Self

from verifybound.claims.rocq.script import Block, Fact, Script, Tactic
from verifybound.claims.rocq.terms import (
    SPELLINGS,
    Prop,
    body_text,
    compared,
    constant,
    is_call,
    natural,
    sign_in,
    signed,
    term,
    with_arguments,
)
from verifybound.core.language.tree import Binder, Call, Name, Node, Number
from verifybound.runtime.deadline import check_deadline

FLIPPED = {">": "<", ">=": "<=", "<": ">", "<=": ">=", "==": "==", "!=": "!="}
_HOLE = "v'"
# The signs that follow from each, and the lemmas that say so.
_WEAKER = {
    ">": {">=": "Rlt_le", "!=": "Rgt_not_eq"},
    "<": {"<=": "Rlt_le", "!=": "Rlt_not_eq"},
    "==": {">=": "Req_le_sym", "<=": "Req_le"},
}


class NoProofError(Exception):
    """We cannot write a proof of this, though it may be true."""


@dataclass(frozen=True)
class End:
    """`fact` says that the formula is above, or below, `value`."""

    value: Fraction
    fact: Fact

    @property
    def is_open(self) -> bool:
        return self.fact.prop.relation == "<"


Range = tuple[End | None, End | None]


def bound(node: Node, side: int, value: Fraction, is_open: bool) -> Prop:
    """Side 0 is the low end and side 1 the high one."""
    left, right = (node, Number(value)) if side else (Number(value), node)
    return compared(left, "<" if is_open else "<=", right)


class Scope(ABC):
    """`given` has the facts that came from the certificate, and not from these by reasoning."""

    def __init__(self) -> None:
        self.script = Script()
        self.block = self.script.block()
        self.box: dict[str, Range] = {}
        self.given: dict[Prop, Fact] = {}
        self.known: dict[Prop, Fact] = {}
        # Whatever was worked out from the box and the signs known so far.
        self.ranges: dict[tuple[Node, int], Range] = {}
        self.examined: set[Node] = set()
        self.studied: set[Prop] = set()

    @abstractmethod
    def find(self, node: Node, sign: str, by_algebra: bool = False) -> Fact | None: ...

    @abstractmethod
    def exact(self, node: Node) -> Fact | None:
        """That the formula equals a rational number."""

    @abstractmethod
    def whole(self, node: Node) -> Fact | None: ...

    def show(self, node: Node, sign: str) -> Fact:
        if (found := self.find(node, sign, by_algebra=True)) is None:
            raise NoProofError(str(signed(node, sign)))
        return found

    def inner(self) -> Self:
        other = copy(self)
        other.block, other.box = self.script.block(), dict(self.box)
        other.forget()
        other.given, other.known, other.studied = dict(self.given), dict(self.known), set()
        return other

    def closed(self, result: Fact) -> Block:
        self.block.result = result
        return self.block

    def variable(self, stem: str) -> Name:
        name = self.script.variable(stem)
        self.block.introduced.append(name.name)
        self.box[name.name] = None, None
        return name

    def assume(self, prop: Prop) -> Fact:
        return self.script.fact(self.block, prop)

    def by(self, prop: Prop, proof: str) -> Fact:
        check_deadline()
        return self.script.fact(self.block, prop, proof)

    def follows(
        self,
        prop: Prop,
        premises: Sequence[Fact | None] = (),
        hidden: Collection[Node] = (),
        tactic: Tactic = "lra",
        sees_functions: bool = False,
    ) -> Fact:
        facts = [premise for premise in premises if premise]
        for fact in facts:
            if fact.prop == prop:
                return fact
        return self.by(prop, self.script.lemma(prop, facts, tactic, hidden, sees_functions))

    def narrow(self, name: Name, side: int, value: Fraction, fact: Fact) -> None:
        low, high = self.box[name.name]
        self.box[name.name] = (low, End(value, fact)) if side else (End(value, fact), high)
        self.forget()

    def forget(self) -> None:
        self.ranges, self.examined = {}, set()

    def take(self, fact: Fact) -> Fact:
        """Note a fact from the certificate, or each part of a conjunction."""
        if fact.prop.relation != "and":
            self.given.setdefault(fact.prop, fact)
            return self.learn(fact)
        rest = fact.name
        for index, part in enumerate(fact.prop.parts, 1):
            self.take(self.by(part, f"proj1 ({rest})" if index < len(fact.prop.parts) else rest))
            rest = f"proj2 ({rest})"
        return fact

    def learn(self, fact: Fact) -> Fact:
        """For a fact that enclosures would not have found, so that they may now find more."""
        if fact.prop not in self.known:
            self.forget()
        return self.note(fact)

    def note(self, fact: Fact) -> Fact:
        """With what it says of the formula's parts."""
        if fact.prop in self.known:
            return fact
        self.known[fact.prop] = fact
        if (found := sign_in(fact.prop)) is None:
            return fact
        node, sign = found
        if is_call(node, "neg"):
            (inner,) = node.arguments
            self.deduce(inner, FLIPPED[sign], fact)
        for weaker, lemma in _WEAKER.get(sign, {}).items():
            self.note_by(node, weaker, f"{lemma} _ _ {fact}")
        for closed, strict in ((">=", ">"), ("<=", "<")):
            both = [self.known.get(signed(node, each)) for each in (closed, "!=")]
            if all(both) and signed(node, strict) not in self.known:
                self.deduce(node, strict, *both)
        if sign == "!=" and isinstance(node, Call):
            self._note_nonzero_parts(node, fact)
        return fact

    def note_by(self, node: Node, sign: str, proof: str) -> None:
        self.note(self.by(signed(node, sign), proof))

    def deduce(self, node: Node, sign: str, *premises: Fact | None) -> None:
        """Note a sign that follows linearly from facts about the formula as a whole."""
        self.note(self.follows(signed(node, sign), premises, [node]))

    def _note_nonzero_parts(self, node: Call, fact: Fact) -> None:
        match node.function, node.arguments:
            case "mul", parts:
                tactic = "intro Z; apply p1; unfold Rdiv; rewrite Z; ring"
                for part in (part for part in parts if constant(part) is None):
                    self.note(self.follows(signed(part, "!="), [fact], parts, tactic))
            case "pow", (base, exponent) if natural(exponent):
                self.note_by(base, "!=", f"base_nonzero {natural(exponent) - 1} {fact}")
            case "sqrt", (inner,):
                self.note_by(inner, ">", f"sqrt_nonzero {fact}")
            case "abs", (inner,):
                self.note_by(inner, "!=", f"abs_nonzero {fact}")

    def together(self, facts: Sequence[Fact]) -> Fact:
        names = [fact.name for fact in reversed(facts)] or ["Logic.I"]
        proof = reduce(lambda rest, first: f"conj {first} ({rest})", names)
        return self.by(Prop("and", parts=tuple(fact.prop for fact in facts)), proof)

    def same(self, first: Node, second: Node, proof: str = "") -> Fact:
        """With no proof, the two must be the same term to Rocq."""
        if first == second:
            return Fact(f"(eq_refl {term(first)})", compared(first, "==", first))
        return self.by(compared(first, "==", second), proof or f"eq_refl {term(first)}")

    def chained(self, *equations: Fact) -> Fact:
        real = [each for each in equations if left_of(each) != right_of(each)] or equations[:1]
        if len(real) == 1:
            return real[0]
        proof = reduce(lambda a, b: f"eq_trans ({a}) {b}", map(str, real))
        return self.same(left_of(real[0]), right_of(real[-1]), proof)

    def then(self, equation: Fact, last: Node, proof: str) -> Fact:
        """The equation, and one more step from its right side."""
        return self.chained(equation, self.same(right_of(equation), last, proof))

    def turned(self, equation: Fact) -> Fact:
        return self.same(right_of(equation), left_of(equation), f"eq_sym {equation}")

    def carried(self, fact: Fact, equation: Fact, at: int | None = None) -> Fact:
        """A fact about the right side, as one about the left side. `at` is where that stands."""
        left, right = equation.prop.formulas
        if left == right:
            return fact
        if at is None:
            is_about_zero = fact.prop in (signed(right, "=="), signed(right, "!="))
            at = int(fact.prop.formulas[1] == right and not is_about_zero)
        sides = [Name(_HOLE) if i == at else side for i, side in enumerate(fact.prop.formulas)]
        return self.rewritten(fact, Prop(fact.prop.relation, tuple(sides)), _HOLE, equation)

    def rewritten(self, fact: Fact, pattern: Prop, hole: str, equation: Fact) -> Fact:
        """The fact is the pattern with the right side in its hole. This has the left side there."""
        motive = f"(fun {_HOLE} => {pattern.substituted({hole: Name(_HOLE)})})"
        prop = pattern.substituted({hole: left_of(equation)})
        return self.by(prop, f"eq_ind_r {motive} {fact} {equation}")

    def inside(self, node: Node, change: Callable[[Node], Fact]) -> Fact:
        """That it equals itself with each argument changed."""
        if not isinstance(node, Call | Binder):
            return self.same(node, node)
        equations = [change(part) for part in node.arguments[: 1 if is_call(node, "pow") else None]]
        parts = (*map(right_of, equations), *node.arguments[len(equations) :])
        if parts == node.arguments:
            return self.same(node, node)
        names = list(map(str, equations))
        if operator := {"add": "Rplus", "mul": "Rmult"}.get(node.function):
            proof = reduce(lambda a, b: f"f_equal2 {operator} ({a}) {b}", names)
        else:
            proof = f"f_equal{len(names) if len(names) > 1 else ''} {head(node)} {' '.join(names)}"
        return self.same(node, with_arguments(node, parts), proof)


def head(node: Call | Binder) -> str:
    """The function that is applied to its arguments."""
    if isinstance(node, Binder):
        return f"({node.function} {body_text(node)})"
    if node.function == "pow":
        return f"(fun {_HOLE} => {_HOLE} ^ {natural(node.arguments[1])})"
    return {"neg": "Ropp", "inv": "Rinv", **SPELLINGS}.get(node.function, node.function)


def left_of(fact: Fact) -> Node:
    return fact.prop.formulas[0]


def right_of(fact: Fact) -> Node:
    return fact.prop.formulas[1]


def integer(value: Fraction | int) -> str:
    return f"({int(value)})%Z"
