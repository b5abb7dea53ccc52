"""One step as a pair of output distributions (P, Q), and the law of its loss log(P/Q).

P is the output with the record. Removing the record is the pair (P, Q), and adding it is (Q, P).
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from verifybound.core.rigor.balls import arb
from verifybound.core.rigor.interval import Interval
from verifybound.core.rigor.real import Real
from verifybound.runtime.errors import InputError

if TYPE_CHECKING:
    from verifybound.core.privacy.mechanisms.quick_gaussian import QuickLaw

Direction = Literal["remove", "add"]
DIRECTIONS: tuple[Direction, ...] = ("remove", "add")

# The masses of one event under two distributions; None if rounding hides which event it is.
Tails = tuple[arb, arb] | None

NEVER, ALWAYS = Real.of(0), Real.of(1)


class NoTheoremError(InputError):
    """A combination that no method here covers. The message names it."""


class Law(ABC):
    """All that a grid needs of a pair's finite losses. It lives within one `precision` block."""

    # Whether an atom may sit at any landmark, and not only at the first and the last.
    lumpy = False
    # The work of one cut, as a multiple of that for a sampled Gaussian.
    effort = 1

    @abstractmethod
    def above(self, growth: arb) -> Tails:
        """P and Q of the event that P/Q is finite and above `growth`.

        An atom that sits exactly there gives None, unless its loss is exactly 0.
        """

    # The rest only proposes where to cut the loss: any cuts give a true enclosure.

    @abstractmethod
    def landmarks(self, per_scale: int, bits: int) -> list[arb]:
        """Losses, in order, that are spread over all but 2^-bits of P."""

    @abstractmethod
    def moments(self) -> tuple[arb, arb]:
        """Roughly the mean and variance of the loss under P."""


def moments_of(points: Sequence[tuple[arb, arb]]) -> tuple[arb, arb]:
    """The mean and variance of weighted losses."""
    total = sum((weight for weight, _ in points), arb(0))
    mean = (sum((weight * loss for weight, loss in points), arb(0)) / total).mid()
    squares = (weight * (loss - mean) * (loss - mean) for weight, loss in points)
    return mean, (sum(squares, arb(0)) / total).mid()


class Pair(ABC):
    """Frozen and exact. Methods work at the current precision, and each default is always true."""

    @abstractmethod
    def law(self, direction: Direction) -> Law: ...

    @abstractmethod
    def largest_loss(self, direction: Direction) -> Interval | None:
        """The supremum of the finite losses, or None if they are unbounded."""

    @abstractmethod
    def renyi(self, orders: Sequence[Interval], direction: Direction) -> Sequence[Interval | None]:
        """The divergence of each order, or None where it is infinite. It may refuse.

        A pair that is never attained may enclose an upper bound instead.
        """

    @property
    def symmetric(self) -> bool:
        """Whether one law serves for both directions."""
        return False

    @property
    def worst_renyi(self) -> Sequence[Direction]:
        """The directions among which the divergence is largest, at orders above 1."""
        return DIRECTIONS[:1] if self.symmetric else DIRECTIONS

    @property
    def sizes(self) -> Sequence[Real]:
        """Parameters, all above 0, whose magnitudes cost working precision."""
        return ()

    @property
    def involvement(self) -> Real:
        """At least the total variation: the chance that the record has any part in the step."""
        return ALWAYS

    def exposure(self, direction: Direction) -> Real:
        """The chance of an infinite loss."""
        return NEVER

    def quick_law(self, direction: Direction) -> "QuickLaw | None":
        """Its law in the compiled kernel, if it has one there."""
        return None

    def chi_squared(self) -> arb:
        """The χ² divergence in either direction, or nan."""
        return arb.nan()

    def one_step_delta(self, epsilon: arb) -> arb:
        """δ(ε) in the worse direction, or nan if it has no closed form."""
        return arb.nan()

    def one_step_epsilon(self, delta: arb) -> arb:
        """The inverse of that, for δ > 0, or nan."""
        return arb.nan()

    @classmethod
    def pooled(cls, terms: "list[Term]") -> "list[Term]":
        """The same product of pairs of this class, perhaps in fewer terms."""
        return terms


class Term(NamedTuple):
    pair: Pair
    steps: int

    def __bool__(self) -> bool:
        """Whether it touches a record."""
        return bool(self.steps) and self.pair.involvement.rational != 0


def merged(terms: Iterable[Term]) -> list[Term]:
    """The same product with equal pairs joined, and those that touch no record left out."""
    kinds: dict[type[Pair], Counter[Pair]] = {}
    for pair, steps in filter(None, terms):
        kinds.setdefault(type(pair), Counter())[pair] += steps
    return [
        term
        for kind, counts in kinds.items()
        for term in kind.pooled([Term(*entry) for entry in counts.items()])
    ]
