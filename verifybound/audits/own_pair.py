"""A user's own pair of distributions, drawn with NumPy and scored by their plain densities."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from verifybound.accounting.own_pair import DistributionPair
from verifybound.audits.simulation import World
from verifybound.core.checker.numbers import real_of
from verifybound.core.language.tree import Call, Node
from verifybound.core.privacy.pairs import NoTheoremError
from verifybound.estimates.concentration import Floats
from verifybound.runtime import limits

_log_factorial = np.vectorize(lambda k: math.lgamma(k + 1) if k >= 0 else math.inf, otypes=[float])


class _Part(NamedTuple):
    draw: Callable[[Any, int], Any]
    density: Callable[[Floats], Floats]
    is_discrete: bool = False


def _whole(mean: float, reach: float, log_weight: Callable[[Floats], Floats]) -> _Part:
    """On the whole numbers within reach of the mean."""
    limits.require_at_most(reach, limits.SAMPLED_REACH, "the spread of a sampled distribution")
    points = np.arange(math.floor(mean - reach) - 1, math.ceil(mean + reach) + 2, dtype=float)
    logs = log_weight(points)
    total = np.logaddexp.reduce(logs)
    return _Part(
        lambda random, size: random.choice(points, size, p=np.exp(logs - total)),
        lambda x: np.exp(log_weight(x) - total),
        True,
    )


def _binomial(count: float, chance: float) -> _Part:
    def log_weight(k: Floats) -> Floats:
        hits = np.where(k > 0, k * np.log(chance), 0)
        both = hits + np.where(k < count, (count - k) * np.log1p(-chance), 0)
        return np.asarray(both - _log_factorial(k) - _log_factorial(count - k))

    return _whole(count * chance, 5 * math.sqrt(count) + 1, log_weight)


_FAMILIES: dict[str, Callable[..., _Part]] = {
    "normal": lambda mean, sd: _Part(
        lambda random, size: random.normal(mean, sd, size),
        lambda x: np.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * math.sqrt(2 * math.pi)),
    ),
    "laplace": lambda mean, scale: _Part(
        lambda random, size: random.laplace(mean, scale, size),
        lambda x: np.exp(-abs(x - mean) / scale) / (2 * scale),
    ),
    "uniform": lambda a, b: _Part(
        lambda random, size: random.uniform(a, b, size), lambda x: ((a <= x) & (x <= b)) / (b - a)
    ),
    "bernoulli": lambda chance: _binomial(1, chance),
    "binomial_law": _binomial,
    "poisson": lambda rate: _whole(
        rate, 10 * math.sqrt(rate) + 30, lambda k: k * math.log(rate) - _log_factorial(k)
    ),
    "discrete_gaussian": lambda mean, sd: _whole(
        mean, 10 * sd, lambda k: -(((k - mean) / sd) ** 2) / 2
    ),
    "discrete_laplace": lambda mean, scale: _whole(
        mean, 40 * scale, lambda k: -abs(k - mean) / scale
    ),
}


def _parts(law: Node, weight: float = 1) -> list[tuple[float, _Part]]:
    if not isinstance(law, Call):
        raise NoTheoremError("a pair with density(...) cannot be sampled here: use audit claim")
    if law.function in _FAMILIES:
        parameters = (float(real_of(x, "it")) for x in law.arguments)
        return [(weight, _FAMILIES[law.function](*parameters))]
    pairs = zip(law.arguments[::2], law.arguments[1::2], strict=True)
    return [part for w, inner in pairs for part in _parts(inner, weight * float(real_of(w, "it")))]


def pair_losses(event: DistributionPair, world: World) -> Floats:
    sides = [_parts(law) for law in event.laws]
    source, found = sides[not world.present], np.zeros(world.size)
    chosen = world.random.choice(len(source), world.size, p=[weight for weight, _ in source])
    for place, (_, part) in enumerate(source):
        x = part.draw(world.random, int((chosen == place).sum()))
        alike = ([y for y in side if y[1].is_discrete == part.is_discrete] for side in sides)
        p, q = (sum((w * other.density(x) for w, other in side), 0.0 * x) for side in alike)
        found[chosen == place] = np.log(p) - np.log(q)
    return found
