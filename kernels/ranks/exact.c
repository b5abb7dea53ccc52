/* Section 5 of proofs/rank-filter/README.md. */
#include "exact.h"

#include <string.h>

#define LIMB_MASK UINT64_C(0xffffffff)
enum { HALF_BITS = 27 };

/* A finite double is sign * mantissa * 2^exponent, with mantissa < 2^53. */
typedef struct {
    int64_t sign;
    uint64_t mantissa;
    int exponent;
} Parts;

static inline Parts parts_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int biased = (int)(bits >> 52 & 0x7ff);
    uint64_t hidden = UINT64_C(1) << 52, fraction = bits & (hidden - 1);
    Parts parts = {bits >> 63 ? -1 : 1, biased ? fraction | hidden : fraction,
                   (biased ? biased : 1) - 1075};
    return parts;
}

/* Changes each limb by less than 2^32, so carries can wait until the end. */
static inline void add_scaled(int64_t *limbs, int64_t sign, uint64_t amount, int exponent) {
    if (!amount) return;
    int position = exponent - LOWEST_EXPONENT, shift = position % LIMB_BITS;
    int64_t *limb = limbs + position / LIMB_BITS;
    uint64_t upper = amount >> (LIMB_BITS - shift);
    limb[0] += sign * (int64_t)(amount << shift & LIMB_MASK);
    limb[1] += sign * (int64_t)(upper & LIMB_MASK);
    limb[2] += sign * (int64_t)(upper >> LIMB_BITS);
}

/* Adds sign * a * b * 2^doublings, by halves whose products fit in 64 bits. */
static inline void add_product(int64_t *limbs, int64_t sign, Parts a, Parts b, int doublings) {
    uint64_t half = (UINT64_C(1) << HALF_BITS) - 1;
    uint64_t a_low = a.mantissa & half, a_high = a.mantissa >> HALF_BITS;
    uint64_t b_low = b.mantissa & half, b_high = b.mantissa >> HALF_BITS;
    int exponent = a.exponent + b.exponent + doublings;
    sign *= a.sign * b.sign;
    add_scaled(limbs, sign, a_low * b_low, exponent);
    add_scaled(limbs, sign, a_low * b_high + a_high * b_low, exponent + HALF_BITS);
    add_scaled(limbs, sign, a_high * b_high, exponent + 2 * HALF_BITS);
}

/* Adds sign * |a - b|, or sign * (a - b)^2. */
static inline void add_term(int64_t *limbs, Metric metric, int64_t sign, double a, double b) {
    Parts first = parts_of(a), second = parts_of(b);
    if (metric == METRIC_L1) {
        if (a < b) sign = -sign;
        add_scaled(limbs, sign * first.sign, first.mantissa, first.exponent);
        add_scaled(limbs, -sign * second.sign, second.mantissa, second.exponent);
    } else {
        add_product(limbs, sign, first, first, 0);
        add_product(limbs, -sign, first, second, 1);
        add_product(limbs, sign, second, second, 0);
    }
}

static int sign_of(const int64_t *limbs) {
    int64_t carry = 0, any_digit = 0;
    for (int i = 0; i < LIMBS; i++) {
        int64_t total = limbs[i] + carry, digit = (int64_t)((uint64_t)total & LIMB_MASK);
        carry = (total - digit) / (INT64_C(1) << LIMB_BITS);
        any_digit |= digit;
    }
    return carry < 0 ? -1 : carry > 0 || any_digit;
}

void exact_distance(Metric metric, const double *a, const double *b, size_t columns,
                    int64_t limbs[LIMBS]) {
    memset(limbs, 0, LIMBS * sizeof *limbs);
    for (size_t i = 0; i < columns; i++) add_term(limbs, metric, 1, a[i], b[i]);
}

int exact_order(Metric metric, const double *query, const double *row, const double *other,
                size_t columns) {
    if (memcmp(row, other, columns * sizeof *row) == 0) return 0;
    int64_t limbs[LIMBS] = {0};
    for (size_t i = 0; i < columns; i++) {
        if (row[i] == other[i]) continue;
        add_term(limbs, metric, 1, query[i], row[i]);
        add_term(limbs, metric, -1, query[i], other[i]);
    }
    return sign_of(limbs);
}
