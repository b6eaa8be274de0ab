/* multiply.h: the whole product of two words, by whatever the machine has. */
#ifndef WEIR_TTA_MULTIPLY_H
#define WEIR_TTA_MULTIPLY_H

#include "../arithmetic.h"
#include "../system.h"

#define INLINE static inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

INLINE uint64_t multiply_by_halves(uint32_t a, uint32_t b) {
    uint32_t a_low = a & 0xffff, a_high = a >> 16, b_low = b & 0xffff, b_high = b >> 16;
    uint32_t first = a_high * b_low + (a_low * b_low >> 16), second = a_low * b_high + (first & 0xffff);
    return (uint64_t)(a_high * b_high + (first >> 16) + (second >> 16)) << 32 | (uint32_t)(a * b);
}

/* The machine must have a multiplier. */
INLINE uint64_t multiply_wide(uint32_t a, uint32_t b) {
    return __weir_has_mulhiu ? (uint64_t)a * b : multiply_by_halves(a, b);
}

#endif
