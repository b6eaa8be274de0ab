/* double.c: `double` in software. */
#include "multiply.h"

typedef uint64_t Bits;
typedef int64_t SignedBits;
enum { FRACTION = 52 };
#define NAMED(operation) __weir_##operation##d
#define FROM(integer) __weir_d_to_##integer

/* With a sticky bit for the low half. */
INLINE Bits high_product(Bits a, Bits b) {
    uint32_t a_low = (uint32_t)a, a_high = (uint32_t)(a >> 32), b_low = (uint32_t)b, b_high = (uint32_t)(b >> 32);
    uint64_t low = multiply_wide(a_low, b_low), first = multiply_wide(a_high, b_low) + (low >> 32);
    uint64_t second = multiply_wide(a_low, b_high) + (uint32_t)first;
    return (multiply_wide(a_high, b_high) + (first >> 32) + (second >> 32)) | ((uint32_t)(low | second) != 0);
}

#include "soft_float.h"
