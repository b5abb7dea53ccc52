"""Estimates of the expectations and divergences of users' own distributions."""

from dataclasses import replace
from fractions import Fraction

from verifybound.audits.sampling.effort import Effort
from verifybound.audits.sampling.outcomes import sample_total
from verifybound.core.functions import divergences, laws
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.records import UndefinedError
from verifybound.core.functions.templates import instance
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder, Call, Name, Node
from verifybound.core.rigor.interval import NONNEGATIVE, UNIT, Interval
from verifybound.estimates.estimate import Estimate

FUNCTIONS = frozenset({"expect", "renyi", "kl", "total_variation", "hockey_stick"})

# Less a multiple of p − q, whose integral is 0, so that a small divergence is not lost beside 1.
_CENTRED = {
    "renyi": ("p^a*q^(1 - a) - a*p + (a - 1)*q", "log1p(total)/(a - 1)"),
    "kl": ("p*log(p/q) - p + q", "total"),
}


def _formula(node: Binder, evaluator: Evaluator) -> Node:
    if node.function != "expect":
        kind, a = divergences.kind_of(node, evaluator.value)
        pair = divergences.arguments(node)[-2:]
        parts = [part for law in pair for part in laws.parts(law)]
        supports = {(part.low, part.high, part.is_discrete, part.is_positive) for part in parts}
        if kind in _CENTRED and len(supports) == 1 and parts[0].is_positive:
            term, result = _CENTRED[kind]
            total = divergences.total_of(term, a, *pair)
            return instance(result, {"total": total, "a": a})
    return divergences.by_definition(node, evaluator.value)


def estimate(node: Binder, evaluator: Evaluator, effort: Effort) -> Estimate | None:
    """From the definition, and never a closed form. None if it cannot be sampled."""
    formula = _formula(node, evaluator)
    # Not the binders in the order or in a parameter, which are no sums over outcomes.
    given = {part for x in divergences.arguments(node) for part in tree.walk(x)}
    found = (x for x in tree.walk(formula, False) if isinstance(x, Binder) and x not in given)
    totals = {total: Name(f"total {i}") for i, total in enumerate(dict.fromkeys(found))}
    each = effort.shared_by(len(totals))
    try:
        sampled = [sample_total(total, evaluator, each) for total in totals]
    except OverflowError:
        return None
    known = {name.name: x for name, x in zip(totals.values(), sampled, strict=True) if x}
    if len(known) < len(totals):
        return None
    formula = named(formula, totals)
    image = {"renyi": NONNEGATIVE, "kl": NONNEGATIVE, "expect": None}.get(node.function, UNIT)
    try:
        box = evaluator.moved({x: between(e.low, e.high) for x, e in known.items()})
        middle = evaluator.moved({x: between(e.value, e.value) for x, e in known.items()})
        values = box.value(formula)
        value = float(middle.value(formula).low)
    except UndefinedError:
        return None
    ends = ((image and values.meet(image)) or values).enclosure()
    low, high = float(ends.lower), float(ends.upper)
    first = next(iter(known.values()))
    return replace(
        first, value=min(max(value, low), high), low=low, high=high, confidence=effort.confidence
    )


def between(low: float, high: float) -> Interval:
    first, last = (x if abs(x) == float("inf") else Fraction(x) for x in (low, high))
    return Interval.between(first, last)


def named(formula: Node, names: dict[Binder, Name]) -> Node:
    """With these parts replaced, outside the bodies of binders."""

    def rule(part: Call | Binder) -> Node:
        return names.get(part, part) if isinstance(part, Binder) else part

    return tree.rewrite(formula, rule, into_bodies=False)
