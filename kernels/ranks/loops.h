/* Plain loops that each path compiles under its own TARGET, for the compiler to vectorise. */
#include <math.h>
#include <string.h>

#include "path.h"

enum { DOUBLE_LANES = 16 };

#define L1_TERM(a, b) fabs((a) - (b))
#define L2_TERM(a, b) (((a) - (b)) * ((a) - (b)))

#define DEFINE_DISTANCE(name, type, lanes, TERM)                            \
    TARGET static type name(const type *a, const type *b, size_t columns) { \
        type partial[lanes] = {0}, total = 0;                               \
        size_t i = 0;                                                       \
        for (; i + lanes <= columns; i += lanes)                            \
            for (size_t lane = 0; lane < lanes; lane++)                     \
                partial[lane] += (type)TERM(a[i + lane], b[i + lane]);      \
        for (; i < columns; i++) total += (type)TERM(a[i], b[i]);           \
        for (size_t lane = 0; lane < lanes; lane++) total += partial[lane]; \
        return total;                                                       \
    }

DEFINE_DISTANCE(distance_l1, double, DOUBLE_LANES, L1_TERM)
DEFINE_DISTANCE(distance_l2, double, DOUBLE_LANES, L2_TERM)

TARGET static void load_row(const Matrix *matrix, size_t row, double *restrict values) {
    size_t columns = matrix->columns;
    if (matrix->is_double) {
        memcpy(values, (const double *)matrix->data + row * columns, columns * sizeof *values);
        return;
    }
    const float *stored = (const float *)matrix->data + row * columns;
    for (size_t i = 0; i < columns; i++) values[i] = stored[i];
}

TARGET static inline double clamped(double value, double least, double most) {
    value = value > least ? value : least;
    return value < most ? value : most;
}

TARGET static void clamp(double *restrict values, const double *least, const double *most,
                         size_t columns) {
    for (size_t i = 0; i < columns; i++) values[i] = clamped(values[i], least[i], most[i]);
}

TARGET static void encode_l1(const Index *index, const double *values, double *restrict scaled,
                             double *restrict boxed, double *restrict rounded,
                             uint8_t *restrict codes) {
    size_t columns = index->matrix.columns;
    const double *origin = index->origin;
    double codes_per_unit = index->codes_per_unit;
    for (size_t i = 0; i < columns; i++) {
        scaled[i] = (values[i] - origin[i]) * codes_per_unit;
        boxed[i] = clamped(scaled[i], 0, LARGEST_L1_CODE);
    }
    for (size_t i = 0; i < columns; i++) {
        int32_t code = (int32_t)(boxed[i] + 0.5);
        rounded[i] = code;
        codes[i] = (uint8_t)code;
    }
}

TARGET static void encode_l2(const Index *index, const double *values, double codes_per_unit,
                             int16_t *restrict codes) {
    size_t columns = index->matrix.columns;
    const double *origin = index->origin;
    /* The shift makes every value positive, so that truncation rounds to nearest. */
    for (size_t i = 0; i < columns; i++)
        codes[i] = (int16_t)((int32_t)((values[i] - origin[i]) * codes_per_unit + 32768.5) - 32768);
}

TARGET static void classify_l1(const int32_t *sums, const int32_t *slacks, size_t rows,
                               const L1Panel *panel, Verdicts *restrict verdicts) {
    memset(verdicts, 0, sizeof *verdicts);
    for (size_t r = 0; r < rows; r++, sums += PANEL) {
        uint32_t bit = UINT32_C(1) << r;
        for (size_t q = 0; q < PANEL; q++) {
            int32_t closer = sums[q] + slacks[r] < panel->near[q];
            int32_t farther = sums[q] - slacks[r] > panel->far[q];
            verdicts->closer[q] += closer;
            verdicts->open[q] |= closer | farther ? 0 : bit;
        }
    }
}

TARGET static void classify_l2(const int32_t *sums, const L2Row *bounds, size_t rows,
                               double dot_slack, const L2Panel *panel,
                               Verdicts *restrict verdicts) {
    /* As wide as a double, so that the loop needs no packing. */
    uint64_t closer_rows[PANEL] = {0}, open_rows[PANEL] = {0};
    for (size_t r = 0; r < rows; r++, sums += PANEL) {
        L2Row row = bounds[r];
        uint64_t bit = UINT64_C(1) << r;
        for (size_t q = 0; q < PANEL; q++) {
            double unit = 2 * row.unit * panel->unit[q];
            uint64_t closer = row.high - unit * (sums[q] - dot_slack) < panel->near[q];
            uint64_t farther = row.low - unit * (sums[q] + dot_slack) > panel->far[q];
            closer_rows[q] += closer;
            open_rows[q] |= closer | farther ? 0 : bit;
        }
    }
    for (size_t q = 0; q < PANEL; q++) {
        verdicts->closer[q] = (int32_t)closer_rows[q];
        verdicts->open[q] = (uint32_t)open_rows[q];
    }
}

/* The including file defines tile_l1, tile_l2, single_l1 and single_l2. */
#define PATH_WITH_WIDTHS(l1_width, l2_width)                                         \
    {{{l1_width, 8, tile_l1}, {l2_width, 4, tile_l2}},                               \
     {single_l1, single_l2},                                                         \
     {distance_l1, distance_l2},                                                     \
     load_row, clamp, encode_l1, encode_l2, classify_l1, classify_l2}
