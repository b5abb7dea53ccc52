"""Formulas that choose between others: `piecewise`, and the kinks of abs, min and max.

`piecewise` is a binder with no use for its variable, so that no algebra looks into a branch that
is not taken, and may be undefined. Its body is _cases(condition, then, otherwise), and a condition
is a product of calls such as _at_most(x, y).
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Any

from verifybound.core.functions.records import Binding, Function, NoDerivativeError, UndefinedError
from verifybound.core.language import tree
from verifybound.core.language.comparison import (
    INDICATORS,
    RELATIONS,
    Comparison,
    condition_links,
    sign_verdict,
)
from verifybound.core.language.tree import Binder, Call, Name, Node
from verifybound.core.rigor.interval import NONNEGATIVE, POSITIVE, UNIT, Interval

if TYPE_CHECKING:
    from verifybound.core.functions.evaluate import Evaluator

RangeOf = Callable[[Node], Interval]

BRANCHING = frozenset({"piecewise", "min", "max"})


def piecewise(then: Node, links: Iterable[Comparison], otherwise: Node) -> Node:
    condition = tree.multiply(*(tree.call(INDICATORS[c.relation], c.lhs, c.rhs) for c in links))
    return tree.sealed("piecewise", tree.call("_cases", condition, then, otherwise))


def parts(node: Binder) -> tuple[list[Comparison], Node, Node]:
    """The comparisons, the value where all of them hold, and the value elsewhere."""
    assert isinstance(node.body, Call)
    condition, then, otherwise = node.body.arguments
    return condition_links(condition), then, otherwise


def switches(node: Node) -> Iterator[Node]:
    """The formulas on whose signs this node's choice depends."""
    if isinstance(node, Binder) and node.function == "piecewise":
        yield from (link.gap for link in parts(node)[0])
    elif isinstance(node, Call) and node.function == "abs":
        yield node.arguments[0]
    elif isinstance(node, Call) and node.function in BRANCHING:
        yield from (tree.subtract(a, b) for a, b in combinations(node.arguments, 2))


def branches(node: Call | Binder, range_of: RangeOf) -> list[Node]:
    """At each point, the node is one of these."""
    if isinstance(node, Binder):
        links, then, otherwise = parts(node)
        truth = _truth(links, range_of)
        return [then, otherwise] if truth is None else [then if truth else otherwise]
    kept = [node.arguments[0]]
    for other in node.arguments[1:]:
        gaps = [range_of(tree.subtract(each, other)) for each in kept]
        ahead = gaps if node.function == "max" else [-gap for gap in gaps]
        if not any(gap.is_nonnegative for gap in ahead):
            kept = [x for x, gap in zip(kept, ahead, strict=True) if not gap.is_nonpositive]
            kept.append(other)
    return kept


def _truth(links: list[Comparison], range_of: RangeOf) -> bool | None:
    truths = {sign_verdict(range_of(link.gap), link.sign) for link in links}
    return False if False in truths else None if None in truths else True


def _enclose(node: Binder, evaluator: "Evaluator") -> Interval:
    links, then, otherwise = parts(node)
    if (truth := _truth(links, evaluator.value)) is not None:
        return evaluator.value(then if truth else otherwise)
    # Where the condition is false, one of its comparisons is.
    options = [(then, [(link, True) for link in links])]
    options += [(otherwise, [(link, False)]) for link in links]
    found, total = [], True
    for branch, known in options:
        if narrowed := _narrowed(evaluator, known):
            try:
                value, defined = narrowed.attempt(branch)
                found.append(value)
            except UndefinedError:
                defined = False
            total = total and defined
    evaluator.require(node, total if found else "no branch that can be taken has a value")
    return Interval.joined(found)


def _narrowed(evaluator: "Evaluator", known: list[tuple[Comparison, bool]]) -> "Evaluator | None":
    """With what the comparisons say of a variable that stands alone. None if they cannot hold."""
    narrowed: dict[str, Interval] = {}
    for link, truth in known:
        if sign_verdict(evaluator.value(link.gap), link.sign) is (not truth):
            return None
        if link.sign not in (">", ">="):
            continue
        room = POSITIVE if (link.sign == ">") == truth else NONNEGATIVE
        room = room if (link.relation[0] == ">") == truth else -room
        for side, other, gap in ((link.lhs, link.rhs, room), (link.rhs, link.lhs, -room)):
            if isinstance(side, Name):
                before = narrowed.get(side.name, evaluator.variables[side.name])
                if (inside := before.meet(evaluator.value(other) + gap)) is None:
                    return None
                narrowed[side.name] = inside
    return evaluator.moved(narrowed) if narrowed else evaluator


def _taken(node: Binder, range_of: RangeOf) -> Node | None:
    found = branches(node, range_of)
    return found[0] if len(found) == 1 else None


def _derivative(node: Binder, slope_of: Callable[[Node], Node]) -> Node:
    links, then, otherwise = parts(node)
    if any(slope_of(link.gap) != tree.ZERO for link in links):
        raise NoDerivativeError("piecewise may jump")
    return piecewise(slope_of(then), links, slope_of(otherwise))


def _indicator(relation: str, x: Interval, y: Interval) -> Interval:
    truth = sign_verdict(x - y if relation[0] == ">" else y - x, RELATIONS[relation])
    return UNIT if truth is None else Interval.exactly(int(truth))


def _indicator_twin(relation: str, mp: Any, x: Any, y: Any) -> int:
    return int(
        x != y if relation == "!=" else ("<" if x < y else ">" if x > y else "=") in relation
    )


FUNCTIONS = (
    Function("_cases(condition, x, y)", "One or the other.", lambda _, x, y: x.hull(y)),
    *(
        Function(
            f"{name}(x, y)",
            f"1 where x {relation} y, and 0 elsewhere.",
            partial(_indicator, relation),
            mpmath=partial(_indicator_twin, relation),
        )
        for relation, name in INDICATORS.items()
    ),
)

BINDINGS = (
    Binding(
        "piecewise(value, condition, ..., otherwise)",
        "The first value whose condition holds. The other values need not be defined.",
        _enclose,
        derivative=_derivative,
        plain=_taken,
    ),
)
