"""The records' templates, filled in with a call's arguments."""

from collections.abc import Callable, Mapping
from functools import lru_cache

from verifybound.core.functions.records import Form
from verifybound.core.functions.registry import BINDINGS, FUNCTIONS
from verifybound.core.language import tree
from verifybound.core.language.comparison import Comparison
from verifybound.core.language.parser import parse_comparisons, parse_formula
from verifybound.core.language.tree import Binder, Call, Node
from verifybound.core.rigor.interval import Interval

_comparisons = lru_cache(maxsize=2**10)(parse_comparisons)


def _by_name(node: Call) -> dict[str, Node]:
    record, arguments = FUNCTIONS[node.function], node.arguments
    if record.is_variadic and len(arguments) > 2:
        arguments = (arguments[0], Call(node.function, arguments[1:]))
    return dict(zip(record.names, arguments, strict=True))


def instance(template: str, values: Mapping[str, Node]) -> Node:
    return tree.substitute(parse_formula(template, internal=True), values)


def filled(template: str, node: Call) -> Node:
    return instance(template, _by_name(node))


def filled_comparisons(template: str, node: Call) -> list[Comparison]:
    links = _comparisons(template, internal=True) if template else ()
    return [link.substituted(_by_name(node)) for link in links]


def chosen(form: Form, node: Call, range_of: Callable[[Node], Interval]) -> str | None:
    return form(*map(range_of, node.arguments)) if callable(form) else form


def closed_form(
    node: Call | Binder, range_of: Callable[[Node], Interval], unfold: bool
) -> Node | None:
    """An equal formula in simpler functions, which is defined wherever this one is."""
    if isinstance(node, Binder):
        plain = BINDINGS[node.function].plain
        return plain and plain(node, range_of)
    record = FUNCTIONS[node.function]
    if record.reshaped and (other := record.reshaped(node, range_of)):
        return other
    template = chosen(record.unfolded, node, range_of) if unfold else None
    template = template or chosen(record.plain, node, range_of)
    return filled(template, node) if template else None
