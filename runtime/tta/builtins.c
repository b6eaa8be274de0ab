/* builtins.c: functions of the library that the compiler does better itself, in place or by arithmetic.h. */
#include <stddef.h>

#define BUILTIN __attribute__((always_inline))

BUILTIN void *memcpy(void *restrict to, const void *restrict from, size_t size) {
    return __builtin_memcpy(to, from, size);
}

BUILTIN void *memmove(void *to, const void *from, size_t size) {
    return __builtin_memmove(to, from, size);
}

BUILTIN void *memset(void *to, int byte, size_t size) {
    return __builtin_memset(to, byte, size);
}

BUILTIN double __ieee754_sqrt(double x) {
    return __builtin_sqrt(x);
}

BUILTIN float __ieee754_sqrtf(float x) {
    return __builtin_sqrtf(x);
}
