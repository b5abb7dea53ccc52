/* The inner loops in AVX2: tiles of 6 rows by 8 queries for L1, and by 16 for L2. */
#include "path.h"

#if HAVE_X86_VECTORS
#include <immintrin.h>

#define TARGET TARGET_AVX2
#include "loops.h"

typedef __m256i Bits;
#include "counting.h"

typedef __m256i Vector;
#define ZERO _mm256_setzero_si256
#define LOAD(address) _mm256_loadu_si256((const Vector *)(address))
#define STORE(address, value) _mm256_storeu_si256((Vector *)(address), value)
#define EACH_VECTOR(DO, r, M) DO(0, r, M) DO(1, r, M)

/* Keeps gcc from putting off the additions, which would need more registers than there are. */
#define PIN(sum) __asm__ volatile("" : "+x"(sum))

#define BROADCAST_L1(address) _mm256_set1_epi64x(eight_bytes(address))
#define ADD_L1(sum, row, queries) \
    sum = _mm256_add_epi64(sum, _mm256_sad_epu8(row, queries)); \
    PIN(sum)
#define STORE_L1(address, r) STORE(address, narrowed(sum##r##0, sum##r##1))

#define BROADCAST_L2(address) _mm256_set1_epi32(four_bytes(address))
#define ADD_L2(sum, row, queries) \
    sum = _mm256_add_epi32(sum, _mm256_madd_epi16(row, queries)); \
    PIN(sum)
#define STORE_L2(address, r) STORE(address, sum##r##0), STORE(address + 8, sum##r##1)

TARGET static inline Vector narrowed(Vector first, Vector second) {
    Vector interleaved = _mm256_or_si256(first, _mm256_slli_epi64(second, 32));
    return _mm256_permutevar8x32_epi32(interleaved, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
}

#define INTRINSIC(name) _mm256_##name
#define FOLDED(sum) (sum)

#include "tiles.h"
#include "maxima.h"

#define GAP(at) _mm256_sub_ps(_mm256_loadu_ps(a + (at)), _mm256_loadu_ps(b + (at)))
#define ADD_ABSOLUTE(sum, gap) _mm256_add_ps(sum, _mm256_andnot_ps(_mm256_set1_ps(-0.0f), gap))
#define ADD_SQUARE(sum, gap) _mm256_fmadd_ps(gap, gap, sum)

#define DEFINE_SINGLE(name, ADD, TERM)                                         \
    TARGET static float name(const float *a, const float *b, size_t columns) { \
        __m256 sum0 = _mm256_setzero_ps(), sum1 = sum0, sum2 = sum0, sum3 = sum0; \
        size_t i = 0;                                                          \
        for (; i + SINGLE_LANES <= columns; i += SINGLE_LANES) {               \
            sum0 = ADD(sum0, GAP(i));                                          \
            sum1 = ADD(sum1, GAP(i + 8));                                      \
            sum2 = ADD(sum2, GAP(i + 16));                                     \
            sum3 = ADD(sum3, GAP(i + 24));                                     \
        }                                                                      \
        float total = sum_of_lanes((sum0 + sum1) + (sum2 + sum3));             \
        for (; i < columns; i++) total += (float)TERM(a[i], b[i]);             \
        return total;                                                          \
    }

DEFINE_SINGLE(single_l1, ADD_ABSOLUTE, L1_TERM)
DEFINE_SINGLE(single_l2, ADD_SQUARE, L2_TERM)

const Path avx2_path = PATH_WITH_TILES(8, 8, 16, 4);
#endif
