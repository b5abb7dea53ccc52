"""What has to be shown for a claim to hold on a box."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from verifybound.core.checker.box import Span
from verifybound.core.functions.evaluate import Evaluator, sign_verdict
from verifybound.core.functions.records import Parameter, UndefinedError
from verifybound.core.functions.registry import FUNCTIONS
from verifybound.core.functions.templates import chosen, filled_comparisons
from verifybound.core.language import tree
from verifybound.core.language.comparison import Comparison
from verifybound.core.language.tree import Binder, Call, Node, Number

DEFINED = "defined"

_OPPOSITES = {">=": ">", ">": ">=", "==": "!=", "!=": "=="}


@dataclass(frozen=True)
class Goal:
    """`formula <sign> 0`, or with the sign DEFINED, that the formula has a value."""

    formula: Node
    sign: str

    @staticmethod
    def of(link: Comparison) -> "Goal":
        return Goal(link.gap, link.sign)

    @staticmethod
    def defined(*formulas: Node) -> "Goal":
        return Goal(tree.add(*formulas), DEFINED)

    @property
    def is_inequality(self) -> bool:
        return self.sign in (">=", ">")

    @property
    def opposite(self) -> "Goal":
        formula = tree.negate(self.formula) if self.is_inequality else self.formula
        return Goal(formula, _OPPOSITES[self.sign])

    def substituted(self, name: str, value: Node) -> "Goal":
        return Goal(tree.substitute(self.formula, {name: value}), self.sign)

    def truth(self, evaluator: Evaluator) -> bool | None:
        """Its truth wherever the formula is defined on the box, or False if that is nowhere."""
        try:
            if self.sign == DEFINED:
                return True if evaluator.is_total(self.formula) else None
            return sign_verdict(evaluator.value(self.formula), self.sign)
        except UndefinedError:
            return False


def bounds(formula: Node, side: Span) -> Iterator[Goal]:
    """The goals that say that the formula lies between the ends."""
    if isinstance(side.low, Fraction):
        yield Goal(tree.subtract(formula, Number(side.low)), ">" if side.low_open else ">=")
    if isinstance(side.high, Fraction):
        yield Goal(tree.subtract(Number(side.high), formula), ">" if side.high_open else ">=")


def domain_goals(node: Node, evaluator: Evaluator) -> Iterator[Goal]:
    """What is enough for the formula to be defined, beyond what the enclosures show.

    Each goal may assume that its own formula is defined, as the earlier goals show that.
    """
    if not isinstance(node, Call | Binder) or evaluator.is_total(node):
        return
    if isinstance(node, Binder):
        yield Goal(node, DEFINED)
        return
    for argument in node.arguments:
        yield from domain_goals(argument, evaluator)
    record = FUNCTIONS[node.function]
    if record.reshaped and (other := record.reshaped(node, evaluator.value)):
        yield from domain_goals(other, evaluator)
        return
    goals = [
        goal
        for argument, parameter in zip(node.arguments, record.parameters, strict=False)
        for goal in parameter_goals(argument, parameter)
    ]
    if record.domain and record.domain(*map(evaluator.value, node.arguments)) is not True:
        conditions = chosen(record.conditions, node, evaluator.value)
        enough = [Goal.of(link) for link in filled_comparisons(conditions or "", node)]
        is_possible = enough and all(goal.truth(evaluator) is not False for goal in enough)
        goals += enough if is_possible else [Goal(node, DEFINED)]
    yield from (goal for goal in goals if not goal.truth(evaluator))


def parameter_goals(argument: Node, parameter: Parameter) -> Iterator[Goal]:
    allowed = parameter.allowed
    yield from bounds(argument, Span(*allowed.ends(), allowed.low_open, allowed.high_open))
    if parameter.whole:
        yield Goal(tree.subtract(argument, tree.call("floor", argument)), "==")
