"""The privacy budget of releasing one position of a batch, when one of its tokens changes."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from verifybound.core.privacy.loss.tight import tight_epsilon
from verifybound.core.privacy.mechanisms.gaussian import Gaussian
from verifybound.core.privacy.pairs import ALWAYS, Term
from verifybound.core.rigor.balls import precision
from verifybound.core.rigor.enclosure import Enclosure, End
from verifybound.core.rigor.real import Real
from verifybound.runtime.display import Displayed

_BITS = 128


@dataclass(frozen=True)
class Budget(Displayed):
    """The facts about one vocabulary that every ε rests on.

    The diameter is in L1 for Laplace noise and in L2 for the other two, whatever the ranks'
    metric. `delta` is for Gaussian noise; the last three fields are for Laplace noise.
    `hypotheses` says whether `norm_bound`, the closed form's r, bounds every token's norm.
    """

    metric: str
    diameter: Enclosure
    pair: tuple[int, int]
    pair_text: tuple[str, str] | None
    delta: Real | None = None
    largest_norm: Enclosure | None = None
    norm_bound: Enclosure | None = None
    hypotheses: Literal["met", "unmet", "undecided"] | None = None

    def epsilon(self, scale: Real, divisor: int) -> Enclosure:
        """The exact ε when the batch's sum is divided by `divisor`, and noise is then added."""
        ratio = _ratio(self.diameter, scale, divisor)
        if self.delta is None:
            return ratio
        # The Gaussian's ε rises with its sensitivity over its deviation.
        lower, upper = (_gaussian_epsilon(end, self.delta) for end in (ratio.lower, ratio.upper))
        return Enclosure(lower.lower, upper.upper)

    def closed_form(self, scale: Real, divisor: int) -> Enclosure | None:
        """The paper's 2/(|B|·b), with b = scale/r."""
        if self.norm_bound is None:
            return None
        twice = Enclosure(2 * self.norm_bound.lower, 2 * self.norm_bound.upper)
        return _ratio(twice, scale, divisor)


def metric_epsilon(scale: Real, divisor: int) -> Enclosure:
    """ε for each unit of L2 distance between two tokens, under multivariate Laplace noise.

    Section 9 of proofs/rank-filter/README.md.
    """
    return _ratio(Enclosure(Fraction(1), Fraction(1)), scale, divisor)


def bounds_norms(bound: Enclosure, largest: Enclosure) -> Literal["met", "unmet", "undecided"]:
    if bound.lower >= largest.upper:
        return "met"
    return "unmet" if bound.upper < largest.lower else "undecided"


def exactly(number: Real) -> Enclosure:
    """A rational number's enclosure is the number itself, however long it is."""
    exact = number.rational
    return number.enclosure(_BITS) if exact is None else Enclosure(exact, exact)


def _ratio(length: Enclosure, scale: Real, divisor: int) -> Enclosure:
    noise = exactly(scale)
    return Enclosure(
        _quotient(length.lower, noise.upper * divisor),
        _quotient(length.upper, noise.lower * divisor),
    )


def _quotient(length: End, noise: End) -> End:
    """Tokens that are all alike need no noise."""
    if length == 0:
        return Fraction(0)
    return length / noise if noise > 0 else math.inf


def _gaussian_epsilon(ratio: End, delta: Real) -> Enclosure:
    if ratio == 0 or isinstance(ratio, float):
        return Enclosure(ratio, ratio)
    with precision(_BITS):
        release = Term(Gaussian(Real.of(1 / ratio)).sampled(ALWAYS), 1)
        # One step has a closed form, so no grid is searched for.
        return tight_epsilon([release], delta, lambda attempts: None)
