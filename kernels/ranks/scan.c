/* Compares each row with each query's reference row: by integer codes, then, while the pair
 * stays open, in float32, in float64 and exactly. */
#include <stdlib.h>
#include <string.h>

#include "bounds.h"
#include "exact.h"

enum { CACHE_LINE = 64, BUFFERS = 4 };

typedef struct {
    double *values;
    float *singles;
    double moved;             /* at least the distance from `values` to `singles` */
    double outside, residual; /* L1 */
    L2Row bounds;             /* L2 */
    Range reference, single;  /* the reference's distance, and the float32 thresholds */
} Query;

typedef struct {
    const Index *index;
    const Scan *scan;
    const Path *path;
    size_t columns, stride;
    Query *queries;
    uint8_t *packed; /* the queries' codes, in the order that the tile reads them */
    L1Panel *l1_panels;
    L2Panel *l2_panels;
    double *buffers[BUFFERS];
    /* The block of rows in hand. */
    const int64_t *rows;
    size_t row_count;
    const uint8_t *row_codes[BLOCK];
    uint8_t *block_codes;
    int32_t slacks[BLOCK], *sums;
    L2Row bounds[BLOCK];
} Work;

static inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static inline size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

static inline int lowest_bit(uint32_t mask) {
#ifdef __GNUC__
    return __builtin_ctz(mask);
#else
    int bit = 0;
    while (!(mask >> bit & 1)) bit++;
    return bit;
#endif
}

static void *take(char *memory, size_t *used, size_t size) {
    void *part = memory ? memory + *used : NULL;
    *used += round_up(size, CACHE_LINE);
    return part;
}

/* Shares `memory` among the work's arrays, and returns how much they need. */
static size_t lay_out(Work *work, char *memory) {
    size_t used = 0, count = work->scan->queries.rows, panels = round_up(count, PANEL) / PANEL;
    size_t padded = round_up(work->columns, CACHE_LINE / sizeof(float));
    work->queries = take(memory, &used, count * sizeof(Query));
    work->packed = take(memory, &used, panels * PANEL * work->stride);
    work->l1_panels = take(memory, &used, panels * sizeof(L1Panel));
    work->l2_panels = take(memory, &used, panels * sizeof(L2Panel));
    work->block_codes = take(memory, &used, BLOCK * work->stride);
    work->sums = take(memory, &used, BLOCK * PANEL * sizeof(int32_t));
    for (size_t i = 0; i < BUFFERS; i++)
        work->buffers[i] = take(memory, &used, padded * sizeof(double));
    for (size_t q = 0; q < count; q++) {
        float *singles = take(memory, &used, padded * sizeof(float));
        if (memory) work->queries[q].singles = singles;
    }
    for (size_t q = 0; q < count; q++) {
        double *values = take(memory, &used, padded * sizeof(double));
        if (memory) work->queries[q].values = values;
    }
    return used;
}

/* Leaves the row's values in buffers[0]. */
static Range distance_range(Work *work, const Query *query, int64_t row) {
    work->path->load_row(&work->index->matrix, (size_t)row, work->buffers[0]);
    double distance =
        work->path->distance[work->index->metric](query->values, work->buffers[0], work->columns);
    return double_range(distance, work->columns);
}

static void set_reference(Work *work, size_t q, Range reference) {
    const Index *index = work->index;
    Query *query = &work->queries[q];
    query->reference = reference;
    query->single = single_thresholds(index->metric, reference, query->moved, work->columns);
    Range thresholds = index->metric == METRIC_L1
                           ? l1_thresholds(reference, index->codes_per_unit, query->outside,
                                           query->residual)
                           : l2_thresholds(reference, query->bounds);
    /* A row that would replace the reference has to stay open. */
    if (work->scan->goal == FIND_NEAREST) thresholds.low = NAN;
    if (work->scan->goal == FIND_FARTHEST) thresholds.high = NAN;
    if (index->metric == METRIC_L1) {
        work->l1_panels[q / PANEL].near[q % PANEL] = l1_near(thresholds.low);
        work->l1_panels[q / PANEL].far[q % PANEL] = l1_far(thresholds.high);
    } else {
        work->l2_panels[q / PANEL].near[q % PANEL] = thresholds.low;
        work->l2_panels[q / PANEL].far[q % PANEL] = thresholds.high;
    }
}

static void encode_l2(Work *work, const double *values, L2Row bounds, uint8_t *codes) {
    if (isnan(bounds.unit))
        memset(codes, 0, work->stride);
    else
        work->path->encode_l2(work->index, values, 1 / bounds.unit, (int16_t *)codes);
}

static void encode_query(Work *work, size_t q, uint8_t *codes) {
    const Path *path = work->path;
    Query *query = &work->queries[q];
    if (work->index->metric == METRIC_L1) {
        double *scaled = work->buffers[1], *boxed = work->buffers[2], *rounded = work->buffers[3];
        path->encode_l1(work->index, query->values, scaled, boxed, rounded, codes);
        query->outside = path->distance[METRIC_L1](scaled, boxed, work->columns);
        query->residual = path->distance[METRIC_L1](boxed, rounded, work->columns);
    } else {
        query->bounds =
            l2_bounds(path->distance[METRIC_L2](query->values, work->index->origin, work->columns));
        work->l2_panels[q / PANEL].unit[q % PANEL] = query->bounds.unit;
        encode_l2(work, query->values, query->bounds, codes);
    }
}

static void pack_query(Work *work, size_t q, const uint8_t *codes) {
    const Tile *tile = &work->path->tile[work->index->metric];
    size_t lane = q % tile->width;
    uint8_t *packed = work->packed + (q - lane) * work->stride + lane * tile->group;
    for (size_t offset = 0; offset < work->stride; offset += tile->group)
        memcpy(packed + offset * tile->width, codes + offset, tile->group);
}

static void start_query(Work *work, size_t q) {
    const Index *index = work->index;
    const Scan *scan = work->scan;
    Query *query = &work->queries[q];
    work->path->load_row(&scan->queries, q, query->values);
    /* This lowers all of a query's L1 distances by the same amount. A floor would not follow. */
    if (index->metric == METRIC_L1 && scan->goal != FIND_FARTHEST)
        work->path->clamp(query->values, index->least, index->most, work->columns);
    double *rounded = work->buffers[0];
    for (size_t i = 0; i < work->columns; i++)
        rounded[i] = query->singles[i] = (float)query->values[i];
    double moved = work->path->distance[index->metric](query->values, rounded, work->columns);
    query->moved = double_range(moved, work->columns).high;
    encode_query(work, q, work->block_codes);
    pack_query(work, q, work->block_codes);

    if (scan->goal == FIND_RANK) {
        scan->closer[q] = scan->tied_before[q] = 0;
        set_reference(work, q, distance_range(work, query, scan->references[q]));
    } else {
        Range unknown = {0, INFINITY}, at_floor = {scan->floor, INFINITY};
        scan->references[q] = -1;
        set_reference(work, q, scan->goal == FIND_NEAREST ? unknown : at_floor);
    }
}

/* The sign of the row's distance minus the reference's. With no reference yet, 0 is "unknown". */
static int compare(Work *work, size_t q, int64_t row) {
    const Index *index = work->index;
    const Query *query = &work->queries[q];
    if (!index->matrix.is_double) {
        const float *stored = (const float *)index->matrix.data + (size_t)row * work->columns;
        double single =
            work->path->single_distance[index->metric](query->singles, stored, work->columns);
        int order = ((single > query->single.high) & (single <= FLT_MAX)) -
                    (single < query->single.low);
        if (order) return order;
    }
    Range range = distance_range(work, query, row);
    if (range.high < query->reference.low) return -1;
    if (range.low > query->reference.high) return 1;
    int64_t reference = work->scan->references[q];
    if (reference < 0) return 0;
    work->path->load_row(&index->matrix, (size_t)reference, work->buffers[1]);
    return exact_order(index->metric, query->values, work->buffers[0], work->buffers[1],
                       work->columns);
}

static void settle(Work *work, size_t q, int64_t row) {
    const Scan *scan = work->scan;
    int order = compare(work, q, row);
    int64_t reference = scan->references[q];
    int wins_tie = order == 0 && (reference < 0 || row < reference);
    if (scan->goal == FIND_RANK) {
        scan->closer[q] += order < 0;
        scan->tied_before[q] += wins_tie;
    } else if (wins_tie || order == (scan->goal == FIND_NEAREST ? -1 : 1)) {
        scan->references[q] = row;
        set_reference(work, q, distance_range(work, &work->queries[q], row));
    }
}

static void load_block(Work *work, size_t first) {
    const Index *index = work->index;
    work->rows = work->scan->rows + first;
    work->row_count = smaller(BLOCK, work->scan->row_count - first);
    for (size_t r = 0; r < work->row_count; r++) {
        size_t row = (size_t)work->rows[r];
        if (index->metric == METRIC_L1) {
            work->row_codes[r] = index->codes + row * work->stride;
            work->slacks[r] = index->slacks[row];
        } else {
            /* Stored, these codes would take half the matrix's size again. */
            uint8_t *codes = work->block_codes + r * work->stride;
            work->bounds[r] = l2_bounds(index->squares[row]);
            work->path->load_row(&index->matrix, row, work->buffers[0]);
            encode_l2(work, work->buffers[0], work->bounds[r], codes);
            work->row_codes[r] = codes;
        }
    }
    /* A last, short tile repeats a row, whose sums are never read. */
    for (size_t r = work->row_count; r < BLOCK; r++) work->row_codes[r] = work->row_codes[0];
}

/* Filters the block against the `count` queries from `first`. Returns the number of masks. */
static size_t filter_panel(Work *work, size_t first, size_t count, Verdicts verdicts[MASKS]) {
    const Path *path = work->path;
    const Tile *tile = &path->tile[work->index->metric];
    for (size_t q = 0; q < count; q += tile->width)
        for (size_t r = 0; r < work->row_count; r += TILE_ROWS)
            tile->sum(work->row_codes + r, work->packed + (first + q) * work->stride, work->stride,
                      work->sums + r * PANEL + q);
    size_t masks = 0;
    for (size_t r = 0; r < work->row_count; r += MASK_ROWS, masks++) {
        size_t rows = smaller(MASK_ROWS, work->row_count - r);
        if (work->index->metric == METRIC_L1)
            path->classify_l1(work->sums + r * PANEL, work->slacks + r, rows,
                              &work->l1_panels[first / PANEL], &verdicts[masks]);
        else
            path->classify_l2(work->sums + r * PANEL, work->bounds + r, rows,
                              l2_dot_slack(work->columns), &work->l2_panels[first / PANEL],
                              &verdicts[masks]);
    }
    return masks;
}

static void scan_panel(Work *work, size_t first) {
    const Scan *scan = work->scan;
    size_t count = smaller(PANEL, scan->queries.rows - first);
    Verdicts verdicts[MASKS];
    size_t masks = filter_panel(work, first, count, verdicts);
    for (size_t q = 0; q < count && !*scan->stop; q++)
        for (size_t m = 0; m < masks; m++) {
            if (scan->goal == FIND_RANK) scan->closer[first + q] += verdicts[m].closer[q];
            for (uint32_t open = verdicts[m].open[q]; open; open &= open - 1)
                settle(work, first + q, work->rows[m * MASK_ROWS + lowest_bit(open)]);
        }
}

int scan_rows(const Index *index, const Scan *scan, int level) {
    Work work = {.index = index, .scan = scan, .path = path_for(level)};
    work.columns = index->matrix.columns;
    work.stride = code_stride(index->metric, work.columns);
    /* Zeroed, because the codes past the last column take part in every sum. */
    char *memory = calloc(lay_out(&work, NULL) + CACHE_LINE, 1);
    if (!memory) return -1;
    lay_out(&work, memory + (CACHE_LINE - (uintptr_t)memory % CACHE_LINE));

    fenv_t callers = use_default_rounding();
    for (size_t q = 0; q < scan->queries.rows; q++) start_query(&work, q);
    for (size_t row = 0; row < scan->row_count && !*scan->stop; row += BLOCK) {
        load_block(&work, row);
        for (size_t q = 0; q < scan->queries.rows; q += PANEL) scan_panel(&work, q);
    }
    fesetenv(&callers);
    free(memory);
    return 0;
}
