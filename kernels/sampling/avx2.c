/* The kernels on AVX2 and FMA. The primitives are described in portable.c. */
#include "sampling.h"

#if HAVE_X86_VECTORS
#include <immintrin.h>

#define KERNELS avx2_kernels
#define FUNCTION static inline TARGET_AVX2
#define LANES 4

typedef __m256d Reals;
typedef uint64_t Words __attribute__((vector_size(32)));
typedef __m256d Mask;

FUNCTION Reals all(double x) { return _mm256_set1_pd(x); }
FUNCTION Reals load(const double *from) { return _mm256_loadu_pd(from); }
FUNCTION void store(double *to, Reals x) { _mm256_storeu_pd(to, x); }
FUNCTION void load_columns(const double *const rows[LANES], Reals columns[3]) {
    Reals even = _mm256_loadu2_m128d(rows[2], rows[0]), odd = _mm256_loadu2_m128d(rows[3], rows[1]);
    columns[0] = _mm256_unpacklo_pd(even, odd);
    columns[1] = _mm256_unpackhi_pd(even, odd);
    columns[2] = _mm256_unpacklo_pd(_mm256_loadu2_m128d(rows[2] + 2, rows[0] + 2),
                                    _mm256_loadu2_m128d(rows[3] + 2, rows[1] + 2));
}
FUNCTION Reals multiply_add(Reals a, Reals b, Reals c) { return _mm256_fmadd_pd(a, b, c); }
FUNCTION Reals larger(Reals a, Reals b) { return _mm256_max_pd(a, b); }
FUNCTION Reals smaller(Reals a, Reals b) { return _mm256_min_pd(a, b); }

FUNCTION Words bits_of(Reals x) { return (Words)x; }
FUNCTION Reals from_bits(Words w) { return (Reals)w; }

FUNCTION Mask less(Reals a, Reals b) { return _mm256_cmp_pd(a, b, _CMP_LT_OQ); }
FUNCTION Mask unequal(Reals a, Reals b) { return _mm256_cmp_pd(a, b, _CMP_NEQ_UQ); }
FUNCTION Reals only(Mask mask, Reals x) { return _mm256_and_pd(mask, x); }
FUNCTION Reals choose(Mask mask, Reals x, Reals otherwise) {
    return _mm256_blendv_pd(otherwise, x, mask);
}

FUNCTION Words all_words(uint64_t w) { return (Words){w, w, w, w}; }
FUNCTION Words lane_numbers(void) { return (Words){0, 1, 2, 3}; }
FUNCTION Words load_words(const uint64_t *from) {
    return (Words)_mm256_loadu_si256((const __m256i *)from);
}
FUNCTION void store_words(uint64_t *to, Words w) { _mm256_storeu_si256((__m256i *)to, (__m256i)w); }
FUNCTION Words multiply_low_halves(Words a, Words b) {
    return (Words)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

#include "body.h"
#endif
