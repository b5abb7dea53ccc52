"""The grammar of formulas in LaTeX. What has two readings is refused, with a way to write each."""

import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise

from verifybound.claims.latex.words import (
    COMMA_IN_A_NUMBER,
    LETTERS,
    UNMARKED,
    Words,
    is_letter,
    is_number,
)
from verifybound.core.functions.cases import piecewise
from verifybound.core.language import tree
from verifybound.core.language.calls import Vocabulary, applied, callable_names
from verifybound.core.language.comparison import RELATIONS, Comparison
from verifybound.core.language.parser import decimal_value
from verifybound.core.language.tree import Binder, Call, Name, Node, Number
from verifybound.runtime import limits

_BRACKETS = {"(": ")", "[": "]", r"\{": r"\}"}
_FENCES = {
    "|": ("|", "abs"),
    r"\lvert": (r"\rvert", "abs"),
    r"\lfloor": (r"\rfloor", "floor"),
    r"\lceil": (r"\rceil", "ceil"),
}
_WRITTEN_BARE = ("exp", "log", "ln", "sin", "cos", "tan", "sinh", "cosh", "tanh")
_FUNCTIONS = {
    **{f"\\{x}": x for x in (*_WRITTEN_BARE, "erf", "erfc", "min", "max")},
    **{f"\\arc{x}": f"a{x}" for x in ("sin", "cos", "tan")},
}
# These are variables, except before a bracket.
_LETTER_FUNCTIONS = {r"\Gamma": "gamma", r"\Phi": "Phi", r"\zeta": "zeta"}
_BINDERS = {r"\sum": "sum", r"\prod": "product", r"\sup": "sup", r"\inf": "infimum"}
_INTERVAL = r"\in"
_JUMPING = ("floor", "ceil", "piecewise")
_ACCENTS = {f"\\{wide}{x}": x for x in ("hat", "tilde", "bar") for wide in ("", "wide")}
_CALL_OR_PRODUCT = r"{}(...) may be a function or a product: for a product, use \cdot"
_SEPARATORS = (",", "'and", ";")
_AFTER_A_TERM = frozenset(
    {"", "+", "-", "}", ".", r"\\", r"\in", r"\choose", r"\end{cases}", "'if", "'for", "'otherwise"}
    | {*RELATIONS, *_SEPARATORS, *_BRACKETS.values(), r"\rvert", r"\rfloor", r"\rceil"}
)
_DIFFERENTIAL = Name("the differential")
_EULER = tree.call("exp", tree.ONE)
# It stands before the name of a claim's own function, to tell that from a built-in one.
OWN = "'"


class Grammar:
    def __init__(self, words: Words, own: frozenset[str], variables: frozenset[str]):
        self._words, self._own, self._variables = words, own, variables
        # The variables of the binders so far, what stood below names, and letters before brackets.
        self._bound: set[str] = set()
        self._subscripts: set[str] = set()
        self._called: set[str] = set()
        self._has_integral = self._has_stray_d = False
        # Whether a plain bar has closed in this side, and whether one could have opened instead.
        self._is_after_bars = self._may_be_in_bars = False
        self._depth = 0
        self._groups = 0
        self._is_in_bars = False
        self._bracketed: Node = tree.ZERO
        # For each open integral: the depth of brackets at its sign, and its variable once known.
        self._integrals: list[tuple[int, str]] = []

    def whole(self) -> list[Comparison]:
        words, links = self._words, self._conjunction()
        if words.peek():
            words.unexpected("an operator")
        names = frozenset[str]().union(*(link.names for link in links))
        used = frozenset[str]().union(*(tree.functions_in(link.gap) for link in links))
        for clashes, cause in (
            (
                self._bound & self._subscripts,
                "a name with the subscript {0} would not vary with {0}: write it out",
            ),
            (
                self._bound & names,
                "{} stands outside its sum, integral or extremum: add brackets, or rename",
            ),
            (self._called & (names | self._bound | self._variables), _CALL_OR_PRODUCT),
            (used & self._own, "the claim defines its own {}, which this notation does not mean"),
        ):
            for name in sorted(clashes):
                words.refuse(cause.format(name))
        if self._has_integral and self._has_stray_d:
            words.refuse(r"dx may be a product or the end of an integral: write d \cdot x")
        return links

    def _conjunction(self) -> list[Comparison]:
        words = self._words
        links = more = self._chain()
        while separator := words.take(*_SEPARATORS):
            is_comma = not words.take("'and") and separator == "," and not words.is_after_gap()
            if is_comma and words.is_tight() and all(is_number(words.peek(i)) for i in (-2, 0)):
                words.refuse(COMMA_IN_A_NUMBER)
            before, more = more, self._chain()
            if is_comma and _may_be_one_chain(before, more):
                words.refuse(r"0 < x, y < 1 is ambiguous: give each its bounds, with \text{ and }")
            links = links + more
        return links

    def _chain(self) -> list[Comparison]:
        words, sides, relations = self._words, [self._side()], list[str]()
        if sign := words.take(_INTERVAL):
            low, first, high, last = self._interval()
            sides, relations = [low, sides[0], high], [first, last]
        else:
            while relation := words.take(*RELATIONS):
                relations.append(relation)
                sides.append(self._side())
        if not relations:
            words.unexpected(r"a comparison such as \le")
        links = []
        for relation, (lhs, rhs) in zip(relations, pairwise(sides), strict=True):
            small, large = (lhs, rhs) if relation[0] == "<" else (rhs, lhs)
            is_idle = (isinstance(small, Name) and large == tree.INFINITY) or (
                isinstance(large, Name) and small == tree.MINUS_INFINITY
            )
            if not tree.is_infinite(lhs) and not tree.is_infinite(rhs):
                links.append(Comparison(lhs, relation, rhs, sign))
            elif relation[0] not in "<>" or not is_idle:
                words.refuse(r"\infty can only be the end of a range")
        return links or words.refuse("a range that is infinite at both ends is no condition")

    def _side(self) -> Node:
        self._is_after_bars = self._may_be_in_bars = False
        return self._limit()

    def _interval(self) -> tuple[Node, str, Node, str]:
        words = self._words
        opening = words.take("(", "[") or words.unexpected("an interval such as [0, 1]")
        low = self._limit()
        words.expect(",")
        high = self._limit()
        closing = words.take(")", "]") or words.unexpected(") or ]")
        return low, "<" if opening == "(" else "<=", high, "<" if closing == ")" else "<="

    def _limit(self) -> Node:
        words = self._words
        if words.peek(words.peek() in ("+", "-")) == r"\infty":
            sign, _ = words.take("+", "-"), words.next()
            return tree.MINUS_INFINITY if sign == "-" else tree.INFINITY
        return self.sum()

    def sum(self) -> Node:
        terms: list[Node] = []
        while not terms or (self._words.peek() in ("+", "-") and not self._is_integrand_over()):
            sign, term = self._words.take("+", "-"), self._product()
            if terms and isinstance(term, Number) and self._words.peek(-1) == r"\%":
                self._words.refuse(r"x + 50\% is ambiguous: write x + 0.5, or 1.5x")
            terms.append(tree.negate(term) if sign == "-" else term)
        return terms[0] if len(terms) == 1 else Call("add", tuple(terms))

    def _is_integrand_over(self) -> bool:
        return any(groups == self._groups and name for groups, name in self._integrals[-1:])

    def _is_term_over(self) -> bool:
        word = self._words.peek()
        return (
            word in _AFTER_A_TERM or (word == "|" and self._is_in_bars) or self._is_integrand_over()
        )

    def _product(self) -> Node:
        words, factors, operator = self._words, [self._power()], ""
        while not self._is_term_over():
            before, operator = operator, words.take("*", "/")
            if not operator and before == "/" and not self._is_differential():
                words.refuse(r"a/bc is ambiguous: write \frac{a}{bc} or \frac{a}{b}c")
            if not operator:
                self._require_a_factor(factors[-1])
            sign = words.take("-") if operator else ""
            factor = tree.negate(self._power()) if sign else self._power()
            factors.append(tree.call("inv", factor) if operator == "/" else factor)
        return tree.multiply(*factors)

    def _require_a_factor(self, last: Node) -> None:
        """What follows with no sign between may be something other than a further factor."""
        words = self._words
        if isinstance(last, Number) and words.peek(-1) not in _BRACKETS.values():
            shape = "".join("0" if is_number(x) else x for x in map(words.peek, range(9)))
            if re.match(r"\{*(0|\\frac(0|\{0\}\{?0))", shape):
                words.refuse(r"two numbers side by side are ambiguous: put \cdot or + between")
        if words.peek() == "|":
            if self._may_be_in_bars or (self._is_after_bars and words.peek(1) in ("+", "-")):
                words.refuse(r"|a|b|c| is ambiguous: write \lvert and \rvert")
        elif words.peek(-1) == "|":
            self._may_be_in_bars = True

    def _is_differential(self) -> bool:
        is_open = bool(self._integrals) and not self._integrals[-1][1]
        return is_open and self._words.peek() == "d" and is_letter(self._words.peek(1))

    def _power(self) -> Node:
        self._depth += 1
        limits.require_at_most(self._depth, limits.FORMULA_DEPTH // 2, "the depth of the LaTeX")
        words, base = self._words, self._atom()
        if words.take("!"):
            base = tree.call("factorial", base)
        if words.take("^"):
            exponent = self._exponent()
            if isinstance(base, Name) and "_" not in base.name and words.peek() == "_":
                base = Name(base.name + self._subscript())
            base = (
                tree.call("exp", exponent) if base is _EULER else tree.call("pow", base, exponent)
            )
        if words.peek() in ("^", "_", "!"):
            words.refuse(f"{words.peek()} is ambiguous here: add brackets")
        self._depth -= 1
        return base

    def _inside(self, read: Callable[[], Node], closing: str) -> Node:
        before, self._is_in_bars = self._is_in_bars, closing == "|"
        self._groups += 1
        found = read()
        self._words.expect(closing)
        self._groups -= 1
        self._is_in_bars = before
        return found

    def _argument(self, read: Callable[[], Node] | None = None) -> Node:
        """In braces, or one digit or letter."""
        words = self._words
        if words.take("{"):
            return self._inside(read or self.sum, "}")
        if words.peek().isdigit() and is_number(words.peek()):
            return Number(decimal_value(words.take_digit()))
        if read and words.take(r"\infty"):
            return tree.INFINITY
        if words.peek() in (r"\pi", "e"):
            return tree.call("pi") if words.next() != "e" else self._euler()
        if not is_letter(words.peek()):
            words.unexpected("{")
        return Name(LETTERS.get(word := words.next(), word))

    def _script(self, read: Callable[[], Node] | None = None) -> Node:
        if is_number(word := self._words.peek()) and len(word) > 1:
            self._words.refuse(f"only one digit of {word} is raised or lowered: write {{{word}}}")
        return self._argument(read)

    def _exponent(self) -> Node:
        words = self._words
        if [words.peek(ahead) for ahead in (0, 1, 3, 4)] == ["{", "(", ")", "}"]:
            words.refuse("x^{(k)} may be an index or a derivative: for a power, write x^{k}")
        return self._script()

    def _subscript(self) -> str:
        words, parts = self._words, list[str]()
        if not words.take("_"):
            return ""
        if not words.take("{"):
            if len(words.peek()) > 1 and is_number(words.peek()):
                self._script()
            if words.peek() in UNMARKED:
                words.refuse(f"only one letter of {words.peek()} is lowered: add braces")
            parts.append(words.next())
        else:
            while not words.take("}"):
                parts.append(words.next() or words.unexpected("}"))
        names = [
            LETTERS.get(x, x.lstrip("'\\") if x in (r"\min", r"\max") or x[:1] == "'" else x)
            for x in parts
        ]
        if not all(name.isascii() and name.isalnum() for name in names) or not names:
            words.refuse("a subscript is part of a name, so it can hold only letters and digits")
        self._subscripts.update(names)
        return "_" + "".join(names)

    def _name(self) -> str:
        words = self._words
        if accent := _ACCENTS.get(words.peek()):
            words.next()
            inner = self._argument()
            stem = (
                f"{inner.name}_{accent}"
                if isinstance(inner, Name)
                else words.unexpected("a letter")
            )
        elif is_letter(words.peek()) or words.peek()[:1] == "'" != words.peek():
            stem = LETTERS.get(word := words.next(), word.lstrip("'"))
        else:
            words.unexpected("a number, a letter or a bracket")
        return stem + self._subscript()

    def _atom(self) -> Node:
        words, word = self._words, self._words.peek()
        if is_number(word):
            return Number(decimal_value(words.next()) / (100 if words.take(r"\%") else 1))
        if self._is_differential():
            words.next()
            self._integrals[-1] = self._integrals[-1][0], self._name()
            return _DIFFERENTIAL
        if word in _BRACKETS:
            if word != "(" and words.peek(2) == _BRACKETS[word]:
                words.refuse(r"[x] and \{x\} may be a number's whole and fractional parts: use ( )")
            self._bracketed = self._inside(self.sum, _BRACKETS[words.next()])
            return self._bracketed
        if word in _FENCES:
            closing, function = _FENCES[words.next()]
            inner = self._inside(self.sum, closing)
            self._is_after_bars |= word == "|"
            return tree.call(function, inner)
        if word in _BINDERS or (word in (r"\min", r"\max") and words.peek(1) == "_"):
            return self._binder(words.next())
        if ahead := self._function_ahead():
            return self._applied(ahead)
        return self._command() or self._variable()

    def _command(self) -> Node | None:
        words = self._words
        match words.take("{", r"\pi", r"\frac", r"\binom", r"\sqrt", r"\int", r"\begin{cases}"):
            case "{":
                return self._inside(partial(self._braced, self._is_in_bars), "}")
            case r"\pi":
                return tree.call("pi")
            case r"\frac":
                if "".join(map(words.peek, range(5))).replace("^", "}").startswith("{d}{d"):
                    words.refuse("a derivative cannot be read: write out its value")
                return Call("mul", (self._argument(), tree.call("inv", self._argument())))
            case r"\binom":
                return tree.call("binomial", self._argument(), self._argument())
            case r"\sqrt" if words.take("["):
                degree = self._inside(self.sum, "]")
                return tree.call(
                    "pow", self._script(), Call("mul", (tree.ONE, tree.call("inv", degree)))
                )
            case r"\sqrt":
                return tree.call("sqrt", self._script())
            case r"\int":
                return self._integral()
            case r"\begin{cases}":
                return self._inside(self._cases, r"\end{cases}")
        return None

    def _braced(self, is_in_bars: bool) -> Node:
        """Braces do not show in print, so they must group nothing that would read otherwise."""
        words, before, found = self._words, self._words.peek(-2), self.sum()
        if words.take(r"\choose"):
            return tree.call("binomial", found, self.sum())
        after = words.peek(1)
        # A plain bar may be the far end of another pair.
        opens = before in ("", "{", *_BRACKETS, *_FENCES, *RELATIONS) and before != "|"
        is_alone = (opens and after in _AFTER_A_TERM) or (is_in_bars and before == after == "|")
        function = found.function if isinstance(found, Call) else ""
        is_signed = function == "neg" or (isinstance(found, Number) and found.value < 0)
        is_open = function == "mul" or function in _WRITTEN_BARE or isinstance(found, Binder)
        is_loose = function == "add" or is_signed or (is_open and after in ("^", "!"))
        if is_loose and not is_alone and found is not self._bracketed:
            words.refuse("braces do not show in print, so {a + b} is ambiguous: use brackets")
        return found

    def _variable(self) -> Node:
        words = self._words
        if (
            words.peek()[:1] == "\\"
            and not is_letter(words.peek())
            and words.peek() not in _ACCENTS
        ):
            words.refuse(f"{words.peek()} cannot be read here")
        if (word := words.peek()) in UNMARKED:
            words.refuse(rf"{word} would be a product: write it as a command, or space its letters")
        self._has_stray_d |= word == "d" and is_letter(words.peek(1))
        name = self._name()
        is_lone = words.peek(2) in (")", ",") or (words.peek(2) == "_" and words.peek(4) == ")")
        if words.peek() == "(" and is_lone:
            words.refuse(_CALL_OR_PRODUCT.format(name))
        return self._euler() if name == "e" else Name(name)

    def _euler(self) -> Node:
        if "e" in self._variables:
            self._words.refuse("e may be Euler's number or the claim's variable: write a formula")
        return _EULER

    def _bind(self, name: str) -> None:
        if name == "e":
            self._words.refuse("e is Euler's number: choose another variable")
        self._bound.add(name)

    def _function_ahead(self) -> str | None:
        word, after = self._words.peek(), self._words.peek(1)
        name = LETTERS.get(word, word.lstrip("'"))
        if name in self._own and (after == "(" or (after == "^" and word[0] == "'")):
            return OWN + name
        if word in _LETTER_FUNCTIONS:
            is_inverse = "".join(map(self._words.peek, range(1, 7))) == "^{-1}("
            return _LETTER_FUNCTIONS[word] if after == "(" or is_inverse else None
        return name if word[:1] == "'" and name in callable_names() else _FUNCTIONS.get(word)

    def _applied(self, function: str) -> Node:
        words = self._words
        if (word := words.next()) in _LETTER_FUNCTIONS and words.peek() == "(":
            self._called.add(LETTERS[word])
        base = self._script() if function == "log" and words.take("_") else None
        power = self._exponent() if words.take("^") else None
        if power == tree.number(-1):
            if function not in ("Phi", "kl"):
                words.refuse(rf"{function}^{{-1}} may be an inverse or a reciprocal: write which")
            function, power = "Phi_inv" if function == "Phi" else "kl_inv", None
        arguments = self._arguments(function)
        if function.startswith(OWN):
            found: Node = Call(function, tuple(arguments))
        else:
            found = applied(function, arguments, Vocabulary(), internal=False)
        if isinstance(found, Binder):
            self._bind(found.written)
        found = tree.divide(found, tree.call("log", base)) if base else found
        return tree.call("pow", found, power) if power else found

    def _arguments(self, function: str) -> list[Node]:
        words, found = self._words, list[Node]()

        def listed() -> Node:
            while not found or words.take(","):
                found.append(self.sum())
            return found[0]

        is_wrapped = words.peek() == "{" and words.peek(1) in _BRACKETS
        if is_wrapped and function in ("min", "max"):
            words.next()
            self._inside(listed, _BRACKETS[words.next()])
            words.expect("}")
        elif closing := {**_BRACKETS, "{": "}"}.get(words.peek()):
            words.next()
            self._inside(listed, closing)
        else:
            found.append(self._power())
            is_clear = self._is_term_over() or self._is_differential() or self._function_ahead()
            if not is_clear and words.peek() not in ("*", r"\int", *_BINDERS):
                words.refuse(f"where the argument of {function} ends is ambiguous: add brackets")
        if (mark := {"^": "^2", "!": "!"}.get(words.peek())) and function in _WRITTEN_BARE:
            f = function
            words.refuse(f"{f}(x){mark} is ambiguous: write ({f}(x)){mark} or {f}(x{mark})")
        return found

    def _integral(self) -> Node:
        words, ends = self._words, dict[str, Node]()
        self._has_integral = True
        while mark := words.take(*{"_", "^"} - ends.keys()):
            ends[mark] = self._script(self._limit)
        if len(ends) < 2:
            words.refuse(r"an integral needs both limits, as in \int_0^\infty")
        self._integrals.append((self._groups, ""))
        body, (_, name) = self.sum(), self._integrals.pop()
        last = body.arguments[-1] if isinstance(body, Call) and body.function == "add" else body
        if not _has_differential(last):
            words.refuse("an integral must end with its variable, as in dx")
        self._bind(name)
        body = tree.rewrite(tree.substitute(body, {_DIFFERENTIAL.name: tree.ONE}), _without_ones)
        return tree.bind("integral", body, name, (ends["_"], ends["^"]))

    def _binder(self, sign: str) -> Node:
        """It takes in the product that follows, up to the next + or -."""
        words = self._words
        function = _BINDERS.get(sign) or ("sup" if sign == r"\max" else "infimum")
        is_whole = function in ("sum", "product")
        high = self._script(self._limit) if is_whole and words.take("^") else None
        words.expect("_")
        words.expect("{")
        name, low, top, is_open = self._range(is_whole, is_real=sign in _BINDERS)
        words.expect("}")
        if is_whole and not high and words.take("^"):
            high = self._script(self._limit)
        if (high is None) == (top is None):
            words.refuse(rf"{sign} needs one upper limit, as in \sum_{{k=1}}^{{n}}")
        self._bind(name)
        sign = words.take("-")
        body = tree.negate(self._product()) if sign else self._product()
        if is_open and any(x in _JUMPING or x.startswith(OWN) for x in tree.functions_in(body)):
            words.refuse("an open end is read as closed, which would change a formula that jumps")
        last = body.arguments[-1] if isinstance(body, Call) and body.function == "mul" else None
        if function != "sum" and last and last.nesting and name not in last.names:
            words.refuse(f"the last factor may lie outside the {function}: add brackets")
        return tree.bind(function, body, name, (low, high or top or tree.INFINITY))

    def _range(self, is_whole: bool, is_real: bool) -> tuple[str, Node, Node | None, bool]:
        """The variable, its ends, and whether a finite one is open.

        Of the forms k = 1, k \\ge 1, 1 \\le k \\le n, t \\in [0, 1] and t \\in \\mathbb{R}.
        """
        words, first = self._words, self._limit()
        allowed = ("<=", ">=") if is_whole else ("<=", ">=", "<", ">")
        if isinstance(first, Name) and words.take(r"\in"):
            if words.take(r"\mathbb{Z}" if is_whole else r"\mathbb{R}"):
                return first.name, tree.MINUS_INFINITY, tree.INFINITY, False
            if not is_whole:
                low, above, high, below = self._interval()
                return first.name, low, high, _is_open(low, above) or _is_open(high, below)
        elif not is_whole and not is_real:
            words.refuse(r"this may range over reals or whole numbers: write t \in [a, b], or \sup")
        elif relation := words.take(*allowed, *["=="] * is_whole):
            second = self._limit()
            below = words.take("<=", *allowed[2:3]) if relation[0] == "<" else ""
            if below and isinstance(second, Name):
                high = self._limit()
                return second.name, first, high, _is_open(first, relation) or _is_open(high, below)
            if isinstance(first, Name) and relation[0] != "<":
                top = None if relation == "==" else tree.INFINITY
                return first.name, second, top, _is_open(second, relation)
        return words.refuse(r"write a range as k=1, k \ge 1, 1 \le k \le n, or t \in [a, b]")

    def _cases(self) -> Node:
        words, rows = self._words, []
        while True:
            if words.peek(-1) == r"\\" and words.peek() == "[" and words.is_tight():
                words.refuse(r"\\[2pt] cannot be read: leave out the space between the cases")
            value = self.sum()
            words.take(",")
            if words.take("'otherwise"):
                break
            if not words.take("'if", "'for"):
                words.refuse(r"each case needs \text{if}, and the last one \text{otherwise}")
            rows.append((value, self._chain()))
            words.take(",", ";")
            if not words.take(r"\\"):
                words.refuse(r"the last case must be \text{otherwise}")
        words.take(".", ",")
        for then, links in reversed(rows):
            value = piecewise(then, links, value)
        return value


def _is_open(end: Node, relation: str) -> bool:
    return "=" not in relation and not tree.is_infinite(end)


def _may_be_one_chain(before: list[Comparison], after: list[Comparison]) -> bool:
    """In 0 < x, y < 1 both bounds may be meant for both variables."""
    first, second = before[-1], after[0]
    if _INTERVAL in (first.text, second.text) or (before[1:] and after[1:]):
        return False
    is_same_way = first.relation[0] == second.relation[0] in "<>"
    return is_same_way and first.rhs != second.lhs and bool(first.rhs.names and second.lhs.names)


def _has_differential(node: Node) -> bool:
    """As a factor, and not below a line or inside a function."""
    if isinstance(node, Binder):
        return _has_differential(node.body)
    if isinstance(node, Call):
        return node.function in ("mul", "neg") and any(map(_has_differential, node.arguments))
    return node == _DIFFERENTIAL


def _without_ones(node: Call | Binder) -> Node:
    return tree.multiply(*node.arguments) if node.function == "mul" else node
