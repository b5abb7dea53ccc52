/* sum_maxima on the vector paths. Four rows at a time share each load of the query.
 *
 * The including file defines Vector, ZERO, LOAD, INTRINSIC, and FOLDED, which adds a Vector's
 * 32-bit lanes down to eight. */
enum { FINE_LANES = sizeof(Vector) / sizeof(int16_t) };

TARGET static inline int32_t sum_of_integers(__m256i lanes) {
    __m128i four = _mm_add_epi32(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256(lanes, 1));
    __m128i two = _mm_add_epi32(four, _mm_unpackhi_epi64(four, four));
    return _mm_cvtsi128_si32(_mm_add_epi32(two, _mm_srli_epi64(two, 32)));
}

/* Two fine codes add up within 16 bits, so only every other vector has to be widened. */
TARGET static inline Vector add_maxima(Vector sum, Vector first, Vector second,
                                       const int16_t *row) {
    Vector both = INTRINSIC(add_epi16)(INTRINSIC(max_epi16)(first, LOAD(row)),
                                       INTRINSIC(max_epi16)(second, LOAD(row + FINE_LANES)));
    return INTRINSIC(add_epi32)(sum, INTRINSIC(madd_epi16)(both, INTRINSIC(set1_epi16)(1)));
}

#define START_MAXIMA(r) Vector sum##r = ZERO();
#define ADD_MAXIMA(r) sum##r = add_maxima(sum##r, first, second, rows[r] + i);
#define END_MAXIMA(r) sums[r] = sum_of_integers(FOLDED(sum##r));

/* Spread over one query's sums, fetching the next one's codes costs almost nothing. */
#define TAKE_ROWS(EACH, taken)                                                   \
    for (; count >= taken; count -= taken, rows += taken, sums += taken) {       \
        EACH(START_MAXIMA)                                                       \
        for (size_t i = 0; i < stride; i += 2 * FINE_LANES) {                    \
            Vector first = LOAD(query + i), second = LOAD(query + i + FINE_LANES); \
            for (size_t at = 0; at < 2 * FINE_LANES; at += FINE_GROUP / 2)       \
                PREFETCH(query + stride + i + at, TO_FIRST_CACHE);               \
            EACH(ADD_MAXIMA)                                                     \
        }                                                                        \
        EACH(END_MAXIMA)                                                         \
    }

#define FOUR_ROWS(DO) DO(0) DO(1) DO(2) DO(3)
#define ONE_ROW(DO) DO(0)

TARGET static void sum_maxima(const int16_t *query, const int16_t *const *rows, size_t count,
                              size_t stride, int32_t *sums) {
    TAKE_ROWS(FOUR_ROWS, 4)
    TAKE_ROWS(ONE_ROW, 1)
}
