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

TARGET static inline float sum_of_lanes(__m256 lanes) {
    __m128 four = _mm_add_ps(_mm256_castps256_ps128(lanes), _mm256_extractf128_ps(lanes, 1));
    __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}
