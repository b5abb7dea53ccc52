"""The words of a formula, and what to say when one is misspelt."""

import difflib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from verifybound.runtime.errors import InputError, quoted

DECIMAL = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
NAME = rf"[^\W\d{_SUPERSCRIPTS}][^\W{_SUPERSCRIPTS}]*"
_TOKEN = re.compile(
    rf"(?P<number>{DECIMAL})|(?P<name>{NAME})|(?P<superscript>[⁻⁺]?[{_SUPERSCRIPTS}]+)"
    r"|(?P<symbol>\*\*|[<>=!]=|\S)"
)
_DIGIT_GROUP = re.compile(r"(?<![0-9])[0-9]+\s*,\s*0[0-9]+")
_SPELLINGS = {
    "**": "^",
    "=": "==",
    **dict.fromkeys("≤⩽", "<="),
    **dict.fromkeys("≥⩾", ">="),
    "≠": "!=",
    **dict.fromkeys("−–", "-"),
    **dict.fromkeys("×·⋅∗", "*"),
    "÷": "/",
}
_INSTEAD_OF_A_SIGN = {
    "!": "write factorial(n) for n!",
    "|": "write abs(x) for |x|",
    "√": "write sqrt(x) for √x",
    "%": "write 50% as 0.5, and a remainder as a - b*floor(a/b)",
    "∞": "infinity can only be a limit of a sum, product, integral, sup or infimum",
    "∑": "write sum(term, k, first, last)",
    "∫": "write integral(f, x, a, b)",
    "&": "join comparisons with and",
    **dict.fromkeys("\\$", "to read LaTeX, add --latex"),
    **dict.fromkeys("[]{}", "use round brackets"),
}
_INSTEAD_OF_A_FUNCTION = {
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "log10": "log(x)/log(10)",
    "pow": "x^y",
    "inf": "infimum",
    "prod": "product",
    **dict.fromkeys(("int", "integrate"), "integral"),
    **dict.fromkeys(("lgamma", "gammaln"), "loggamma"),
    **dict.fromkeys(("comb", "choose"), "binomial"),
    **dict.fromkeys(("N", "gaussian"), "normal"),
    "Φ": "Phi",
    "Γ": "gamma",
}
_CLOSE = 0.75


@dataclass(slots=True)
class Token:
    """Of the kind number, name, symbol, superscript (an exponent, after a ^) or end."""

    kind: str
    text: str
    start: int
    end: int


def tokens(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        kind, word = match.lastgroup or "", match.group()
        if kind == "superscript":
            yield Token("symbol", "^", *match.span())
            word = word.translate(str.maketrans(_SUPERSCRIPTS + "⁻⁺", "0123456789-+"))
        yield Token(kind, _SPELLINGS.get(word, word), *match.span())
    yield Token("end", "", len(text), len(text))


def refuse_digit_groups(text: str) -> None:
    """No item of a list starts with a spare zero, so 60,000 is one number, written wrongly."""
    if match := _DIGIT_GROUP.search(text):
        raise InputError(
            f"{quoted(match[0])} is ambiguous, as a comma separates items: write a number "
            "with no thousands separator and with a decimal point"
        )


def advice(before: Token | None, found: Token, after: Token | None) -> str:
    """The end of a message about a token that cannot stand where it does."""
    if found.text in _INSTEAD_OF_A_SIGN:
        return f": {_INSTEAD_OF_A_SIGN[found.text]}"
    if before is None or found.kind == "end":
        return ""
    if before.kind == "number" and found.text == "," and after and after.kind == "number":
        joined = f", or {before.text}{after.text}" * (len(after.text) == 3 and before.text != "0")
        return f": write {before.text}.{after.text}{joined}"
    if before.kind == "number" and re.fullmatch(r"(_[0-9]+)+|[0-9]{3}", found.text):
        return (
            f": write {before.text}{found.text.replace('_', '')}, with nothing between the digits"
        )
    if before.text == "==" and found.text in ("<", ">"):
        return f": write {found.text}="
    ends_a_factor = before.kind != "symbol" or before.text == ")"
    if ends_a_factor and (found.kind in ("name", "number") or found.text == "("):
        return f": for a product, write {before.text[:40]}*{found.text[:40]}"
    return ""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about a misspelt word, if a known one is close to it."""
    names, word = sorted(known), word[:100]
    close = [name for name in names if sorted(name.lower()) == sorted(word.lower())]
    close.sort(key=lambda name: name.lower() != word.lower())
    alike = [name for name in names if abs(len(name) - len(word)) <= max(1, len(word) // 3)]
    close += difflib.get_close_matches(word, alike, n=1, cutoff=_CLOSE)
    return f" (did you mean {close[0]}?)" if close else ""


def function_suggestion(word: str, known: Iterable[str]) -> str:
    if word in _INSTEAD_OF_A_FUNCTION:
        return f" (write {_INSTEAD_OF_A_FUNCTION[word]})"
    return suggestion(word, known) or f" (for a product, write {word[:40]}*(...))"
