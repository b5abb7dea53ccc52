/* What is computed once for each row of a vocabulary. */
#include <fenv.h>
#include <stdlib.h>

#include "bounds.h"

int prepare_rows(const Index *index, size_t first, size_t last, int level) {
    const Path *path = path_for(level);
    size_t columns = index->matrix.columns, stride = code_stride(METRIC_L1, columns);
    double *values = malloc(4 * columns * sizeof *values);
    if (!values) return -1;
    double *scaled = values + columns, *boxed = scaled + columns, *rounded = boxed + columns;
    fenv_t callers = use_default_rounding();
    for (size_t row = first; row < last; row++) {
        path->load_row(&index->matrix, row, values);
        if (index->metric == METRIC_L1) {
            path->encode_l1(index, values, scaled, boxed, rounded, index->codes + row * stride);
            index->slacks[row] = l1_row_slack(path->distance[METRIC_L1](scaled, rounded, columns));
        } else {
            index->squares[row] = path->distance[METRIC_L2](values, index->origin, columns);
        }
    }
    fesetenv(&callers);
    free(values);
    return 0;
}

int bound_distances(const Index *index, const double *point, double *bounds, int level) {
    const Path *path = path_for(level);
    size_t columns = index->matrix.columns;
    double *values = malloc(columns * sizeof *values);
    if (!values) return -1;
    fenv_t callers = use_default_rounding();
    for (size_t row = 0; row < index->matrix.rows; row++) {
        path->load_row(&index->matrix, row, values);
        double distance = path->distance[index->metric](values, point, columns);
        bounds[row] = double_range(distance, columns).high;
    }
    fesetenv(&callers);
    free(values);
    return 0;
}
