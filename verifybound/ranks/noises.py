"""One record for each noise that `drank` can add."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from verifybound.ranks.arrays import Doubles


@dataclass(frozen=True)
class Noise:
    """`draw` takes a scale and a shape. ε rests on the vocabulary's diameter in `norm`."""

    title: str
    draw: Callable[[Generator, float, tuple[int, int]], Doubles]
    norm: str
    has_closed_form: bool = False
    has_delta: bool = False
    has_metric_epsilon: bool = False


def _spherical(random: Generator, scale: float, shape: tuple[int, int]) -> Doubles:
    """Section 9 of proofs/rank-filter/README.md."""
    directions = random.standard_normal(shape)
    lengths = random.gamma(shape[1], size=(shape[0], 1))
    directions *= scale * lengths / np.linalg.norm(directions, axis=1, keepdims=True)
    return directions


NOISES = {
    "laplace": Noise("Laplace", lambda r, s, n: r.laplace(0, s, n), "l1", has_closed_form=True),
    "gaussian": Noise("Gaussian", lambda r, s, n: s * r.standard_normal(n), "l2", has_delta=True),
    "multivariate-laplace": Noise(
        "multivariate Laplace", _spherical, "l2", has_metric_epsilon=True
    ),
}
