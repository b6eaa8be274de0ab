/* float_modes.h: the floating-point modes in which filters run: round to nearest, no traps, and denormals as zeros,
 * since a decaying signal would otherwise slow some processors a hundredfold. */
#ifndef WEIR_FLOAT_MODES_H
#define WEIR_FLOAT_MODES_H

/* Each weir_swap_modes sets the modes and returns those that it found. */
#if defined(__GNUC__) && defined(__SSE2__)
#define WEIR_FILTER_MODES 0x9FC0UL
static inline unsigned long weir_swap_modes(unsigned long modes) {
    const unsigned long flags = 0x3F, found = __builtin_ia32_stmxcsr();
    if ((found ^ modes) & ~flags)
        __builtin_ia32_ldmxcsr((unsigned)modes);
    return found;
}
#elif defined(__GNUC__) && defined(__aarch64__)
#define WEIR_FILTER_MODES (1UL << 24)
static inline unsigned long weir_swap_modes(unsigned long modes) {
    unsigned long found;
    __asm__ volatile("mrs %0, fpcr" : "=r"(found));
    if (found != modes)
        __asm__ volatile("msr fpcr, %0" : : "r"(modes) : "memory");
    return found;
}
#else
#define WEIR_FILTER_MODES 0UL
static inline unsigned long weir_swap_modes(unsigned long modes) {
    return modes;
}
#endif

#endif
