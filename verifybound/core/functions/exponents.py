"""An equal formula, with the same domain, in which exponentials meet before they are taken.

Over a wide ball exp(-x^2)*exp(2*x) and log(exp(x)) lose what exp(2*x - x^2) and x keep.
"""

from collections.abc import Callable, Iterator

from verifybound.core.functions import cases
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder, Call, Node
from verifybound.core.rigor.balls import arb
from verifybound.core.rigor.interval import REALS


def gathered(formula: Node, name: str, outer: Evaluator) -> Node:
    """`outer` has every variable but `name`."""

    def is_positive(node: Node) -> bool:
        if name not in node.names:
            return (outer.if_total(node) or REALS).is_positive
        match node:
            case Call("exp"):
                return True
            case Call("add" | "mul", parts):
                return all(map(is_positive, parts))
            case Call("inv" | "pow" | "sqrt", (base, *_)):
                return is_positive(base)
        return False

    def logarithm(node: Node) -> Node:
        match node:
            case _ if name not in node.names:
                pass
            case Call("exp", (exponent,)):
                return exponent
            case Call("mul", factors):
                return tree.add(*map(logarithm, factors))
            case Call("add", terms) if any("exp" in tree.functions_in(term) for term in terms):
                return tree.call("log", tree.add(*(tree.call("exp", logarithm(t)) for t in terms)))
            case Call("inv", (inner,)):
                return tree.negate(logarithm(inner))
            case Call("pow", (base, exponent)):
                return tree.multiply(exponent, logarithm(base))
        return tree.call("log", node)

    def rule(node: Call | Binder) -> Node:
        match node:
            case _ if name not in node.names:
                pass
            case Binder("piecewise"):
                links, *options = cases.parts(node)
                then, otherwise = (gathered(option, name, outer) for option in options)
                gap = gathered(links[0].gap, name, outer)
                if len(links) == 1 and links[0].sign == ">" and is_positive(gap):
                    # The condition stays as a multiple of 0, for its domain.
                    return tree.add(then, tree.call("mul", tree.ZERO, gap))
                return cases.piecewise(then, links, otherwise)
            case Call("cosh", (x,)):
                halves = tree.add(tree.call("exp", x), tree.call("exp", tree.negate(x)))
                return tree.divide(halves, tree.number(2))
            case Call("log", (inner,)) if is_positive(inner):
                return logarithm(inner)
            case Call("pow" | "inv") if is_positive(node):
                return tree.call("exp", logarithm(node))
            case Call("mul"):
                factors = list(_factors(node))
                exponents = [logarithm(x) for x in factors if _is_exp(x) and name in x.names]
                if len(exponents) > 1:
                    rest = (x for x in factors if not (_is_exp(x) and name in x.names))
                    return tree.multiply(*rest, tree.call("exp", tree.add(*exponents)))
        return node

    return tree.rewrite(formula, rule, into_bodies=False)


def around_largest(inner: Node, size_of: Callable[[Node], arb]) -> Node | None:
    """The logarithm of exp(a) + exp(b) as a + log(1 + exp(b - a)), with a about the larger."""
    if not (isinstance(inner, Call) and inner.function == "add"):
        return None
    exponents = [x.arguments[0] for x in inner.arguments if isinstance(x, Call) and _is_exp(x)]
    if len(exponents) < len(inner.arguments):
        return None
    *others, largest = sorted(exponents, key=lambda exponent: size_of(exponent).mid())
    ratios = (tree.call("exp", tree.subtract(other, largest)) for other in others)
    return tree.add(largest, tree.call("log", tree.add(tree.ONE, *ratios)))


def _is_exp(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "exp"


def _factors(node: Node) -> Iterator[Node]:
    if isinstance(node, Call) and node.function == "mul":
        for part in node.arguments:
            yield from _factors(part)
    else:
        yield node
