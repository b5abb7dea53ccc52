"""The kernel against brute force in whole numbers, on every path that this processor has."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest

from tests.float_modes import MODES, float_mode
from verifybound import audit_laplace, drank
from verifybound.ranks.vocabulary import Vocabulary
from verifybound.runtime.compiled import PATHS, kernel_path

pytestmark = pytest.mark.parametrize("metric", ["l1", "l2"])


def each_path():
    for path in PATHS:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("VERIFYBOUND_KERNEL", path)
            if kernel_path() == path:
                yield path


def exact_distances(queries, matrix, metric):
    """Whole numbers, and the unit that they count. L2 distances are squared."""
    ratios = [value.as_integer_ratio() for value in np.vstack([queries, matrix]).ravel().tolist()]
    common = max(denominator for _, denominator in ratios)
    whole = np.array([n * (common // d) for n, d in ratios], object).reshape(-1, matrix.shape[1])
    gaps = abs(whole[: len(queries), None] - whole[None, len(queries) :])
    power = 1 if metric == "l1" else 2
    return (gaps**power).sum(axis=2), Fraction(1, common**power)


def assert_exact(matrix, queries, targets, metric, distances=None):
    if distances is None:
        distances, _ = exact_distances(queries, matrix, metric)
    ranks = (distances < distances[np.arange(len(targets)), targets][:, None]).sum(axis=1).tolist()
    nearest = distances.argmin(axis=1)
    for path in each_path():
        vocabulary = Vocabulary(matrix, metric, threads=1)
        found, recovered = vocabulary.ranks_and_recovered(queries, targets)
        assert found.tolist() == ranks, path
        assert recovered.tolist() == (nearest == targets).tolist(), path
        assert vocabulary.nearest(queries).tolist() == nearest.tolist(), path


def assert_exact_diameter(matrix, metric):
    distances, unit = exact_distances(np.vstack([matrix, 0 * matrix[:1]]), matrix, metric)
    pair = divmod(int(distances[:-1].argmax()), len(matrix))
    power = 1 if metric == "l1" else 2
    for path in each_path():
        vocabulary = Vocabulary(matrix, metric, threads=1)
        assert vocabulary.diameter_pair() == pair, path
        for found, true in (
            (vocabulary.diameter(), distances[pair]),
            (vocabulary.largest_norm(), distances[-1].max()),
        ):
            assert found.lower**power <= true * unit <= found.upper**power, path
            assert found.has_digits(40)


def awkward_case(seed, rows, columns, count, dtype, kind):
    rng = np.random.default_rng(seed)
    matrix = rng.standard_normal((rows, columns))
    info = np.finfo(dtype)
    if kind == "ties":
        matrix = rng.integers(-1, 2, (rows, columns)) * 0.1
    elif kind == "duplicates":
        matrix = matrix[rng.integers(max(1, rows // 4), size=rows)]
    elif kind == "last bits":
        matrix = matrix[0] * (1 + rng.integers(-2, 3, (rows, columns)) * float(info.eps))
    elif kind == "permuted":
        matrix = rng.permuted(np.tile(matrix[0], (rows, 1)), axis=1)
    elif kind == "outliers":
        matrix[rng.random(matrix.shape) < 0.02] *= rng.choice([10, 1e3, float(info.max) / 8])
    elif kind == "tiny":
        matrix *= float(info.smallest_subnormal) * rng.choice([3, 1e6])
    elif kind == "squares underflow":
        matrix *= float(info.smallest_subnormal) ** 0.5 * rng.choice([0.5, 30])
    elif kind == "huge":
        matrix = rng.uniform(-1, 1, matrix.shape) * float(info.max) ** rng.choice([0.5, 1])
    elif kind == "offset":
        matrix += 1000
    with np.errstate(all="ignore"):
        matrix = matrix.astype(dtype)
        picked, others = matrix[rng.integers(rows, size=(2, count))].astype(np.float64)
        noise = rng.laplace(size=picked.shape) * np.median(np.abs(picked - others))
        choices = [picked, picked / 2 + others / 2, 0 * picked]
        choices += [picked + noise * scale for scale in (1e-9, 0.3, 5, 1e18)]
    queries = np.stack(choices)[rng.integers(len(choices), size=count), np.arange(count)]
    return matrix, np.nan_to_num(queries), rng.integers(rows, size=count)


@pytest.mark.parametrize(
    "kind",
    [
        "plain",
        "ties",
        "duplicates",
        "last bits",
        "permuted",
        "outliers",
        "tiny",
        "squares underflow",
        "huge",
        "offset",
    ],
)
def test_awkward_vocabularies(metric, kind):
    shapes = [(1, 1, 1), (2, 3, 9), (7, 9, 70), (13, 67, 9), (33, 33, 5), (197, 5, 17), (400, 2, 6)]
    cases = list(itertools.product(shapes, [np.float32, np.float64, np.float16]))
    draw = random.Random(metric + kind)
    for shape, dtype in draw.sample(cases, 12):
        matrix, queries, targets = awkward_case(draw.getrandbits(32), *shape, dtype, kind)
        assert_exact(matrix, queries, targets, metric)
        assert_exact_diameter(matrix[:20], metric)


def any_finite(rng, dtype, shape):
    """Random bits and the type's edges, of either sign, and often the same value again."""
    info, count = np.finfo(dtype), rng.choice([2, 6, 40])
    edges = [0, 0.5, 1, 1 + info.eps, 1 / 3, 1 / info.eps, info.eps, info.max, info.max**0.5]
    edges += [info.tiny, info.tiny**0.5, info.smallest_subnormal, info.tiny * (1 - info.eps)]
    bits = np.frombuffer(rng.bytes(16 * info.bits // 8), dtype)
    values = rng.choice(np.append(np.array(edges, dtype), bits[np.isfinite(bits)]), count)
    return rng.choice(np.append(values, -values), shape)


def test_any_finite_values(metric):
    rng = np.random.default_rng(0)
    for dtype in [np.float32, np.float64] * 25:
        (rows, count), columns = rng.integers(1, 9, 2), rng.integers(1, 6)
        matrix = any_finite(rng, dtype, (rows, columns))
        queries = any_finite(rng, np.float64, (count, columns))
        assert_exact(matrix, queries, np.arange(count) % rows, metric)
        assert_exact_diameter(matrix, metric)


def whole_distances(queries, matrix, metric):
    """In the narrowest whole numbers that hold every distance, which are the quickest."""
    power, columns = 1 if metric == "l1" else 2, matrix.shape[1]
    most = columns * int(abs(queries).max() + abs(matrix).max()) ** power
    dtype = next((kind for kind in (np.int16, np.int32) if most <= np.iinfo(kind).max), np.int64)
    queries, by_column = queries.astype(dtype), np.ascontiguousarray(matrix.T, dtype)
    size = np.abs if metric == "l1" else np.square
    return np.array([size(by_column - query[:, None]).sum(0, dtype) for query in queries])


@pytest.mark.parametrize("columns", [1, 2, 3, 8])
@pytest.mark.parametrize("size", [2**12, 2**22, 2**28])
def test_few_columns_where_the_codes_errors_reach_their_bounds(metric, columns, size):
    rng = np.random.default_rng(columns)
    matrix = rng.integers(-size, size, (3000, columns))
    matrix[1500:] = matrix[:1500] + rng.integers(-2, 3, (1500, columns)) * (size // 2**16 + 1)
    queries = rng.integers(-size * 3 // 2, size * 3 // 2, (140, columns))
    distances = whole_distances(queries, matrix, metric)
    assert_exact(matrix, queries, rng.integers(3000, size=140), metric, distances)


@pytest.mark.parametrize("columns", [31, 768, 9000])
def test_sums_that_differ_only_by_their_rounding(metric, columns):
    """Rows with the same values in another order tie exactly, but not in floating point."""
    rng = np.random.default_rng(columns)
    for bits in (23, 25):
        values = rng.integers(-(2**bits), 2**bits, columns) // 2
        matrix = rng.permuted(np.tile(values, (40, 1)), axis=1)
        matrix[:, 0] += rng.integers(-1, 2, 40)
        matrix = np.vstack([matrix, np.full((2, columns), 2**bits // 2) * [[1], [-1]]])
        queries = np.full((5, columns), 1) * np.arange(-2, 3)[:, None]
        distances = whole_distances(queries, matrix, metric)
        assert_exact(matrix, queries, rng.integers(40, size=5), metric, distances)


@pytest.mark.parametrize("offset", [-63, -31, -1, 1, 31, 63])
def test_queries_whose_rounding_errors_all_point_one_way(metric, offset):
    """The rows lie exactly on the L1 codes, so only the queries' own slack keeps the ties open."""
    rng = np.random.default_rng(0)
    row = np.repeat([0, 127 * 128, -127 * 128], [270, 15, 15])
    matrix = rng.permuted(np.tile(row, (200, 1)), axis=1)
    queries = np.full((3, 300), offset) + np.array([[0], [128], [-256]])
    assert_exact(matrix, queries, np.arange(3), metric, whole_distances(queries, matrix, metric))


def test_a_query_that_float32_cannot_hold(metric):
    matrix = np.array([[2**23 + step] for step in range(-8, 8)], np.float32)
    matrix = np.vstack([matrix, [[-1e12], [1e12]] * 16]).astype(np.float32)
    queries = 2**23 + np.array([[0.5 - 2**-20], [0.5], [0.5 + 2**-20], [1.5 - 2**-20]])
    for target in (8, 9, 10):
        assert_exact(matrix, queries, np.full(4, target), metric)


def test_the_diameter_across_many_chunks(metric):
    rng = np.random.default_rng(0)
    points = rng.standard_normal((1500, 12))
    sphere = np.rint(40 * points / np.linalg.norm(points, 1 + (metric == "l2"), 1)[:, None])
    cube = np.array(list(itertools.product([0, 1], repeat=9)))
    for matrix in (sphere.astype(np.int64), rng.permutation(cube)):
        distances = whole_distances(matrix, matrix, metric)
        pair = divmod(int(distances.argmax()), len(matrix))
        for _ in each_path():
            for threads in (1, 3):
                assert Vocabulary(matrix, metric, threads=threads).diameter_pair() == pair


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("tiny", [np.float32(2**-140), np.float64(2**-1060)])
def test_the_callers_floating_point_mode_changes_nothing(metric, tiny, mode):
    matrix, diameter = np.array([[0], [3], [1]], tiny.dtype) * tiny, 3 * Fraction(float(tiny))
    with float_mode(mode):
        vocabulary = Vocabulary(matrix, metric)
        found = vocabulary.nearest(matrix).tolist(), vocabulary.ranks(matrix, [0] * 3).tolist()
        lengths = [vocabulary.diameter(), vocabulary.largest_norm()]
        (row,) = drank(matrix, scale=1, metric=metric, trials=1).results
        audit = audit_laplace(matrix, scale=diameter, tokens=[0], other_tokens=[1], samples=1)
    assert found == ([0, 1, 2], [0, 2, 1])
    assert all(diameter in length for length in (*lengths, row.epsilon))
    assert 1 in audit.epsilon
