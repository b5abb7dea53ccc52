/* The inner loops in AVX-512: tiles of 6 rows by 32 queries for L1, and by 64 for L2. */
#include "path.h"

#if HAVE_X86_VECTORS
#include <immintrin.h>

#define TARGET TARGET_AVX512
#include "loops.h"

typedef __m512i Bits;
#include "counting.h"

typedef __m512i Vector;
#define ZERO _mm512_setzero_si512
#define LOAD _mm512_loadu_si512
#define STORE _mm512_storeu_si512
#define EACH_VECTOR(DO, r, M) DO(0, r, M) DO(1, r, M) DO(2, r, M) DO(3, r, M)

#define BROADCAST_L1(address) _mm512_set1_epi64(eight_bytes(address))
#define ADD_L1(sum, row, queries) \
    sum = _mm512_add_epi64(sum, _mm512_sad_epu8(row, queries)); \
    __asm__ volatile("" : "+v"(sum))
#define STORE_L1(address, r)                         \
    STORE(address, narrowed(sum##r##0, sum##r##1)), \
        STORE(address + 16, narrowed(sum##r##2, sum##r##3))

#define BROADCAST_L2(address) _mm512_set1_epi32(four_bytes(address))
/* With the intrinsic, gcc 12 copies every accumulator on every pass. */
#define ADD_L2(sum, row, queries) \
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(row), "v"(queries))
#define STORE_L2(address, r)                                       \
    STORE(address, sum##r##0), STORE(address + 16, sum##r##1), \
        STORE(address + 32, sum##r##2), STORE(address + 48, sum##r##3)

TARGET static inline Vector narrowed(Vector first, Vector second) {
    Vector evens = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    return _mm512_permutex2var_epi32(first, evens, second);
}

#define INTRINSIC(name) _mm512_##name
#define FOLDED(sum) _mm256_add_epi32(_mm512_castsi512_si256(sum), _mm512_extracti64x4_epi64(sum, 1))

#include "tiles.h"
#include "maxima.h"

#define GAP(at) _mm512_sub_ps(_mm512_loadu_ps(a + (at)), _mm512_loadu_ps(b + (at)))
#define MASKED_GAP(at, mask) \
    _mm512_sub_ps(_mm512_maskz_loadu_ps(mask, a + (at)), _mm512_maskz_loadu_ps(mask, b + (at)))
#define ADD_ABSOLUTE(sum, gap) _mm512_add_ps(sum, _mm512_abs_ps(gap))
#define ADD_SQUARE(sum, gap) _mm512_fmadd_ps(gap, gap, sum)

#define DEFINE_SINGLE(name, ADD)                                                         \
    TARGET static float name(const float *a, const float *b, size_t columns) {           \
        __m512 sum0 = _mm512_setzero_ps(), sum1 = sum0, sum2 = sum0, sum3 = sum0;        \
        size_t i = 0;                                                                    \
        for (; i + 64 <= columns; i += 64) {                                             \
            sum0 = ADD(sum0, GAP(i));                                                    \
            sum1 = ADD(sum1, GAP(i + 16));                                               \
            sum2 = ADD(sum2, GAP(i + 32));                                               \
            sum3 = ADD(sum3, GAP(i + 48));                                               \
        }                                                                                \
        for (; i < columns; i += 16) {                                                   \
            __mmask16 mask = columns - i < 16 ? (1u << (columns - i)) - 1 : 0xffff;      \
            sum0 = ADD(sum0, MASKED_GAP(i, mask));                                       \
        }                                                                                \
        __m512 sum = (sum0 + sum1) + (sum2 + sum3);                                      \
        return sum_of_lanes(_mm512_castps512_ps256(sum) + _mm512_extractf32x8_ps(sum, 1)); \
    }

DEFINE_SINGLE(single_l1, ADD_ABSOLUTE)
DEFINE_SINGLE(single_l2, ADD_SQUARE)

const Path avx512_path = PATH_WITH_TILES(32, 8, 64, 4);
#endif
