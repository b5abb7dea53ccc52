"""Each event, played on the data sets that its lower end speaks of.

`losses` draws batches and noise, and scores each output by its log-likelihood ratio, from plain
densities in floating point. It shares no pair, tail or grid with the certified method: only a
tree's sensitivity, which is a whole number. An event with no simulation here is refused by name.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import singledispatch
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verifybound.core.privacy import events
from verifybound.core.privacy.mechanisms.additive import Additive, as_additive
from verifybound.core.privacy.mechanisms.tree_aggregation import squared_sensitivity
from verifybound.core.privacy.pairs import NoTheoremError
from verifybound.core.privacy.tree import Between, Composed, Event, Relation, Repeated
from verifybound.core.rigor.real import Real
from verifybound.estimates.concentration import Floats
from verifybound.runtime import limits

# Each shift of the sum, with its chance.
_Law = dict[float, float]

_VALUES_AT_ONCE = 2**18


@dataclass(frozen=True)
class World:
    """`size` runs, on the data set with the record if `present`, and else on its neighbour."""

    relation: Relation
    present: bool
    size: int
    random: np.random.Generator

    @property
    def other(self) -> int:
        """What the neighbour has in place of a record of +1."""
        return -1 if self.relation.neighbours == "replace" else 0

    def coin(self, chance: float) -> NDArray[np.bool_]:
        return self.random.random(self.size) < chance


@singledispatch
def losses(event: Event, world: World) -> Floats:
    raise NoTheoremError(f"{event.name} cannot be sampled")


@losses.register
def _composed(event: Composed | events.Stage, world: World) -> Floats:
    return sum((losses(part, world) for part in event.parts), np.zeros(world.size))


@losses.register
def _repeated(event: Repeated, world: World) -> Floats:
    total, block = np.zeros(world.size), max(_VALUES_AT_ONCE // world.size, 1)
    for start in range(0, event.count, block):
        count = min(block, event.count - start)
        total += (
            losses(event.event, replace(world, size=count * world.size)).reshape(count, -1).sum(0)
        )
    return total


@losses.register
def _between(event: Between, world: World) -> Floats:
    return losses(event.safer, world)


def _two_sided_geometric(random: np.random.Generator, scale: float, size: int) -> Floats:
    up, down = random.geometric(-math.expm1(-1 / scale), (2, size))
    return np.asarray(up - down, dtype=np.float64)


def _discrete_normal(random: np.random.Generator, sigma: float, size: int) -> Floats:
    """By rejection from the discrete Laplace (Canonne, Kamath and Steinke 2020)."""
    found, scale = np.empty(0), math.floor(sigma) + 1
    while len(found) < size:
        x = _two_sided_geometric(random, scale, 2 * size)
        chance = np.exp(-(((abs(x) - sigma**2 / scale) / sigma) ** 2) / 2)
        found = np.concatenate([found, x[random.random(2 * size) < chance]])
    return found[:size]


_Draw = Callable[[Any, float, int], Floats]
# How to draw each noise at a scale, and its log density at scale 1, up to a constant.
_NOISES: dict[type, tuple[_Draw, Callable[[Floats], Floats]]] = {
    events.Gaussian: (lambda random, sd, size: random.normal(0, sd, size), lambda x: -x * x / 2),
    events.Laplace: (lambda random, scale, size: random.laplace(0, scale, size), lambda x: -abs(x)),
    events.DiscreteGaussian: (_discrete_normal, lambda x: -x * x / 2),
    events.DiscreteLaplace: (_two_sided_geometric, lambda x: -abs(x)),
}


def _release(event: Event, sums: Any, world: World) -> Callable[[float], Floats]:
    """Adds each release's noise to the sums, and gives the log density of that at any true sum."""
    outputs = []
    for noise, count in event.releases():
        if not count:
            continue
        if not isinstance(noise, Additive) or type(noise) not in _NOISES:
            raise NoTheoremError(f"{noise.name} cannot be sampled")
        limits.require_at_most(count, limits.SHIFTS, "the count of releases of one batch")
        (draw, density), unit = _NOISES[type(noise)], getattr(noise, "sensitivity", 1)
        scale = float(noise.noise_multiplier) * unit
        for _ in range(count):
            drawn = draw(world.random, scale, world.size) if scale else np.zeros(world.size)
            outputs.append((sums * unit + drawn, unit, scale, density))

    def log_density(true_sum: float) -> Floats:
        parts = (
            density((x - true_sum * unit) / scale)
            if scale
            else np.log(x == true_sum * unit, dtype=float)
            for x, unit, scale, density in outputs
        )
        return sum(parts, np.zeros(world.size))

    return log_density


def _scored(event: Event, counts: Any, law: _Law, steps: tuple[int, int], world: World) -> Floats:
    """Each of the group's `counts` records in the batch moves the sum by one of `steps`."""
    log_density = _release(event, counts * steps[not world.present], world)
    p, q = (
        np.logaddexp.reduce([math.log(c) + log_density(k * step) for k, c in law.items() if c])
        for step in steps
    )
    return np.asarray(p - q)


@losses.register
def _whole(event: Additive, world: World) -> Floats:
    group = world.relation.group_size
    return _scored(event, group, {group: 1}, (1, world.other), world)


@losses.register
def _poisson(event: events.Poisson, world: World) -> Floats:
    rate, chances = float(event.sample_rate), world.relation.group_size * event.draws
    if as_additive(event.event) is None:
        inner = [
            losses(event.event, replace(world, present=flag)) for flag in (world.present, False)
        ]
        kept = np.where(world.coin(rate), *inner)
        return np.asarray(np.logaddexp(np.log1p(-rate), np.log(rate) + kept))
    law: _Law = {
        k: math.comb(chances, k) * rate**k * (1 - rate) ** (chances - k) for k in range(chances + 1)
    }
    counts = world.random.binomial(chances, rate, world.size)
    return _scored(event.event, counts, law, (1, world.other), world)


@losses.register
def _fixed_size(event: events.FixedSize, world: World) -> Floats:
    group, neighbours = world.relation.group_size, world.relation.neighbours
    size, batch = event.dataset_size, event.batch_size
    size += group * (neighbours == "add-remove" and batch + group > size)
    limits.require_at_most(size, limits.STEPS - 1, "the size of a sampled data set")
    law: _Law = {
        k: math.comb(batch, k) * math.comb(size - batch, group - k) / math.comb(size, group)
        for k in range(group + 1)
    }
    counts = world.random.hypergeometric(group, size - group, batch, world.size)
    # The other records are −1, or under zero-out 0.
    return _scored(event.event, counts, law, (1 if neighbours == "zero-out" else 2, 0), world)


@losses.register
def _truncated(event: events.TruncatedPoisson, world: World) -> Floats:
    rate, most, count = float(event.sample_rate), event.max_batch_size, event.dataset_size - 1
    if rate == 1 and most <= count:
        return losses(events.FixedSize(event.dataset_size, most, event.event), world)
    others = world.random.binomial(count, rate, world.size)
    counts = world.coin(rate) & (world.random.random(world.size) * (others + 1) < most)
    # The score needs the chance of being kept only roughly, so it is estimated too.
    kept = rate * float(
        np.minimum(most / (world.random.binomial(count, rate, 10**5) + 1), 1).mean()
    )
    return _scored(event.event, counts, {0: 1 - kept, 1: kept}, (1, world.other), world)


@losses.register
def _mixture(event: events.GaussianMixture, world: World) -> Floats:
    shifts, chances = (
        np.array([*map(float, x)]) for x in (event.sensitivities, event.probabilities)
    )
    law = {shift: chances[shifts == shift].sum() for shift in shifts}
    counts = world.random.choice(shifts, world.size, p=chances / chances.sum())
    return _scored(events.Gaussian(event.standard_deviation), counts, law, (1, 0), world)


@losses.register
def _shuffled(event: events.Shuffled, world: World) -> Floats:
    """Every other record is −1, so the record raises its batch by 2, and its neighbour by less."""
    total, (epochs, more) = np.zeros(world.size), divmod(event.steps, event.steps_per_epoch)
    if event.batch_size == event.dataset_size:
        return losses(Repeated(events.Poisson(Real.of(1), event.event), epochs), world)
    shifts = (2, 1 + world.other)
    for steps in [event.steps_per_epoch] * epochs + [more] * (more > 0):
        places = world.random.integers(event.dataset_size, size=world.size) // event.batch_size
        unseen = max(1 - steps * event.batch_size / event.dataset_size, 0)
        # For each shift: the log density if no batch so far held the record, and if one did.
        plain, held = np.zeros(world.size), np.full((2, world.size), -np.inf)
        for step in range(steps):
            log_density = _release(event.event, (places == step) * shifts[not world.present], world)
            size = min(event.batch_size, event.dataset_size - step * event.batch_size)
            here = plain + math.log(size / event.dataset_size) + [*map(log_density, shifts)]
            plain, held = plain + log_density(0), np.logaddexp(held + log_density(0), here)
        p, q = np.logaddexp(held, plain + np.log(unseen))
        total += p - q
    return total


@losses.register
def _tree(event: events.TreeAggregation, world: World) -> Floats:
    """Only the nodes' noise along the record's direction matters, and that is one normal draw."""
    shift = math.sqrt(squared_sensitivity(event.steps, event.participations, event.separation))
    shift *= world.relation.group_size
    noise = events.Gaussian(event.noise_multiplier)
    return _scored(noise, shift, {shift: 1}, (1, world.other), world)


def _from_tables(p: list[float], q: list[float], world: World) -> Floats:
    outcomes = world.random.choice(len(p), world.size, p=p if world.present else q)
    return np.asarray(np.log(np.array(p)[outcomes]) - np.log(np.array(q)[outcomes]))


@losses.register
def _answers(event: events.RandomizedResponse, world: World) -> Floats:
    chance, buckets, total = float(event.noise_multiplier), event.buckets, np.zeros(world.size)
    for _ in range(world.relation.group_size * (buckets > 1)):
        uniform = world.random.integers(buckets, size=world.size)
        own = 0 if world.present else 1 if world.other else uniform
        answer = np.where(world.coin(chance), uniform, own)
        p, q = ((1 - chance) * (answer == true) + chance / buckets for true in (0, 1))
        total += np.log(p) - np.log(q if world.other else 1 / buckets)
    return total


def _bit(epsilon: float, delta: float, world: World) -> Floats:
    true = (1 - delta) / (1 + math.exp(-epsilon))
    table = [delta, true, true * math.exp(-epsilon), 0]
    return _from_tables(table, table[::-1], world)


@losses.register
def _guarantee(event: events.ApproximateDp, world: World) -> Floats:
    epsilon, group = float(event.epsilon), world.relation.group_size
    if group == 1 or not epsilon:
        return _bit(epsilon, float(event.delta) * (group == 1), world)
    counts = group * world.present + _two_sided_geometric(world.random, 1 / epsilon, world.size)
    return epsilon * (abs(counts) - abs(counts - group))


@losses.register
def _concentrated(event: events.Zcdp, world: World) -> Floats:
    shift = math.sqrt(2 * float(event.rho)) * world.relation.group_size
    noisy = _scored(events.Gaussian(Real.of(1)), shift, {shift: 1}, (1, 0), world)
    return noisy + _bit(float(event.xi), 0, world)


@losses.register
def _selected(event: events.RepeatAndSelect, world: World) -> Floats:
    """Every run scores alike, so the first is released, if there is one."""
    some = (
        event.shape is not None or world.random.poisson(min(float(event.mean), 1e3), world.size) > 0
    )
    return np.where(some, losses(event.event, world), 0)


@losses.register
def _reports(event: events.ShuffledReports, world: World) -> Floats:
    growth, count = math.exp(float(event.local_epsilon)), event.reports
    own = world.coin((growth if world.present else 1) / (1 + growth))
    ones = world.random.binomial(count - 1, 1 / (1 + growth), world.size) + own
    return np.asarray(np.log((ones * growth + (count - ones) / growth) / count))
