"""Proofs of the facts that the functions' records cite."""

import re

from verifybound.claims.rocq.functions import as_in_lemmas, comparisons
from verifybound.claims.rocq.ranges import mills_weights
from verifybound.claims.rocq.script import Fact
from verifybound.claims.rocq.signs import Reasoner
from verifybound.claims.rocq.terms import ExportError, signed, term
from verifybound.core.language import tree
from verifybound.core.language.tree import Call

_HALVES = "pose proof ({0} ({{x}} / 2)) as H; replace (2 * ({{x}} / 2)) with {{x}} in H by lra; lra"

# The statement as its proof has it, the sign that it needs of x, and the tactic.
_PROOFS = {
    ("sin", "supplement"): ("sin(x) == sin(pi - x)", "", "rewrite sin_PI_x; lra"),
    ("sin", "complement"): ("sin(x) == cos(pi/2 - x)", "", "rewrite cos_shift; lra"),
    ("sin", "halves"): ("sin(x) == 2*sin(x/2)*cos(x/2)", "", _HALVES.format("sin_2a")),
    ("cos", "supplement"): ("cos(x) == -cos(pi - x)", "", "rewrite Rtrigo_facts.cos_pi_minus; lra"),
    ("cos", "complement"): ("cos(x) == sin(pi/2 - x)", "", "rewrite sin_shift; lra"),
    ("cos", "halves"): ("cos(x) == 2*cos(x/2)^2 - 1", "", _HALVES.format("cos_2a_cos")),
    ("atan", "reciprocal"): ("atan(x) == pi/2 - atan(1/x)", ">", "rewrite (atan_inv {x} p1); lra"),
    ("atan", "negative_reciprocal"): (
        "atan(x) == -pi/2 - atan(1/x)",
        "<",
        "pose proof (atan_inv (- {x})) as H; rewrite Rinv_opp, !atan_opp in H; lra",
    ),
    ("atan", "below"): ("atan(x) < pi/2", "", "pose proof (atan_bound {x}); lra"),
    ("atan", "above"): ("atan(x) > -pi/2", "", "pose proof (atan_bound {x}); lra"),
}


def _mills(count: int) -> tuple[str, str, str]:
    series = " + ".join(f"({w})*(1/x)^{2 * k + 1}" for k, w in enumerate(mills_weights(count)))
    statement = f"Phi(x) {'><'[count % 2]} -(exp((-(x^2))/2)/sqrt(2*pi)*({series}))"
    unfolding = "cbn [mills_series mills_weight INR Nat.mul Nat.add]"
    return statement, "<", f"generalize (mills {count} {{x}} p1); {unfolding}; lra"


def cited(scope: Reasoner, node: Call, name: str) -> Fact:
    mills = re.fullmatch("mills([0-9])", name) if node.function == "Phi" else None
    found = _mills(int(mills[1])) if mills else _PROOFS.get((node.function, name))
    if found is None:
        raise ExportError(f"the fact {name} about {node.function} cannot be exported to Rocq yet")
    (statement, sign, tactic), (x,) = found, node.arguments
    (link,) = comparisons(statement)
    return scope.follows(
        signed(tree.substitute(as_in_lemmas(link.gap), {"x": x}), link.sign),
        [scope.show(x, sign)] if sign else [],
        [x],
        lambda variables: tactic.format(x=variables.get(x, term(x))),
        sees_functions=True,
    )
