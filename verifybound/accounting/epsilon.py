"""The true ε of a run for a δ, and its δ for an ε."""

import math
from fractions import Fraction
from typing import Any, TypeVar, Unpack, overload

from verifybound.accounting.bounding import (
    BITS_FOR_A_CLOSE_CLAIM,
    DELTA,
    EPSILON,
    METHODS,
    Method,
    Quantity,
    enclosed,
    verdict_on,
)
from verifybound.accounting.event_data import read_name
from verifybound.accounting.options import RunOptions, takes_a_run
from verifybound.accounting.recipe import read_training
from verifybound.accounting.results import DeltaResult, EpsilonResult, assumptions_of
from verifybound.accounting.stages import Training
from verifybound.core.checker.numbers import NumberLike, read_digits, read_number, read_numbers
from verifybound.core.rigor.balls import bits_for, precision
from verifybound.core.rigor.enclosure import DEFAULT_DIGITS, Enclosure, End
from verifybound.core.rigor.real import Real
from verifybound.runtime import limits

Several = list[Any] | tuple[Any, ...]
_Result = TypeVar("_Result")

_WHY_ZERO = "ε is 0: δ covers the total variation, which is all that the run reveals."
_WHY_INFINITE = (
    "No finite ε will do: δ is below the chance of an output that gives the record away, or δ is 0 "
    "and the loss is unbounded."
)
WHY_WIDE = "A limit on work or size was reached: the enclosure is wider than usual."
WHY_APART = "No tight accounting is known: the lower end is an attack's."
_WHY_RENYI = "Rényi accounting gives only an upper bound, so it can never refute."
_LARGE_DELTA = "δ is above 1/n: publishing one record at random would pass."


@overload
def epsilon(*, delta: NumberLike, **options: Any) -> EpsilonResult: ...


@overload
def epsilon(*, delta: Several, **options: Any) -> tuple[EpsilonResult, ...]: ...


@takes_a_run  # type: ignore[misc]
def epsilon(
    *,
    delta: NumberLike | Several,
    method: str = "tight",
    claim: NumberLike | None = None,
    digits: NumberLike | None = None,
    **options: Unpack[RunOptions],
) -> EpsilonResult | tuple[EpsilonResult, ...]:
    """Encloses the least ε for which a run is (ε, δ)-differentially private.

    The run is `sample_rate` and `steps`, or `dataset_size`, `batch_size` and `epochs`. Or it is
    `stages` (our events, a DpEvent, or mappings with a rate, noise and steps), or a `run` file.
    `claim` is an ε to confirm or refute. `digits` asks for a narrower enclosure than the usual
    0.1% or 0.002. The methods "rdp" and "rdp-classic" give an upper bound only. Several δ give a
    tuple of results.

    >>> run = {"sample_rate": 0.01, "noise_multiplier": 1, "steps": 100}
    >>> result = verifybound.epsilon(**run, delta=1e-5, claim=1.1)
    >>> print(f"{result:.2f}", result.verdict)
    [0.71, 0.72] holds
    """
    training, results = read_training(options), []
    claimed = None if claim is None else read_number(claim, "claim", within="[0,inf)")
    for given in read_several(delta, "delta", "[0,1)", training):
        found, common = _account(EPSILON, training, given, read_method(method), claimed, digits)
        why = {Fraction(0): (_WHY_ZERO,), math.inf: (_WHY_INFINITE,)}
        common["notes"] += () if found.width else why.get(found.lower, ())
        common["notes"] += delta_notes(given.enclosure(), training)
        results.append(EpsilonResult(epsilon=found, delta=given, **common))
    return one_or_several(results, delta)


@overload
def delta(*, epsilon: NumberLike, **options: Any) -> DeltaResult: ...


@overload
def delta(*, epsilon: Several, **options: Any) -> tuple[DeltaResult, ...]: ...


@takes_a_run  # type: ignore[misc]
def delta(
    *,
    epsilon: NumberLike | Several,
    method: str = "tight",
    claim: NumberLike | None = None,
    digits: NumberLike | None = None,
    **options: Unpack[RunOptions],
) -> DeltaResult | tuple[DeltaResult, ...]:
    """Encloses the least δ for which a run is (ε, δ)-differentially private, usually to 1%.

    The arguments are those of `epsilon`, and `claim` is a δ. At ε = 0 this is the total
    variation: the most that a membership attack's true positive rate can exceed its false one.

    >>> print(f"{verifybound.delta(noise_multiplier=1, epsilon=1):.4f}")
    [0.1269, 0.1270]
    """
    training, results = read_training(options), []
    claimed = None if claim is None else read_number(claim, "claim", "[0,1]", training.names)
    for given in read_several(epsilon, "epsilon", "[0,inf)", training):
        found, common = _account(DELTA, training, given, read_method(method), claimed, digits)
        common["notes"] += delta_notes(found, training)
        results.append(DeltaResult(delta=found, epsilon=given, **common))
    return one_or_several(results, epsilon)


def read_several(values: Any, name: str, within: str, training: Training) -> tuple[Real, ...]:
    found = read_numbers(values, name, within, training.names)
    limits.require_at_most(len(found), limits.QUESTIONS, f"the count of values of {name}")
    return found


def one_or_several(results: list[_Result], *asked: object) -> _Result | tuple[_Result, ...]:
    is_listed = any(isinstance(values, list | tuple) for values in asked)
    return tuple(results) if is_listed or len(results) > 1 else results[0]


def read_method(name: object) -> Method:
    return read_name(name, "method", METHODS)


def delta_notes(delta: Enclosure, training: Training) -> tuple[str, ...]:
    size = training.dataset_size
    return (_LARGE_DELTA,) if size and delta.lower * size > 1 else ()


def _account(
    quantity: Quantity,
    training: Training,
    given: Real,
    method: Method,
    claim: Real | None,
    digits: NumberLike | None,
) -> tuple[Enclosure, dict[str, Any]]:
    """The enclosure, and the fields that both kinds of result have."""
    wanted, bounds = None if digits is None else read_digits(digits), training.bounds

    def width(found: Enclosure) -> End:
        # Where the two sides are apart, each end is to be within a fraction of the usual width.
        usual = quantity.usual_width(found) / (1 if bounds.is_tight else 2)
        if wanted is None or found.lower == math.inf:
            return usual
        return min(usual, found.lower / 10**wanted)

    def is_open(found: Enclosure) -> bool:
        return claim is not None and verdict_on(found, claim) == "undecided"

    def goal(found: Enclosure) -> End:
        return min(width(found), found.width / 16) if is_open(found) else width(found)

    bits = bits_for(max(wanted or 0, 2 * DEFAULT_DIGITS))
    with precision(bits):
        found, order, sides = enclosed(quantity, bounds, given, method, goal)
        if any(is_open(side) and side.has_digits(DEFAULT_DIGITS) for side in sides):
            # Only a closed form is this narrow, and it can be made narrower.
            with precision(max(bits, BITS_FOR_A_CLOSE_CLAIM)):
                found, order, sides = enclosed(quantity, bounds, given, method, goal)
        verdict = None if claim is None else verdict_on(found, claim)
    room = Fraction(20, 19) * (1 if bounds.is_tight else 2)
    is_wide = any(side.width > width(side) * room for side in sides)
    is_apart = not bounds.is_tight and found.width > quantity.usual_width(found)
    notes = (WHY_WIDE,) * is_wide + (WHY_APART,) * is_apart if method == "tight" else (_WHY_RENYI,)
    return found, {
        "method": method,
        "claim": claim,
        "verdict": verdict,
        "order": order,
        "training": training,
        "notes": notes + training.notes,
        "assumptions": assumptions_of(training, method, order),
    }
