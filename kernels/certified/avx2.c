/* The path on AVX2, which also serves processors with AVX-512. */
#include "certified.h"

#if HAVE_X86_VECTORS
#include <immintrin.h>

#define PATH vector_path
#define FUNCTION static inline TARGET_AVX2
#define LANES 4

typedef __m256d Reals;

FUNCTION Reals all(double x) { return _mm256_set1_pd(x); }
FUNCTION Reals load(const double *from) { return _mm256_loadu_pd(from); }
FUNCTION void store(double *to, Reals x) { _mm256_storeu_pd(to, x); }
FUNCTION Reals size_of(Reals x) { return _mm256_andnot_pd(all(-0.0), x); }

#include "body.h"
#endif
