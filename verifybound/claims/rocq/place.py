"""A certificate's steps as a tree, and how the task at one of them stands in the Rocq proof."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from verifybound.claims.rocq.functions import conditions
from verifybound.claims.rocq.scope import bound
from verifybound.claims.rocq.script import Fact
from verifybound.claims.rocq.signs import Reasoner
from verifybound.claims.rocq.terms import Prop, all_of, signed, translated
from verifybound.core.checker.box import Span
from verifybound.core.checker.goals import DEFINED, Goal
from verifybound.core.checker.rules import RULES, Task, apply_step
from verifybound.core.language import tree
from verifybound.core.language.tree import Name, Node


@dataclass
class Step:
    """`parts` are the groups of the rule's pattern, and `below` prove the tasks that it leaves."""

    task: Task
    rule: str = ""
    parts: tuple[str, ...] = ()
    below: list["Step"] = field(default_factory=list)


def as_tree(task: Task, steps: Iterable[str]) -> Step:
    """For steps that have replayed."""
    waiting = [root := Step(task)]
    for text in steps:
        step = waiting.pop()
        step.rule = text.partition(" ")[0].removesuffix(":")
        match = re.fullmatch(RULES[step.rule][0], text)
        step.parts = match.groups("") if match else ()
        step.below = list(map(Step, apply_step(step.task, text)))
        waiting += reversed(step.below)
    return root


# From a fact of one form to the fact of the first form.
Lift = Callable[[Reasoner, Fact], Fact]


@dataclass(frozen=True)
class Place:
    """`names` gives the Rocq variable for each of the task's, and `target` is its first form."""

    scope: Reasoner
    names: Mapping[str, Name]
    hypotheses: tuple[Fact, ...] = ()
    target: Prop = field(default_factory=all_of)
    lifts: tuple[Lift, ...] = ()

    def formula(self, node: Node) -> Node:
        return tree.substitute(translated(node), self.names)

    def prop(self, goal: Goal) -> Prop:
        formula = self.formula(goal.formula)
        return all_of(*conditions(formula)) if goal.sign == DEFINED else signed(formula, goal.sign)

    def aimed_at(self, step: Step) -> "Place":
        return replace(self, target=self.prop(step.task.forms[0]), lifts=(lambda _, fact: fact,))

    def inner(self) -> "Place":
        return replace(self, scope=self.scope.inner())

    def assuming(self, *facts: Fact) -> "Place":
        return replace(self, hypotheses=(*self.hypotheses, *map(self.scope.take, facts)))

    def keeping(self, indices: Iterable[int]) -> "Place":
        return replace(self, hypotheses=tuple(self.hypotheses[index] for index in indices))

    def with_variable(self, name: str) -> tuple["Place", Name]:
        """In a block of its own."""
        place = self.inner()
        variable = place.scope.variable(name)
        return replace(place, names={**self.names, name: variable}), variable

    def with_form(self, form: str, lift: Lift) -> "Place":
        """`lift` leads from the new form to that one."""
        rest = self.lifts[int(form)]
        return replace(
            self, lifts=(*self.lifts, lambda scope, fact: rest(scope, lift(scope, fact)))
        )

    def lifted(self, form: str, fact: Fact) -> Fact:
        return self.lifts[int(form)](self.scope, fact)

    def confine(
        self, name: Name, side: Span, premises: list[Fact], hidden: Iterable[Node] = ()
    ) -> None:
        """The variable lies in that range, as a linear consequence of the premises."""
        for index, end, is_open in finite_ends(side):
            fact = self.scope.follows(bound(name, index, end, is_open), premises, list(hidden))
            self.scope.narrow(name, index, end, fact)


def finite_ends(side: Span) -> list[tuple[int, Fraction, bool]]:
    ends = (0, side.low, side.low_open), (1, side.high, side.high_open)
    return [(index, end, is_open) for index, end, is_open in ends if isinstance(end, Fraction)]
