"""A second line of defence: before "holds" is reported, mpmath looks for a violation.

It reads the region as it is printed, and shares no enclosure, algebra or rule with the checker. It
can only turn a proof into an error, so no verdict rests on it.
"""

import random
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from graphlib import CycleError, TopologicalSorter
from itertools import product

from verifybound.claims.twins import Float, NoValueError, OutOfWorkError, Twin
from verifybound.core.checker.point import check_point
from verifybound.core.checker.problem import ranges_in, region_conditions
from verifybound.core.checker.proof_certificate import ProofReplay
from verifybound.core.checker.values import read_values
from verifybound.core.language.comparison import Comparison
from verifybound.core.language.parser import parse_formula
from verifybound.core.language.printer import formula_text
from verifybound.core.language.ranges import Range
from verifybound.runtime.errors import InputError, ReferenceMismatchError

_DIGITS = 25
_FEWEST_POINTS, _MOST_POINTS = 8, 200
# Work in operations. It grows with the proof, so that it stays a small share of the search.
_WORK_A_STEP, _LEAST_WORK = 20, 6_000


def confirm(replay: ProofReplay) -> ProofReplay:
    """Raises ReferenceMismatchError if a proved claim is false or undefined at a point tried."""
    if replay.verdict == "holds":
        twin = Twin(_DIGITS, _LEAST_WORK + _WORK_A_STEP * replay.steps)
        count = min(_FEWEST_POINTS + replay.steps // 8, _MOST_POINTS)
        with suppress(OutOfWorkError):
            for texts, values in _points(replay.region, twin, count):
                seems = partial(_seems, twin, values)
                claim = replay.claim
                if all(map(seems, claim.conditions)) and not all(map(seems, claim.conclusions)):
                    _require_no_violation(replay, texts)
    return replay


def _seems(twin: Twin, values: Mapping[str, Float], link: Comparison) -> bool:
    """False if it may be false or undefined."""
    try:
        left, right = twin.value(link.lhs, values), twin.value(link.rhs, values)
    except NoValueError:
        return False
    gap = left - right if link.relation in (">=", ">") else right - left
    noise = (abs(left) + abs(right)) / 10 ** (_DIGITS - 5)
    if link.sign in ("==", "!="):
        return bool(abs(gap) <= noise) == (link.sign == "==")
    return bool(gap >= -noise if link.sign == ">=" else gap > noise)


def _require_no_violation(replay: ProofReplay, texts: Mapping[str, str]) -> None:
    with suppress(InputError):
        claim = replay.claim.given(region_conditions(replay.region))
        found = check_point(claim, read_values(claim, texts), 0)
        is_undefined = any(link.undefined for link in found.comparisons)
        if found.refuted or (found.hypotheses == "met" and is_undefined):
            at = " ".join(f"{name}={value}" for name, value in found.values.items())
            raise ReferenceMismatchError(f"a proof was accepted, but the claim fails at {at}")


def _points(
    region: Mapping[str, str], twin: Twin, count: int
) -> Iterator[tuple[dict[str, str], dict[str, Float]]]:
    """Corners and random points in turn, as text and as numbers."""
    spans = ranges_in(region)
    try:
        order = list(TopologicalSorter({x: span.names for x, span in spans.items()}).static_order())
    except CycleError:
        order = list(spans)
    chance, order = random.Random(0), [name for name in order if name in spans]
    fixed = {name: text for name, text in region.items() if name not in spans}
    corners = product((0.0, 1.0), repeat=len(order))
    for turn in range(count if order else 1):
        corner = None if turn % 2 else next(corners, None)
        shares = corner or [chance.choice((0, 1, *[chance.random()] * 6)) for _ in order]
        with suppress(NoValueError):
            texts = dict(fixed)
            values = {name: twin.value(parse_formula(text), {}) for name, text in fixed.items()}
            for name, share in zip(order, shares, strict=True):
                texts[name], values[name] = _within(spans[name], share, twin, values)
            yield texts, values


def _within(span: Range, share: float, twin: Twin, known: Mapping[str, Float]) -> tuple[str, Float]:
    """The point that share of the way along the range: an end itself, if that belongs to it."""
    ends = [None if e is None or not e.names <= known.keys() else e for e in (span.low, span.high)]
    low, high = (None if end is None else twin.value(end, known) for end in ends)
    for at, end, value, is_open in zip(
        (0, 1), ends, (low, high), (span.low_open, span.high_open), strict=True
    ):
        if share == at and end is not None and not is_open and not span.integer:
            return formula_text(end), value
    mp = twin.mp
    share = mp.mpf(min(max(share, 1e-3), 1 - 1e-3))
    if low is not None and high is not None:
        value = low + (high - low) * share
    elif low is not None or high is not None:
        value = low + share / (1 - share) if high is None else high - (1 - share) / share
    else:
        value = (share - 0.5) / share / (1 - share)
    text = str(int(mp.nint(value))) if span.integer else mp.nstr(value, _DIGITS - 5)
    return text, mp.mpf(text)
