/* The register tile of the vector paths. Each lane holds a query and each row is broadcast, so
 * no sum crosses lanes. The accumulators have names because gcc spills an array of them.
 *
 * The including file defines Vector, ZERO, LOAD, EACH_VECTOR (over the tile's query vectors),
 * and for each metric M: BROADCAST_M, ADD_M and STORE_M. */
#define EACH_ROW(DO, M) DO(0, M) DO(1, M) DO(2, M) DO(3, M) DO(4, M) DO(5, M)

#define DECLARE_SUM(v, r, M) Vector sum##r##v = ZERO();
#define DECLARE_ROW(r, M) \
    const uint8_t *row##r = rows[r]; \
    EACH_VECTOR(DECLARE_SUM, r, M)

#define LOAD_QUERIES(v, r, M) \
    Vector queries##v = LOAD(queries); \
    queries += sizeof(Vector);

#define ADD_VECTOR(v, r, M) ADD_##M(sum##r##v, broadcast, queries##v);
#define ADD_ROW(r, M) \
    broadcast = BROADCAST_##M(row##r + offset); \
    EACH_VECTOR(ADD_VECTOR, r, M)

#define STORE_ROW(r, M) STORE_##M(sums + r * PANEL, r);

#define DEFINE_TILE(name, M, group)                                                            \
    TARGET static void name(const uint8_t *const *rows, const uint8_t *queries, size_t stride, \
                            int32_t *sums) {                                                   \
        EACH_ROW(DECLARE_ROW, M)                                                               \
        size_t offset = 0;                                                                     \
        do {                                                                                   \
            Vector broadcast;                                                                  \
            EACH_VECTOR(LOAD_QUERIES, 0, M)                                                    \
            EACH_ROW(ADD_ROW, M)                                                               \
        } while ((offset += group) < stride);                                                  \
        EACH_ROW(STORE_ROW, M)                                                                 \
    }

static inline int64_t eight_bytes(const uint8_t *bytes) {
    int64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline int32_t four_bytes(const uint8_t *bytes) {
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

DEFINE_TILE(tile_l1, L1, 8)
DEFINE_TILE(tile_l2, L2, 4)

/* Spread over the sums of one query, fetching the next one's codes costs almost nothing.
 * Always inlined: left as a function, gcc can drop it for having no effect. */
TARGET __attribute__((always_inline)) static inline void fetch_fine_group(const int16_t *codes) {
    PREFETCH(codes, TO_FIRST_CACHE);
    PREFETCH(codes + FINE_GROUP / 2, TO_FIRST_CACHE);
}

TARGET static inline int32_t sum_of_integers(__m256i lanes) {
    __m128i four = _mm_add_epi32(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256(lanes, 1));
    __m128i two = _mm_add_epi32(four, _mm_unpackhi_epi64(four, four));
    return _mm_cvtsi128_si32(_mm_add_epi32(two, _mm_srli_epi64(two, 32)));
}

TARGET static inline float sum_of_lanes(__m256 lanes) {
    __m128 four = _mm_add_ps(_mm256_castps256_ps128(lanes), _mm256_extractf128_ps(lanes, 1));
    __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}
