"""Output laws as arrays of floats, built from what a mechanism does and not from its loss."""

import itertools
import math
from collections import Counter
from fractions import Fraction
from functools import cache

import numpy as np

from verifybound.accounting.recipe import read_training
from verifybound.core.privacy.loss.attempts import UNKNOWN, Attempts
from verifybound.core.privacy.loss.reading import read_delta
from verifybound.core.privacy.pairs import merged
from verifybound.core.rigor.balls import ball

LINE = np.arange(-30, 30, 1 / 128) + 1 / 256
WHOLE = np.arange(-150.0, 151)
NOISES = {
    "gaussian": (LINE, lambda x: np.exp(-x * x / 2)),
    "laplace": (LINE, lambda x: np.exp(-abs(x))),
    "discrete-gaussian": (WHOLE, lambda x: np.exp(-x * x / 2)),
    "discrete-laplace": (WHOLE, lambda x: np.exp(-abs(x))),
}
# Of the midpoint rule on LINE.
ERROR = 2e-5


def noisy(sums, mechanism, scale, outputs=None):
    """The law of a noisy sum, from the chances of each true sum."""
    usual, density = NOISES[mechanism]
    outputs = usual if outputs is None else outputs
    law = sum(chance * density((outputs - total) / scale) for total, chance in sums.items())
    return law / law.sum()


def hockey_stick(p, q, epsilon, steps=1):
    growth = math.exp(epsilon)
    if steps == 1:
        return np.maximum(p - growth * q, 0).sum()
    # For each first output, the best second ones are those above a ratio.
    p, q = np.maximum(p, 1e-140), np.maximum(q, 1e-140)
    order = np.argsort(q / p)
    count = np.searchsorted((q / p)[order], p / q / growth)
    above_p, above_q = (np.concatenate([[0], np.cumsum(side[order])]) for side in (p, q))
    return (p * above_p[count] - growth * q * above_q[count]).sum()


def renyi(p, q, order):
    p, q = p[(p > 1e-280) & (q > 1e-280)], q[(p > 1e-280) & (q > 1e-280)]
    if order == 1:
        return (p * np.log(p / q)).sum()
    return math.log((p * (p / q) ** (order - 1)).sum()) / (order - 1)


def poisson(records, rate, most=math.inf):
    sums = Counter()
    for kept in itertools.product((0, 1), repeat=len(records)):
        batch = list(itertools.compress(records, kept))
        chance = rate ** len(batch) * (1 - rate) ** (len(records) - len(batch))
        for total, share in fixed_size(batch, min(len(batch), most)).items():
            sums[total] += chance * share
    return sums


def fixed_size(records, size):
    counts = Counter(map(sum, itertools.combinations(records, size)))
    return {total: count / counts.total() for total, count in counts.items()}


def neighbours(size, relation, group=1):
    """Every pair of data sets of records in {-1, 0, 1}, the larger with `size` of them."""
    changed = {"add-remove": [()], "zero-out": [(0,) * group]}
    for others in itertools.combinations_with_replacement((-1, 0, 1), size - group):
        for second in changed.get(relation, [(-1,) * group, (0,) * group]):
            yield others + (1,) * group, others + second


def bounds_of(event, **options):
    return read_training({"stages": [event], **options}).bounds


def grid_delta(terms, direction, epsilon, resolution=24):
    """One direction alone, on the grid even where a closed form would serve."""

    return _grid_delta(tuple(terms), direction, epsilon, resolution)


@cache
def _grid_delta(terms, direction, epsilon, resolution):
    def read(losses):
        return read_delta(losses, ball(Fraction(epsilon)))

    return Attempts(merged(terms), read, 30, {direction: UNKNOWN}).attempt(direction, resolution)[0]
