"""Shuffled batches: each epoch deals every record into one batch.

No tight accounting is known. The upper end takes no credit for the shuffle. The lower end is an
attack on the largest of an epoch's sums, when every other record points the opposite way.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from verifybound.core.privacy.atoms import Finite, Outcome
from verifybound.core.privacy.mechanisms.additive import Additive, noise_of
from verifybound.core.privacy.mechanisms.noiseless import Noiseless
from verifybound.core.privacy.pairs import NEVER, Pair, Term
from verifybound.core.privacy.tree import Bounds, Count, Event, Relation, Sampling, Several
from verifybound.core.rigor.balls import arb, ball, precision
from verifybound.core.rigor.real import Real
from verifybound.runtime.errors import InputError

_BITS = 448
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
        return (
            f"{self.event}, {sizes}{', the short one dropped' * self.drop_last}, steps {self.steps}"
        )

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
        return _remembered(self)

    def bins(self) -> list[Outcome]:
        with precision(_BITS):
            shape, seen = self.noise.shape(), ball(self.seen)

            def beyond(x: arb, shift: int) -> arb:
                plain, moved = (
                    (-shape.tail(x)).log1p(),
                    (-shape.tail(x - shift * shape.unit)).log1p(),
                )
                others = (self.steps - 1) * plain
                return -(seen * (moved + others).expm1() + (1 - seen) * (plain + others).expm1())

            stride = (shape.scale * shape.reach(_REACH_BITS) / _EDGES_EACH_WAY).mid()
            stride = stride.ceil() if shape.lattice else stride
            centres = [(shift * shape.unit / stride).mid().floor() for shift in (0, 1, 2)]
            places = {
                int(centre.unique_fmpz() or 0) + step
                for centre in centres
                for step in range(-_EDGES_EACH_WAY, _EDGES_EACH_WAY + 1)
            }
            bins, last = [], (arb(0), arb(0))
            for place in sorted(places, reverse=True):
                p, q = (beyond(stride * place, shift) for shift in (2, self.other))
                masses = p - last[0], q - last[1]
                if all(
                    m > 0 and m.rel_accuracy_bits() > _BITS // 2 for m in (*masses, 1 - p, 1 - q)
                ):
                    bins.append(masses)
                    last = p, q
            return [*bins, (1 - last[0], 1 - last[1])]


_remembered = lru_cache(maxsize=16)(_Largest.bins)
