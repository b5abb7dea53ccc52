"""A matrix of token vectors, prepared once for exact searches."""

from collections.abc import Collection
from contextlib import closing
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from verifybound.core.rigor.balls import ball, enclose, precision
from verifybound.core.rigor.enclosure import Enclosure
from verifybound.ranks.arrays import (
    Floats,
    Integers,
    Layer,
    kernel_matrix,
    real_matrix,
    row_numbers,
)
from verifybound.ranks.diameter import FarthestPair, farthest_pair, largest_norm
from verifybound.ranks.index import build_index, query_chunks, run_tasks
from verifybound.runtime.compiled import kernel_level
from verifybound.runtime.compiled._ranks import Index, Stop, default_rounding
from verifybound.runtime.errors import InputError, quoted
from verifybound.runtime.progress import Progress, no_progress
from verifybound.runtime.threads import thread_count

METRICS = ("l1", "l2", "cosine")
_ROOT_BITS = 192


def read_choice(value: object, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value.lower() not in choices:
        raise InputError(f"{name} must be {' or '.join(choices)}, got {quoted(value)}")
    return value.lower()


class Vocabulary:
    """A matrix with one row a token, prepared for exact ranks and nearest neighbours.

    Every answer is that of exact arithmetic on the stored values, under the `metric` "l1", "l2" or
    "cosine". A zero vector is at cosine distance 1 from everything.

    The matrix is copied, so later changes to it change nothing here. `copy=False` saves that
    memory where it can, and the caller then promises never to change the matrix. Any number of
    threads may use one vocabulary at once.

    >>> vocabulary = verifybound.Vocabulary([[1, 0], [5, 5], [0, 2]], "cosine")
    >>> vocabulary.nearest([[1, 1]]).tolist(), vocabulary.ranks([[1, 1]], [0]).tolist()
    ([1], [1])
    """

    @default_rounding()
    def __init__(
        self,
        matrix: ArrayLike | Layer,
        metric: str = "l1",
        *,
        threads: int | None = None,
        copy: bool = True,
    ) -> None:
        self._metric = read_choice(metric, "metric", METRICS)
        self._threads = threads
        count = thread_count(threads)
        checked = real_matrix(matrix, "the vocabulary")
        if len(checked) == 0:
            raise InputError("the vocabulary has no rows")
        self._matrix = kernel_matrix(checked, copy).view()
        self._matrix.flags.writeable = False
        self._index: Index = build_index(self._matrix, self._metric, count)
        self._farthest: FarthestPair | None = None
        self._others: dict[str, Vocabulary] = {}

    def __len__(self) -> int:
        return len(self._matrix)

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,} tokens by {self.dimension:,}, {self._metric}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Vocabulary, threads=self._threads, copy=False), (self._matrix, self._metric)

    @property
    def matrix(self) -> Floats:
        """The stored values, read-only."""
        return self._matrix.view()

    @property
    def metric(self) -> str:
        return self._metric

    @property
    def dimension(self) -> int:
        return int(self._matrix.shape[1])

    def with_metric(self, metric: str) -> "Vocabulary":
        """The same stored values under that metric."""
        metric = read_choice(metric, "metric", METRICS)
        if metric == self._metric:
            return self
        if metric not in self._others:
            other = Vocabulary(self._matrix, metric, threads=self._threads, copy=False)
            self._others[metric] = other
        return self._others[metric]

    def ranks(
        self,
        queries: ArrayLike,
        targets: ArrayLike,
        *,
        threads: int | None = None,
        progress: Progress = no_progress,
    ) -> Integers:
        """For each query, how many rows are strictly closer to it than row `targets[i]`."""
        return self.ranks_and_recovered(queries, targets, threads=threads, progress=progress)[0]

    @default_rounding()
    def ranks_and_recovered(
        self,
        queries: ArrayLike,
        targets: ArrayLike,
        *,
        threads: int | None = None,
        progress: Progress = no_progress,
    ) -> tuple[Integers, NDArray[np.bool_]]:
        """The ranks, and from the same pass whether each target is its query's `nearest`."""
        checked, tokens = self._queries(queries), row_numbers(targets, "targets", len(self))
        if len(tokens) != len(checked):
            raise InputError(f"there are {len(checked)} queries but {len(tokens)} targets")
        closer, tied_before = self._scan(checked, tokens, threads, progress)
        return closer, closer + tied_before == 0

    @default_rounding()
    def nearest(
        self, queries: ArrayLike, *, threads: int | None = None, progress: Progress = no_progress
    ) -> Integers:
        """For each query, the closest row: the lowest index among equals."""
        return self._scan(self._queries(queries), None, threads, progress)[0]

    def diameter(
        self, *, threads: int | None = None, progress: Progress = no_progress
    ) -> Enclosure:
        """The largest distance between two rows. Under L1 both ends are the exact value."""
        return self._length(self._farthest_pair(threads, progress).distance)

    def diameter_pair(
        self, *, threads: int | None = None, progress: Progress = no_progress
    ) -> tuple[int, int]:
        """The two rows that are a diameter apart: the first such pair in order."""
        return self._farthest_pair(threads, progress).pair

    @default_rounding()
    def largest_norm(self) -> Enclosure:
        """The largest norm of a row. Under L1 both ends are the exact value."""
        self._require_norm()
        return self._length(largest_norm(self._index, self._matrix))

    @default_rounding()
    def _farthest_pair(self, threads: int | None, progress: Progress) -> FarthestPair:
        self._require_norm()
        count = self._thread_count(threads)
        if self._farthest is None:
            is_l2 = self._metric == "l2"
            self._farthest = farthest_pair(self._index, self._matrix, is_l2, count, progress)
        return self._farthest

    def _require_norm(self) -> None:
        if self._metric == "cosine":
            raise InputError('diameters and norms are for l1 or l2: use with_metric("l2")')

    def _length(self, distance: Fraction) -> Enclosure:
        if self._metric == "l1":
            return Enclosure(distance, distance)
        with precision(_ROOT_BITS):
            return enclose(ball(distance).sqrt())

    def _queries(self, queries: ArrayLike) -> NDArray[Any]:
        checked = real_matrix(queries, "the queries")
        if checked.shape[1] != self.dimension:
            raise InputError(
                f"the queries have {checked.shape[1]} columns, "
                f"but the vocabulary has {self.dimension}"
            )
        return checked

    def _thread_count(self, threads: int | None) -> int:
        return thread_count(self._threads if threads is None else threads)

    def _scan(
        self, queries: Floats, targets: Integers | None, threads: int | None, progress: Progress
    ) -> tuple[Integers, Integers]:
        """The two counts of `Index.ranks`, or with no targets the nearest rows in place of each."""
        count, threads, level = len(queries), self._thread_count(threads), kernel_level()
        rows, stop = np.arange(len(self), dtype=np.int64), Stop()

        def scan(chunk: slice) -> Integers:
            part = np.require(queries[chunk], np.float64, ["C", "A", "E"])
            if targets is None:
                return self._index.nearest(part, rows, stop, level)
            return self._index.ranks(part, rows, targets[chunk], stop, level)

        found, chunks = np.zeros((2, count), np.int64), query_chunks(count, self.dimension, threads)
        with closing(run_tasks(scan, chunks, count * self._matrix.size, threads, stop.set)) as done:
            for chunk, counts in zip(chunks, done, strict=True):
                found[:, chunk] = counts
                progress(chunk.stop, count)
        return found[0], found[1]
