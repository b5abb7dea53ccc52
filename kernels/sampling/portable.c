/* The kernels in plain C: a "vector" is one number. This file documents the primitives that
 * each path defines before it includes body.h. */
#include <string.h>

#include "sampling.h"

#define KERNELS portable_kernels
#define FUNCTION static inline
#define LANES 1

typedef double Reals;
typedef uint64_t Words;
typedef uint64_t Mask;

FUNCTION Reals all(double x) { return x; }
FUNCTION Reals load(const double *from) { return *from; }
FUNCTION void store(double *to, Reals x) { *to = x; }
/* The first three columns of one row a lane. A row has four numbers. */
FUNCTION void load_columns(const double *const rows[LANES], Reals columns[3]) {
    for (int i = 0; i < 3; i++) columns[i] = rows[0][i];
}
/* Fused on the vector paths only, so this path's last bits differ from theirs. */
FUNCTION Reals multiply_add(Reals a, Reals b, Reals c) { return a * b + c; }
FUNCTION Reals larger(Reals a, Reals b) { return a > b ? a : b; }
FUNCTION Reals smaller(Reals a, Reals b) { return a < b ? a : b; }

FUNCTION Words bits_of(Reals x) { Words w; memcpy(&w, &x, sizeof w); return w; }
FUNCTION Reals from_bits(Words w) { Reals x; memcpy(&x, &w, sizeof x); return x; }

FUNCTION Mask less(Reals a, Reals b) { return 0 - (Mask)(a < b); }
FUNCTION Mask unequal(Reals a, Reals b) { return 0 - (Mask)(a != b); }
/* x where the mask is set, and zero or `otherwise` elsewhere. */
FUNCTION Reals only(Mask mask, Reals x) { return from_bits(mask & bits_of(x)); }
FUNCTION Reals choose(Mask mask, Reals x, Reals otherwise) { return mask ? x : otherwise; }

FUNCTION Words all_words(uint64_t w) { return w; }
FUNCTION Words lane_numbers(void) { return 0; }
FUNCTION Words load_words(const uint64_t *from) { return *from; }
FUNCTION void store_words(uint64_t *to, Words w) { *to = w; }
FUNCTION Words multiply_low_halves(Words a, Words b) { return (Words)(uint32_t)a * (uint32_t)b; }

#include "body.h"
