"""A precedence parser from users' text to formula trees. Nothing is executed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import NoReturn

from verifybound.core.functions import laws
from verifybound.core.functions.cases import piecewise
from verifybound.core.functions.registry import BINDINGS
from verifybound.core.language import calls, spelling, tree
from verifybound.core.language.calls import MisuseError, Vocabulary, callable_names
from verifybound.core.language.comparison import RELATIONS, Comparison
from verifybound.core.language.spelling import DECIMAL, refuse_digit_groups, suggestion
from verifybound.core.language.tree import Binder, Call, Name, Node, Number, call, negate
from verifybound.runtime import limits
from verifybound.runtime.errors import InputError, quoted

# Others read numbers and names as formulas do.
__all__ = ["DECIMAL", "callable_names", "refuse_digit_groups", "suggestion"]


def parse_formula(text: str, internal: bool = False, words: Vocabulary | None = None) -> Node:
    """`internal` admits the functions that only certificates and templates use."""
    if words is None:
        return _without_definitions(text, internal)
    with _parsing(text, internal, words) as parser:
        return parser.checked(parser.sum())


@lru_cache(maxsize=2**10)
def _without_definitions(text: str, internal: bool) -> Node:
    return parse_formula(text, internal, Vocabulary())


def parse_distribution(text: str, words: Vocabulary | None = None) -> Node:
    with _parsing(text, False, words) as parser:
        return parser.checked(parser.sum(), wants_law=True)


def parse_comparisons(
    text: str, internal: bool = False, words: Vocabulary | None = None
) -> tuple[Comparison, ...]:
    """The links of `a <= b < c`, and of several such chains joined by `and`."""
    with _parsing(text, internal, words) as parser:
        found = parser.conjunction()
        for link in found:
            parser.checked(link.lhs)
            parser.checked(link.rhs)
        return tuple(found)


def parse_definition(text: str, parameters: tuple[str, ...], words: Vocabulary) -> tuple[Node, int]:
    """A number or a distribution, and the size of the functions that were written out in it."""
    with _parsing(text, False, words) as parser:
        parser.parameters = {name: calls.parameter(i) for i, name in enumerate(parameters)}
        found = parser.sum()
        if not parameters:
            parser.checked(found, laws.is_law(found))
        return found, parser.expanded


def decimal_value(text: str) -> Fraction:
    """The exact value of text that matches DECIMAL, with or without a sign."""
    exponent = text.lower().partition("e")[2].lstrip("+-0")
    limits.require_at_most(len(text), limits.FORMULA_LENGTH, "the length of a number")
    limits.require_at_most(
        int(exponent[:9] or 0), limits.DECIMAL_EXPONENT, f"the exponent of {quoted(text)}"
    )
    return Fraction(Decimal(text))


@lru_cache(maxsize=2**10)
def _number(text: str) -> Number:
    return Number(decimal_value(text))


def is_variable_name(text: str) -> bool:
    return bool(re.fullmatch(spelling.NAME, text)) and text != "pi"


@contextmanager
def _parsing(text: str, internal: bool, words: Vocabulary | None) -> Iterator["_Parser"]:
    parser = _Parser(text, internal, words or Vocabulary())
    try:
        yield parser
        parser.finish()
    except MisuseError as error:
        raise InputError(f"cannot read the formula {quoted(text)}: {error}") from None


class _Parser:
    def __init__(self, text: str, internal: bool, words: Vocabulary):
        limits.require_at_most(len(text), limits.FORMULA_LENGTH, "the formula's length")
        refuse_digit_groups(text)
        self._text, self._internal, self._words = text, internal, words
        self._tokens = list(spelling.tokens(text))
        self._move_to(0)
        self._depth = 0
        self._sums: set[Binder] = set()
        self._sum_operations = 0
        self._may_have_laws = False
        # For each use of a definition so far, the names that are free in it.
        self._brought_in: list[frozenset[str]] = []
        self.parameters: dict[str, Name] = {}
        self.expanded = 0

    def _move_to(self, position: int) -> None:
        self._position = position
        self._last, self._next = self._tokens[position - 1], self._tokens[position]

    def _take(self, *words: str) -> str | None:
        if self._next.text not in words:
            return None
        self._move_to(self._position + 1)
        return self._last.text

    def finish(self) -> None:
        if self._next.kind != "end":
            self._expected("an operator")

    def checked(self, node: Node, wants_law: bool = False) -> Node:
        if (self._may_have_laws or wants_law or node.nesting) and not self._words.is_unchecked:
            calls.require_kinds(node, wants_law)
            calls.require_shallow(node)
        return node

    def conjunction(self) -> list[Comparison]:
        found = list(self._chain())
        while self._take("and"):
            found += self._chain()
        return found

    def _chain(self) -> Iterator[Comparison]:
        sides, relations = [self._side()], []
        while relation := self._take(*RELATIONS):
            relations.append(relation)
            sides.append(self._side())
        if not relations:
            is_over = self._next.text in ("", ",", ")") and self._last.kind != "number"
            is_over = is_over or self._next.kind == "end"
            self._expected("a comparison such as <=" if is_over else "an operator")
        for relation, (left, right) in zip(relations, pairwise(sides), strict=True):
            yield Comparison(left[0], relation, right[0], f"{left[1]} {relation} {right[1]}")

    def _side(self) -> tuple[Node, str]:
        start = self._next.start
        found = self.sum()
        return found, " ".join(self._text[start : self._last.end].split())

    def sum(self) -> Node:
        terms = [self._product()]
        while sign := self._take("+", "-"):
            start, term = self._position, self._product()
            if self._last.text == "%" and self._position == start + 2:
                raise MisuseError("a sum such as x + 50% is ambiguous: write x + 0.5, or x*1.5")
            terms.append(term if sign == "+" else negate(term))
        return terms[0] if len(terms) == 1 else Call("add", tuple(terms))

    def _product(self) -> Node:
        factors = [self._signed_power()]
        while operator := self._take("*", "/") or self._implied(factors[-1]):
            factor = self._signed_power()
            factors.append(factor if operator == "*" else call("inv", factor))
        return factors[0] if len(factors) == 1 else Call("mul", tuple(factors))

    def _implied(self, factor: Node) -> str | None:
        """The product in 2x and 2(x + 1). Not so in 1/2x or x^2y, which have two readings."""
        last, word = self._last, self._next.text
        if last.kind != "number" or last.end != self._next.start or word[:1] == "_":
            return None
        if word == "and" or (word != "(" and self._next.kind != "name"):
            return None
        if not isinstance(factor, Number):
            pair = f"{last.text[:40]}*{word[:40]}"
            raise MisuseError(
                f"{quoted(last.text + word)} after / or ^ has two readings: write {pair}, "
                "inside brackets if they belong together"
            )
        # These are more likely a number in another notation: 0x1F, 1e, 1d-5.
        is_numeral = last.text == "0" or (word in ("e", "E", "d", "D") and self._is_exponent())
        return None if is_numeral else "*"

    def _is_exponent(self) -> bool:
        return bool(re.match(r"\s*[-+−]\s*[0-9]|\s*$", self._text[self._next.end :]))

    def _signed_power(self) -> Node:
        self._depth += 1
        limits.require_at_most(self._depth, limits.FORMULA_DEPTH, "the formula's depth")
        if sign := self._take("+", "-"):
            found = self._signed_power() if sign == "+" else negate(self._signed_power())
        else:
            found = self._atom()
            if self._take("^"):
                found = call("pow", found, self._superscript() or self._signed_power())
        self._depth -= 1
        return found

    def _superscript(self) -> Node | None:
        if self._next.kind != "superscript":
            return None
        self._move_to(self._position + 1)
        if self._next.text == "^":
            raise MisuseError("a power after a superscript needs brackets, as in (x²)^3")
        return _number(self._last.text)

    def _atom(self) -> Node:
        token = self._next
        if self._take("("):
            inner = self.sum()
            self._close()
            return inner
        if token.kind not in ("number", "name"):
            self._expected("a number, a name or '('")
        self._move_to(self._position + 1)
        if token.kind == "number":
            number = _number(token.text)
            return Number(number.value / 100) if self._percent() else number
        if token.text == "pi":
            return call("pi")
        if self._take("("):
            return self._call(token.text)
        is_applied = self._next.kind in ("number", "name") and self._next.text != "and"
        if is_applied and token.text in callable_names():
            self._expected(f"'(' after the function {token.text}", advise=False)
        return self._name(token.text)

    def _percent(self) -> bool:
        """Not where it could be a remainder, as in 7%2 or 7 % -2."""
        if self._next.text != "%":
            return False
        after = self._tokens[self._position + 1]
        is_operand = after.kind in ("number", "name") and after.text != "and"
        return not is_operand and after.text not in ("(", "-", "+") and bool(self._take("%"))

    def _name(self, name: str) -> Node:
        if name in self.parameters:
            return self.parameters[name]
        if name not in self._words.meanings:
            return Name(name)
        self._may_have_laws = True
        self._brought_in.append(self._words.meanings[name].names)
        return self._words.meanings[name]

    def _close(self) -> None:
        if not self._take(")"):
            self._expected("')'")

    def _call(self, name: str) -> Node:
        is_own = name in self._words.functions
        if name == "piecewise" and not is_own:
            return self._piecewise()
        record, uses = None if is_own else BINDINGS.get(name), len(self._brought_in)
        arguments = [self.sum()]
        in_body = frozenset().union(*self._brought_in[uses:])
        while self._take(","):
            role = record.names[len(arguments) :][:1] if record else ()
            if role in (("k",), ("x",), ("t",)):
                self._note_bound(name, self._next.text, in_body)
            is_limit = role in (("a",), ("b",), ("first",), ("last",))
            arguments.append((is_limit and self._infinity()) or self.sum())
        self._close()
        made = calls.applied(name, arguments, self._words, self._internal)
        self._may_have_laws = self._may_have_laws or is_own or name in laws.NAMES
        if is_own:
            self._brought_in.append(self._words.functions[name][1].names)
            self.expanded += made.size
            limits.require_at_most(self.expanded, limits.CLAIM_NODES, "the count of operations")
        elif name in ("sum", "product") and isinstance(made, Binder) and made not in self._sums:
            self._count_sum(made)
        return made

    def _note_bound(self, function: str, name: str, in_body: frozenset[str]) -> None:
        if name in self._words.meanings or name in self.parameters:
            raise MisuseError(f"{name} is both a variable and the index of a {function}")
        if name in in_body:
            self._words.captured.add(name)

    def _infinity(self) -> Node | None:
        start, sign = self._position, self._take("+", "-")
        is_taken = self._words.inf_is_a_name or "inf" in self.parameters
        if self._take("∞", *["inf"] * (not is_taken)) and self._next.text in (",", ")"):
            return tree.MINUS_INFINITY if sign == "-" else tree.INFINITY
        self._move_to(start)
        return None

    def _piecewise(self) -> Node:
        branches, value = [], self.sum()
        while self._take(","):
            branches.append((value, self.conjunction()))
            if not self._take(","):
                raise MisuseError("piecewise needs a last value, for where no condition holds")
            value = self.sum()
        self._close()
        if not branches:
            raise MisuseError("piecewise takes a value, a condition and another value")
        for then, links in reversed(branches):
            value = piecewise(then, links, value)
        return value

    def _count_sum(self, made: Binder) -> None:
        """The evaluator holds the same limits, but meets them only after the earlier sums."""
        self._sums.add(made)
        first, last = made.arguments
        if isinstance(first, Number) and isinstance(last, Number):
            terms = max(int(last.value - first.value) + 1, 0)
            limits.require_at_most(terms, limits.SUM_TERMS, "the count of terms in a sum")
            self._sum_operations += terms * made.body.size
            limits.require_at_most(
                self._sum_operations, limits.SUM_OPERATIONS, "the count of operations in sums"
            )

    def _expected(self, wanted: str, advise: bool = True) -> NoReturn:
        token, position = self._next, self._position
        if token.kind == "end":
            raise MisuseError(f"expected {wanted} at the end")
        hint = spelling.advice(self._last if position else None, token, self._tokens[position + 1])
        found = f"at column {token.start + 1}, found {quoted(token.text)}"
        raise MisuseError(f"expected {wanted} {found}{hint * advise}")
