/* float_modes.h: the floating-point modes in which filters run: round to nearest, no traps, and denormals as zeros,
 * since a decaying signal would otherwise slow some processors a hundredfold. */
#ifndef WEIR_FLOAT_MODES_H
#define WEIR_FLOAT_MODES_H

#include "scalar.h"

#if defined(__GNUC__) && defined(__SSE2__)
#define WEIR_FILTER_MODES 0x9FC0UL
#define WEIR_STICKY_FLAGS 0x3FUL
#define WEIR_USUAL_MODES 0x1FA0UL /* the defaults, with the flag for an inexact result */
#define WEIR_GET_MODES(modes) ((modes) = __builtin_ia32_stmxcsr())
#define WEIR_SET_MODES(modes) __asm__ volatile("ldmxcsr %0" : : "m"((unsigned){(unsigned)(modes)}) : "memory")
#elif defined(__GNUC__) && defined(__aarch64__)
#define WEIR_FILTER_MODES (1UL << 24)
#define WEIR_STICKY_FLAGS 0UL
#define WEIR_GET_MODES(modes) __asm__ volatile("mrs %0, fpcr" : "=r"(modes))
#define WEIR_SET_MODES(modes) __asm__ volatile("msr fpcr, %0" : : "r"(modes) : "memory")
#else
#define WEIR_FILTER_MODES 0UL
#define WEIR_STICKY_FLAGS 0UL
#define WEIR_GET_MODES(modes) ((modes) = 0)
#define WEIR_SET_MODES(modes) ((void)(modes))
#endif

/* Returns the caller's modes. Changing the flags too would be slower. */
WEIR_HELPER unsigned long weir_enter_filter_modes(void) {
    unsigned long found;
    WEIR_GET_MODES(found);
#ifdef WEIR_USUAL_MODES
    /* Setting them from a constant need not wait for the reading. */
    static const unsigned usual = WEIR_FILTER_MODES | (WEIR_USUAL_MODES & WEIR_STICKY_FLAGS);
    if (__builtin_expect(found == WEIR_USUAL_MODES, 1)) {
        __asm__ volatile("ldmxcsr %0" : : "m"(usual) : "memory");
        return found;
    }
#endif
    if ((found & ~WEIR_STICKY_FLAGS) != WEIR_FILTER_MODES)
        WEIR_SET_MODES(WEIR_FILTER_MODES | (found & WEIR_STICKY_FLAGS));
    return found;
}

WEIR_HELPER void weir_leave_filter_modes(unsigned long found) {
    if ((found & ~WEIR_STICKY_FLAGS) != WEIR_FILTER_MODES)
        WEIR_SET_MODES(found);
}

#endif
