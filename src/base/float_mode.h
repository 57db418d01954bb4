/* The floating-point mode of a thread. A caller's may round otherwise, flush subnormal numbers, or
 * trap on the NaN of a branch that is computed but not taken. All the library's code counts on the
 * plain mode, which is set on the way in: by the public functions, and by each OpenMP thread. */
#ifndef STN_BASE_FLOAT_MODE_H
#define STN_BASE_FLOAT_MODE_H

#include <fenv.h>
#include <stdint.h>

#if defined(__x86_64__)
#include <xmmintrin.h>

/* MXCSR: round to nearest with no traps; and the same with FTZ and DAZ. Above it is the x87 control
 * word, from which the C library's strtod and printf take their rounding. */
#define STN_FLOAT_PLAIN UINT64_C(0x037f00001f80)
#define STN_FLOAT_FLUSH UINT64_C(0x037f00009fc0)
enum { STN_FLOAT_STATUS = 0x3f };

static inline uint64_t stn_float_mode(void)
{
    uint16_t x87;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    return (uint64_t)x87 << 32 | _mm_getcsr();
}

static inline void stn_float_set_mode(uint64_t mode)
{
    const uint16_t x87 = (uint16_t)(mode >> 32);
    /* An x87 exception that was masked when it arose would trap once it no longer is. */
    if (x87 != stn_float_mode() >> 32)
        __asm__ volatile("fnclex\n\tfldcw %0" : : "m"(x87));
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

/* Switches this thread to the plain mode; pass the result to stn_float_leave. */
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

static inline void stn_float_restore(const uint64_t *callers)
{
    stn_float_leave(*callers);
}

/* Declares `callers`, and keeps the plain mode until the block is left. Compilers may move
 * arithmetic past the switch, but not a call to another file. */
#define STN_PLAIN_FLOATS(callers)                                                                  \
    __attribute__((cleanup(stn_float_restore), unused)) const uint64_t callers = stn_float_enter()

#endif
