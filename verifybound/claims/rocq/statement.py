"""The statement of a theorem: the claim's variables, ranges, hypotheses and comparisons."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from verifybound.claims.rocq.functions import (
    MEANINGS,
    arguments_of,
    comparisons,
    conditions,
    meaning_of,
)
from verifybound.claims.rocq.terms import (
    SPELLINGS,
    ExportError,
    Prop,
    compared,
    constant,
    identifier,
    is_call,
    text,
    translated,
)
from verifybound.core.checker.box import Box, intervals
from verifybound.core.checker.goals import Goal
from verifybound.core.checker.problem import Problem
from verifybound.core.checker.settle import tree_of
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.language import tree
from verifybound.core.language.comparison import Comparison
from verifybound.core.language.ranges import parse_range
from verifybound.core.language.tree import Binder, Call, Name, Node
from verifybound.core.rigor.balls import precision

_KEYWORDS = (
    "as at by cofix else end exists exists2 fix for forall fun if IF in is let match mod of "
    "return then using where with Axiom CoFixpoint Definition Fixpoint Hypothesis Parameter Prop "
    "SProp Set Theorem Type Variable"
)
# Every word that a statement can have, other than its variables.
_RESERVED = {*_KEYWORDS.split(), *MEANINGS, *SPELLINGS.values(), "R", "whole", "power_defined"}
_BITS = 128


def comparison(link: Comparison) -> Prop:
    return compared(translated(link.lhs), link.relation, translated(link.rhs))


def with_conditions(links: Iterable[Prop]) -> list[Prop]:
    """Each after the conditions under which its sides are defined."""
    found = (each for link in links for each in (*conditions(*_sides(link)), link))
    return list(dict.fromkeys(found))


def _sides(link: Prop) -> tuple[Node, ...]:
    return link.parts[0].formulas if link.relation == "not" else link.formulas


@dataclass(frozen=True)
class Statement:
    """For all values of `variables` the premises give the conclusions; or, with a `witness`, all
    of them are true together there. Every formula is in the claim's own names."""

    fixed: Mapping[str, Node]
    variables: Sequence[str]
    ranges: Sequence[Prop]
    hypotheses: Sequence[Prop]
    links: Sequence[Prop]
    witness: Mapping[str, Fraction] | None

    @cached_property
    def premises(self) -> list[Prop]:
        return with_conditions([*self.ranges, *self.hypotheses])

    @cached_property
    def conclusions(self) -> list[Prop]:
        needed = conditions(*(side for link in self.links for side in _sides(link)))
        return [*needed, *self.links]

    def __str__(self) -> str:
        names: dict[str, Name] = {}
        for name in (*self.fixed, *self.variables):
            names[name] = Name(identifier(name, {*_RESERVED, *(n.name for n in names.values())}))
        lines = [f"let {names[x].name} := {text(value)} in" for x, value in self.fixed.items()]
        if self.variables:
            listed = " ".join(names[name].name for name in self.variables)
            lines.append(f"{'forall' if self.witness is None else 'exists'} {listed} : R,")
        joint = "->" if self.witness is None else "/\\"
        ranges = len(with_conditions(self.ranges))
        groups = (
            ("The ranges.", self.premises[:ranges], joint),
            ("The hypotheses, each where it is defined.", self.premises[ranges:], joint),
            ("Both sides are defined.", self.conclusions[: -len(self.links)], "/\\"),
            ("The comparison.", self.links, "/\\"),
        )
        for heading, props, after in groups:
            lines += [f"(* {heading} *)"] * bool(props)
            lines += [f"{prop.substituted(names).operand} {after}" for prop in props]
        body = "\n  ".join(lines).removesuffix(" /\\")
        return f"Definition statement : Prop :=\n  {body}."


def statement_of(
    problem: Problem,
    witness: Mapping[str, Fraction] | None,
    links: Sequence[Prop],
    hypotheses: Sequence[Comparison],
) -> Statement:
    ranges: list[Prop] = []
    for name in problem.box:
        written = parse_range(problem.region[name])
        ranges += [Prop("whole", (Name(name),))] * written.integer
        for link in written.bounds(name):
            is_low = link.relation in (">", ">=")
            turned = Comparison(link.rhs, link.relation.replace(">", "<"), link.lhs, link.text)
            ranges.append(comparison(turned if is_low else link))
    fixed = {name: translated(tree_of(value)) for name, value in problem.fixed.items()}
    stated = list(map(comparison, hypotheses))
    sides = (side for link in (*ranges, *stated, *links) for side in _sides(link))
    values = {**fixed, **{name: tree.Number(value) for name, value in (witness or {}).items()}}
    for formula in (*sides, *fixed.values()):
        _require_within_reach(tree.substitute(formula, values), problem.box)
    return Statement(fixed, list(problem.box), ranges, stated, links, witness)


def _require_within_reach(formula: Node, box: Box) -> None:
    """Refuse a function where its definition in Rocq would not mean what the claim does."""
    wholes = {name for name, side in box.items() if side.integer}
    # From the outside in, so that an integral is named before its infinite limit.
    for node in reversed(list(tree.walk(formula))):
        if isinstance(node, Binder):
            meaning_of(node.function)
            if any("inf" in tree.functions_in(end) for end in node.arguments):
                raise ExportError(f"an infinite {node.function} cannot be exported to Rocq yet")
        if not isinstance(node, Call):
            continue
        meaning, arguments = meaning_of(node.function), arguments_of(node)
        refusal = f"the function {node.function} can be exported to Rocq only where"
        if meaning.whole and not _is_whole(arguments[meaning.whole], wholes):
            raise ExportError(f"{refusal} its {meaning.whole} is a whole number")
        for link in comparisons(meaning.reach):
            if not _is_true(link.substituted(arguments), box):
                raise ExportError(f"{refusal} {meaning.reach}")


def _is_whole(node: Node, wholes: set[str]) -> bool:
    if (value := constant(node)) is not None:
        return value.denominator == 1
    if isinstance(node, Name):
        return node.name in wholes or node.name.startswith("#")
    if is_call(node, "add", "mul", "neg"):
        return all(_is_whole(part, wholes) for part in node.arguments)
    return is_call(node, "floor")


def _is_true(link: Comparison, box: Box) -> bool:
    def as_checked(node: Call | Binder) -> Node:
        return Call("pow", node.arguments) if node.function == "power" else node

    if not link.names <= box.keys():
        return False
    with precision(_BITS):
        goal = Goal(tree.rewrite(link.gap, as_checked), link.sign)
        return goal.truth(Evaluator(intervals(box))) is True
