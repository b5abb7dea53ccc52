"""Fixed-size batches: each is a fresh uniform subset of the records, drawn without replacement.

A record that joins a batch pushes another out, so the sum moves by up to twice the norm.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

from verifybound.core.privacy.mechanisms.additive import Additive, Shifts, noise_of, sometimes
from verifybound.core.privacy.mechanisms.noiseless import Noiseless
from verifybound.core.privacy.mixtures import Symmetrised
from verifybound.core.privacy.pairs import ALWAYS, NEVER, Pair
from verifybound.core.privacy.tree import Bounds, Event, Neighbours, Relation, Sampling, Several
from verifybound.core.rigor.real import Real
from verifybound.runtime import limits
from verifybound.runtime.errors import InputError


@dataclass(frozen=True)
class FixedSize(Sampling):
    """An event on a uniformly random batch of exactly `batch_size` of the records."""

    name = "fixed-size"
    assumes = "each batch is a fresh random subset of fixed size"
    premise = (
        "Each batch is a fresh uniform subset of one size, so a record that joins it displaces "
        "another (Lebeda, Regehr, Kamath and Steinke 2024; Zhu, Dong and Wang 2022)."
    )
    cites = "Lebeda et al. 2024"
    displaces = True
    dataset_size: Several
    batch_size: Several
    event: Event

    def __str__(self) -> str:
        return f"{self.event}, batches of {self.batch_size} in {self.dataset_size}"

    def bounds(self, relation: Relation) -> Bounds:
        size, batch, group = self.dataset_size, self.batch_size, relation.group_size
        noise = noise_of(self, self.event)
        if max(batch, group) > size:
            raise InputError("batch_size and group_size must be at most dataset_size")
        if batch == size and relation.neighbours != "add-remove":
            return noise.bounds(relation)
        shifts = self._shifts(group)
        if relation.neighbours == "add-remove":
            # The batch must fit the smaller data set. If it does not, only adding is possible.
            if batch + group > size:
                shifts = FixedSize(size + group, batch, noise)._shifts(group)
                return Bounds.between(noise.pair(sometimes(2 * group, ALWAYS)), noise.pair(shifts))
            return Bounds.tight(noise.pair(shifts))
        rate, neighbours = Real.of(Fraction(batch, size)), relation.neighbours
        most = displacing(noise, rate, neighbours) if group == 1 else noise.pair(shifts, shifts)
        if relation.neighbours == "zero-out":
            # When the other records are zeros too, nothing is displaced.
            shifts = tuple((Real.of(k), chance) for k, (_, chance) in enumerate(shifts))
        return Bounds.between(most, noise.pair(shifts))

    def _shifts(self, group: int) -> Shifts:
        """Twice the number of the group's records in the batch, which is hypergeometric."""
        limits.require_at_most(group, limits.SHIFTS, "the size of a sampled group")
        size, batch = self.dataset_size, self.batch_size
        ways = (math.comb(batch, k) * math.comb(size - batch, group - k) for k in range(group + 1))
        total = math.comb(size, group)
        return tuple((Real.of(2 * k), Real.of(Fraction(n, total))) for k, n in enumerate(ways))


def displacing(noise: Additive, rate: Real, neighbours: Neighbours) -> Pair:
    """Dominates a step in which one record takes another's place with that chance."""
    removal = noise.pair(sometimes(2, rate))
    if neighbours == "add-remove":
        return removal
    return Noiseless(rate, rate) if noise.noise_multiplier == NEVER else Symmetrised(removal)
