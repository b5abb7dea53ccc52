"""Proofs that a formula is continuous, or has a derivative, built up from its parts."""

from verifybound.claims.rocq.functions import as_in_lemmas
from verifybound.claims.rocq.scope import NoProofError, Scope
from verifybound.claims.rocq.terms import add, halves, mul, natural, raised, term
from verifybound.core.language import tree
from verifybound.core.language.parser import parse_formula
from verifybound.core.language.tree import Call, Name, Node

# The lemma, the sign that it needs of x, and the derivative exactly as it has it.
_SLOPES = {
    "neg": ("neg_slope", "", "-1"),
    "inv": ("inv_slope", "!=", "-((1/x)^2)"),
    "exp": ("derivable_pt_lim_exp", "", "exp(x)"),
    "log": ("derivable_pt_lim_ln", ">", "1/x"),
    "sqrt": ("derivable_pt_lim_sqrt", ">", "1/(2*sqrt(x))"),
    "abs": ("abs_slope", "!=", "x/abs(x)"),
    "sin": ("derivable_pt_lim_sin", "", "cos(x)"),
    "cos": ("derivable_pt_lim_cos", "", "-sin(x)"),
    "atan": ("derivable_pt_lim_atan", "", "1/(1 + x^2)"),
    "Phi": ("Phi_slope", "", "exp((-(x^2))/2)/sqrt(2*pi)"),
}


def derivative(scope: Scope, node: Node, along: Name) -> tuple[Node, str]:
    """The derivative of a plain formula, and the term that proves it."""
    if along.name not in node.names:
        return tree.ZERO, f"(D_const {term(node)} {along.name})"
    if isinstance(node, Name):
        return tree.ONE, f"(D_id {along.name})"
    call = _smooth(node)
    if call.function in ("add", "mul"):
        first, second = halves(call)
        (a, one), (b, other) = derivative(scope, first, along), derivative(scope, second, along)
        if call.function == "mul":
            a, b = mul(a, second), mul(first, b)
        return add(a, b), f"(D_{call.function} {one} {other})"
    inner, proof = derivative(scope, call.arguments[0], along)
    outer, lemma = _outer(scope, call)
    return mul(outer, inner), f"(D_apply {proof} {lemma})"


def continuity(scope: Scope, node: Node, along: Name) -> str:
    if along.name not in node.names:
        return f"(C_const {term(node)} {along.name})"
    if isinstance(node, Name):
        return f"(C_slope (D_id {along.name}))"
    call = _smooth(node)
    if call.function in ("add", "mul"):
        parts = (continuity(scope, part, along) for part in halves(call))
        return f"(C_{call.function} {' '.join(parts)})"
    inner = call.arguments[0]
    if call.function == "sqrt":
        outer = f"continuity_pt_sqrt _ {scope.show(inner, '>=')}"
    elif call.function == "abs":
        outer = f"Rcontinuity_abs {term(inner)}"
    else:
        outer = f"C_slope {_outer(scope, call)[1]}"
    return f"(C_apply {continuity(scope, inner, along)} ({outer}))"


def _smooth(node: Node) -> Call:
    assert not isinstance(node, Name | tree.Number)
    if not isinstance(node, Call) or node.function not in (*_SLOPES, "add", "mul", "pow"):
        raise NoProofError(f"a derivative of {node.function}")
    return node


def _outer(scope: Scope, node: Call) -> tuple[Node, str]:
    inner = node.arguments[0]
    if node.function == "pow":
        if not (power := natural(node.arguments[1])):
            return tree.ZERO, f"(D_const 1 {term(inner)})"
        product = mul(tree.number(power), raised(inner, power - 1))
        return product, f"(pow_slope {power - 1} {term(inner)})"
    lemma, sign, template = _SLOPES[node.function]
    slope = tree.substitute(as_in_lemmas(parse_formula(template)), {"x": inner})
    return slope, f"({lemma} {term(inner)}{f' {scope.show(inner, sign)}' if sign else ''})"
