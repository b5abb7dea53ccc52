"""Formula trees as text that parses back to the same value."""

from collections.abc import Container
from functools import lru_cache

from verifybound.core.language.comparison import condition_links
from verifybound.core.language.tree import Binder, Call, Name, Node, Number
from verifybound.core.rigor.enclosure import exact_text

_SUM, _PRODUCT, _POWER, _ATOM = range(4)


def formula_text(node: Node) -> str:
    return _text(node, _SUM)


def unused_name(wanted: str, taken: Container[str]) -> str:
    while wanted in taken:
        wanted += "_"
    return wanted


def _text(node: Node, least_binding: int) -> str:
    # Equal binders may be written with different names.
    text, binding = _bare_text(node) if node.nesting else _remembered_text(node)
    return text if binding >= least_binding else f"({text})"


def _bare_text(node: Node) -> tuple[str, int]:
    match node:
        case Number(value):
            text = exact_text(value)
            return text, _SUM if value < 0 else _PRODUCT if "/" in text else _ATOM
        case Name(name):
            return name, _ATOM
        case Call("add", (first, *rest)):
            return _text(first, _SUM) + "".join(map(_later_term, rest)), _SUM
        case Call("mul", (first, *rest)):
            return _text(first, _PRODUCT) + "".join(map(_later_factor, rest)), _PRODUCT
        case Call("neg", (inner,)):
            return "-" + _text(inner, _PRODUCT), _SUM
        case Call("inv", (inner,)):
            return "1/" + _text(inner, _POWER), _PRODUCT
        case Call("pow", (base, exponent)):
            return f"{_text(base, _ATOM)}^{_text(exponent, _ATOM)}", _POWER
        case Call("pi" | "inf" as name, ()):
            return name, _ATOM
        case Binder():
            return f"{node.function}({', '.join(_binder_parts(node))})", _ATOM
    return f"{node.function}({', '.join(map(formula_text, node.arguments))})", _ATOM


_remembered_text = lru_cache(maxsize=2**10)(_bare_text)


def _binder_parts(node: Binder) -> list[str]:
    if node.function == "piecewise" and isinstance(node.body, Call):
        condition, then, otherwise = node.body.arguments
        links = (
            f"{formula_text(link.lhs)} {link.relation} {formula_text(link.rhs)}"
            for link in condition_links(condition)
        )
        if isinstance(otherwise, Binder) and otherwise.function == "piecewise":
            return [formula_text(then), " and ".join(links), *_binder_parts(otherwise)]
        return [formula_text(then), " and ".join(links), formula_text(otherwise)]
    name = unused_name(node.written, node.body.names)
    if isinstance(body := node.at(Name(name)), Call) and body.function == "_of":
        first, *others = map(formula_text, body.arguments)
        return [first, *[name] * (node.function == "expect"), *others]
    # Brackets tell a variable named inf from infinity.
    limits = (
        f"({formula_text(limit)})" if "inf" in limit.names else formula_text(limit)
        for limit in node.arguments
    )
    return [formula_text(body), name, *limits]


def _later_term(term: Node) -> str:
    match term:
        case Call("neg", (inner,)):
            return " - " + _text(inner, _PRODUCT)
        case Number(value) if value < 0:
            return " - " + exact_text(-value)
    return " + " + _text(term, _PRODUCT)


def _later_factor(factor: Node) -> str:
    if isinstance(factor, Call) and factor.function == "inv":
        return "/" + _text(factor.arguments[0], _POWER)
    return "*" + _text(factor, _POWER)
