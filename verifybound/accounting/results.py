"""The results of (ε, δ) accounting, with what they assume."""

from dataclasses import dataclass, field
from fractions import Fraction

from verifybound.accounting.bounding import Method, Verdict
from verifybound.accounting.stages import Training
from verifybound.core.privacy.envelope import RenyiBound
from verifybound.core.privacy.tree import Neighbours, Relation
from verifybound.core.rigor.enclosure import Enclosure, End
from verifybound.core.rigor.real import Real
from verifybound.runtime.display import Displayed

# Of one record, and of a group.
_CHANGES: dict[Neighbours, tuple[str, str]] = {
    "add-remove": ("added or removed", "all added or all removed"),
    "replace": ("replaced", "replaced"),
    "zero-out": ("zeroed-out", "zeroed out together"),
}
_RELEASED = (
    "Every step's output is released, and one record can move each sum by the whole "
    "sensitivity. Releasing less, such as the last model alone, can only leak less."
)
_RENYI = (
    "Rényi divergences of steps add (Mironov 2017).",
    "Removing a record has the larger Rényi divergence (Mironov, Talwar and Zhang 2019).",
)
_CITED: dict[Method, tuple[str, ...]] = {
    "tight": ("Worst-case pairs of outputs compose (Dong, Roth and Su 2022; Zhu et al. 2022).",),
    "rdp": (*_RENYI, "The improved conversion (Balle et al. 2020; Canonne et al. 2020)."),
    "rdp-classic": (*_RENYI, "The classic conversion (Mironov 2017, Proposition 3)."),
}


def change_of(relation: Relation) -> str:
    """As in "one added or removed record"."""
    size, (alone, together) = relation.group_size, _CHANGES[relation.neighbours]
    return f"one {alone} record" if size == 1 else f"up to {size} records, {together}"


def premises_of(training: Training) -> tuple[str, ...]:
    own = dict.fromkeys(event.premise for event in training.events if event.premise)
    return (*own, f"Neighbouring data sets differ by {change_of(training.relation)}.", _RELEASED)


def assumptions_of(
    training: Training, method: Method = "tight", order: Fraction | None = None
) -> tuple[str, ...]:
    """The tight method may lean on a Rényi bound too: at some `order`, or for a guarantee."""
    by_renyi = order or any(isinstance(t.pair, RenyiBound) for t in training.bounds.dominating)
    also = _CITED["rdp"] if by_renyi and method == "tight" else ()
    return premises_of(training) + _CITED[method] + also


class Certified(Displayed):
    @property
    def certificate(self) -> dict[str, object]:
        """What `recheck` replays."""
        from verifybound.accounting.certificate import certificate_of

        return certificate_of([self])


@dataclass(frozen=True, kw_only=True)
class Accounted(Certified):
    """With a Rényi method, the lower end is 0 and `order` gave the upper end."""

    method: Method
    claim: Real | None
    verdict: Verdict | None
    order: Fraction | None
    training: Training = field(repr=False)
    notes: tuple[str, ...]
    assumptions: tuple[str, ...]

    def __bool__(self) -> bool:
        """With a claim, whether it holds."""
        return self.verdict in (None, "holds")

    @property
    def enclosure(self) -> Enclosure:
        """Of the quantity that was found."""
        found: Enclosure = getattr(self, self._answer)
        return found

    @property
    def lower(self) -> End:
        return self.enclosure.lower

    @property
    def upper(self) -> End:
        return self.enclosure.upper

    @property
    def lower_float(self) -> float:
        """Rounded down."""
        return self.enclosure.lower_float

    @property
    def upper_float(self) -> float:
        """Rounded up."""
        return self.enclosure.upper_float


@dataclass(frozen=True, kw_only=True)
class EpsilonResult(Accounted):
    """An enclosure, `epsilon`, of the least ε for which a run is (ε, δ)-differentially private."""

    _answer = "epsilon"
    _headline = ("epsilon", "delta", "verdict")
    epsilon: Enclosure
    delta: Real


@dataclass(frozen=True, kw_only=True)
class DeltaResult(Accounted):
    """An enclosure, `delta`, of the least δ for which a run is (ε, δ)-differentially private."""

    _answer = "delta"
    _headline = ("delta", "epsilon", "verdict")
    delta: Enclosure
    epsilon: Real
