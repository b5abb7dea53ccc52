# cython: boundscheck=False, wraparound=False
"""Exact ranks, nearest rows and farthest rows. Values must be finite; shapes are checked here."""

from contextlib import contextmanager
from fractions import Fraction

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t


cdef extern from "ranks.h" nogil:
    enum: C_MOST_COLUMNS "MOST_COLUMNS"
    ctypedef enum Metric: METRIC_L1, METRIC_L2
    ctypedef enum Goal: FIND_RANK, FIND_NEAREST, FIND_FARTHEST
    ctypedef struct Matrix:
        const void *data
        int is_double
        size_t rows, columns
    ctypedef struct CIndex "Index":
        Matrix matrix
        Metric metric
        const double *origin
        const double *least
        const double *most
        double codes_per_unit
        const float *single_origin
        uint8_t *codes
        int32_t *slacks
        int32_t *fine_slacks
        double *squares
        int is_cosine
    ctypedef struct Scan:
        Goal goal
        Matrix queries
        const int64_t *rows
        size_t row_count
        int64_t *references
        int64_t *closer
        int64_t *tied_before
        double floor
        int first_pass_only
        const uint8_t *stop
    enum: SLAB_ROWS, C_PLANE_LEVELS "PLANE_LEVELS"
    ctypedef struct CPlanes "Planes":
        const int64_t *rows
        const double *radii
        size_t count
        double step
        const uint32_t *order
        uint8_t *bits
    size_t plane_count(size_t columns)
    size_t slab_bytes(size_t columns)
    int fill_slab(const CIndex *index, const CPlanes *planes, size_t slab, int level)
    int find_suspects(const CIndex *index, const CPlanes *planes, size_t first, size_t last,
                      double floor, const uint8_t *stop, uint8_t *suspects, int level)
    size_t code_stride(Metric metric, size_t columns)
    int prepare_rows(const CIndex *index, size_t first, size_t last, int level)
    int scan_rows(const CIndex *index, const Scan *scan, int level)
    int bound_distances(const CIndex *index, double *bounds, int level)

cdef extern from "exact.h" nogil:
    enum: LIMB_BITS, LIMBS, LOWEST_EXPONENT
    void exact_distance(Metric metric, const double *a, const double *b, size_t columns,
                        int64_t *limbs)

cdef extern from "<fenv.h>" nogil:
    ctypedef struct fenv_t:
        pass
    const fenv_t *FE_DFL_ENV
    int fegetenv(fenv_t *environment)
    int fesetenv(const fenv_t *environment)

MOST_COLUMNS = C_MOST_COLUMNS
PLANE_LEVELS = C_PLANE_LEVELS


@contextmanager
def default_rounding():
    """The kernel's floating-point mode, for the NumPy code around it and the threads that it starts.

    Other libraries can leave a thread reading tiny numbers as zero, in every copy and comparison.
    """
    cdef fenv_t callers
    fegetenv(&callers)
    fesetenv(FE_DFL_ENV)
    try:
        yield
    finally:
        fesetenv(&callers)


cdef Matrix matrix_of(array) except *:
    """A view of a C-ordered array, which the caller keeps alive."""
    cdef const float[:, ::1] singles
    cdef const double[:, ::1] doubles
    cdef Matrix matrix
    matrix.rows, matrix.columns = array.shape
    if matrix.rows == 0 or not 0 < matrix.columns <= C_MOST_COLUMNS:
        raise ValueError("the matrix is empty or too wide")
    matrix.is_double = array.dtype == np.float64
    if matrix.is_double:
        doubles = array
        matrix.data = &doubles[0, 0]
    else:
        singles = array
        matrix.data = &singles[0, 0]
    return matrix


cdef class Stop:
    """Lets one thread abandon the scans of others, whose results are then meaningless."""

    cdef uint8_t flag

    def set(self):
        self.flag = 1


cdef class Index:
    """A matrix and its codes. Call `prepare` on every row before anything else."""

    cdef CIndex index
    cdef object matrix
    cdef const double[::1] origin, least, most
    cdef uint8_t[:, ::1] codes
    cdef const float[::1] single_origin
    cdef int32_t[:, ::1] slacks
    cdef double[::1] squares

    def __cinit__(self, matrix, str metric, origin, least, most, double codes_per_unit):
        cdef bint is_l2 = metric != "l1"
        self.index.is_cosine = metric == "cosine"
        self.matrix = matrix
        self.index.matrix = matrix_of(matrix)
        self.index.metric = METRIC_L2 if is_l2 else METRIC_L1
        self.origin, self.least, self.most = origin, least, most
        self.index.origin = self.vector(self.origin)
        self.index.least = self.vector(self.least)
        self.index.most = self.vector(self.most)
        if not (np.isfinite(origin).all() and 2.0**-1000 <= codes_per_unit <= 2.0**1000):
            raise ValueError("the code box is out of range")
        self.index.codes_per_unit = codes_per_unit
        rows, columns = matrix.shape
        if is_l2:
            self.squares = np.zeros(rows)
            self.index.squares = &self.squares[0]
        else:
            self.codes = np.zeros((rows, code_stride(METRIC_L1, columns)), np.uint8)
            self.slacks = np.zeros((2, rows), np.int32)
            self.index.codes = &self.codes[0, 0]
            self.index.slacks = &self.slacks[0, 0]
            self.index.fine_slacks = &self.slacks[1, 0]
            with np.errstate(over="ignore", under="ignore"):
                self.single_origin = origin.astype(np.float32)
            self.index.single_origin = &self.single_origin[0]

    cdef const double *vector(self, const double[::1] values) except NULL:
        if <size_t>values.shape[0] != self.index.matrix.columns:
            raise ValueError("a vector needs one value a column")
        return &values[0]

    cdef const int64_t *row_numbers(self, const int64_t[::1] rows) except NULL:
        cdef Py_ssize_t i
        if rows.shape[0] == 0:
            raise ValueError("no rows")
        for i in range(rows.shape[0]):
            if <size_t>rows[i] >= self.index.matrix.rows:
                raise IndexError("no such row")
        return &rows[0]

    def prepare(self, size_t first, size_t last, int level):
        cdef int failed
        with nogil:
            failed = prepare_rows(&self.index, first, min(last, self.index.matrix.rows), level)
        if failed:
            raise MemoryError

    cdef scan(self, Goal goal, queries, rows, targets, double floor, Stop stop, int level,
              bint first_pass_only=False):
        cdef Scan scan
        cdef int failed
        scan.goal, scan.floor, scan.stop = goal, floor, &stop.flag
        scan.first_pass_only = first_pass_only
        scan.queries = matrix_of(queries)
        if scan.queries.columns != self.index.matrix.columns:
            raise ValueError("a query needs one value a column")
        scan.rows, scan.row_count = self.row_numbers(rows), len(rows)
        found = np.zeros((3, scan.queries.rows), np.int64)
        found[0] = targets
        scan.references = <int64_t *>self.row_numbers(found[0])
        scan.closer = scan.references + scan.queries.rows
        scan.tied_before = scan.closer + scan.queries.rows
        with nogil:
            failed = scan_rows(&self.index, &scan, level)
        if failed:
            raise MemoryError
        return found

    def ranks(self, queries, rows, targets, Stop stop not None, int level):
        """Two rows of counts: the rows closer than each target, and the ties before it."""
        return self.scan(FIND_RANK, queries, rows, targets, 0, stop, level)[1:]

    def first_pass(self, queries, rows, targets, Stop stop not None, int level):
        """The rows that the first pass shows to be closer, and those that it leaves open."""
        return self.scan(FIND_RANK, queries, rows, targets, 0, stop, level, True)[1:]

    def nearest(self, queries, rows, Stop stop not None, int level):
        return self.scan(FIND_NEAREST, queries, rows, 0, 0, stop, level)[0]

    def farthest(self, queries, rows, double floor, Stop stop not None, int level):
        """Each query's farthest row. If all are closer than `floor`: -1 or any row."""
        return self.scan(FIND_FARTHEST, queries, rows, 0, floor, stop, level)[0]

    def distance_bounds(self, int level):
        """An upper bound on each row's distance from the origin; squared for L2."""
        bounds = np.empty(self.index.matrix.rows)
        cdef double[::1] view = bounds
        cdef int failed
        with nogil:
            failed = bound_distances(&self.index, &view[0], level)
        if failed:
            raise MemoryError
        return bounds

    def exact_distance(self, a, b):
        """The distance between two float64 vectors; squared for L2."""
        cdef int64_t limbs[LIMBS]
        cdef int i
        exact_distance(
            self.index.metric, self.vector(a), self.vector(b), self.index.matrix.columns, limbs
        )
        total = 0
        for i in range(LIMBS):
            if limbs[i]:
                total += <object>limbs[i] << <object>(LIMB_BITS * i)
        return Fraction(total, <object>1 << <object>(-<int>LOWEST_EXPONENT))


cdef class Planes:
    """Bit planes of some rows of an L1 index. Call `fill` on each of the `slabs` first.

    `radii` must bound the rows' distances from the index's origin.
    """

    cdef CPlanes planes
    cdef Index index
    cdef const int64_t[::1] rows
    cdef const double[::1] radii
    cdef const uint32_t[::1] order
    cdef uint8_t[::1] bits
    cdef readonly size_t slabs

    def __cinit__(self, Index index not None, rows, radii, double step, order):
        cdef size_t columns = index.index.matrix.columns
        self.index, self.rows, self.radii, self.order = index, rows, radii, order
        if index.index.metric != METRIC_L1 or not 2.0**-900 <= step <= 2.0**900:
            raise ValueError("planes need L1, and a step in range")
        if len(radii) != len(rows) or not (radii[1:] <= radii[:len(radii) - 1]).all():
            raise ValueError("each row needs a radius, and they must not rise")
        if not np.array_equal(np.sort(order), np.arange(plane_count(columns))):
            raise ValueError("the order must have each plane once")
        self.slabs = (len(rows) + SLAB_ROWS - 1) // SLAB_ROWS
        self.bits = np.zeros(self.slabs * slab_bytes(columns) + 64, np.uint8)
        self.planes.rows, self.planes.count = index.row_numbers(rows), len(rows)
        self.planes.radii, self.planes.order = &self.radii[0], &self.order[0]
        # No load then straddles two cache lines.
        self.planes.step, self.planes.bits = step, &self.bits[64 - <size_t>&self.bits[0] % 64]

    def fill(self, size_t slab, int level):
        cdef int failed
        if slab >= self.slabs:
            raise IndexError("no such slab")
        with nogil:
            failed = fill_slab(&self.index.index, &self.planes, slab, level)
        if failed:
            raise MemoryError

    def suspects(self, size_t first, size_t last, double floor, Stop stop not None, int level):
        """Which of these rows may be `floor` or more from a later one."""
        if not first < last <= self.planes.count:
            raise IndexError("no such rows")
        found = np.zeros(last - first, np.uint8)
        cdef uint8_t[::1] marks = found
        cdef int failed
        with nogil:
            failed = find_suspects(
                &self.index.index, &self.planes, first, last, floor, &stop.flag, &marks[0], level
            )
        if failed:
            raise MemoryError
        return found.view(bool)
