"""Points that the checker has confirmed: a witness, a counterexample, or a hole in the claim."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from verifybound.claims.search import points
from verifybound.claims.search.points import Assignment
from verifybound.core.checker.point import check_point, compare
from verifybound.core.checker.problem import Problem
from verifybound.core.rigor.enclosure import exact_text
from verifybound.runtime import limits
from verifybound.runtime.errors import InputError, LimitError

_MOST_DIGITS = 40


@dataclass
class Findings:
    """All of them meet the hypotheses. `undefined` says where and why the claim has no value."""

    witness: Assignment | None = None
    counterexample: Assignment | None = None
    undefined: str = ""

    @property
    def are_final(self) -> bool:
        return self.counterexample is not None or bool(self.undefined)

    def examine(self, problem: Problem, point: Assignment) -> None:
        # A certificate could not read such a number back.
        if any(x and abs(points.log10(abs(x))) > limits.DECIMAL_EXPONENT for x in point.values()):
            return
        try:
            values = problem.values_at(point)
            conditions = problem.claim.conditions
            if values is None or any(compare(link, values).status != "met" for link in conditions):
                return
        except InputError:
            return
        try:
            result = check_point(problem.claim, values, 0)
        except LimitError:
            return
        except InputError as error:
            self._note_undefined(point, str(error))
            return
        if result.verdict == "fails" and self.counterexample is None:
            self.counterexample = point
        if result.verdict == "holds" and self.witness is None:
            self.witness = point
        for link in result.comparisons:
            if link.undefined:
                self._note_undefined(point, link.reason)

    def _note_undefined(self, point: Assignment, cause: str) -> None:
        at = " ".join(f"{name}={exact_text(value)}" for name, value in point.items())
        self.undefined = self.undefined or (f"at {at}, {cause}" if at else cause)


def _refutes(problem: Problem, point: Assignment) -> bool:
    with contextlib.suppress(InputError):
        result = problem.check_at(point)
        return result is not None and result.refuted
    return False


def shortened(problem: Problem, point: Assignment) -> Assignment:
    """A counterexample with each value cut to the fewest digits that still refute."""
    for name in [*point, *point]:
        for candidate in _shorter(point[name]):
            if _refutes(problem, {**point, name: candidate}):
                point = {**point, name: candidate}
                break
    return point


def _shorter(value: Fraction) -> Iterator[Fraction]:
    if not 1e-6 < abs(value) < 1e6 and value:
        # Towards 1, if the search went far out.
        decades = points.log10(abs(value))
        for exponent in (0, 1, 2, 3, 6, 12, 24):
            if exponent < abs(decades) - 1:
                size = Fraction(10) ** (exponent if decades > 0 else -exponent)
                yield size if value > 0 else -size
    for digits in range(1, _MOST_DIGITS):
        candidates = points.rounded(value, digits)
        if value in candidates:
            return
        yield from candidates
