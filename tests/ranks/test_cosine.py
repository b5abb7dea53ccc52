"""Cosine ranks against brute force in whole numbers."""

import numpy as np
import pytest

from tests.ranks.test_exactness import any_finite, assert_exact, awkward_case
from verifybound import InputError, Vocabulary, drank


def assert_exact_cosines(matrix, queries, targets):
    def whole(row):
        ratios = [value.as_integer_ratio() for value in row.tolist()]
        unit = max(denominator for _, denominator in ratios)
        return [numerator * (unit // denominator) for numerator, denominator in ratios]

    rows = np.array([*map(whole, matrix)], object)
    dots, squares = np.array([*map(whole, queries)], object) @ rows.T, (rows * rows).sum(axis=1)
    # Two unequal fractions differ by at least 1 over the product of their denominators.
    keys = -dots * abs(dots) * squares.max() ** 2 // np.maximum(squares, 1)
    assert_exact(matrix, queries, targets, "cosine", keys)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(200, 3, 9), (13, 67, 70)])
@pytest.mark.parametrize(
    "kind", ["plain", "ties", "last bits", "permuted", "outliers", "tiny", "huge", "offset"]
)
def test_awkward_vocabularies(kind, shape, dtype):
    assert_exact_cosines(*awkward_case(0, *shape, dtype, kind))


def test_any_finite_values():
    rng = np.random.default_rng(0)
    for values in (any_finite(rng, np.float64, (9, 3)) for _ in range(50)):
        assert_exact_cosines(values[:6], values[6:], np.arange(3))


def test_multiples_of_a_row_tie_although_their_rounded_directions_differ():
    rng = np.random.default_rng(0)
    matrix = rng.integers(-999, 999, 50) * np.arange(1, 41)[:, None] * 1.0
    matrix[::7, 0] += 2.0**-30
    assert_exact_cosines(matrix, rng.standard_normal((9, 50)), np.arange(9))


def test_a_zero_vector_is_at_a_right_angle_to_everything():
    vocabulary = Vocabulary([[0, 0], [0, 3], [1, 1], [-1, 0]], "cosine")
    assert vocabulary.ranks([[1, 0]] * 4, range(4)).tolist() == [1, 1, 0, 3]
    assert vocabulary.ranks([[0, 0]] * 4, range(4)).tolist() == [0] * 4


def test_the_budget_is_in_the_noises_own_norm():
    vocabulary = Vocabulary([[0, 0], [3, 4]], "cosine")
    for noise, epsilon in (("laplace", 7), ("multivariate-laplace", 5)):
        result = drank(vocabulary, scale=1, noise=noise, trials=1)
        assert result.metric == "cosine"
        assert result.results[0].epsilon.lower <= epsilon <= result.results[0].epsilon.upper
    with pytest.raises(InputError, match="l1 or l2"):
        vocabulary.diameter()
