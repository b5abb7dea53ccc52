/* Exact ranks, nearest rows and farthest rows. The argument is in proofs/rank-filter/. */
#ifndef RANKS_H
#define RANKS_H

#include <stddef.h>
#include <stdint.h>

/* Every error bound and every integer range here assumes at most this many columns. */
#define MOST_COLUMNS (1 << 20)

/* Under METRIC_L2, "distance" always means the squared distance. */
typedef enum { METRIC_L1, METRIC_L2 } Metric;
typedef enum { FIND_RANK, FIND_NEAREST, FIND_FARTHEST } Goal;

/* Finite values, row after row. */
typedef struct {
    const void *data;
    int is_double;
    size_t rows, columns;
} Matrix;

typedef struct {
    Matrix matrix;
    Metric metric;
    const double *origin; /* the point whose code is zero */
    /* L1 only. */
    const double *least, *most; /* each column's extremes */
    double codes_per_unit;
    const float *single_origin;
    uint8_t *codes; /* code_stride() bytes a row, zero past the last column */
    int32_t *slacks, *fine_slacks;
    /* L2 only: each row's computed squared distance from the origin. */
    double *squares;
} Index;

typedef struct {
    Goal goal;
    Matrix queries;
    const int64_t *rows; /* the rows to look at */
    size_t row_count;
    /* FIND_RANK reads each query's target here. The other goals write the row found. */
    int64_t *references;
    /* FIND_RANK: how many rows are closer, and how many are as close with a lower index. */
    int64_t *closer, *tied_before;
    /* For a query whose rows are all closer than this, FIND_FARTHEST gives -1 or any row. */
    double floor;
    /* Another thread sets this to abandon the scan. */
    const volatile uint8_t *stop;
} Scan;

static inline size_t code_stride(Metric metric, size_t columns) {
    return ((metric == METRIC_L1 ? columns : 2 * columns) + 7) / 8 * 8;
}

/* Each returns 0, or -1 if memory ran out. `level` is one of dispatch.h's. */
int prepare_rows(const Index *index, size_t first, size_t last, int level);
int scan_rows(const Index *index, const Scan *scan, int level);
/* Upper bounds on the distances of all rows from `point`. */
int bound_distances(const Index *index, const double *point, double *bounds, int level);

#endif
