"""The proof of a whole statement, at a point or from a certificate's trees."""

from collections.abc import Sequence
from fractions import Fraction

from verifybound.claims.rocq import variables  # noqa: F401 (it adds its rules to those of `steps`)
from verifybound.claims.rocq.expansions import expansion
from verifybound.claims.rocq.place import Place, as_tree, finite_ends
from verifybound.claims.rocq.scope import NoProofError, bound
from verifybound.claims.rocq.script import Fact
from verifybound.claims.rocq.signs import Reasoner
from verifybound.claims.rocq.statement import Statement, comparison
from verifybound.claims.rocq.steps import OPPOSITES, define, proved
from verifybound.claims.rocq.terms import (
    ExportError,
    Prop,
    signed,
    term,
)
from verifybound.core.checker.problem import Problem
from verifybound.core.checker.proof_certificate import root_tasks
from verifybound.core.language.comparison import Comparison
from verifybound.core.language.tree import Binder, Name, Number
from verifybound.runtime.errors import quoted


def at_a_point(statement: Statement) -> Reasoner:
    scope = Reasoner()
    point = {name: Number(value) for name, value in (statement.witness or {}).items()}
    facts = []
    for prop in (*statement.premises, *statement.conclusions):
        closed = prop.substituted({**statement.fixed, **point})
        try:
            facts.append(scope.take(_negation(scope, closed) or scope.establish(closed)))
        except NoProofError as error:
            for node in closed.walk():
                if isinstance(node, Binder) and not node.names and not expansion(scope, node):
                    raise ExportError("so long a sum cannot be exported to Rocq yet") from error
            raise _unproved(error) from error
    proof = str(scope.together(facts))
    for name in reversed(statement.variables):
        proof = f"ex_intro _ {term(point[name])} ({proof})"
    scope.closed(scope.by(Prop("statement"), proof))
    return scope


def _negation(scope: Reasoner, prop: Prop) -> Fact | None:
    if prop.relation != "not":
        return None
    (link,) = prop.parts
    opposite = scope.establish(Prop(OPPOSITES[link.relation], link.formulas))
    return scope.follows(prop, [opposite], link.formulas)


def _unproved(error: NoProofError) -> ExportError:
    return ExportError(f"this cannot be exported to Rocq yet: it needs {quoted(error, 120)}")


def on_a_region(statement: Statement, problem: Problem, trees: Sequence[Sequence[str]]) -> Reasoner:
    scope = Reasoner()
    place = Place(scope, {name: scope.variable(name) for name in statement.variables})
    values = {**statement.fixed, **place.names}
    premises = [scope.assume(prop.substituted(values)) for prop in statement.premises]
    tasks = root_tasks(problem)
    *links, defined = (as_tree(task, steps) for task, steps in zip(tasks, trees, strict=True))
    try:
        for fact in premises:
            scope.take(fact)
        for name, side in problem.box.items():
            for end in finite_ends(side):
                _confine(scope, place.names[name], *end, premises)
        stated = map(comparison, (*problem.claim.conditions, *problem.edges))
        known = [_as_sign(scope, prop.substituted(values), premises) for prop in stated]
        wanted = map(place.prop, problem.hypotheses)
        place = place.assuming(*(scope.restated(*pair) for pair in zip(known, wanted, strict=True)))
        define(place, defined)
        needed = statement.conclusions[: -len(links)]
        facts = [scope.take(scope.establish(prop.substituted(values))) for prop in needed]
        for link, step in zip(statement.links, links, strict=True):
            prop = link.substituted(values)
            gap = scope.restated(proved(place, step), _sign_form(prop))
            facts.append(scope.follows(prop, [gap], prop.formulas))
    except NoProofError as error:
        raise _unproved(error) from error
    scope.closed(scope.together(facts))
    return scope


def _sign_form(prop: Prop) -> Prop:
    link = Comparison(prop.formulas[0], prop.relation, prop.formulas[1], "")
    return signed(link.gap, link.sign)


def _as_sign(scope: Reasoner, prop: Prop, premises: Sequence[Fact]) -> Fact:
    about = [fact for fact in premises if set(fact.prop.formulas) == set(prop.formulas)]
    return scope.follows(_sign_form(prop), about or [scope.establish(prop)], prop.formulas)


def _confine(
    scope: Reasoner, name: Name, side: int, end: Fraction, is_open: bool, premises: Sequence[Fact]
) -> None:
    """One end of the checker's box, from the range as it is written, whose end may be a formula."""
    for fact in premises:
        if fact.prop.relation not in ("<", "<=") or fact.prop.formulas[1 - side] != name:
            continue
        if (written := fact.prop.formulas[side]).names:
            continue
        if Prop("whole", (name,)) in scope.known:
            near = bound(written, side, end + (1 if side else -1), fact.prop.relation == "<=")
            more = [scope.whole_split(name, end if side else end - 1), scope.establish(near)]
        else:
            more = [scope.establish(bound(written, side, end, False))]
        prop = bound(name, side, end, is_open)
        return scope.narrow(name, side, end, scope.follows(prop, [fact, *more], [written]))
    raise NoProofError(str(bound(name, side, end, is_open)))
