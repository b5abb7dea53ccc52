"""Derivatives of formulas.

The promise: if a formula and its derivative are both defined along an open segment, the formula
is differentiable along it, with that derivative. So a kink shows as a division by zero. If the
formula and its `guards` are also defined at an end of the segment, it is continuous there.
"""

from collections.abc import Iterator
from functools import lru_cache, partial

from verifybound.core.functions.records import NoDerivativeError, Trend
from verifybound.core.functions.registry import BINDINGS, FUNCTIONS, slope_name
from verifybound.core.functions.templates import filled
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder, Call, Name, Node, Number


@lru_cache(maxsize=2**12)
def derivative(node: Node, name: str) -> Node:
    if isinstance(node, Number) or name not in node.names:
        return tree.ZERO
    if isinstance(node, Name):
        return tree.ONE
    if isinstance(node, Binder):
        if lowered := BINDINGS[node.function].lowered:
            return derivative(lowered(node), name)
        if (rule := BINDINGS[node.function].derivative) is None:
            raise NoDerivativeError(f"{node.function} has no derivative here")
        return rule(node, partial(derivative, name=name))
    record = FUNCTIONS[node.function]
    if not record.partials and isinstance(record.plain, str):
        return derivative(filled(record.plain, node), name)
    moving = [(i, part) for i, part in enumerate(node.arguments) if name in part.names]
    return tree.add(*(tree.multiply(partial_of(node, i), derivative(a, name)) for i, a in moving))


@lru_cache(maxsize=2**12)
def partial_of(node: Call, index: int) -> Node:
    function, arguments = node.function, node.arguments
    if function == "add":
        return tree.ONE
    if function == "mul":
        return tree.multiply(*arguments[:index], *arguments[index + 1 :])
    partials = FUNCTIONS[function].partials
    if not partials or (rule := partials[index]) is None:
        raise NoDerivativeError(f"{function} has no derivative here")
    if isinstance(rule, str):
        return filled(rule, node)
    size = Call(slope_name(function, index), arguments)
    return size if rule is Trend.RISES else tree.negate(size)


def guards(node: Node, name: str) -> Iterator[Node]:
    """What else must be defined for a formula that has a derivative in `name` to be continuous."""
    if isinstance(node, Call | Binder) and name in node.names:
        if isinstance(node, Binder) and (lowered := BINDINGS[node.function].lowered):
            yield (formula := lowered(node))
            yield from guards(formula, name)
            return
        for argument in node.arguments:
            yield from guards(argument, name)
        if isinstance(node, Binder):
            for inner in guards(node.body, name):
                # Only its domain matters, so it is made to converge.
                nothing = tree.call("mul", tree.ZERO, inner)
                term = tree.add(tree.ONE, nothing) if node.function == "product" else nothing
                yield node.over(term) if node.arguments else inner
            return
        for argument, guard in zip(node.arguments, FUNCTIONS[node.function].guard, strict=False):
            if guard and name in argument.names:
                yield filled(guard, node)
