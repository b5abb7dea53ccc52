/* Vector code is compiled function by function and chosen at run time, so that one build
 * runs on every processor of its architecture. immintrin.h takes half a second to read, so only
 * the files that need it include it. */
#ifndef VERIFYBOUND_DISPATCH_H
#define VERIFYBOUND_DISPATCH_H

#ifdef __FAST_MATH__
#error "the kernels need IEEE arithmetic: build without -ffast-math"
#endif

/* Each level includes those below it, and NEON has the place on ARM that AVX2 has on x86.
 * verifybound.runtime.compiled.kernel_level() gives the one to use. */
enum { LEVEL_PORTABLE = 0, LEVEL_AVX2 = 1, LEVEL_NEON = 1, LEVEL_AVX512 = 2 };

#if defined(__x86_64__) && defined(__GNUC__) && !defined(VERIFYBOUND_PORTABLE)
#define HAVE_X86_VECTORS 1
#define TARGET_AVX2 __attribute__((target("avx2,fma")))
#define TARGET_AVX512 \
    __attribute__((target("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")))
#else
#define HAVE_X86_VECTORS 0
#endif

/* Every 64-bit ARM processor has NEON, with fused multiply-add. */
#if defined(__AARCH64EL__) && defined(__ARM_NEON) && !defined(VERIFYBOUND_PORTABLE)
#define HAVE_NEON 1
#include <arm_neon.h>
#else
#define HAVE_NEON 0
#endif

/* The highest level that this build, this processor and this operating system all support. */
static inline int supported_level(void) {
#if HAVE_X86_VECTORS
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return LEVEL_PORTABLE;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512vnni"))
        return LEVEL_AVX512;
    return LEVEL_AVX2;
#else
    return HAVE_NEON ? LEVEL_NEON : LEVEL_PORTABLE;
#endif
}

#endif
