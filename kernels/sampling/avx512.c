/* The kernels on AVX-512. The primitives are described in portable.c. */
#include "sampling.h"

#if HAVE_X86_VECTORS
#include <immintrin.h>

#define KERNELS avx512_kernels
#define FUNCTION static inline TARGET_AVX512
#define LANES 8

typedef __m512d Reals;
typedef uint64_t Words __attribute__((vector_size(64)));
typedef __mmask8 Mask;

FUNCTION Reals all(double x) { return _mm512_set1_pd(x); }
FUNCTION Reals load(const double *from) { return _mm512_loadu_pd(from); }
FUNCTION void store(double *to, Reals x) { _mm512_storeu_pd(to, x); }
FUNCTION Reals load_two(const double *first, const double *second) {
    return _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_loadu_pd(first)),
                              _mm256_loadu_pd(second), 1);
}
FUNCTION void load_columns(const double *const rows[LANES], Reals columns[3]) {
    Reals a = load_two(rows[0], rows[2]), b = load_two(rows[1], rows[3]);
    Reals c = load_two(rows[4], rows[6]), d = load_two(rows[5], rows[7]);
    Reals front = _mm512_unpacklo_pd(a, b), back = _mm512_unpacklo_pd(c, d);
    columns[0] = _mm512_shuffle_f64x2(front, back, 0x88);
    columns[1] = _mm512_shuffle_f64x2(_mm512_unpackhi_pd(a, b), _mm512_unpackhi_pd(c, d), 0x88);
    columns[2] = _mm512_shuffle_f64x2(front, back, 0xdd);
}
FUNCTION Reals multiply_add(Reals a, Reals b, Reals c) { return _mm512_fmadd_pd(a, b, c); }
FUNCTION Reals larger(Reals a, Reals b) { return _mm512_max_pd(a, b); }
FUNCTION Reals smaller(Reals a, Reals b) { return _mm512_min_pd(a, b); }

FUNCTION Words bits_of(Reals x) { return (Words)x; }
FUNCTION Reals from_bits(Words w) { return (Reals)w; }

FUNCTION Mask less(Reals a, Reals b) { return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ); }
FUNCTION Mask unequal(Reals a, Reals b) { return _mm512_cmp_pd_mask(a, b, _CMP_NEQ_UQ); }
FUNCTION Reals only(Mask mask, Reals x) { return _mm512_maskz_mov_pd(mask, x); }
FUNCTION Reals choose(Mask mask, Reals x, Reals otherwise) {
    return _mm512_mask_blend_pd(mask, otherwise, x);
}

FUNCTION Words all_words(uint64_t w) { return (Words){w, w, w, w, w, w, w, w}; }
FUNCTION Words lane_numbers(void) { return (Words){0, 1, 2, 3, 4, 5, 6, 7}; }
FUNCTION Words load_words(const uint64_t *from) { return (Words)_mm512_loadu_si512(from); }
FUNCTION void store_words(uint64_t *to, Words w) { _mm512_storeu_si512(to, (__m512i)w); }
FUNCTION Words multiply_low_halves(Words a, Words b) {
    return (Words)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

#include "body.h"
#endif
