"""Formulas and propositions in Rocq's notation.

A formula is printed part by part, so that Rocq sees a substitution as we do.
"""

import operator
import re
import unicodedata
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial, reduce
from typing import TypeGuard

from verifybound.core.checker.rules.task import folded
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder, Call, Name, Node, Number
from verifybound.runtime.errors import InputError


class ExportError(InputError):
    """The error for what cannot be exported to Rocq yet. Its message names the function or rule."""


ARITHMETIC = ("add", "mul", "neg", "inv", "pow")
SPELLINGS = {
    "log": "ln",
    "abs": "Rabs",
    "min": "Rmin",
    "max": "Rmax",
    "pi": "PI",
    "_expm1_ratio": "expm1_ratio",
    "_log1p_ratio": "log1p_ratio",
}
# Rocq writes a natural exponent in unary.
LARGEST_EXPONENT = 4_000
_LONGEST_CONSTANT_BITS = 2**13

_SUM, _PRODUCT, _NEGATION, _POWER, _CALL, _ATOM = range(6)


# Unlike those of `tree`, these drop and fold nothing: the term must be the one that a lemma has.
add, mul, neg, inv = (partial(tree.call, function) for function in ("add", "mul", "neg", "inv"))


def minus(first: Node, second: Node) -> Node:
    return add(first, neg(second))


def is_call(node: Node, *functions: str) -> TypeGuard[Call]:
    return isinstance(node, Call) and node.function in functions


def with_arguments(node: Call | Binder, arguments: tuple[Node, ...]) -> Node:
    if isinstance(node, Call):
        return Call(node.function, arguments)
    return node.over(node.body, *arguments)


def translated(formula: Node) -> Node:
    """With `pow` for natural exponents alone, `power` for others, and two sides to min and max."""

    def one(node: Call | Binder) -> Node:
        match node:
            case Call("pow", (base, exponent)):
                value = constant(exponent)
                if value is None or value.denominator > 1 or abs(value) > LARGEST_EXPONENT:
                    return tree.call("power", base, exponent)
                return raised(base, int(value))
            case Call("min" | "max" as function, parts):
                return reduce(lambda first, second: tree.call(function, first, second), parts)
        return node

    return tree.rewrite(folded(formula), one)


def raised(base: Node, exponent: int) -> Node:
    power = tree.call("pow", base, tree.number(abs(exponent)))
    return inv(power) if exponent < 0 else power


def halves(node: Call) -> tuple[Node, Node]:
    """The two operands that Rocq sees in a long sum or product."""
    *first, last = node.arguments
    return Call(node.function, tuple(first)) if len(first) > 1 else first[0], last


def natural(node: Node) -> int:
    assert isinstance(node, Number)
    return int(node.value)


@lru_cache(maxsize=2**12)
def constant(node: Node) -> Fraction | None:
    """The value of a formula that has only numbers and arithmetic."""
    if isinstance(node, Number):
        return node.value
    if node.names or not isinstance(node, Call) or node.function not in ARITHMETIC:
        return None
    values = [value for value in map(constant, node.arguments) if value is not None]
    if len(values) < len(node.arguments):
        return None
    match node.function:
        case "neg":
            return -values[0]
        case "inv":
            return 1 / values[0] if values[0] else None
        case "pow":
            base, exponent = values
            bits = base.numerator.bit_length() + base.denominator.bit_length()
            is_small = exponent.denominator == 1 and 0 <= exponent * bits <= _LONGEST_CONSTANT_BITS
            return base ** int(exponent) if is_small else None
    return reduce(operator.add if node.function == "add" else operator.mul, values)


def replaced(node: Node, by: Callable[[Node], Node | None]) -> Node:
    """With each outermost part replaced for which `by` has something. Bodies are left alone."""
    if (other := by(node)) is not None:
        return other
    if not isinstance(node, Call | Binder):
        return node
    if is_call(node, "add", "mul") and len(node.arguments) > 2:
        first, last = halves(node)
        if (other := by(first)) is not None:
            return tree.call(node.function, other, replaced(last, by))
    return with_arguments(node, tuple(replaced(part, by) for part in node.arguments))


def term(node: Node) -> str:
    """Fit to be an argument."""
    return _within(node, _ATOM)


def text(node: Node) -> str:
    return _bare(node)[0]


def listed(items: Iterable[str]) -> str:
    return f"({''.join(f'{item} :: ' for item in items)}nil)%list"


def body_text(node: Binder) -> str:
    name = bound_name(node)
    return f"(fun {name} => {text(node.at(Name(name)))})"


def bound_name(node: Binder) -> str:
    """It hides no function, and no variable of the body."""
    functions = {SPELLINGS.get(name, name) for name in tree.functions_in(node)}
    is_short = re.fullmatch("[a-z][0-9]?", node.written)
    return identifier(node.written if is_short else "k", node.names | functions)


def _within(node: Node, least: int) -> str:
    found, binding = _bare(node)
    return found if binding >= least else f"({found})"


@lru_cache(maxsize=2**14)
def _bare(node: Node) -> tuple[str, int]:
    match node:
        case Number(value) if value < 0:
            return f"- {_within(Number(-value), _POWER)}", _NEGATION
        case Number(value):
            top, bottom = (_digits(part) for part in (value.numerator, value.denominator))
            return (top, _ATOM) if bottom == "1" else (f"{top} / {bottom}", _PRODUCT)
        case Name(name):
            return name, _ATOM
        case Call("add", (first, *rest)):
            return _within(first, _SUM) + "".join(map(_later_term, rest)), _SUM
        case Call("mul", (first, *rest)):
            return _within(first, _PRODUCT) + "".join(map(_later_factor, rest)), _PRODUCT
        case Call("neg" | "inv" as function, (inner,)):
            return f"{'-' if function == 'neg' else '/'} {_within(inner, _POWER)}", _NEGATION
        case Call("pow", (base, exponent)):
            return f"{_within(base, _CALL)} ^ {natural(exponent)}", _POWER
        case Binder():
            return " ".join([node.function, body_text(node), *map(term, node.arguments)]), _CALL
    words = [SPELLINGS.get(node.function, node.function), *map(term, node.arguments)]
    return " ".join(words), _CALL if node.arguments else _ATOM


def _digits(whole: int) -> str:
    """Python refuses to write a very long number in decimal."""
    return str(whole) if whole.bit_length() < 10_000 else hex(whole)


def _later_term(node: Node) -> str:
    match node:
        case Call("neg", (inner,)):
            return " - " + _within(inner, _PRODUCT)
        case Number(value) if value < 0:
            return " - " + _within(Number(-value), _PRODUCT)
    return " + " + _within(node, _PRODUCT)


def _later_factor(node: Node) -> str:
    if is_call(node, "inv"):
        return " / " + _within(node.arguments[0], _POWER)
    return " * " + _within(node, _POWER)


COMPARISONS = {"<": "<", "<=": "<=", ">": ">", ">=": ">=", "==": "=", "!=": "<>"}


@dataclass(frozen=True)
class Prop:
    """A comparison or a predicate of `formulas`, or `and`, `or`, `not` or `each` of `parts`.

    `each` has a sum and a name as its formulas. Its parts hold with any index for that name.
    """

    relation: str
    formulas: tuple[Node, ...] = ()
    parts: tuple["Prop", ...] = ()

    def __str__(self) -> str:
        match self.relation, self.formulas:
            case relation, (left, right) if relation in COMPARISONS:
                return f"{text(left)} {COMPARISONS[relation]} {text(right)}"
            case "and", _:
                return " /\\ ".join(part.operand for part in self.parts) or "True"
            case "or", _:
                return " \\/ ".join(part.operand for part in self.parts)
            case "not", _:
                return f"~ ({self.parts[0]})"
            case "each", (Binder() as node, Name(index)):
                name, (first, last) = bound_name(node), map(text, node.arguments)
                inner = all_of(*self.parts).substituted({index: Name(name)})
                return f"forall {name}, whole {name} -> {first} <= {name} <= {last} -> {inner}"
        return " ".join([self.relation, *map(term, self.formulas)])

    @property
    def operand(self) -> str:
        return f"({self})" if self.relation in ("and", "or", "each") else str(self)

    def mapped(self, change: Callable[[Node], Node]) -> "Prop":
        parts = tuple(part.mapped(change) for part in self.parts)
        return Prop(self.relation, tuple(map(change, self.formulas)), parts)

    def substituted(self, values: Mapping[str, Node]) -> "Prop":
        return self.mapped(lambda formula: tree.substitute(formula, values))

    def walk(self) -> Iterator[Node]:
        for formula in self.formulas:
            yield from tree.walk(formula)
        for part in self.parts:
            yield from part.walk()


def compared(left: Node, relation: str, right: Node) -> Prop:
    return Prop(relation, (left, right))


def ordered(first: Node, relation: str, second: Node, is_turned: bool) -> Prop:
    return compared(second, relation, first) if is_turned else compared(first, relation, second)


def signed(node: Node, sign: str) -> Prop:
    """`node <sign> 0`, turned as Rocq's lemmas have it."""
    if sign in (">", ">="):
        return compared(tree.ZERO, sign.replace(">", "<"), node)
    return compared(node, sign, tree.ZERO)


def sign_in(prop: Prop) -> tuple[Node, str] | None:
    """The inverse of `signed`."""
    if prop.relation not in ("<", "<=", "==", "!="):
        return None
    left, right = prop.formulas
    if left == tree.ZERO and "<" in prop.relation:
        return right, prop.relation.replace("<", ">")
    return (left, prop.relation) if right == tree.ZERO else None


def all_of(*parts: Prop) -> Prop:
    return Prop("and", parts=parts)


def identifier(name: str, taken: Container[str]) -> str:
    """In ASCII. One that is taken gets a prime, which no name in a claim has."""
    found = "".join(map(_spelt, name))
    found = found if found[:1].isalpha() else f"x{found}"
    while found in taken:
        found += "'"
    return found


def _spelt(letter: str) -> str:
    if letter.isascii():
        return letter if letter.isalnum() else "_"
    match unicodedata.name(letter, "").replace("LAMDA", "LAMBDA").split():
        case ["GREEK", size, "LETTER", word]:
            return word.lower() if size == "SMALL" else word.title()
    return f"u{ord(letter):x}"


def comment(*lines: str) -> str:
    """Whatever the lines hold stays inside it: Rocq nests comments, and reads strings in them."""
    printable = ("".join(c if c.isprintable() else " " for c in line) for line in lines)
    inside = re.sub(r"(?<=\()(?=\*)|(?<=\*)(?=\))", " ", "\n   ".join(printable))
    return "(* " + inside.replace('"', "'") + " *)"
