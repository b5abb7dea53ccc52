"""Prepares a matrix for the kernel, and cuts its queries into chunks."""

import math
from collections.abc import Callable, Generator, Sequence

import numpy as np

from verifybound.ranks.arrays import Doubles, Floats, Integers
from verifybound.runtime.compiled import kernel_level
from verifybound.runtime.compiled._ranks import PLANE_LEVELS, Index, Planes
from verifybound.runtime.threads import Result, Task, in_threads

_LARGEST_CODE = 127
_SAMPLED_VALUES = 2**19
_LEAST_SAMPLED_ROWS = 16

# A wider box makes every code coarser, and a narrower one clips more values. The mean error of a
# row and its query is least when about this share of the values is clipped.
_CLIPPED_SHARE = 1 / 400

# For normal values, planes this many mean gaps apart show the most overlap.
_PLANE_STEP = 0.6

_PANEL = 64
_MOST_QUERIES_PER_CHUNK = 512
_MOST_VALUES_PER_CHUNK = 2**20
_LEAST_VALUES_FOR_THREADS = 2**20


def build_index(matrix: Floats, metric: str, threads: int) -> Index:
    """The origin and the scale decide only the speed: any finite choice gives exact results."""
    origin = typical_vector(_directions(_sample(matrix)) if metric == "cosine" else matrix)
    codes_per_unit = 1.0 if metric != "l1" else _LARGEST_CODE / _code_box_reach(matrix, origin)
    least, most = matrix.min(axis=0).astype(np.float64), matrix.max(axis=0).astype(np.float64)
    index = Index(matrix, metric, origin, least, most, codes_per_unit)
    level, step = kernel_level(), max(1, 8 * _MOST_VALUES_PER_CHUNK // matrix.shape[1])
    firsts = range(0, len(matrix), step)
    list(run_tasks(lambda at: index.prepare(at, at + step, level), firsts, matrix.size, threads))
    return index


def build_planes(
    index: Index, matrix: Floats, rows: Integers, radii: Doubles, threads: int
) -> Planes:
    """The step and the order decide only the speed."""
    with np.errstate(all="ignore"):
        gaps = _sample(matrix) - typical_vector(matrix)
        usual = _quantile(np.abs(gaps).mean(axis=1), 0.5)
    step = min(max(_PLANE_STEP * usual, 2.0**-900), 2.0**900)
    reaches = step * np.arange(1, PLANE_LEVELS + 1)
    filled = [(side >= reach).sum(axis=0) for reach in reaches for side in (gaps, -gaps)]
    order = np.argsort(-np.concatenate(filled), kind="stable").astype(np.uint32)
    planes, level = Planes(index, rows, radii, step, order), kernel_level()
    list(in_threads(lambda slab: planes.fill(slab, level), range(planes.slabs), threads))
    return planes


def typical_vector(matrix: Floats) -> Doubles:
    """Each column's median over evenly spaced rows."""
    sample = _sample(matrix)
    middle = len(sample) // 2
    return np.array(np.partition(sample, middle, axis=0)[middle], np.float64)


def query_chunks(count: int, columns: int, threads: int) -> list[slice]:
    """Runs of queries: enough to share among the threads, and each small enough for the cache."""
    most = max(_PANEL, min(_MOST_QUERIES_PER_CHUNK, _MOST_VALUES_PER_CHUNK // columns))
    rounds = max(1, -(-count // (most * threads)))
    size = max(1, -(-count // (rounds * threads * _PANEL))) * _PANEL
    return [slice(first, min(first + size, count)) for first in range(0, count, size)]


def run_tasks(
    work: Callable[[Task], Result],
    tasks: Sequence[Task],
    values: int,
    threads: int,
    stop: Callable[[], None] = lambda: None,
) -> Generator[Result, None, None]:
    """As `in_threads`, unless the work reads so few `values` that a thread would cost more."""
    if values < _LEAST_VALUES_FOR_THREADS:
        return (work(task) for task in tasks)
    return in_threads(work, tasks, threads, stop)


def _directions(rows: Floats) -> Floats:
    with np.errstate(all="ignore"):
        scaled = rows / np.linalg.norm(rows.astype(np.float64), axis=1, keepdims=True)
    return np.asarray(np.clip(np.nan_to_num(scaled), -1, 1))


def _sample(matrix: Floats) -> Floats:
    rows = max(_LEAST_SAMPLED_ROWS, _SAMPLED_VALUES // matrix.shape[1])
    return matrix[:: max(1, len(matrix) // rows)]


def _code_box_reach(matrix: Floats, centre: Doubles) -> float:
    """Half the side of the box that the L1 codes span."""
    with np.errstate(all="ignore"):
        gaps = np.abs(_sample(matrix) - centre)
    # A few rows far from all the others are recomputed anyway: they must not widen the box.
    sizes = gaps.max(axis=1)
    usual = _quantile(sizes, 0.9)
    gaps = gaps[sizes / 4 <= usual] if usual else gaps
    reach = _quantile(gaps, 1 - _CLIPPED_SHARE) or float(gaps.max()) or 1
    return min(max(reach, 2.0**-990), 2.0**990)


def _quantile(values: Floats, share: float) -> float:
    place = math.ceil(share * (values.size - 1))
    return float(np.partition(values, place, axis=None)[place])
