/* The floating-point mode of a thread. A caller's may round otherwise, flush subnormal numbers, or
 * trap on the NaN of a branch that is computed but not taken. */
#ifndef STN_BASE_FLOAT_MODE_H
#define STN_BASE_FLOAT_MODE_H

#include <fenv.h>
#include <stdint.h>

#if defined(__x86_64__)
#include <xmmintrin.h>

/* MXCSR: round to nearest with no traps; and the same with FTZ and DAZ. */
enum { STN_FLOAT_PLAIN = 0x1f80, STN_FLOAT_FLUSH = 0x9fc0, STN_FLOAT_STATUS = 0x3f };

static inline uint64_t stn_float_mode(void)
{
    return _mm_getcsr();
}

static inline void stn_float_set_mode(uint64_t mode)
{
    _mm_setcsr((unsigned)mode);
}
#elif defined(__aarch64__)
enum { STN_FLOAT_PLAIN = 0, STN_FLOAT_FLUSH = 1 << 24, STN_FLOAT_STATUS = 0 }; /* FPCR */

static inline uint64_t stn_float_mode(void)
{
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static inline void stn_float_set_mode(uint64_t mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}
#else
/* Kernels flush by hand here, so only the rounding matters. */
enum { STN_FLOAT_PLAIN = FE_TONEAREST, STN_FLOAT_FLUSH = FE_TONEAREST, STN_FLOAT_STATUS = 0 };

static inline uint64_t stn_float_mode(void)
{
    return (uint64_t)fegetround();
}

static inline void stn_float_set_mode(uint64_t mode)
{
    fesetround((int)mode);
}
#endif

/* Switches this thread to the plain mode; pass the result to stn_float_leave. Compilers may move
 * arithmetic past these, but not a call to another file. */
static inline uint64_t stn_float_enter(void)
{
    const uint64_t callers = stn_float_mode();
    if ((callers & ~(uint64_t)STN_FLOAT_STATUS) != STN_FLOAT_PLAIN)
        stn_float_set_mode(STN_FLOAT_PLAIN);
    return callers;
}

static inline void stn_float_leave(uint64_t callers)
{
    if ((callers & ~(uint64_t)STN_FLOAT_STATUS) != STN_FLOAT_PLAIN)
        stn_float_set_mode(callers);
}

#endif
