"""Enclosures of ε or δ, as JSON and as a page."""

from collections.abc import Sequence
from typing import Any

from verifybound.accounting.results import DeltaResult, EpsilonResult
from verifybound.core.rigor.enclosure import DEFAULT_DIGITS, Enclosure, decimal_up, exact_text
from verifybound.core.rigor.real import Real
from verifybound.report.common import SHOWN_DIGITS
from verifybound.report.page import Page
from verifybound.report.training import Fields, described, training_json

Result = EpsilonResult | DeltaResult

_DIGITS_OF_A_GRID = 6


def epsilon_json(result: Result, digits: int = 0) -> dict[str, object]:
    return several_json([result], digits)


def several_json(results: Sequence[Result], digits: int = 0) -> dict[str, object]:
    answers = [_answer_json(result, digits) for result in results]
    return {
        **(answers[0] if len(answers) == 1 else {"results": answers}),
        "method": results[0].method,
        **training_json(results[0].training),
        "assumptions": gathered(results, "assumptions"),
    }


def _answer_json(result: Result, digits: int) -> dict[str, object]:
    places = max(digits + 2, DEFAULT_DIGITS)
    data: dict[str, object] = {
        name: value.text if isinstance(value, Real) else value.to_json(places)
        for name, value in (("epsilon", result.epsilon), ("delta", result.delta))
    }
    if result.claim is not None:
        data |= {"claim": result.claim.text, "verdict": result.verdict}
    order = None if result.order is None else exact_text(result.order)
    return {**data, "order": order, "notes": list(result.notes)}


def gathered(results: Sequence[Any], name: str) -> list[str]:
    return list(dict.fromkeys(line for result in results for line in getattr(result, name)))


def stated(name: str, found: Enclosure, digits: int = 0) -> str:
    """As in "ε in [1.2, 1.3]", with few digits unless the enclosure is narrow."""
    places = SHOWN_DIGITS if found.has_digits(_DIGITS_OF_A_GRID) else _DIGITS_OF_A_GRID
    text = found.text(max(digits + 2, places))
    return f"{name} {'in' if text.startswith('[') else '='} {text}"


def several_page(results: Sequence[Result], digits: int = 0, verbose: bool = False) -> Page:
    first, is_alone = results[0], len(results) == 1
    name, other = ("ε", "δ") if isinstance(first, EpsilonResult) else ("δ", "ε")
    lines = []
    for result in results:
        text = stated(name, result.enclosure, digits)
        if result.method != "tight":
            text = f"{name} <= {decimal_up(result.upper, max(digits + 2, SHOWN_DIGITS))}"
        given = result.delta if isinstance(result, EpsilonResult) else result.epsilon
        verdict = "" if is_alone or not result.verdict else f": {result.verdict}"
        lines.append(f"{text} at {other} = {given}{verdict}")
    answers: Fields = []
    if first.claim is not None:
        answers.append(("claim", f"{name} <= {first.claim}" + f" {first.verdict}" * is_alone))
    if verbose or first.method != "tight":
        order = f", Rényi order {exact_text(first.order)}" if first.order and is_alone else ""
        answers.append(("method", first.method + order))
    notes, assumptions = gathered(results, "notes"), gathered(results, "assumptions")
    return described("\n".join(lines), answers, first.training, notes, assumptions, verbose)
