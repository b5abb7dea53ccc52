"""Shuffled batches: each epoch deals every record into one batch.

No tight accounting is known. The upper end takes no credit for the shuffle. The lower end is an
attack on the largest of an epoch's sums, when every other record points the opposite way.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from verifybound.core.privacy.atoms import Finite, Outcome
from verifybound.core.privacy.mechanisms.additive import Additive, Shape, noise_of
from verifybound.core.privacy.mechanisms.noiseless import Noiseless
from verifybound.core.privacy.pairs import NEVER, Pair, Term
from verifybound.core.privacy.tree import Bounds, Count, Event, Relation, Sampling, Several
from verifybound.core.rigor.balls import arb, ball, floor_of, precision
from verifybound.core.rigor.real import Real
from verifybound.runtime.errors import InputError

# A bin must be known to the second of these, so that its ratio can be placed on any grid.
_BITS, _SURE_BITS = 256, 96
_REACH_BITS = 140
_EDGES_EACH_WAY = 1200


@dataclass(frozen=True)
class Shuffled(Sampling):
    """A run of `steps` steps of an event, on batches dealt from a fresh shuffle each epoch.

    An epoch ends with a short batch, unless `drop_last`.
    """

    name = "shuffle"
    assumes = "a fresh shuffle each epoch, with each record in one batch"
    premise = (
        "Each epoch puts each record in at most one batch. The upper end holds for any order, and "
        "the lower end is an attack on a fresh shuffle each epoch (Chua et al. 2024)."
    )
    cites = "Chua et al. 2024"
    usual = "zero-out"
    dataset_size: Several
    batch_size: Several
    steps: Count
    event: Event
    drop_last: bool = False

    def __str__(self) -> str:
        sizes = f"batches of {self.batch_size} in {self.dataset_size}"
        dropped = ", the short one dropped" * self.drop_last
        return f"{self.event}, {sizes}{dropped}, steps {self.steps}"

    @property
    def steps_per_epoch(self) -> int:
        whole, short = divmod(self.dataset_size, self.batch_size)
        return whole + (short > 0 and not self.drop_last)

    def bounds(self, relation: Relation) -> Bounds:
        relation.require(self, "zero-out", "replace")
        if self.batch_size > self.dataset_size:
            raise InputError("batch_size must be at most dataset_size")
        noise = noise_of(self, self.event)
        epochs, more = divmod(self.steps, self.steps_per_epoch)
        most = noise.bounds(relation).times(epochs + (more > 0))
        if self.batch_size == self.dataset_size:
            return most

        def attack(steps: int) -> Pair:
            seen = min(Fraction(steps * self.batch_size, self.dataset_size), Fraction(1))
            if noise.noise_multiplier == NEVER:
                return Noiseless(Real.of(seen), Real.of(seen))
            return _Largest(noise, steps, seen, int(relation.neighbours == "zero-out"))

        parts = ((self.steps_per_epoch, epochs), (more, int(more > 0)))
        return Bounds(most.dominating, tuple(Term(attack(m), n) for m, n in parts if n))


@dataclass(frozen=True)
class _Largest(Finite):
    """The bin in which the largest of `steps` sums falls.

    With chance `seen` one of them holds the record, which moves it by 2 under P and by `other`
    under Q. Any bins give a post-processing, so those too light to resolve are joined.
    """

    noise: Additive
    steps: int
    seen: Fraction
    other: int

    def outcomes(self) -> list[Outcome]:
        with precision(_BITS):
            return _bins(self)


@lru_cache(maxsize=16)
def _bins(pair: _Largest) -> list[Outcome]:
    shape, seen = pair.noise.shape(), ball(pair.seen)
    bins, last_p, last_q = [], arb(0), arb(0)
    for edge in _edges(shape):
        # Logarithms of the chance that one sum is below the edge, by its shift.
        below = {s: (-shape.tail(edge - s * shape.unit)).log1p() for s in {0, pair.other, 2}}
        others = (pair.steps - 1) * below[0]
        missed = (1 - seen) * (below[0] + others).expm1()
        p, q = (-(seen * (below[s] + others).expm1() + missed) for s in (2, pair.other))
        masses = p - last_p, q - last_q
        if all(m > 0 and m.rel_accuracy_bits() > _SURE_BITS for m in (*masses, 1 - p, 1 - q)):
            bins.append(masses)
            last_p, last_q = p, q
    return [*bins, (1 - last_p, 1 - last_q)]


def _edges(shape: Shape) -> list[arb]:
    """From the top down, at even steps around each shift."""
    reach = shape.scale * shape.reach(_REACH_BITS)
    stride = (reach / _EDGES_EACH_WAY).mid()
    stride = stride.ceil() if shape.lattice else stride
    count = min(floor_of(reach / stride) + 2, _EDGES_EACH_WAY)
    centres = [floor_of(shift * shape.unit / stride) for shift in (0, 1, 2)]
    places = {centre + step for centre in centres for step in range(-count, count + 1)}
    return [stride * place for place in sorted(places, reverse=True)]
