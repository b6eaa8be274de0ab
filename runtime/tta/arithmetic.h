/* arithmetic.h: what a machine may lack, in software. The compiler turns operations into calls of these.
 *
 * Floats come and go as their bits. They round to nearest even, have subnormals, and give one NaN: 0x7fc00000 or
 * 0x7ff8000000000000. Conversions to integers saturate, and take a NaN to 0. Division by 0 gives all ones, and leaves
 * the dividend as the remainder. Shifts take their count modulo the width.
 *
 * The bodies use 64-bit arithmetic, which the compiler expands itself. They may use other operations that have
 * helpers, but never so that a helper comes back to itself. */
#ifndef WEIR_TTA_ARITHMETIC_H
#define WEIR_TTA_ARITHMETIC_H

#include <stddef.h>
#include <stdint.h>

uint32_t __weir_mul(uint32_t a, uint32_t b);
uint64_t __weir_mul_wide(uint32_t a, uint32_t b); /* unsigned */
uint32_t __weir_div(int32_t a, int32_t b);
uint32_t __weir_divu(uint32_t a, uint32_t b);
uint32_t __weir_mod(int32_t a, int32_t b);
uint32_t __weir_modu(uint32_t a, uint32_t b);
/* These three shift only by 1. */
uint32_t __weir_shl(uint32_t a, uint32_t count);
uint32_t __weir_shr(int32_t a, uint32_t count);
uint32_t __weir_shru(uint32_t a, uint32_t count);

uint64_t __weir_div64(int64_t a, int64_t b);
uint64_t __weir_divu64(uint64_t a, uint64_t b);
uint64_t __weir_mod64(int64_t a, int64_t b);
uint64_t __weir_modu64(uint64_t a, uint64_t b);

/* The suffix is f for float and d for double. Comparisons give 0 or 1; only `unordered` gives 1 for a NaN. */
#define WEIR_FLOAT_HELPERS(Bits, suffix)                                                                               \
    Bits __weir_add##suffix(Bits a, Bits b);                                                                           \
    Bits __weir_sub##suffix(Bits a, Bits b);                                                                           \
    Bits __weir_mul##suffix(Bits a, Bits b);                                                                           \
    Bits __weir_div##suffix(Bits a, Bits b);                                                                           \
    Bits __weir_sqrt##suffix(Bits a);                                                                                  \
    uint32_t __weir_eq##suffix(Bits a, Bits b);                                                                        \
    uint32_t __weir_gt##suffix(Bits a, Bits b);                                                                        \
    uint32_t __weir_ge##suffix(Bits a, Bits b);                                                                        \
    uint32_t __weir_unordered##suffix(Bits a, Bits b);                                                                 \
    Bits __weir_i32_to_##suffix(int32_t a);                                                                            \
    Bits __weir_u32_to_##suffix(uint32_t a);                                                                           \
    Bits __weir_i64_to_##suffix(int64_t a);                                                                            \
    Bits __weir_u64_to_##suffix(uint64_t a);                                                                           \
    uint32_t __weir_##suffix##_to_i32(Bits a);                                                                         \
    uint32_t __weir_##suffix##_to_u32(Bits a);                                                                         \
    uint64_t __weir_##suffix##_to_i64(Bits a);                                                                         \
    uint64_t __weir_##suffix##_to_u64(Bits a);
WEIR_FLOAT_HELPERS(uint32_t, f)
WEIR_FLOAT_HELPERS(uint64_t, d)
uint64_t __weir_f_to_d(uint32_t a);
uint32_t __weir_d_to_f(uint64_t a);

/* In memory 0. */
void __weir_memcpy(void *to, const void *from, size_t size);
void __weir_memmove(void *to, const void *from, size_t size);
void __weir_memset(void *to, uint32_t byte, size_t size);
/* The same, for addresses that are multiples of 4. */
void __weir_memcpy4(void *to, const void *from, size_t size);
void __weir_memset4(void *to, uint32_t byte, size_t size);

#endif
