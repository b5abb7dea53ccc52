"""Formula trees as SymPy objects. They are built node by node: no text ever reaches SymPy."""

from collections.abc import Mapping
from typing import Any

import sympy

from verifybound.core.functions import cases, divergences
from verifybound.core.functions.registry import BINDINGS, FUNCTIONS
from verifybound.core.functions.templates import filled
from verifybound.core.language.comparison import Comparison
from verifybound.core.language.printer import unused_name
from verifybound.core.language.tree import INFINITY, Binder, Call, Name, Node, Number, is_infinite

# SymPy has no type annotations.
Expression = Any

# Ends the name of a claim's own function that is shown, and not written out.
OWN = "'"


def to_sympy(node: Node, symbols: Mapping[str, Expression], evaluate: bool) -> Expression:
    """With `evaluate`, SymPy simplifies as it builds, which can take for ever: use a deadline."""
    if isinstance(node, Number):
        return sympy.Rational(node.value.numerator, node.value.denominator)
    if isinstance(node, Name):
        return symbols.get(node.name, sympy.Symbol(node.name, real=True))
    if is_infinite(node):
        return sympy.oo if node == INFINITY else -sympy.oo
    parts = [to_sympy(argument, symbols, evaluate) for argument in node.arguments]
    if isinstance(node, Binder):
        return _binder(node, parts, symbols, evaluate)
    function = node.function
    if function == "neg":
        return sympy.Mul(-1, parts[0], evaluate=evaluate)
    if function == "inv":
        return sympy.Pow(parts[0], -1, evaluate=evaluate)
    if function == "mul":
        # So that -a*b and 1/x are not printed as (-1)*a*b and 1*1/x.
        flat = [factor for part in parts for factor in sympy.Mul.make_args(part)]
        parts = [factor for factor in flat if factor is not sympy.S.One]
    if function not in FUNCTIONS:
        return sympy.Function(function)(*parts)
    record = FUNCTIONS[function]
    if isinstance(record.sympy, str):
        return getattr(sympy, record.sympy)(*parts, evaluate=evaluate)
    if record.sympy and (evaluate or not parts):
        return record.sympy(sympy, *parts)
    if evaluate and isinstance(template := record.unfolded or record.plain, str):
        return to_sympy(filled(template, node), symbols, evaluate)
    return sympy.Function(function)(*parts)


def _binder(
    node: Binder, limits: list[Expression], symbols: Mapping[str, Expression], evaluate: bool
) -> Expression:
    record, name = BINDINGS[node.function], unused_name(node.written, node.body.names)
    if node.function == "piecewise":
        links, *options = cases.parts(node)
        then, otherwise = (to_sympy(option, symbols, evaluate) for option in options)
        condition = sympy.And(*(relation_to_sympy(link, symbols, evaluate) for link in links))
        is_nested = isinstance(otherwise, sympy.Piecewise)
        rest = otherwise.args if is_nested else [(otherwise, True)]
        return sympy.Piecewise((then, condition), *rest, evaluate=False)
    if evaluate and not node.arguments:
        return to_sympy(divergences.lowered(node), symbols, evaluate)
    symbol = sympy.Symbol(name, **{"integer" if record.whole else "real": True})
    inside, symbols = node.at(Name(name)), {**symbols, name: symbol}
    if isinstance(inside, Call) and inside.function == "_of":
        first, *others = (to_sympy(part, symbols, evaluate) for part in inside.arguments)
        return sympy.Function(node.function)(
            first, *[symbol] * (node.function == "expect"), *others
        )
    body = to_sympy(inside, symbols, evaluate)
    if record.sympy is None:
        return sympy.Function(node.function)(body, symbol, *limits)
    return record.sympy(sympy, body if evaluate else sympy.UnevaluatedExpr(body), symbol, *limits)


def relation_to_sympy(
    link: Comparison, symbols: Mapping[str, Expression], evaluate: bool = False
) -> Expression:
    sides = (to_sympy(side, symbols, evaluate) for side in (link.lhs, link.rhs))
    return sympy.Rel(*sides, link.relation, evaluate=False)
