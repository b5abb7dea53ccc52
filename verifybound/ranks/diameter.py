"""The exact largest distance between two rows. Section 6 of proofs/rank-filter/README.md."""

import math
import sys
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verifybound.ranks.arrays import Floats, Integers
from verifybound.ranks.index import build_planes, query_chunks, run_tasks
from verifybound.runtime.compiled import kernel_level
from verifybound.runtime.compiled._ranks import Index, Planes, Stop
from verifybound.runtime.progress import Progress

# Covers the few roundings of the pruning test many times over.
_ROUNDING_MARGIN = 2.0**-40
# Rows far from the centre that start the search: the better the first pair, the more is skipped.
_FIRST_ROWS = 64
# Outside these widths, bit planes are slower than the codes' distances.
_PLANE_COLUMNS = range(128, 2**13 + 1)


@dataclass(frozen=True)
class FarthestPair:
    """The distance is squared under L2. Among equals, the pair is the first in order."""

    distance: Fraction
    pair: tuple[int, int]

    def order(self) -> tuple[Fraction, tuple[int, int]]:
        return -self.distance, self.pair


def farthest_pair(
    index: Index, matrix: Floats, is_l2: bool, threads: int, progress: Progress
) -> FarthestPair:
    if all((matrix[first] == matrix[0]).all() for first in range(len(matrix))):
        return FarthestPair(Fraction(0), (0, 0))
    search = _Search(index, matrix, is_l2)
    search.best = search.improve(search.rows[:1], search.rows)
    search.best = search.improve(search.rows[:_FIRST_ROWS], search.rows)
    # Row i, in order of falling radius, meets the later rows that are far enough out.
    partners = np.maximum(search.partner_count(search.radii) - np.arange(len(matrix)), 0)
    chunks = query_chunks(int(np.count_nonzero(partners)), matrix.shape[1], threads)
    done, total = 0.0, float(partners.sum())
    if not is_l2 and matrix.shape[1] in _PLANE_COLUMNS and len(chunks) > 1:
        kept = slice(search.partner_count(search.radii[:1])[0])
        search.planes = build_planes(index, matrix, search.rows[kept], search.radii[kept], threads)
    values = len(matrix) * matrix.size
    with closing(run_tasks(search.scan, chunks, values, threads, search.stop.set)) as scanned:
        for chunk, found in zip(chunks, scanned, strict=True):
            search.best = min(search.best, found, key=FarthestPair.order)
            done += float(partners[chunk].sum())
            progress(done, total)
    return search.best


def largest_norm(index: Index, matrix: Floats) -> Fraction:
    """The largest distance of a row from zero; squared under L2."""
    zero, rows = np.zeros((1, matrix.shape[1])), np.arange(len(matrix), dtype=np.int64)
    found = index.farthest(zero, rows, 0, Stop(), kernel_level())
    return index.exact_distance(zero[0], matrix[found[0]].astype(np.float64))


class _Search:
    """`best` is always a true pair, so threads that read an older one only do more work."""

    def __init__(self, index: Index, matrix: Floats, is_l2: bool) -> None:
        self._index, self._matrix, self._is_l2 = index, matrix, is_l2
        self._level, self.stop = kernel_level(), Stop()
        bounds = index.distance_bounds(self._level)
        self.rows = np.argsort(-bounds, kind="stable").astype(np.int64)
        self.radii = (np.sqrt(bounds) if is_l2 else bounds)[self.rows]
        self.best = FarthestPair(Fraction(0), (0, 0))
        self.planes: Planes | None = None

    def partner_count(self, radii: Floats) -> Integers:
        """How many rows the triangle inequality lets be as far as `best` from such a radius."""
        floor = _float_below(self.best.distance)
        reach = (math.sqrt(floor) if self._is_l2 else floor) * (1 - _ROUNDING_MARGIN)
        return np.searchsorted(-self.radii, radii - reach, side="right").astype(np.int64)

    def scan(self, chunk: slice) -> FarthestPair:
        last = self.partner_count(self.radii[chunk])[0]
        if last <= chunk.start:
            return self.best
        queries = self.rows[chunk]
        if self.planes is not None:
            floor = _float_below(self.best.distance)
            queries = queries[
                self.planes.suspects(chunk.start, chunk.stop, floor, self.stop, self._level)
            ]
        return self.improve(queries, self.rows[chunk.start : last]) if len(queries) else self.best

    def improve(self, queries: Integers, rows: Integers) -> FarthestPair:
        best = self.best
        floor = _float_below(best.distance)
        found = self._index.farthest(self._matrix[queries], rows, floor, self.stop, self._level)
        pairs = zip(queries.tolist(), found.tolist(), strict=True)
        measured = [self._measure(query, row) for query, row in pairs if row >= 0]
        return min([best, *measured], key=FarthestPair.order)

    def _measure(self, first: int, second: int) -> FarthestPair:
        a, b = self._matrix[[first, second]].astype(np.float64)
        pair = (min(first, second), max(first, second))
        return FarthestPair(self._index.exact_distance(a, b), pair)


def _float_below(value: Fraction) -> float:
    """A float from 0 to `value`."""
    if value < 2.0**-900:
        return 0.0
    return math.nextafter(float(min(value, Fraction(sys.float_info.max))), 0)
