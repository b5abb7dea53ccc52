/* Rounding to nearest, with gradual underflow and no traps, whatever the caller has set. */
#include "certified.h"

#if HAVE_X86_VECTORS
#include <xmmintrin.h>
#endif

/* Changing the environment costs more than a short list's arithmetic, so look first. */
static int is_default(void) {
#if HAVE_X86_VECTORS
    return (_mm_getcsr() & 0xffc0) == 0x1f80;
#elif HAVE_NEON && defined(__GNUC__)
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control == 0;
#else
    return 0;
#endif
}

void enter(Environment *saved) {
    saved->changed = !is_default();
    if (saved->changed) fegetenv(&saved->callers), fesetenv(FE_DFL_ENV);
}

void leave(const Environment *saved) {
    if (saved->changed) fesetenv(&saved->callers);
}
